/* Choosing ridge regression's strength, with the names of ridge.c. Let s be the square matrix's
 * eigenvalues, Z the rows of X along its principal axes, and D = diag(1/(s + λ)). Fitted without a
 * picture's rows g, their errors would be
 *
 *     (I − Z_g·D·Z_gᵀ − 1/rows)⁻¹ · (Y_g − Z_g·D·ZᵀY)
 *
 * so leaving each picture out takes no new fit. The strength with the least squared error wins. */
#include <math.h>
#include <string.h>

#include "neocog/gallery/ridge.h"

enum { MOST_VIEWS = 2 * (NCG_MAX_MOVES + 1), STRENGTHS = 21 };
static const double LEAST_STRENGTH = 1e-3, STRENGTH_STEP = 2;

/* In the dual form an eigenvector has a number for each row, and Z is that times √s. */
static void project(ncg_ridge *self, const ncg_held_out *held_out, ncg_matrix gathered)
{
    size_t views = self->examples->views;
    size_t side = self->square.rows;
    ncg_multiply(&self->algebra, self->along, self->right, ncg_transpose(self->square));
    for (size_t i = 0; i < self->along.rows * side; i++) {
        self->targets.at[i] = self->along.at[i] * (self->dual ? sqrtf(self->values[i % side]) : 1);
    }
    for (size_t i = 0; i < self->sampled.rows; i++) {
        size_t row = held_out->pictures[i / views] * views + i % views;
        for (size_t axis = 0; self->dual && axis < side; axis++) {
            ncg_row(self->sampled, i)[axis] =
                ncg_row(self->square, axis)[row] * sqrtf(self->values[axis]);
        }
        if (!self->dual) {
            memcpy(ncg_row(gathered, i), ncg_row(self->examples->rows, row), side * sizeof(float));
        }
    }
    if (!self->dual) {
        ncg_multiply(&self->algebra, self->sampled, gathered, ncg_transpose(self->square));
    }
}

static neocog_status decompose(ncg_ridge *self, const ncg_held_out *held_out)
{
    size_t side = self->square.rows;
    size_t rows = held_out->scores.rows * self->examples->views;
    self->values = NCG_TAKE(&self->arena, float, side);
    self->along = ncg_matrix_take(&self->arena, self->right.rows, side);
    self->targets = ncg_matrix_take(&self->arena, self->right.rows, side);
    self->sampled = ncg_matrix_take(&self->arena, rows, side);
    self->weighted = ncg_matrix_take(&self->arena, self->examples->views, side);
    ncg_matrix gathered = ncg_matrix_take(&self->arena, self->dual ? 0 : rows, side);
    NCG_TRY(ncg_ridge_check_memory(self));
    NCG_TRY(ncg_eigen(&self->algebra, self->square, self->values));
    for (size_t i = 0; i < side; i++) {
        self->values[i] = fmaxf(self->values[i], 0);
    }
    project(self, held_out, gathered);
    return NEOCOG_OK;
}

/* Sets `first` to the first row of the inverse of a positive definite matrix, which is overwritten.
 */
static void invert_first_row(double m[MOST_VIEWS][MOST_VIEWS], size_t side, double *first)
{
    for (size_t i = 0; i < side; i++) {
        first[i] = i == 0;
    }
    for (size_t pivot = 0; pivot < side; pivot++) {
        m[pivot][pivot] = fmax(m[pivot][pivot], 1e-9);
        for (size_t i = 0; i < side; i++) {
            double factor = i == pivot ? 0 : m[i][pivot] / m[pivot][pivot];
            for (size_t j = pivot + 1; j < side; j++) {
                m[i][j] -= factor * m[pivot][j];
            }
            first[i] -= factor * first[pivot];
        }
    }
    for (size_t i = 0; i < side; i++) {
        first[i] /= m[i][i];
    }
}

/* Fills one picture's scores, and returns their squared error. */
static double leave_out(ncg_ridge *self, const ncg_held_out *held_out, size_t index, double lambda)
{
    size_t views = self->examples->views;
    size_t side = self->square.rows;
    ncg_matrix own = ncg_rows(self->sampled, index * views, views);
    double rest[MOST_VIEWS][MOST_VIEWS];
    double shares[MOST_VIEWS];
    for (size_t i = 0; i < views; i++) {
        float *weighted = ncg_row(self->weighted, i);
        for (size_t axis = 0; axis < side; axis++) {
            weighted[axis] = ncg_row(own, i)[axis] / (self->values[axis] + (float)lambda);
        }
        for (size_t j = 0; j <= i; j++) {
            rest[i][j] = rest[j][i] =
                (i == j) - 1 / (double)self->rows - ncg_dot(weighted, ncg_row(own, j), side);
        }
    }
    invert_first_row(rest, views, shares);
    double squares = 0;
    for (size_t c = 0; c < self->targets.rows; c++) {
        float wanted = ncg_ridge_target(self, held_out->pictures[index], c);
        double error = 0;
        for (size_t i = 0; i < views; i++) {
            error += shares[i] * (wanted - ncg_dot(ncg_row(self->weighted, i),
                                                   ncg_row(self->targets, c), side));
        }
        ncg_row(held_out->scores, index)[c] = (float)(wanted + self->classifier->bias[c] - error);
        squares += error * error;
    }
    return squares;
}

static double leave_each_out(ncg_ridge *self, const ncg_held_out *held_out, double strength)
{
    double squares = 0;
    for (size_t i = 0; i < held_out->scores.rows; i++) {
        squares += leave_out(self, held_out, i, strength * self->unit);
    }
    return squares;
}

static neocog_status choose_strength(ncg_ridge *self, const ncg_held_out *held_out,
                                     double *strength)
{
    double least = INFINITY;
    *strength = 1;
    for (int i = 0; i < STRENGTHS; i++) {
        double tried = LEAST_STRENGTH * pow(STRENGTH_STEP, i);
        double squares = leave_each_out(self, held_out, tried);
        *strength = squares < least ? tried : *strength;
        least = fmin(least, squares);
        NCG_TRY(ncg_progress(self->examples->context, "fitting", (size_t)i + 1, STRENGTHS));
    }
    return NEOCOG_OK;
}

neocog_status ncg_ridge_leave_out(ncg_ridge *self, const ncg_held_out *held_out, double strength)
{
    NCG_TRY(ncg_progress(self->examples->context, "fitting", 0, STRENGTHS));
    NCG_TRY(decompose(self, held_out));
    if (strength == 0) {
        NCG_TRY(choose_strength(self, held_out, &strength));
        ncg_note(self->examples->context, "leaving each picture out chose `strength = %g`",
                 strength);
    }
    leave_each_out(self, held_out, strength);
    size_t side = self->square.rows;
    for (size_t i = 0; i < self->along.rows * side; i++) {
        self->along.at[i] /= self->values[i % side] + (float)(strength * self->unit);
    }
    ncg_multiply(&self->algebra, self->right, self->along, self->square);
    return NEOCOG_OK;
}

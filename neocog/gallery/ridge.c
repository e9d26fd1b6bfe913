/* Ridge regression. X has a row of centred features for each view of each picture, and Y a row with
 * 1 for its class and 0 for the others, less the mean row. The weights are
 *
 *     W = (XᵀX + λ)⁻¹·XᵀY = Xᵀ·(XXᵀ + λ)⁻¹·Y,      λ = strength · the mean of |row of X|²
 *
 * by whichever square matrix is smaller. XᵀX is summed block by block, so X need not fit in memory.
 *
 * To choose the strength, let s be that matrix's eigenvalues, Z the rows of X along its principal
 * axes, and D = diag(1/(s + λ)). Fitted without a picture's rows g, their errors would be
 *
 *     (I − Z_g·D·Z_gᵀ − 1/rows)⁻¹ · (Y_g − Z_g·D·ZᵀY)
 *
 * so leaving each picture out takes no new fit. The strength with the least squared error wins. */
#include <math.h>
#include <string.h>

#include "neocog/gallery/classifiers.h"

enum { STRIP = 512, BLOCK_ROWS = 2048, MOST_VIEWS = 2 * (NCG_MAX_MOVES + 1), STRENGTHS = 21 };
static const double LEAST_STRENGTH = 1e-3, STRENGTH_STEP = 2;

typedef struct {
    const ncg_examples *examples;
    ncg_class_readout *classifier;
    ncg_algebra algebra;
    ncg_arena arena;
    size_t rows;       /* in X */
    bool dual;         /* there are no more of them than features */
    ncg_matrix square; /* XXᵀ if it is dual, else XᵀX; later its eigenvectors */
    ncg_matrix right; /* Yᵀ if it is dual, else YᵀX; in the end, that times (square + λ)⁻¹ */
    float *mean;      /* of the standardised rows: near 0, but for clipping and the rows not held */
    double unit;      /* the λ of strength 1 */

    /* For leaving pictures out. */
    float *values;       /* s */
    ncg_matrix along;    /* `right` along the eigenvectors */
    ncg_matrix targets;  /* YᵀZ */
    ncg_matrix sampled;  /* Z, for the pictures that are left out */
    ncg_matrix weighted; /* Z_g·D */
} regression;

static neocog_status check_memory(regression *self)
{
    return self->arena.failed ? ncg_fail_memory(self->algebra.error) : NEOCOG_OK;
}

/* square += a·aᵀ, but only below the diagonal and near it. */
static void add_lower_product(regression *self, ncg_matrix a)
{
    for (size_t first = 0; first < a.rows; first += STRIP) {
        size_t count = NCG_MIN(STRIP, a.rows - first);
        ncg_multiply_add(&self->algebra,
                         ncg_columns(ncg_rows(self->square, first, count), 0, first + count), 1,
                         ncg_rows(a, first, count), ncg_transpose(ncg_rows(a, 0, first + count)));
    }
}

static void add_to_mean(regression *self, ncg_matrix block)
{
    for (size_t row = 0; row < block.rows; row++) {
        ncg_add_scaled(self->mean, 1 / (float)self->rows, ncg_row(block, row), block.columns);
    }
}

static void centre_held_rows(regression *self)
{
    ncg_matrix held = self->examples->rows;
    for (size_t row = 0; row < held.rows; row++) {
        ncg_add_scaled(ncg_row(held, row), -1, self->mean, held.columns);
    }
}

static void add_block(regression *self, size_t first, ncg_matrix block)
{
    add_lower_product(self, ncg_transpose(block));
    add_to_mean(self, block);
    for (size_t row = 0; row < block.rows; row++) {
        int32_t own = self->examples->classes[first + row / self->examples->views];
        if (own != NEOCOG_NOBODY) {
            ncg_add_scaled(ncg_row(self->right, (size_t)own), 1, ncg_row(block, row),
                           block.columns);
        }
    }
}

/* The mean is known only at the end, so the sums are centred then. */
static neocog_status sum_primal(regression *self)
{
    const ncg_examples *examples = self->examples;
    size_t features = examples->rows.columns;
    size_t most = NCG_MIN(BLOCK_ROWS / examples->views, examples->count - examples->held);
    ncg_matrix block = ncg_matrix_take(&self->arena, most * examples->views, features);
    NCG_TRY(check_memory(self));
    add_block(self, 0, examples->rows);
    for (size_t first = examples->held; first < examples->count; first += most) {
        block.rows = NCG_MIN(most, examples->count - first) * examples->views;
        NCG_TRY(ncg_examples_run(examples, first, block));
        for (size_t row = 0; row < block.rows; row++) {
            ncg_standardise(self->classifier, ncg_row(block, row));
        }
        add_block(self, first, block);
    }
    float rows = (float)self->rows;
    for (size_t i = 0; i < features; i++) {
        ncg_add_scaled(ncg_row(self->square, i), -rows * self->mean[i], self->mean, features);
    }
    for (size_t i = 0; i < self->right.rows; i++) {
        ncg_add_scaled(ncg_row(self->right, i), -rows * self->classifier->bias[i], self->mean,
                       features);
    }
    centre_held_rows(self);
    return NEOCOG_OK;
}

static float target(const regression *self, size_t picture, size_t index)
{
    return (float)(self->examples->classes[picture] == (int32_t)index) -
           self->classifier->bias[index];
}

static neocog_status set_up(regression *self)
{
    const ncg_examples *examples = self->examples;
    ncg_class_readout *classifier = self->classifier;
    self->rows = examples->count * examples->views;
    self->dual = examples->held == examples->count && self->rows <= classifier->features;
    size_t side = self->dual ? self->rows : classifier->features;
    self->square = ncg_matrix_take(&self->arena, side, side);
    self->right = ncg_matrix_take(&self->arena, classifier->classes, side);
    self->mean = NCG_TAKE(&self->arena, float, classifier->features);
    NCG_TRY(check_memory(self));
    for (size_t i = 0; i < examples->count; i++) {
        if (examples->classes[i] != NEOCOG_NOBODY) {
            classifier->bias[examples->classes[i]]++;
        }
    }
    ncg_scale(classifier->bias, 1 / (float)examples->count, classifier->classes);
    if (self->dual) {
        add_to_mean(self, examples->rows);
        centre_held_rows(self);
        add_lower_product(self, examples->rows);
        for (size_t i = 0; i < classifier->classes * side; i++) {
            self->right.at[i] = target(self, i % side / examples->views, i / side);
        }
    } else {
        NCG_TRY(sum_primal(self));
    }
    for (size_t i = 0; i < side; i++) {
        self->unit += ncg_row(self->square, i)[i] / (double)self->rows;
        for (size_t j = 0; j < i; j++) {
            ncg_row(self->square, j)[i] = ncg_row(self->square, i)[j];
        }
    }
    self->unit = fmax(self->unit, 1);
    return NEOCOG_OK;
}

/* In the dual form an eigenvector has a number for each row, and Z is that times √s. */
static void project(regression *self, const ncg_held_out *held_out, ncg_matrix gathered)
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

static neocog_status decompose(regression *self, const ncg_held_out *held_out)
{
    size_t side = self->square.rows;
    size_t rows = held_out->scores.rows * self->examples->views;
    self->values = NCG_TAKE(&self->arena, float, side);
    self->along = ncg_matrix_take(&self->arena, self->right.rows, side);
    self->targets = ncg_matrix_take(&self->arena, self->right.rows, side);
    self->sampled = ncg_matrix_take(&self->arena, rows, side);
    self->weighted = ncg_matrix_take(&self->arena, self->examples->views, side);
    ncg_matrix gathered = ncg_matrix_take(&self->arena, self->dual ? 0 : rows, side);
    NCG_TRY(check_memory(self));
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
static double leave_out(regression *self, const ncg_held_out *held_out, size_t index, double lambda)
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
        float wanted = target(self, held_out->pictures[index], c);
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

static double leave_each_out(regression *self, const ncg_held_out *held_out, double strength)
{
    double squares = 0;
    for (size_t i = 0; i < held_out->scores.rows; i++) {
        squares += leave_out(self, held_out, i, strength * self->unit);
    }
    return squares;
}

static neocog_status choose_strength(regression *self, const ncg_held_out *held_out,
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

static neocog_status solve_by_eigenvectors(regression *self, const ncg_held_out *held_out,
                                           double strength)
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

static neocog_status fit(regression *self, const ncg_held_out *held_out, bool asked)
{
    ncg_class_readout *classifier = self->classifier;
    double strength = self->examples->model->network.hierarchy.enrolment.strength;
    NCG_TRY(set_up(self));
    if (asked || strength == 0) {
        NCG_TRY(solve_by_eigenvectors(self, held_out, strength));
    } else {
        for (size_t i = 0; i < self->square.rows; i++) {
            ncg_row(self->square, i)[i] += (float)(strength * self->unit);
        }
        NCG_TRY(ncg_solve(&self->algebra, self->square, self->right));
    }
    ncg_matrix weights =
        ncg_matrix_at(classifier->weights, classifier->classes, classifier->features);
    if (self->dual) {
        ncg_multiply(&self->algebra, weights, self->right, self->examples->rows);
    } else {
        memcpy(weights.at, self->right.at, weights.rows * weights.columns * sizeof(float));
    }
    for (size_t i = 0; i < weights.rows; i++) {
        classifier->bias[i] -= ncg_dot(ncg_row(weights, i), self->mean, weights.columns);
    }
    return NEOCOG_OK;
}

neocog_status ncg_fit_ridge(const ncg_examples *examples, ncg_class_readout *classifier,
                            const ncg_held_out *held_out, bool asked)
{
    neocog_context *context = examples->context;
    regression self = {.examples = examples, .classifier = classifier};
    neocog_status status =
        ncg_algebra_open(&self.algebra, context->settings.threads, &context->error);
    if (status == NEOCOG_OK) {
        status = fit(&self, held_out, asked);
    }
    ncg_algebra_close(&self.algebra);
    ncg_arena_release(&self.arena);
    return status;
}

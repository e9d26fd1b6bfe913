/* Ridge regression. X has a row of centred features for each view of each picture, and Y a row with
 * 1 for its class and 0 for the others, less the mean row. The weights are
 *
 *     W = (XᵀX + λ)⁻¹·XᵀY = Xᵀ·(XXᵀ + λ)⁻¹·Y,      λ = strength · the mean of |row of X|²
 *
 * by whichever square matrix is smaller. XᵀX is summed block by block, so X need not fit in memory.
 */
#include "neocog/gallery/ridge.h"

#include <math.h>
#include <string.h>

enum { STRIP = 512, BLOCK_ROWS = 2048 };

/* square += a·aᵀ, but only below the diagonal and near it. */
static void add_lower_product(ncg_ridge *self, ncg_matrix a)
{
    for (size_t first = 0; first < a.rows; first += STRIP) {
        size_t count = NCG_MIN(STRIP, a.rows - first);
        ncg_multiply_add(&self->algebra,
                         ncg_columns(ncg_rows(self->square, first, count), 0, first + count), 1,
                         ncg_rows(a, first, count), ncg_transpose(ncg_rows(a, 0, first + count)));
    }
}

static void add_to_mean(ncg_ridge *self, ncg_matrix block)
{
    for (size_t row = 0; row < block.rows; row++) {
        ncg_add_scaled(self->mean, 1 / (float)self->rows, ncg_row(block, row), block.columns);
    }
}

static void centre_held_rows(ncg_ridge *self)
{
    ncg_matrix held = self->examples->rows;
    for (size_t row = 0; row < held.rows; row++) {
        ncg_add_scaled(ncg_row(held, row), -1, self->mean, held.columns);
    }
}

static void add_block(ncg_ridge *self, size_t first, ncg_matrix block)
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
static neocog_status sum_primal(ncg_ridge *self)
{
    const ncg_examples *examples = self->examples;
    size_t features = examples->rows.columns;
    size_t most = NCG_MIN(BLOCK_ROWS / examples->views, examples->count - examples->held);
    ncg_matrix block = ncg_matrix_take(&self->arena, most * examples->views, features);
    NCG_TRY(ncg_ridge_check_memory(self));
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

static neocog_status set_up(ncg_ridge *self)
{
    const ncg_examples *examples = self->examples;
    ncg_class_readout *classifier = self->classifier;
    self->rows = examples->count * examples->views;
    self->dual = examples->held == examples->count && self->rows <= classifier->features;
    size_t side = self->dual ? self->rows : classifier->features;
    self->square = ncg_matrix_take(&self->arena, side, side);
    self->right = ncg_matrix_take(&self->arena, classifier->classes, side);
    self->mean = NCG_TAKE(&self->arena, float, classifier->features);
    NCG_TRY(ncg_ridge_check_memory(self));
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
            self->right.at[i] = ncg_ridge_target(self, i % side / examples->views, i / side);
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

static neocog_status fit(ncg_ridge *self, const ncg_held_out *held_out, bool asked)
{
    ncg_class_readout *classifier = self->classifier;
    double strength = self->examples->model->network.hierarchy.enrolment.strength;
    NCG_TRY(set_up(self));
    if (asked || strength == 0) {
        NCG_TRY(ncg_ridge_leave_out(self, held_out, strength));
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
    ncg_ridge self = {.examples = examples, .classifier = classifier};
    neocog_status status =
        ncg_algebra_open(&self.algebra, context->settings.threads, &context->error);
    if (status == NEOCOG_OK) {
        status = fit(&self, held_out, asked);
    }
    ncg_algebra_close(&self.algebra);
    ncg_arena_release(&self.arena);
    return status;
}

/* The mix: fewer planes, evened out.
 *
 * Let r be the C-cells at one position of one view, less their mean over that picture's views, and
 * (e, v) the eigenpairs of Σ r·rᵀ. The mix keeps the largest, as rows v / sqrt(e/mean(e) + ridge).
 */
#include <math.h>
#include <string.h>

#include "neocog/algebra/algebra.h"
#include "neocog/gallery/views.h"
#include "neocog/train/learners.h"

enum { PICTURES = 64 };

typedef struct {
    neocog_context *context;
    ncg_network *network;
    ncg_algebra algebra;
    ncg_runner runner;
    ncg_arena arena;
    ncg_matrix scatter;
} learner;

/* `cells` is [view][plane][position]. With one view alone, the cells count as they are. */
static void add_picture(learner *self, ncg_matrix cells, float *mean)
{
    memset(mean, 0, cells.columns * sizeof *mean);
    for (size_t view = 0; cells.rows > 1 && view < cells.rows; view++) {
        ncg_add_scaled(mean, 1 / (float)cells.rows, ncg_row(cells, view), cells.columns);
    }
    size_t planes = self->scatter.rows;
    for (size_t view = 0; view < cells.rows; view++) {
        ncg_matrix r = ncg_matrix_at(ncg_row(cells, view), planes, cells.columns / planes);
        ncg_add_scaled(r.at, -1, mean, cells.columns);
        ncg_multiply_add(&self->algebra, self->scatter, 1, r, ncg_transpose(r));
    }
}

static neocog_status keep_largest(learner *self, float *values)
{
    size_t inputs = self->scatter.rows;
    NCG_TRY(ncg_eigen(&self->algebra, self->scatter, values));
    float mean = 1e-30F;
    for (size_t i = 0; i < inputs; i++) {
        values[i] = fmaxf(values[i], 0);
        mean += values[i] / (float)inputs;
    }
    for (size_t plane = 0; plane < (size_t)ncg_plan_last(&self->network->plan)->planes; plane++) {
        size_t i = inputs - 1 - plane;
        ncg_add_scaled(self->network->mix + plane * inputs,
                       1 / sqrtf(values[i] / mean + self->network->mix_ridge),
                       ncg_row(self->scatter, i), inputs);
    }
    return NEOCOG_OK;
}

static neocog_status learn(learner *self, neocog_crops crops, ncg_random *random)
{
    neocog_context *context = self->context;
    const ncg_plan *plan = &self->network->plan;
    int layer = ncg_plan_last(plan)->input;
    size_t planes = (size_t)plan->layers[layer].planes;
    size_t pictures = NCG_MIN(crops.count, PICTURES);
    ncg_warps views = ncg_views(&self->network->hierarchy.enrolment, &self->arena);
    size_t *order = NCG_TAKE(&self->arena, size_t, crops.count);
    uint8_t *batch = ncg_arena_take(&self->arena, views.count, NEOCOG_CROP_BYTES);
    ncg_matrix cells =
        ncg_matrix_take(&self->arena, views.count, ncg_layer_cells(&plan->layers[layer]));
    float *mean = NCG_TAKE(&self->arena, float, cells.columns);
    self->scatter = ncg_matrix_take(&self->arena, planes, planes);
    if (self->arena.failed) {
        return ncg_fail_memory(&context->error);
    }
    NCG_TRY(ncg_algebra_open(&self->algebra, context->settings.threads, &context->error));
    NCG_TRY(ncg_runner_start(context, plan, pictures * views.count, &self->runner));
    ncg_random_order(random, order, crops.count);
    for (size_t i = 0; i < pictures; i++) {
        ncg_warp_all(&views, crops.pixels + order[i] * NEOCOG_CROP_BYTES, batch);
        NCG_TRY(ncg_runner_cells(context, &self->runner, batch, views.count, layer, cells.at));
        add_picture(self, cells, mean);
        NCG_TRY(ncg_progress(context, "learning the mix", i + 1, pictures));
    }
    return keep_largest(self, mean);
}

neocog_status ncg_learn_mix(neocog_context *context, ncg_network *network, neocog_crops crops,
                            ncg_random *random)
{
    learner self = {.context = context, .network = network};
    neocog_status status = learn(&self, crops, random);
    ncg_runner_stop(&self.runner);
    ncg_algebra_close(&self.algebra);
    ncg_arena_release(&self.arena);
    return status;
}

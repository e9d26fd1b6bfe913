/* Competition among whitened windows, for subtractive S-cells.
 *
 * Windows drawn at random lose their mean and are whitened by
 * W = (covariance + ridge · mean eigenvalue · I)^−½. The planes start at windows. In each round a
 * window goes to the plane that answers it most; a plane adds its windows, times their answers, to
 * itself and is scaled to length 1. At last a ← W·a, with mean 0 and length 1. */
#include <math.h>
#include <string.h>

#include "neocog/algebra/algebra.h"
#include "neocog/train/learners.h"

enum { FACES = 400, BLOCK = 4096 };

typedef struct {
    neocog_context *context;
    const ncg_whitened_windows *rule;
    ncg_algebra algebra;
    ncg_inputs inputs;
    ncg_matrix windows;   /* [samples][connections] */
    ncg_matrix whitening; /* W */
    ncg_matrix vectors;
    float *values;
    ncg_matrix planes, grown; /* [planes][connections] */
    ncg_matrix block;         /* for BLOCK windows, whitened or answered */
} learner;

static void remove_mean(float *values, size_t count)
{
    float mean = 0;
    for (size_t i = 0; i < count; i++) {
        mean += values[i] / (float)count;
    }
    for (size_t i = 0; i < count; i++) {
        values[i] -= mean;
    }
}

/* From inside the input, unless the window is the larger. */
static void draw_windows(learner *self, const ncg_layer *filter, ncg_random *random)
{
    const ncg_inputs *inputs = &self->inputs;
    int places = inputs->width - 2 * inputs->border - filter->window + 1;
    int first = places > 0 ? 0 : filter->start[filter->side / 2];
    size_t run = (size_t)(filter->window * inputs->planes);
    for (size_t i = 0; i < self->windows.rows; i++) {
        const float *face =
            inputs->cells + ncg_random_below(random, inputs->count) * inputs->face_cells;
        int top = first + (int)ncg_random_below(random, (size_t)NCG_MAX(places, 1));
        int left = first + (int)ncg_random_below(random, (size_t)NCG_MAX(places, 1));
        float *window = ncg_row(self->windows, i);
        for (int row = 0; row < filter->window; row++) {
            memcpy(window + row * run, face + ncg_inputs_offset(inputs, top + row, left),
                   run * sizeof *window);
        }
        remove_mean(window, self->windows.columns);
    }
}

static ncg_matrix block_from(const learner *self, size_t first)
{
    return ncg_rows(self->windows, first, NCG_MIN(BLOCK, self->windows.rows - first));
}

/* The scale of W does not matter, so it is fitted to a mean eigenvalue of 1. */
static neocog_status whiten_windows(learner *self, int stage)
{
    size_t size = self->windows.columns;
    ncg_multiply(&self->algebra, self->vectors, ncg_transpose(self->windows), self->windows);
    float mean = 0;
    for (size_t i = 0; i < size; i++) {
        mean += ncg_row(self->vectors, i)[i] / (float)size;
    }
    if (mean < 1e-10F * (float)self->windows.rows) {
        return ncg_fail_silent(self->context, stage);
    }
    NCG_TRY(ncg_eigen(&self->algebra, self->vectors, self->values));
    for (size_t i = 0; i < size; i++) {
        float variance =
            (fmaxf(self->values[i], 0) + self->rule->ridge * mean) / (float)self->windows.rows;
        ncg_scale(ncg_row(self->vectors, i), powf(variance, -0.25F), size);
    }
    ncg_multiply(&self->algebra, self->whitening, ncg_transpose(self->vectors), self->vectors);
    for (size_t first = 0; first < self->windows.rows; first += BLOCK) {
        ncg_matrix windows = block_from(self, first);
        ncg_matrix whitened = ncg_matrix_at(self->block.at, windows.rows, size);
        ncg_multiply(&self->algebra, whitened, windows, self->whitening);
        memcpy(windows.at, whitened.at, windows.rows * size * sizeof(float));
    }
    return NEOCOG_OK;
}

/* The windows are in random order already. A plane that started at a flat one would never win. */
static void start_planes(learner *self)
{
    size_t size = self->windows.columns;
    for (size_t plane = 0, i = 0; plane < self->planes.rows && i < self->windows.rows; i++) {
        float *a =
            memcpy(ncg_row(self->planes, plane), ncg_row(self->windows, i), size * sizeof *a);
        plane += ncg_normalise(a, size) > 1e-3F;
    }
}

static void compete(learner *self)
{
    size_t size = self->windows.columns;
    size_t planes = self->planes.rows;
    memcpy(self->grown.at, self->planes.at, planes * size * sizeof(float));
    for (size_t first = 0; first < self->windows.rows; first += BLOCK) {
        ncg_matrix windows = block_from(self, first);
        ncg_matrix answers = ncg_matrix_at(self->block.at, windows.rows, planes);
        ncg_multiply(&self->algebra, answers, windows, ncg_transpose(self->planes));
        for (size_t i = 0; i < windows.rows; i++) {
            const float *answer = ncg_row(answers, i);
            size_t winner = 0;
            for (size_t plane = 1; plane < planes; plane++) {
                winner = answer[plane] > answer[winner] ? plane : winner;
            }
            ncg_add_scaled(ncg_row(self->grown, winner), answer[winner], ncg_row(windows, i), size);
        }
    }
    ncg_normalise_rows(self->grown);
    memcpy(self->planes.at, self->grown.at, planes * size * sizeof(float));
}

/* Leaves the weights in `grown`. */
static neocog_status learn(learner *self, const ncg_layer *filter, ncg_random *random)
{
    draw_windows(self, filter, random);
    NCG_TRY(whiten_windows(self, filter->stage - 1));
    start_planes(self);
    size_t rounds = (size_t)self->rule->rounds;
    for (size_t round = 0; round < rounds; round++) {
        compete(self);
        NCG_TRY(ncg_progress(self->context, "learning features", round + 1, rounds));
    }
    ncg_multiply(&self->algebra, self->grown, self->planes, self->whitening);
    return NEOCOG_OK;
}

static neocog_status learn_stage(learner *self, ncg_network *network, int stage, ncg_random *random)
{
    const ncg_layer *filter = ncg_stage_filter(network, stage);
    size_t size = ncg_plan_connections(&network->plan, filter);
    size_t planes = (size_t)filter->planes;
    ncg_arena *arena = &self->inputs.arena;
    self->windows = ncg_matrix_take(arena, (size_t)self->rule->samples, size);
    self->whitening = ncg_matrix_take(arena, size, size);
    self->vectors = ncg_matrix_take(arena, size, size);
    self->values = NCG_TAKE(arena, float, size);
    self->planes = ncg_matrix_take(arena, planes, size);
    self->grown = ncg_matrix_take(arena, planes, size);
    self->block = ncg_matrix_take(arena, BLOCK, NCG_MAX(planes, size));
    if (arena->failed) {
        return ncg_fail_memory(&self->context->error);
    }
    for (size_t i = 0; self->rule->samples == 0 && i < planes * size; i++) {
        self->grown.at[i] = ncg_random_unit(random);
    }
    if (self->rule->samples > 0) {
        NCG_TRY(learn(self, filter, random));
    }
    for (size_t plane = 0; plane < planes; plane++) {
        float *a = ncg_row(self->grown, plane);
        remove_mean(a, size);
        ncg_normalise(a, size);
        ncg_store_plane(network, stage, (int)plane, a, 1);
    }
    return NEOCOG_OK;
}

neocog_status ncg_learn_whitened_windows(neocog_context *context, ncg_network *network, int stage,
                                         neocog_crops crops, ncg_random *random)
{
    learner self = {.context = context, .rule = &network->stages[stage].whitened_windows};
    neocog_status status =
        ncg_algebra_open(&self.algebra, context->settings.threads, &context->error);
    if (status == NEOCOG_OK) {
        status = ncg_inputs_gather(context, network, stage, crops, FACES, random, &self.inputs);
    }
    if (status == NEOCOG_OK) {
        status = learn_stage(&self, network, stage, random);
    }
    ncg_arena_release(&self.inputs.arena);
    ncg_algebra_close(&self.algebra);
    return status;
}

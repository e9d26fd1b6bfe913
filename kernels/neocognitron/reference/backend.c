/* The reference back end: every cell of every layer, one face at a time, on one thread. */
#include "kernels/neocognitron/backend.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "kernels/neocognitron/reference/layers.h"
#include "kernels/neocognitron/verdict.h"

typedef struct {
    const ncg_plan *plan;
    ncg_arena arena;
    float *cells[NCG_MAX_LAYERS];
    float *answers, *scores;
} reference_engine;

static neocog_status probe(const ncg_settings *settings, char *about, size_t size, ncg_error *error)
{
    (void)settings, (void)error;
    snprintf(about, size, "plain C on one thread");
    return NEOCOG_OK;
}

static neocog_status supports(const ncg_plan *plan, ncg_error *error)
{
    (void)plan, (void)error;
    return NEOCOG_OK;
}

static void release(ncg_engine *engine)
{
    reference_engine *self = (reference_engine *)engine;
    if (self) {
        ncg_arena_release(&self->arena);
        free(self);
    }
}

static neocog_status prepare(const ncg_plan *plan, const ncg_settings *settings,
                             ncg_engine **engine, ncg_error *error)
{
    (void)settings;
    *engine = NULL;
    reference_engine *self = calloc(1, sizeof *self);
    if (!self) {
        return ncg_fail_memory(error);
    }
    self->plan = plan;
    for (int i = 0; i < plan->layer_count; i++) {
        self->cells[i] = NCG_TAKE(&self->arena, float, ncg_layer_cells(&plan->layers[i]));
    }
    self->answers = NCG_TAKE(&self->arena, float, plan->readout.answers);
    self->scores = NCG_TAKE(&self->arena, float, plan->readout.outputs);
    if (self->arena.failed) {
        release((ncg_engine *)self);
        return ncg_fail_memory(error);
    }
    *engine = (ncg_engine *)self;
    return NEOCOG_OK;
}

static void run_face(reference_engine *self, const ncg_job *job, size_t face,
                     neocog_stage_cost *costs)
{
    const ncg_plan *plan = self->plan;
    int last = job->layer == NCG_TO_SCORES ? plan->layer_count - 1 : job->layer;
    for (int i = 0; i <= last; i++) {
        double begun = ncg_seconds();
        ncg_reference_layer(plan, i, job->crops.pixels + face * NEOCOG_CROP_BYTES, self->cells);
        costs[NCG_MAX(plan->layers[i].stage - 1, 0)].seconds += ncg_seconds() - begun;
    }
    if (job->layer != NCG_TO_SCORES) {
        size_t cells = ncg_layer_cells(&plan->layers[last]);
        memcpy(job->cells + face * cells, self->cells[last], cells * sizeof(float));
        return;
    }
    double begun = ncg_seconds();
    ncg_reference_answers(plan, self->cells[last], self->answers);
    ncg_deliver(&plan->readout, job, face, self->answers, self->scores);
    costs[ncg_plan_last(plan)->stage].seconds += ncg_seconds() - begun;
}

static neocog_status run(ncg_engine *engine, const ncg_job *job, ncg_error *error)
{
    (void)error;
    reference_engine *self = (reference_engine *)engine;
    neocog_stage_cost unasked[NCG_MAX_STAGES + 1] = {0};
    neocog_stage_cost *costs = job->costs ? job->costs : unasked;
    for (size_t face = 0; face < job->crops.count; face++) {
        run_face(self, job, face, costs);
    }
    for (int i = 0; i < self->plan->layer_count; i++) {
        const ncg_layer *layer = &self->plan->layers[i];
        costs[NCG_MAX(layer->stage - 1, 0)].bytes += ncg_layer_cells(layer) * sizeof(float);
    }
    return NEOCOG_OK;
}

static const char *kernels(const ncg_engine *engine)
{
    (void)engine;
    return "plain loops";
}

const ncg_backend ncg_backend_reference = {"reference", probe,   supports, prepare,
                                           run,         kernels, release};

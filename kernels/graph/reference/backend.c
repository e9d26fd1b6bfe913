/* The reference back end: one item after another, step by step, through the plain loops. Sums are
 * taken in double precision. It is the oracle for the others. */
#include "kernels/graph/backend.h"

#include <stdlib.h>

#include "base/clock.h"
#include "kernels/graph/passes/buffers.h"
#include "kernels/graph/reference/array.h"

struct ncg_graph_engine {
    const ncg_schedule *schedule;
    void **storages; /* by tensor: where the current item lies */
    ncg_arena arena;
};

void ncg_array_export(ncg_array array, float *to)
{
    NCG_EACH_INDEX (cell, &array.tensor->shape) {
        *to++ = (float)ncg_get(array, cell);
    }
}

static void release(ncg_graph_engine *engine)
{
    ncg_arena_release(&engine->arena);
    free(engine);
}

static bool place_tensors(ncg_graph_engine *engine)
{
    const ncg_schedule *schedule = engine->schedule;
    engine->storages = NCG_TAKE(&engine->arena, void *, schedule->tensor_count);
    size_t *places = NCG_TAKE(&engine->arena, size_t, schedule->tensor_count);
    size_t total;
    if (engine->arena.failed || !ncg_place_buffers(schedule, NULL, places, &total)) {
        return false;
    }
    float *memory = NCG_TAKE(&engine->arena, float, total);
    for (int i = 0; memory && i < schedule->step_count; i++) {
        int id = schedule->steps[i]->output->id;
        engine->storages[id] = memory + places[id];
    }
    return memory != NULL;
}

static neocog_status prepare(const ncg_schedule *schedule, const ncg_settings *settings,
                             ncg_graph_engine **engine, ncg_error *error)
{
    (void)settings;
    *engine = calloc(1, sizeof **engine);
    if (!*engine) {
        return ncg_fail_memory(error);
    }
    (*engine)->schedule = schedule;
    if (!place_tensors(*engine)) {
        release(*engine);
        *engine = NULL;
        return ncg_fail_memory(error);
    }
    return NEOCOG_OK;
}

static ncg_array array_of(const ncg_graph_engine *engine, const ncg_tensor *tensor)
{
    return (ncg_array){tensor, tensor->values ? (void *)tensor->values
                                              : engine->storages[tensor->storage->id]};
}

static void run_item(ncg_graph_engine *engine, const ncg_graph_job *job, size_t item)
{
    const ncg_schedule *schedule = engine->schedule;
    for (int i = 0; i < schedule->input_count; i++) {
        const ncg_tensor *input = schedule->inputs[i];
        engine->storages[input->id] = (void *)(job->inputs[i] + item * ncg_tensor_size(input));
    }
    for (int s = 0; s < schedule->step_count; s++) {
        const ncg_step *step = schedule->steps[s];
        ncg_array inputs[NCG_MAX_NODE_INPUTS];
        for (int i = 0; i < step->input_count; i++) {
            inputs[i] = array_of(engine, step->inputs[i]);
        }
        double began = ncg_seconds();
        ncg_run_plainly(step, inputs, array_of(engine, step->output));
        if (job->times) {
            job->times[s].seconds += ncg_seconds() - began;
            job->times[s].kernel = "plain loops";
        }
    }
    for (int i = 0; i < schedule->output_count; i++) {
        const ncg_tensor *output = schedule->outputs[i];
        ncg_array_export(array_of(engine, output),
                         job->outputs[i] + item * ncg_tensor_size(output));
    }
}

static neocog_status run(ncg_graph_engine *engine, const ncg_graph_job *job, ncg_error *error)
{
    (void)error;
    for (size_t item = 0; item < job->count; item++) {
        run_item(engine, job, item);
    }
    return NEOCOG_OK;
}

const ncg_graph_backend ncg_graph_reference = {
    .name = "reference", .prepare = prepare, .run = run, .release = release};

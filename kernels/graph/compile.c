/* Compiling: the nodes are lowered to steps, the passes rewrite those, and every tensor gets its
 * layout. */
#include "kernels/graph/compile.h"

#include <stdlib.h>

#include "kernels/graph/passes/buffers.h"
#include "kernels/graph/passes/passes.h"

static neocog_status run_passes(ncg_schedule *schedule, const ncg_compile_options *options,
                                ncg_error *error)
{
    static const struct {
        ncg_pass pass;
        neocog_status (*run)(ncg_schedule *schedule, ncg_error *error);
    } PASSES[] = {{NCG_FOLD_CONSTANTS, ncg_fold_constants},
                  {NCG_CANCEL_TRANSPOSES, ncg_cancel_transposes},
                  {NCG_FOLD_SCALING, ncg_fold_scaling},
                  {NCG_FUSE, ncg_fuse},
                  {NCG_MERGE_HEADS, ncg_merge_heads}};
    for (size_t i = 0; i < NCG_COUNT(PASSES); i++) {
        if (!(options->skipped_passes & PASSES[i].pass)) {
            NCG_TRY(PASSES[i].run(schedule, error));
            ncg_list_steps(schedule);
        }
    }
    schedule->reuse_buffers = !(options->skipped_passes & NCG_REUSE_BUFFERS);
    ncg_choose_layouts(schedule, options->channels_last);
    return schedule->arena.failed ? ncg_fail_memory(error) : NEOCOG_OK;
}

static neocog_status check_memory(const ncg_schedule *schedule, ncg_error *error)
{
    size_t *places = calloc((size_t)schedule->tensor_count + 1, sizeof *places);
    size_t total;
    neocog_status status = places && ncg_place_buffers(schedule, NULL, places, &total)
                               ? NEOCOG_OK
                               : ncg_fail_memory(error);
    for (int i = 0; status == NEOCOG_OK && i < schedule->step_count; i++) {
        const ncg_step *step = schedule->steps[i];
        size_t end = places[step->output->id] + (size_t)ncg_tensor_size(step->output);
        if (end * sizeof(float) > NCG_MAX_TENSOR_BYTES) {
            status =
                ncg_fail(error, NEOCOG_ERROR_LIMIT,
                         "node \"%.200s\" (%s): the tensors that are alive here pass the limit "
                         "of %zu GB; use a smaller network or input",
                         step->name, step->operators, NCG_MAX_TENSOR_BYTES >> 30);
        }
    }
    free(places);
    return status;
}

neocog_status ncg_compile(const ncg_graph *graph, const ncg_compile_options *options,
                          ncg_schedule *schedule, ncg_error *error)
{
    neocog_status status = ncg_lower(graph, options, schedule, error);
    if (status == NEOCOG_OK) {
        status = run_passes(schedule, options, error);
    }
    if (status == NEOCOG_OK) {
        status = check_memory(schedule, error);
    }
    if (status != NEOCOG_OK) {
        ncg_schedule_release(schedule);
    }
    return status;
}

/* Each layer's time: a layer is a step, or the steps that a back end fuses. */
#include "neocog/graph/prepared.h"

/* "before+text" in the arena; `before` may be NULL. */
static const char *joined(ncg_arena *arena, const char *before, const char *text)
{
    size_t size = (before ? strlen(before) + 1 : 0) + strlen(text) + 1;
    char *both = NCG_TAKE(arena, char, size);
    if (both) {
        snprintf(both, size, "%s%s%s", before ? before : "", before ? "+" : "", text);
    }
    return both;
}

static int list_layers(struct ncg_graphs *graphs, const ncg_schedule *schedule,
                       const ncg_graph_job *job)
{
    int count = 0;
    for (int i = 0; i < schedule->step_count; i++) {
        const ncg_step *step = schedule->steps[i];
        const ncg_step_time *time = &job->times[i];
        neocog_graph_layer *layer = &graphs->layers[count];
        layer->name = joined(&graphs->layer_arena, layer->name, step->name);
        layer->operators = joined(&graphs->layer_arena, layer->operators, step->operators);
        layer->kernel = time->kernel ? time->kernel : "";
        layer->shape = ncg_public_shape(&step->output->shape);
        layer->seconds += time->seconds;
        layer->operations += ncg_step_operations(step) * (double)job->count;
        count += !time->fused_with_next;
    }
    return count;
}

neocog_status ncg_prepared_profile(neocog_context *context, ncg_prepared *prepared,
                                   ncg_graph_job job)
{
    struct ncg_graphs *graphs = context->graphs;
    ncg_arena *arena = &graphs->layer_arena;
    graphs->layer_count = 0;
    ncg_arena_release(arena);
    *arena = (ncg_arena){0};
    if (job.count == 0) {
        return NEOCOG_OK;
    }
    NCG_TRY(ncg_prepared_start(context, prepared, &job));
    job.times = NCG_TAKE(arena, ncg_step_time, prepared->schedule->step_count);
    graphs->layers = NCG_TAKE(arena, neocog_graph_layer, prepared->schedule->step_count);
    if (arena->failed) {
        return ncg_fail_memory(&context->error);
    }
    NCG_TRY(prepared->backend->run(prepared->engine, &job, &context->error));
    int count = list_layers(graphs, prepared->schedule, &job);
    if (arena->failed) {
        return ncg_fail_memory(&context->error);
    }
    graphs->layer_count = count;
    return NEOCOG_OK;
}

const neocog_graph_layer *neocog_graph_timed_layer(const neocog_context *context, int index)
{
    const struct ncg_graphs *graphs = context->graphs;
    return graphs && index >= 0 && index < graphs->layer_count ? &graphs->layers[index] : NULL;
}

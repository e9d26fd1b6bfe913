#include "neocog/graph/prepared.h"

#include <stdlib.h>

/* NULL for one that runs only plans. */
static const ncg_graph_backend *first_backend(const neocog_context *context)
{
    static const ncg_graph_backend *const backends[] = {&ncg_graph_reference, &ncg_graph_cpu,
                                                        &ncg_graph_cuda};
    for (size_t i = 0; context->backend && i < NCG_COUNT(backends); i++) {
        if (strcmp(backends[i]->name, context->backend->name) == 0) {
            return backends[i];
        }
    }
    return context->backend ? NULL : &ncg_graph_cpu;
}

ncg_compile_options ncg_request_options(const neocog_context *context, const ncg_request *request)
{
    const ncg_graph_backend *backend = first_backend(context);
    return (ncg_compile_options){.shapes = request->shapes,
                                 .outputs = request->outputs,
                                 .output_count = request->output_count,
                                 .channels_last = backend && backend->channels_last};
}

static bool asks_for(const neocog_graph *graph, const ncg_request *request, const ncg_shape *shapes,
                     const int *outputs, int output_count)
{
    bool same = request->output_count == output_count &&
                memcmp(request->outputs, outputs, (size_t)output_count * sizeof(int)) == 0;
    for (int i = 0; same && i < graph->onnx.graph.input_count; i++) {
        same = ncg_shape_equal(&request->shapes[i], &shapes[i]);
    }
    return same;
}

static void stop(ncg_prepared *prepared)
{
    if (prepared->engine) {
        prepared->backend->release(prepared->engine);
    }
    prepared->engine = NULL;
    prepared->backend = NULL;
}

static void forget(ncg_prepared *prepared)
{
    stop(prepared);
    ncg_schedule_release(&prepared->own);
    neocog_graph_free(prepared->graph);
    *prepared = (ncg_prepared){0};
}

static void free_graphs(struct ncg_graphs *graphs)
{
    for (int i = 0; i < NCG_KEPT_GRAPHS; i++) {
        forget(&graphs->kept[i]);
    }
    ncg_arena_release(&graphs->layer_arena);
    free(graphs);
}

/* A failure empties the place. */
static neocog_status compile(neocog_context *context, ncg_prepared *prepared, bool channels_last)
{
    const neocog_graph *graph = prepared->graph;
    const ncg_compile_options *checked = &graph->checked_as;
    ncg_schedule_release(&prepared->own);
    prepared->own = (ncg_schedule){0};
    prepared->channels_last = channels_last;
    if (checked->shapes && checked->channels_last == channels_last &&
        asks_for(graph, &prepared->request, checked->shapes, checked->outputs,
                 checked->output_count)) {
        prepared->schedule = &graph->checked;
        return NEOCOG_OK;
    }
    ncg_compile_options options = ncg_request_options(context, &prepared->request);
    options.channels_last = channels_last;
    prepared->schedule = &prepared->own;
    neocog_status status = ncg_graph_compile(graph, &options, &prepared->own, &context->error);
    if (status != NEOCOG_OK) {
        forget(prepared);
    }
    return status;
}

bool ncg_is_prepared_for(const ncg_prepared *prepared, const neocog_graph *graph,
                         const ncg_request *request)
{
    return prepared->graph == graph && asks_for(graph, &prepared->request, request->shapes,
                                                request->outputs, request->output_count);
}

ncg_prepared *ncg_find_prepared(neocog_context *context, const neocog_graph *graph,
                                const ncg_request *request)
{
    struct ncg_graphs *graphs = context->graphs;
    for (int i = 0; graphs && i < NCG_KEPT_GRAPHS; i++) {
        ncg_prepared *kept = &graphs->kept[i];
        if (ncg_is_prepared_for(kept, graph, request)) {
            kept->last_used = ++graphs->uses;
            return kept;
        }
    }
    return NULL;
}

/* Empties the place that was used longest ago. NULL without memory. */
static ncg_prepared *make_room(neocog_context *context)
{
    if (!context->graphs) {
        context->graphs = calloc(1, sizeof *context->graphs);
        context->free_graphs = free_graphs;
    }
    if (!context->graphs) {
        return NULL;
    }
    ncg_prepared *kept = context->graphs->kept;
    ncg_prepared *oldest = kept;
    for (int i = 1; i < NCG_KEPT_GRAPHS; i++) {
        oldest = kept[i].last_used < oldest->last_used ? &kept[i] : oldest;
    }
    forget(oldest);
    oldest->last_used = ++context->graphs->uses;
    return oldest;
}

neocog_status ncg_prepare(neocog_context *context, const neocog_graph *graph,
                          const ncg_request *request, ncg_prepared **prepared)
{
    *prepared = ncg_find_prepared(context, graph, request);
    if (*prepared) {
        return NEOCOG_OK;
    }
    const ncg_graph_backend *backend = first_backend(context);
    if (!backend) {
        return ncg_fail(&context->error, NEOCOG_ERROR_UNSUPPORTED,
                        "back end %s: it cannot run an exported network, only a Neocognitron; use "
                        "cuda or auto",
                        context->backend->name);
    }
    neocog_graph *held = ncg_graph_hold(graph);
    ncg_prepared *place = make_room(context);
    if (!place) {
        neocog_graph_free(held);
        return ncg_fail_memory(&context->error);
    }
    place->graph = held;
    place->request = *request;
    NCG_TRY(compile(context, place, backend->channels_last));
    for (int i = 0; i < place->schedule->step_count; i++) {
        place->operations += ncg_step_operations(place->schedule->steps[i]);
    }
    *prepared = place;
    return NEOCOG_OK;
}

static neocog_status start(neocog_context *context, ncg_prepared *prepared,
                           const ncg_graph_backend *backend)
{
    stop(prepared);
    if (prepared->channels_last != backend->channels_last) {
        NCG_TRY(compile(context, prepared, backend->channels_last));
    }
    ncg_graph_engine *engine;
    neocog_status status =
        backend->prepare(prepared->schedule, &context->settings, &engine, &context->error);
    if (status != NEOCOG_OK) {
        return ncg_fail(&context->error, status, "back end %s: %s", backend->name,
                        context->error.text);
    }
    prepared->backend = backend;
    prepared->engine = engine;
    return NEOCOG_OK;
}

/* `auto` moves to the GPU once that pays, and then stays there. */
static neocog_status choose_backend(neocog_context *context, ncg_prepared *prepared,
                                    const ncg_graph_job *job)
{
    if (!context->backend && prepared->backend != &ncg_graph_cuda &&
        ncg_wants_gpu(context, prepared->operations, job->count, job->memory)) {
        neocog_status status = start(context, prepared, &ncg_graph_cuda);
        context->gpu_failed = status != NEOCOG_OK;
        if (status == NEOCOG_OK || !prepared->graph || job->memory == NEOCOG_MEMORY_DEVICE) {
            return status;
        }
    }
    return prepared->engine ? NEOCOG_OK : start(context, prepared, first_backend(context));
}

neocog_status ncg_prepared_start(neocog_context *context, ncg_prepared *prepared,
                                 const ncg_graph_job *job)
{
    NCG_TRY(choose_backend(context, prepared, job));
    if (job->memory == NEOCOG_MEMORY_DEVICE && prepared->backend != &ncg_graph_cuda) {
        return ncg_fail(&context->error, NEOCOG_ERROR_BACKEND,
                        "back end %s cannot read arrays in device memory; use cuda, or copy them "
                        "to the host",
                        prepared->backend->name);
    }
    context->backend_used = prepared->backend->name;
    return NEOCOG_OK;
}

neocog_status ncg_prepared_run(neocog_context *context, ncg_prepared *prepared,
                               const ncg_graph_job *job)
{
    if (job->count == 0) {
        return NEOCOG_OK;
    }
    if (context->crew) {
        return context->run_in_crew(context, prepared, job);
    }
    NCG_TRY(ncg_prepared_start(context, prepared, job));
    return prepared->backend->run(prepared->engine, job, &context->error);
}

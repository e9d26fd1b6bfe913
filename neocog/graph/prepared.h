/* The few networks that a context keeps ready to run. Whatever runs a graph comes through here:
 *
 *   ncg_prepare(context, graph, &request, &prepared);   for the shapes of the outputs
 *   ncg_prepared_run(context, prepared, &job);          for any number of items */
#ifndef NCG_GRAPH_PREPARED_H
#define NCG_GRAPH_PREPARED_H

#include "kernels/graph/backend.h"
#include "neocog/context/context.h"
#include "neocog/graph/graph.h"

enum { NCG_KEPT_GRAPHS = 8 };

/* What a graph is compiled for. */
typedef struct {
    ncg_shape shapes[NCG_MAX_GRAPH_PORTS]; /* of one item, for each of the graph's inputs */
    int outputs[NCG_MAX_GRAPH_PORTS];      /* indices of values */
    int output_count;
} ncg_request;

typedef struct {
    neocog_graph *graph; /* held; NULL in an empty place */
    ncg_request request;
    const ncg_schedule *schedule; /* `own`, or the one that the graph was checked with */
    ncg_schedule own;
    bool channels_last;
    double operations;  /* for one item */
    bool takes_batches; /* ncg_graph_takes_batches() has been asked, and said so */
    uint64_t last_used;

    /* NULL until it first runs. */
    const ncg_graph_backend *backend;
    ncg_graph_engine *engine;
} ncg_prepared;

/* A context's own. */
struct ncg_graphs {
    ncg_prepared kept[NCG_KEPT_GRAPHS];
    uint64_t uses;

    /* The last run that was timed. */
    neocog_graph_layer *layers;
    int layer_count;
    ncg_arena layer_arena;
};

/* The request as ncg_compile() takes it, for the back end that the context would start with. */
ncg_compile_options ncg_request_options(const neocog_context *context, const ncg_request *request);

bool ncg_is_prepared_for(const ncg_prepared *prepared, const neocog_graph *graph,
                         const ncg_request *request);

/* NULL if the context does not keep it. */
ncg_prepared *ncg_find_prepared(neocog_context *context, const neocog_graph *graph,
                                const ncg_request *request);

/* Finds it, or compiles it in place of the one that was used longest ago. The pointer is good until
 * seven others have been asked for, or a setting changes: ask again for each batch. */
neocog_status ncg_prepare(neocog_context *context, const neocog_graph *graph,
                          const ncg_request *request, ncg_prepared **prepared);

/* Gives it an engine for the job: on the context's back end, or on the one that would finish
 * soonest. That may replace its schedule, though never the shapes of the outputs. */
neocog_status ncg_prepared_start(neocog_context *context, ncg_prepared *prepared,
                                 const ncg_graph_job *job);

/* Starts it, and runs a batch. */
neocog_status ncg_prepared_run(neocog_context *context, ncg_prepared *prepared,
                               const ncg_graph_job *job);

/* The same, leaving each layer's time for neocog_graph_timed_layer(). */
neocog_status ncg_prepared_profile(neocog_context *context, ncg_prepared *prepared,
                                   ncg_graph_job job);

#endif

/* A loaded network, as the rest of the library sees it. */
#ifndef NCG_GRAPH_GRAPH_H
#define NCG_GRAPH_GRAPH_H

#include <stdatomic.h>
#include <string.h>

#include "kernels/graph/compile.h"
#include "neocog/neocog_graph.h"
#include "neocog/network/onnx/onnx.h"

struct neocog_graph {
    atomic_int holders;
    const char *name; /* its path, for messages */
    ncg_onnx onnx;
    neocog_value *values; /* one for each of the graph's */

    /* What was compiled at loading to check the shapes. It is kept, since most runs need just this.
     * `checked_as.shapes` is NULL if the file leaves more than the batch open. */
    ncg_compile_options checked_as;
    ncg_schedule checked;

    ncg_arena arena;
};

/* Takes over a graph that was built in memory, even if it fails. `name` is for messages. */
neocog_status ncg_graph_adopt(ncg_graph *built, const char *name, neocog_graph **graph,
                              ncg_error *error);

/* Takes another reference, for neocog_graph_free() to give back. */
neocog_graph *ncg_graph_hold(const neocog_graph *graph);

/* ncg_compile(), with the file's name in its message. */
neocog_status ncg_graph_compile(const neocog_graph *graph, const ncg_compile_options *options,
                                ncg_schedule *schedule, ncg_error *error);

/* The shape of the graph's input of that index, as the file declares it. */
static inline const ncg_shape *ncg_declared_shape(const neocog_graph *graph, int input)
{
    return &graph->onnx.graph.values[graph->onnx.graph.inputs[input]].shape;
}

_Static_assert(sizeof(neocog_shape) == sizeof(ncg_shape) && NEOCOG_OPEN == NCG_OPEN,
               "the public shape mirrors the kernels'");

static inline neocog_shape ncg_public_shape(const ncg_shape *shape)
{
    neocog_shape same;
    memcpy(&same, shape, sizeof same);
    return same;
}

static inline ncg_shape ncg_private_shape(const neocog_shape *shape)
{
    ncg_shape same;
    memcpy(&same, shape, sizeof same);
    return same;
}

#endif

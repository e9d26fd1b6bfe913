/* From a graph to a schedule. */
#ifndef NCG_KERNELS_GRAPH_COMPILE_H
#define NCG_KERNELS_GRAPH_COMPILE_H

#include "kernels/graph/schedule.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The passes, in the order that they run. Each makes a schedule faster or smaller, and leaves its
 * results as they were but for rounding. */
typedef enum {
    NCG_FOLD_CONSTANTS = 1 << 0,
    NCG_CANCEL_TRANSPOSES = 1 << 1,
    NCG_FOLD_SCALING = 1 << 2,
    NCG_FUSE = 1 << 3,
    NCG_MERGE_HEADS = 1 << 4,
    NCG_REUSE_BUFFERS = 1 << 5,
    NCG_ALL_PASSES = (1 << 6) - 1
} ncg_pass;

/* Limits: on the tensors of a schedule, and on their memory for one item. */
enum { NCG_MAX_TENSORS = 10 * NCG_MAX_NODES };
#define NCG_MAX_TENSOR_BYTES ((size_t)16 << 30)

typedef struct {
    const ncg_shape *shapes; /* of one item, for each of the graph's inputs */
    const int *outputs;      /* indices of any values; NULL for the graph's own outputs */
    int output_count;
    unsigned skipped_passes; /* ncg_pass bits */
    bool channels_last;      /* as the back end asks */
} ncg_compile_options;

/* A failure's message names the node, and not the file; it leaves nothing to release. */
neocog_status ncg_compile(const ncg_graph *graph, const ncg_compile_options *options,
                          ncg_schedule *schedule, ncg_error *error);

/* Whether arrays of these shapes, but for a first axis of any length, may run as a batch of items
 * with a first axis of 1. They may if every input declares a 1 there, or if every input leaves it
 * open and no node mixes its slices. Otherwise the arrays are one item. */
bool ncg_graph_takes_batches(const ncg_graph *graph, const ncg_compile_options *options);

#ifdef __cplusplus
}
#endif
#endif

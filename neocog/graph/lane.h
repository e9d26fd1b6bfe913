/* A lane runs one graph, at one size, on the GPU, for many threads' pictures together. Its batches
 * are padded to one length, so that it replays one recording of its launches, and so that a
 * picture's result does not depend on the others that came with it. */
#ifndef NCG_GRAPH_LANE_H
#define NCG_GRAPH_LANE_H

#include "base/batcher.h"
#include "kernels/picture/gpu.h"
#include "neocog/graph/input_form.h"
#include "neocog/graph/prepared.h"

/* What a lane runs: a graph whose one input is a picture. */
typedef struct {
    const neocog_graph *graph;
    ncg_request request;
    ncg_input_form form;
    size_t output_floats[NCG_MAX_GRAPH_PORTS]; /* that the caller expects for one picture */
} ncg_picture_network;

typedef struct {
    ncg_picture_network network;
    neocog_context *context;
    ncg_batcher batcher;
    ncg_gpu_queue queue;
    ncg_gpu_buffer inputs, outputs;
} ncg_lane;

/* The lane takes the context for its own. The graph must outlive it. */
void ncg_lane_open(ncg_lane *lane, const ncg_picture_network *network, neocog_context *context);
void ncg_lane_close(ncg_lane *lane);

bool ncg_lane_runs(const ncg_lane *lane, const ncg_picture_network *network);

/* Fills outputs[i][count][output_floats[i]] for `count` pictures: a view, and others like it whose
 * sources follow `step` bytes apart. Any thread may call this. */
neocog_status ncg_lane_run(ncg_lane *lane, ncg_gpu_view view, size_t step, size_t count,
                           float *const *outputs, ncg_error *error);

#endif

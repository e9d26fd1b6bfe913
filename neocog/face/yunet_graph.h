/* The network YuNet (Wu, Peng and Yu 2023) on our own graph. */
#ifndef NCG_FACE_YUNET_GRAPH_H
#define NCG_FACE_YUNET_GRAPH_H

#include "neocog/face/modules/opencv.h"
#include "neocog/neocog_graph.h"
#include "neocog/picture/view.h"

/* Whether the graph has the input and outputs of YuNet's files from 2023 on. */
bool ncg_is_yunet(const neocog_graph *graph);

/* One thread's means of running it. Start from all zeros, and set the first two. */
typedef struct {
    neocog_context *context;
    const neocog_graph *graph;
    ncg_buffer floats;
    ncg_picture drawn;
    ncg_warper warper;
} ncg_yunet;

void ncg_yunet_release(ncg_yunet *yunet);

/* Runs it on a view, padded with black to `size`, whose sides are multiples of 32. Each size has
 * a prepared network of its own, so use few. `hits` is left with an ncg_hit for each cell
 * that scores above `least`, the best first: several for one face. */
neocog_status ncg_yunet_run(ncg_yunet *yunet, const ncg_view *view, ncg_size size, float least,
                            ncg_buffer *hits, ncg_error *error);

/* Whether two hits' boxes overlap so much that they are of one face. */
bool ncg_hits_overlap(const ncg_hit *first, const ncg_hit *second);

#endif

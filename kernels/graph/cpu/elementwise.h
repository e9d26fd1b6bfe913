/* Steps that compute each element from the same place in their inputs, however those lie. */
#ifndef NCG_KERNELS_GRAPH_CPU_ELEMENTWISE_H
#define NCG_KERNELS_GRAPH_CPU_ELEMENTWISE_H

#include "kernels/graph/cpu/layer.h"

/* Copies the items of any tensor to `to`, in row-major order. */
void ncg_export_items(const ncg_work *work, const ncg_graph_loops *loops, const ncg_tensor *tensor,
                      float *to);

#endif

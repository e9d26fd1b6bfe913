/* A filter's parts, which the general steps and the fused ones share. */
#ifndef NCG_KERNELS_NEOCOGNITRON_CPU_FILTER_H
#define NCG_KERNELS_NEOCOGNITRON_CPU_FILTER_H

#include "kernels/neocognitron/cpu/program.h"

/* The windows of a layer's needed cells in its input, with its weights as the product takes them.
 */
typedef struct {
    const ncg_layer *layer;
    ncg_span span;
    const ncg_held_layer *input;
    int input_planes, pitch;
    const int *offsets; /* [span.count][span.count], from the first window */
    const float *a;     /* [window][window][input plane][pitch] */
} ncg_connections;

typedef struct {
    ncg_connections connections;
    ncg_response response;
} ncg_cpu_filter;

/* NULL without memory. */
const ncg_cpu_filter *ncg_cpu_filter_new(ncg_program *program, int layer);

/* sums[cells.count][pitch] = Σ a·x, for a run of the needed cells counted row by row. */
void ncg_connected_sums(const ncg_connections *connections, const ncg_workspace *work,
                        ncg_span cells, float *sums);

/* v[span.count] for one row of the V-layer's cells in `span`, counted from the first. */
void ncg_inhibition_row(const ncg_layer *layer, const ncg_held_layer *input, ncg_span span,
                        const ncg_workspace *work, int row, float *v);

#endif

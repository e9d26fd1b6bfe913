/* What convolutions and dense layers share: strips of packed weights, and the epilogue. */
#ifndef NCG_KERNELS_GRAPH_CPU_FILTER_H
#define NCG_KERNELS_GRAPH_CPU_FILTER_H

#include "kernels/graph/cpu/layer.h"

/* ---- weights.c ---- */

/* Takes memory for the packed weights of the layer's windows, which start at this row and column of
 * the step's own. Sets the bias, and leaves the weights to ncg_pack_weights(). */
bool ncg_reserve_weights(ncg_cpu_layer *layer, int first_row, int first_column, ncg_pages *pages);

/* Packs all layers' weights at once, and gives the pages of their file back. */
void ncg_pack_weights(const ncg_schedule *schedule, const ncg_cpu_layer *layers,
                      const ncg_team *team);

typedef struct {
    int first_input, first_plane, planes;
    float *weights, *bias;
} ncg_strip;

ncg_strip ncg_strip_at(const ncg_cpu_layer *layer, int index);

/* ---- epilogue.c ---- */

/* A sink for the planes from `plane` on, at this cell of the output, counting through the items. */
ncg_sink ncg_output_sink(const ncg_work *work, ptrdiff_t cell, int plane, int planes,
                         const float *bias);

/* Whether a sink leaves any of the epilogue undone. */
bool ncg_needs_finishing(const ncg_cpu_layer *layer);

/* Applies that rest, in place, to cells that a sink for the planes from `plane` on has written. */
void ncg_finish(const ncg_cpu_layer *layer, const ncg_sink *sink, int plane, int cells);

/* The whole epilogue, from sums of weights that have not been scaled. */
void ncg_finish_sums(const ncg_work *work, ncg_operand sums, ptrdiff_t cell, int cells, int plane,
                     int planes);

/* ---- conv.c ---- */

/* For a layer whose weights are reserved. */
bool ncg_prepare_direct(ncg_cpu_layer *layer, ncg_pages *pages);
ncg_kernel ncg_cpu_direct;

/* ---- winograd.c ---- */

bool ncg_suits_winograd(const ncg_cpu_layer *layer);
/* For a layer that is ready for ncg_cpu_direct, which it falls back on for too few cells. */
bool ncg_prepare_winograd(ncg_cpu_layer *layer, ncg_pages *pages);
/* Fills a strip of `transformed` from `weights`. */
void ncg_transform_strip(const ncg_cpu_layer *layer, int strip);

#endif

/* Where a sliding window finds its input: what convolutions and pools share. */
#ifndef NCG_KERNELS_GRAPH_CPU_WINDOW_H
#define NCG_KERNELS_GRAPH_CPU_WINDOW_H

#include "kernels/graph/cpu/layer.h"

static inline int ncg_reach(const ncg_window *window)
{
    return (window->size - 1) * window->dilation + 1;
}

/* The cells, padding included, that `count` windows in a row cover. */
static inline int ncg_covered(const ncg_window *window, int count)
{
    return (count - 1) * window->stride + ncg_reach(window);
}

/* Sets the layer's extents, strides and windows. False if the padding or the windows are so large
 * that they should not be written out. */
bool ncg_set_windows(ncg_cpu_layer *layer, ncg_window rows, ncg_window columns);

/* The tensor's own layout if that serves, and else a copy's. `made` rows are written by the layer
 * before, so they are always a copy. */
ncg_row_layout ncg_lay_out_rows(const ncg_cpu_layer *layer, bool made);

/* Sets the offset of each number of a sum, in the order of the weights. The window's first row is
 * row `first` of a ring of `ring` rows. */
void ncg_list_taps(const ncg_cpu_layer *layer, const ncg_row_layout *layout, int first, int ring,
                   int *taps);

/* Picture `index` of the layer's input, counting through the items. */
const float *ncg_input_picture(const ncg_work *work, ptrdiff_t index);

/* Writes the padding of a copy's row, where `row` counts from the top of the padding. Returns the
 * place of the first cell that is still to be written, or NULL if the whole row is padding. */
float *ncg_pad_row(const ncg_cpu_layer *layer, const ncg_row_layout *layout, int row, float *to);

/* The same, and copies the cells from a picture. */
void ncg_copy_row(const ncg_cpu_layer *layer, const ncg_row_layout *layout, const float *picture,
                  int row, float *to);

#endif

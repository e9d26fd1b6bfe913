/* The way into and out of Winograd's tiles. They cover a layer's output row by row, those at the
 * edges only in part, and are counted through the pictures. A block holds those from `first` on. */
#ifndef NCG_KERNELS_GRAPH_CPU_TILES_H
#define NCG_KERNELS_GRAPH_CPU_TILES_H

#include "kernels/graph/cpu/filter.h"

/* In one picture. */
int ncg_count_tiles(const ncg_cpu_layer *layer);

/* Fills the block's inputs. `zeros` stands for each cell in the padding. */
void ncg_transform_tiles(const ncg_work *work, const ncg_tile_block *block, ptrdiff_t first,
                         const float *zeros);

/* From the block's sums, through the epilogue, to a strip of the output. */
void ncg_emit_tiles(const ncg_work *work, const ncg_tile_block *block, ptrdiff_t first,
                    ncg_strip strip);

#endif

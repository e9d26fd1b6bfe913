/* ncg_planewise: a tile is several cells of one vector of planes. The last tile of a row overlaps
 * the one before it. */
#ifndef NCG_KERNELS_GRAPH_CPU_VECTOR_PLANEWISE_H
#define NCG_KERNELS_GRAPH_CPU_VECTOR_PLANEWISE_H

#include "kernels/graph/cpu/vector/sink.h"

INLINE void planewise_tile(const ncg_planewise *p, int first, int plane, bool weighted, int cells)
{
    vector sums[TILE_CELLS][TILE_VECTORS];
    const float *x = p->x + (ptrdiff_t)first * p->step + plane;
    ptrdiff_t step = p->step;
    if (weighted) {
        start_sums(sums, p->sink.start ? p->sink.start + plane : NULL, 0, cells, 1);
    } else {
        UNROLLED (int c = 0; c < cells; c++) {
            sums[c][0] = load(x + p->taps[0] + c * step);
        }
    }
    for (int k = weighted ? 0 : 1; k < p->depth; k++) {
        const float *at = x + p->taps[k];
        vector weight = weighted ? load(p->weights + k * p->weight_stride + plane) : splat(0);
        UNROLLED (int c = 0; c < cells; c++) {
            vector value = load(at + c * step);
            sums[c][0] =
                weighted ? multiply_add(value, weight, sums[c][0]) : larger(sums[c][0], value);
        }
    }
    sink_sums(&p->sink, sums, first, plane, cells, 1);
}

INLINE void planewise_tiles(const ncg_planewise *p, bool weighted, int cells)
{
    for (int first = 0; first < p->cells; first += cells) {
        for (int plane = 0; plane < p->sink.planes; plane += LANES) {
            planewise_tile(p, NCG_MIN(first, p->cells - cells), plane, weighted, cells);
        }
    }
}

INLINE void planewise_row(const ncg_planewise *p, bool weighted)
{
    if (p->cells >= TILE_CELLS) {
        planewise_tiles(p, weighted, TILE_CELLS);
    } else if (p->cells >= TILE_CELLS / 2) {
        planewise_tiles(p, weighted, TILE_CELLS / 2);
    } else {
        planewise_tiles(p, weighted, 1);
    }
}

KERNEL void planewise(const ncg_planewise *given)
{
    const ncg_planewise p = *given; /* a copy, which no store can change */
    if (p.weights) {
        planewise_row(&p, true);
    } else {
        planewise_row(&p, false);
    }
}

#endif

/* ncg_planewise: a tile is several cells of one vector of planes. The last tile of a row overlaps
 * the one before it. */
#ifndef NCG_KERNELS_GRAPH_CPU_VECTOR_PLANEWISE_H
#define NCG_KERNELS_GRAPH_CPU_VECTOR_PLANEWISE_H

#include "kernels/graph/cpu/vector/sink.h"

typedef enum { LARGEST, WEIGHTED, WEIGHTED_3X3, WEIGHTED_LONG } planewise_form;

enum { LONG_SUM = 128, BLOCK_TERMS = 1024, PARTIAL_SUMS = 4 };

INLINE void add_taps(const ncg_planewise *p, vector sums[][TILE_VECTORS], const float *x, int plane,
                     bool weighted, int cells)
{
    ptrdiff_t step = p->step;
    for (int k = 0; k < p->depth; k++) {
        const float *at = x + p->taps[k];
        vector weight = weighted ? load(p->weights + k * p->weight_stride + plane) : splat(0);
        UNROLLED (int c = 0; c < cells; c++, at += step) {
            IN_REGISTER(at);
            sums[c][0] = weighted ? multiply_add(load(at), weight, sums[c][0])
                                  : larger(sums[c][0], load(at));
        }
    }
}

/* The same sums, but each input is loaded once for the three windows that hold it. */
INLINE void add_3x3(const ncg_planewise *p, vector sums[][TILE_VECTORS], const float *x, int plane,
                    int cells)
{
    ptrdiff_t step = p->step;
    ptrdiff_t stride = p->weight_stride;
    const float *from = p->weights + plane;
    UNROLLED (int row = 0; row < 3; row++) {
        vector weights[3];
        UNROLLED (int j = 0; j < 3; j++, from += stride) {
            IN_REGISTER(from);
            weights[j] = load(from);
        }
        const float *at = x + p->taps[3 * row];
        UNROLLED (int i = 0; i < cells + 2; i++, at += step) {
            IN_REGISTER(at);
            vector value = load(at);
            UNROLLED (int j = 0; j < 3; j++) {
                if (i - j >= 0 && i - j < cells) {
                    sums[i - j][0] = multiply_add(value, weights[j], sums[i - j][0]);
                }
            }
        }
    }
}

/* One cell's sum over a large window, in blocks, since one running sum would drift. */
INLINE vector long_sum(const ncg_planewise *p, const float *x, int plane)
{
    vector total = splat(0);
    for (int first = 0; first < p->depth; first += BLOCK_TERMS) {
        int end = NCG_MIN(p->depth, first + BLOCK_TERMS);
        vector partial[PARTIAL_SUMS] = {0};
        for (int k = first; k < end; k += PARTIAL_SUMS) {
            UNROLLED (int i = 0; i < PARTIAL_SUMS; i++) {
                if (k + i < end) {
                    vector weight = load(p->weights + (k + i) * p->weight_stride + plane);
                    partial[i] = multiply_add(load(x + p->taps[k + i]), weight, partial[i]);
                }
            }
        }
        total += (partial[0] + partial[1]) + (partial[2] + partial[3]);
    }
    return total;
}

INLINE void planewise_tile(const ncg_planewise *p, int first, int plane, planewise_form form,
                           int cells)
{
    vector sums[TILE_CELLS][TILE_VECTORS];
    const float *x = p->x + (ptrdiff_t)first * p->step + plane;
    vector start = splat(form == LARGEST ? -INFINITY : 0);
    if (form != LARGEST && p->sink.start) {
        start = load(p->sink.start + plane);
    }
    UNROLLED (int c = 0; c < cells; c++) {
        sums[c][0] = start;
    }
    if (form == WEIGHTED_3X3) {
        add_3x3(p, sums, x, plane, cells);
    } else if (form == WEIGHTED_LONG) {
        sums[0][0] += long_sum(p, x, plane);
    } else {
        add_taps(p, sums, x, plane, form == WEIGHTED, cells);
    }
    sink_sums(&p->sink, sums, first, plane, cells, 1);
}

INLINE void planewise_tiles(const ncg_planewise *p, planewise_form form, int cells)
{
    for (int first = 0; first < p->cells; first += cells) {
        for (int plane = 0; plane < p->sink.planes; plane += LANES) {
            planewise_tile(p, NCG_MIN(first, p->cells - cells), plane, form, cells);
        }
    }
}

INLINE void planewise_row(const ncg_planewise *p, planewise_form form)
{
    if (p->cells >= TILE_CELLS) {
        planewise_tiles(p, form, TILE_CELLS);
    } else if (p->cells >= TILE_CELLS / 2) {
        planewise_tiles(p, form, TILE_CELLS / 2);
    } else {
        planewise_tiles(p, form, 1);
    }
}

KERNEL void planewise(const ncg_planewise *p)
{
    if (!p->weights) {
        planewise_row(p, LARGEST);
    } else if (p->depth > LONG_SUM) {
        planewise_tiles(p, WEIGHTED_LONG, 1);
    } else if (p->is_3x3) {
        planewise_row(p, WEIGHTED_3X3);
    } else {
        planewise_row(p, WEIGHTED);
    }
}

#endif

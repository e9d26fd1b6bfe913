/* The matrix product that isa.h describes as ncg_product. A tile of sums, a few cells by a few
 * vectors of planes, stays in registers while the whole window is added to it. The planes are
 * cut into strips of one tile's width, and each strip is done for all the cells before the next. */
#ifndef NCG_KERNELS_NEOCOGNITRON_CPU_VECTOR_PRODUCT_H
#define NCG_KERNELS_NEOCOGNITRON_CPU_VECTOR_PRODUCT_H

#include "kernels/vector/tile.h"

INLINE void product_tile(const ncg_product *p, int first, int plane, int cells, int vectors)
{
    vector sums[TILE_CELLS][TILE_VECTORS];
    const float *x[TILE_CELLS];
    UNROLLED (int c = 0; c < cells; c++) {
        x[c] = p->x + p->offsets[first + c];
        UNROLLED (int v = 0; v < vectors; v++) {
            sums[c][v] = splat(0);
        }
    }
    const float *a = p->a + plane;
    ptrdiff_t row = 0;
    int rows = p->rows;
    do {
        ptrdiff_t k = row;
        do {
            tile_step(sums, x, k, a, cells, vectors);
            a += p->a_stride;
        } while (++k < row + p->run);
        row += p->row_stride;
    } while (--rows > 0);

    ptrdiff_t stride = p->sums_stride;
    float *to = p->sums + first * stride + plane;
    if (p->add) {
        UNROLLED (int c = 0; c < cells; c++) {
            UNROLLED (int v = 0; v < vectors; v++) {
                sums[c][v] += load(to + c * stride + v * LANES);
            }
        }
    }
    UNROLLED (int c = 0; c < cells; c++) {
        UNROLLED (int v = 0; v < vectors; v++) {
            store(to + c * stride + v * LANES, sums[c][v]);
        }
    }
}

INLINE void product_strip(const ncg_product *p, int plane, int vectors)
{
    const int tall = NCG_MIN(TILE_CELLS, TILE_SUMS / vectors);
    int first = 0;
    for (; first + tall <= p->cells; first += tall) {
        product_tile(p, first, plane, tall, vectors);
    }
    if (tall > 4 && first + 4 <= p->cells) {
        product_tile(p, first, plane, 4, vectors);
        first += 4;
    }
    if (p->cells - first == 3) {
        product_tile(p, first, plane, 3, vectors);
    } else if (p->cells - first == 2) {
        product_tile(p, first, plane, 2, vectors);
    } else if (p->cells - first == 1) {
        product_tile(p, first, plane, 1, vectors);
    }
}

KERNEL void product(const ncg_product *p)
{
    int left = p->width / LANES;
    for (int strips = (left + TILE_VECTORS - 1) / TILE_VECTORS; strips > 0; strips--) {
        int plane = p->width - left * LANES;
        int vectors = left / strips;
        if (vectors == TILE_VECTORS) {
            product_strip(p, plane, TILE_VECTORS);
        } else if (vectors == 3) {
            product_strip(p, plane, 3);
        } else if (vectors == 2) {
            product_strip(p, plane, 2);
        } else {
            product_strip(p, plane, 1);
        }
        left -= vectors;
    }
}

#endif

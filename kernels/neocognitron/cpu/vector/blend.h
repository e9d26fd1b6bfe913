/* ncg_blend: a weighted sum of runs of memory, for pools and V-cells. */
#ifndef NCG_KERNELS_NEOCOGNITRON_CPU_VECTOR_BLEND_H
#define NCG_KERNELS_NEOCOGNITRON_CPU_VECTOR_BLEND_H

enum { BLEND_VECTORS = 6 };

/* From `plane` on, in as many strips of `vectors` as fit. Returns where it stopped. */
INLINE int blend_strips(const ncg_blend *b, int plane, int vectors)
{
    for (; plane + vectors * LANES <= b->width; plane += vectors * LANES) {
        vector sums[BLEND_VECTORS] = {0};
        /* A sum for each row rounds less, and an S-cell magnifies its V-cell's error. */
        for (int row = 0; row < b->rows; row++) {
            const float *x = b->x + (ptrdiff_t)row * b->row_stride + plane;
            const float *weights = b->weights + row * b->weight_stride;
            vector parts[BLEND_VECTORS] = {0};
            for (int column = 0; column < b->columns; column++, x += b->column_stride) {
                vector weight = splat(weights[column]);
                UNROLLED (int v = 0; v < vectors; v++) {
                    parts[v] = multiply_add(weight, load(x + v * LANES), parts[v]);
                }
            }
            UNROLLED (int v = 0; v < vectors; v++) {
                sums[v] += parts[v];
            }
        }
        float *to = b->sums + plane;
        UNROLLED (int v = 0; v < vectors; v++) {
            store(to + v * LANES, sums[v]);
        }
    }
    return plane;
}

KERNEL void blend(const ncg_blend *b)
{
    int plane = blend_strips(b, 0, BLEND_VECTORS);
    plane = blend_strips(b, plane, 4);
    plane = blend_strips(b, plane, 2);
    blend_strips(b, plane, 1);
}

#endif

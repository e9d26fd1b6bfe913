/* ncg_row_sum: rows of weights stream from memory eight at a time, while the next eight are asked
 * for. The sums stay in the first-level cache. */
#ifndef NCG_KERNELS_GRAPH_CPU_VECTOR_ROW_SUM_H
#define NCG_KERNELS_GRAPH_CPU_VECTOR_ROW_SUM_H

#include "kernels/graph/cpu/vector/sink.h"

enum { ROWS_AT_ONCE = 8 };

typedef struct {
    const float *weights[ROWS_AT_ONCE];
    float x[ROWS_AT_ONCE];
    int count;
} row_set;

/* The next rows from `*k` on whose x is not zero. Unused places point to the first row. */
INLINE row_set next_rows(const ncg_row_sum *s, int *k)
{
    row_set rows = {.count = 0};
    for (; *k < s->depth && rows.count < ROWS_AT_ONCE; ++*k) {
        rows.x[rows.count] = s->x[*k];
        rows.weights[rows.count] = s->weights + (ptrdiff_t)*k * s->weight_stride;
        rows.count += s->x[*k] != 0;
    }
    for (int r = rows.count; r < ROWS_AT_ONCE; r++) {
        rows.weights[r] = s->weights;
    }
    return rows;
}

INLINE void add_rows(const row_set *rows, const row_set *next, float *sums, int width)
{
    int p = 0;
    for (; rows->count == ROWS_AT_ONCE && p + NCG_LINE_FLOATS <= width; p += NCG_LINE_FLOATS) {
        UNROLLED (int r = 0; r < ROWS_AT_ONCE; r++) {
            __builtin_prefetch(next->weights[r] + p, 0, 2);
        }
        UNROLLED (int v = 0; v < NCG_LINE_FLOATS; v += LANES) {
            vector sum = load(sums + p + v);
            UNROLLED (int r = 0; r < ROWS_AT_ONCE; r++) {
                sum = multiply_add(splat(rows->x[r]), load(rows->weights[r] + p + v), sum);
            }
            store(sums + p + v, sum);
        }
    }
    for (; p < width; p += LANES) {
        vector sum = load_some(sums + p, width - p);
        for (int r = 0; r < rows->count; r++) {
            sum = multiply_add(splat(rows->x[r]), load_some(rows->weights[r] + p, width - p), sum);
        }
        store_some(sums + p, sum, width - p);
    }
}

KERNEL void row_sum(const ncg_row_sum *s)
{
    memset(s->sums, 0, (size_t)s->width * sizeof *s->sums);
    int k = 0;
    for (row_set rows = next_rows(s, &k); rows.count > 0;) {
        row_set next = next_rows(s, &k);
        add_rows(&rows, &next, s->sums, s->width);
        rows = next;
    }
}

INLINE void dot_rows(const ncg_row_sum *s, int first, int rows)
{
    enum { LEAD = 8 * NCG_LINE_FLOATS };
    ptrdiff_t stride = s->weight_stride;
    const float *weights = s->weights + first * stride;
    vector sums[ROWS_AT_ONCE] = {0};
    for (int k = 0; k < s->depth; k += LANES) {
        vector x = load_some(s->x + k, s->depth - k);
        ptrdiff_t ahead = k + LEAD < s->depth ? LEAD : LEAD + (rows - 1) * stride;
        UNROLLED (int r = 0; r < rows; r++) {
            __builtin_prefetch(weights + r * stride + k + ahead, 0, 2);
            sums[r] = multiply_add(x, load_some(weights + r * stride + k, s->depth - k), sums[r]);
        }
    }
    UNROLLED (int r = 0; r < rows; r++) {
        s->sums[first + r] = sum_lanes(sums[r]);
    }
}

KERNEL void row_dots(const ncg_row_sum *s)
{
    int p = 0;
    for (; p + ROWS_AT_ONCE <= s->width; p += ROWS_AT_ONCE) {
        dot_rows(s, p, ROWS_AT_ONCE);
    }
    for (; p < s->width; p++) {
        dot_rows(s, p, 1);
    }
}

#endif

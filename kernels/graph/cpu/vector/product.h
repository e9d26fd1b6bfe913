/* ncg_strip_product, and the packing of its weights. The cells are divided into tiles of nearly
 * equal height, since a short tile has too few sums to keep the multipliers busy. */
#ifndef NCG_KERNELS_GRAPH_CPU_VECTOR_PRODUCT_H
#define NCG_KERNELS_GRAPH_CPU_VECTOR_PRODUCT_H

#include "kernels/graph/cpu/vector/sink.h"

enum { STRIP_CELLS = NCG_MIN(TILE_CELLS, TILE_SUMS / NCG_STRIP_VECTORS) };

/* Runs `call` with a constant HEIGHT that equals `height`, which is at most `most`. */
#define HEIGHT_CASE(n, most, call)                                                                 \
    case n:                                                                                        \
        if ((n) <= (most)) {                                                                       \
            enum { HEIGHT = (n) };                                                                 \
            call;                                                                                  \
        }                                                                                          \
        break;
#define WITH_HEIGHT(height, most, call)                                                            \
    switch (height) {                                                                              \
        HEIGHT_CASE(1, most, call)                                                                 \
        HEIGHT_CASE(2, most, call)                                                                 \
        HEIGHT_CASE(3, most, call)                                                                 \
        HEIGHT_CASE(4, most, call)                                                                 \
        HEIGHT_CASE(5, most, call)                                                                 \
        HEIGHT_CASE(6, most, call) HEIGHT_CASE(7, most, call) HEIGHT_CASE(8, most, call)           \
    }

/* `tall` tiles of height + 1 cells, and then `count − tall` of `height`. */
typedef struct {
    int count, height, tall;
} tiling;

INLINE tiling tile_cells(int cells, int most)
{
    int count = (cells + most - 1) / most;
    return (tiling){count, cells / count, cells % count};
}

/* Each step of a product asks for the line at `at`, and moves on by `step` bytes. */
typedef struct {
    uintptr_t at, step;
} fetcher;

INLINE fetcher fetch_over(ncg_prefetch next, size_t steps)
{
    return (fetcher){(uintptr_t)next.bytes, NCG_MIN(64, (next.size + steps - 1) / steps)};
}

INLINE void fetch_next(fetcher *ahead)
{
    __builtin_prefetch((const void *)ahead->at, 0, 2); /* NOLINT(performance-no-int-to-ptr) */
    ahead->at += ahead->step;
}

INLINE void product_tile(const ncg_strip_product *p, int first, fetcher *ahead, int cells,
                         int vectors)
{
    const ncg_sink *sink = &p->sink;
    vector sums[TILE_CELLS][TILE_VECTORS];
    const float *x[TILE_CELLS];
    UNROLLED (int c = 0; c < cells; c++) {
        x[c] = p->x + p->offsets[first + c];
        IN_REGISTER(x[c]);
    }
    if (sink->start_pitch == 0) {
        start_sums(sums, sink->start, 0, cells, vectors);
    } else {
        start_sums(sums, sink->start + (ptrdiff_t)first * sink->start_pitch, sink->start_pitch,
                   cells, vectors);
    }
    const float *weights = p->weights;
    const int *tap = p->taps;
    const int *end = tap + p->depth;
    do {
        if (ahead) {
            fetch_next(ahead);
        }
        tile_step(sums, x, *tap, weights, cells, vectors);
        weights += p->weight_stride;
    } while (++tap < end);
    sink_sums(sink, sums, first, 0, cells, vectors);
}

INLINE void product_run(const ncg_strip_product *p, int first, int end, fetcher *ahead, int cells,
                        int vectors)
{
    for (; first < end; first += cells) {
        product_tile(p, first, ahead, cells, vectors);
    }
}

INLINE void product_tiles(const ncg_strip_product *p, bool fetches, int vectors)
{
    const int most = vectors == 1 ? TILE_CELLS : STRIP_CELLS;
    tiling tiles = tile_cells(p->cells, most);
    fetcher ahead = {0};
    if (fetches) {
        ahead = fetch_over(p->next, (size_t)tiles.count * (size_t)p->depth);
    }
    int first = 0;
    int end = tiles.tall * (tiles.height + 1);
    ROLLED (int height = tiles.height + 1; first < p->cells; height--) {
        WITH_HEIGHT(height, most,
                    product_run(p, first, end, fetches ? &ahead : NULL, HEIGHT, vectors))
        first = end;
        end = p->cells;
    }
}

KERNEL void product(const ncg_strip_product *p)
{
    if (p->sink.planes <= LANES && p->next.size == 0) {
        product_tiles(p, false, 1);
    } else if (p->sink.planes <= LANES) {
        product_tiles(p, true, 1);
    } else if (p->next.size == 0) {
        product_tiles(p, false, NCG_STRIP_VECTORS);
    } else {
        product_tiles(p, true, NCG_STRIP_VECTORS);
    }
}

enum { PACKING_LEAD = 4 * NCG_LINE_FLOATS };

/* It takes a cache line of each plane's weights at a time, and one vector of planes, because the
 * planes are often a power of two apart and would push each other out of the cache. */
KERNEL void pack(const float *from, ptrdiff_t plane_stride, const int *taps, int depth,
                 const float *scale, int planes, float *to)
{
    for (int first = 0; first < depth; first += NCG_LINE_FLOATS) {
        int end = NCG_MIN(depth, first + NCG_LINE_FLOATS);
        for (int p = 0; p < STRIP; p += LANES) {
            int count = planes - p;
            for (int lane = 0; lane < NCG_MIN(count, LANES); lane++) {
                __builtin_prefetch(from + (p + lane) * plane_stride + taps[first] + PACKING_LEAD);
            }
            vector factor = count > 0 ? load_some(scale + p, count) : splat(0);
            for (int k = first; k < end; k++) {
                vector weights = splat(0);
                if (count > 0) {
                    weights = gather(from + p * plane_stride + taps[k], plane_stride, count);
                }
                store(to + (size_t)k * STRIP + p, weights * factor);
            }
        }
    }
}

KERNEL void spread_row(const float *from, int count, float *to, ptrdiff_t stride, const float *next)
{
    for (int p = 0; p < count; p += STRIP, to += stride) {
        UNROLLED (int v = 0; v < STRIP; v += LANES) {
            if (v % NCG_LINE_FLOATS == 0) {
                __builtin_prefetch(next + p + v, 0, 2);
            }
            store(to + v, p + v < count ? load_some(from + p + v, count - p - v) : splat(0));
        }
    }
}

#endif

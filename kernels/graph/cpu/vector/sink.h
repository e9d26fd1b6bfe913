/* How a tile of sums starts, and how it leaves the registers (ncg_sink). */
#ifndef NCG_KERNELS_GRAPH_CPU_VECTOR_SINK_H
#define NCG_KERNELS_GRAPH_CPU_VECTOR_SINK_H

#include "kernels/vector/tile.h"

enum { STRIP = NCG_STRIP_VECTORS * LANES };

#include "kernels/vector/partial.h"

/* Keeps a pointer as it is. The compiler would otherwise work it out anew from a base and an offset
 * at each use. */
#define IN_REGISTER(pointer) __asm__("" : "+r"(pointer))

/* As load_some(), from places that are `stride` apart. */
INLINE vector gather(const float *from, ptrdiff_t stride, int count)
{
    vector value = {0};
    if (count >= LANES) {
        UNROLLED (int lane = 0; lane < LANES; lane++) {
            value[lane] = from[lane * stride];
        }
        return value;
    }
    float lanes[LANES] = {0};
    for (int lane = 0; lane < count; lane++) {
        lanes[lane] = from[lane * stride];
    }
    return load(lanes);
}

INLINE vector clip(vector z, vector least, vector most)
{
    return smaller(most, larger(least, z));
}

INLINE void start_sums(vector sums[][TILE_VECTORS], const float *start, ptrdiff_t pitch, int cells,
                       int vectors)
{
    UNROLLED (int c = 0; c < cells; c++) {
        UNROLLED (int v = 0; v < vectors; v++) {
            sums[c][v] = start ? load(start + c * pitch + v * LANES) : splat(0);
        }
    }
}

INLINE void store_sums(vector sums[][TILE_VECTORS], float *y, ptrdiff_t pitch, int cells,
                       int vectors)
{
    UNROLLED (int c = 0; c < cells; c++, y += pitch) {
        if (!__builtin_constant_p(pitch)) {
            IN_REGISTER(y);
        }
        UNROLLED (int v = 0; v < vectors; v++) {
            store(y + v * LANES, sums[c][v]);
        }
    }
}

/* The slow way out, for a tile whose last vector is not full. `sums` is [cells][STRIP]. */
KERNEL void sink_ragged(const ncg_sink *sink, const float *sums, ptrdiff_t cell, int plane,
                        int cells)
{
    for (int c = 0; c < cells; c++, cell++) {
        for (int p = plane; p < NCG_MIN(sink->planes, plane + STRIP); p += LANES) {
            vector z = load(sums + c * STRIP + p - plane);
            if (sink->residual) {
                z += load_some(sink->residual + cell * sink->residual_pitch + p, sink->planes - p);
            }
            z = sink->clip ? clip(z, splat(sink->least), splat(sink->most)) : z;
            store_some(sink->y + cell * sink->pitch + p, z, sink->planes - p);
        }
    }
}

/* The tile's first sum belongs to this cell and plane of the sink. */
INLINE void sink_sums(const ncg_sink *sink, vector sums[][TILE_VECTORS], ptrdiff_t cell, int plane,
                      int cells, int vectors)
{
    if (__builtin_expect(plane + vectors * LANES > sink->planes, 0)) {
        float spilled[TILE_CELLS * STRIP];
        store_sums(sums, spilled, STRIP, cells, vectors);
        sink_ragged(sink, spilled, cell, plane, cells);
        return;
    }
    if (sink->residual) {
        const float *residual = sink->residual + cell * sink->residual_pitch + plane;
        UNROLLED (int c = 0; c < cells; c++, residual += sink->residual_pitch) {
            UNROLLED (int v = 0; v < vectors; v++) {
                sums[c][v] += load(residual + v * LANES);
            }
        }
    }
    if (sink->clip) {
        UNROLLED (int c = 0; c < cells; c++) {
            UNROLLED (int v = 0; v < vectors; v++) {
                sums[c][v] = larger(splat(sink->least), sums[c][v]);
            }
        }
    }
    if (sink->capped) {
        UNROLLED (int c = 0; c < cells; c++) {
            UNROLLED (int v = 0; v < vectors; v++) {
                sums[c][v] = smaller(splat(sink->most), sums[c][v]);
            }
        }
    }
    store_sums(sums, sink->y + cell * sink->pitch + plane, sink->pitch, cells, vectors);
}

#endif

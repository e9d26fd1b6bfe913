/* Correlating two tiles with a vector of filters through their spectra (see cpu/spectra.h), and
 * what HMAX makes of the responses. */
#ifndef NCG_KERNELS_GRAPH_CPU_VECTOR_SPECTRA_H
#define NCG_KERNELS_GRAPH_CPU_VECTOR_SPECTRA_H

#include "kernels/graph/cpu/vector/fourier.h"
#include "kernels/vector/tile.h"

/* The products at the frequencies (v, u), and at (−v, −u), where a real filter has the conjugate.
 */
INLINE void multiply_spectra(const ncg_tile_pair *pair, int v, complex_vector *line,
                             complex_vector *opposite, int size, int planes)
{
    const ptrdiff_t part = ncg_tile_floats(size);
    const float *w = pair->filters + (ptrdiff_t)v * size * planes * 2 * LANES;
    const float *here = pair->spectra + v * size;
    const float *there = pair->spectra + (-v & (size - 1)) * size;
    for (int u = 0; u < size; u++) {
        int minus_u = -u & (size - 1);
        vector sums[4][2] = {0}; /* each part of the two numbers, times each of the filter's */
        _Pragma("GCC unroll 4") for (int plane = 0; plane < planes; plane++, w += 2 * LANES)
        {
            UNROLLED (int k = 0; k < 2 * LANES; k += NCG_LINE_FLOATS) {
                __builtin_prefetch(w + 2 * size * planes * 2 * LANES + k, 0, 2);
            }
            UNROLLED (int i = 0; i < 4; i++) {
                const float *z = i < 2 ? here + u : there + minus_u;
                vector value = splat(z[(2 * plane + i % 2) * part]);
                sums[i][0] = multiply_add(value, load(w), sums[i][0]);
                sums[i][1] = multiply_add(value, load(w + LANES), sums[i][1]);
            }
        }
        line[u] = (complex_vector){sums[0][0] - sums[1][1], sums[1][0] + sums[0][1]};
        opposite[minus_u] = (complex_vector){sums[2][0] + sums[3][1], sums[3][0] - sums[2][1]};
    }
}

/* Leaves the responses' rows in `spare`, each still as a spectrum. */
INLINE void invert_columns(const ncg_tile_pair *pair, int size, int planes)
{
    complex_vector *rows = (complex_vector *)pair->spare;
    complex_vector lines[2][NCG_FILTER_TILE];
    for (int v = 0; v <= size / 2; v++) {
        multiply_spectra(pair, v, lines[0], lines[1], size, planes);
        for (int side = 0; side < (v % (size / 2) == 0 ? 1 : 2); side++) {
            complex_line from = exchanged(lines[side], 1);
            complex_line to = exchanged(rows + (side ? size - v : v), size + 1);
            transform_line(&from, &to, size);
        }
    }
}

/* The real parts are the first tile's responses, and the imaginary parts the second's. */
INLINE void invert_row(const ncg_tile_pair *pair, int y, complex_vector *responses, int size)
{
    complex_line from = exchanged((complex_vector *)pair->spare + y * (size + 1), 1);
    complex_line to = exchanged(responses, 1);
    transform_line(&from, &to, size);
}

INLINE vector with_energy(vector response, const float *energy)
{
    return multiply_add(response, splat(energy[NCG_PLACE_GAINS]), splat(energy[0]));
}

KERNEL void least_in_tiles(const ncg_tile_pair *pair, const float *energies, float *least)
{
    enum { SIZE = NCG_PATCH_TILE };
    if (pair->planes == 4) {
        invert_columns(pair, SIZE, 4);
    } else {
        invert_columns(pair, SIZE, pair->planes);
    }
    complex_vector best[2] = {{load(least), load(least)}, {load(least), load(least)}};
    for (int y = 0; y < pair->rows; y++, energies += SIZE) {
        complex_vector responses[SIZE];
        invert_row(pair, y, responses, SIZE);
        for (int x = 0; x < pair->columns; x += 2) {
            UNROLLED (int i = 0; i < 2; i++) {
                complex_vector r = responses[x + i];
                const float *e = energies + x + i;
                best[i].re = smaller(with_energy(r.re, e), best[i].re);
                best[i].im = smaller(with_energy(r.im, e + SIZE * SIZE), best[i].im);
            }
        }
    }
    store(least, smaller(smaller(best[0].re, best[0].im), smaller(best[1].re, best[1].im)));
}

KERNEL void least_directly(const ncg_patch_windows *w, const float *patches, float *least)
{
    enum { CELLS = TILE_SUMS / NCG_STRIP_VECTORS < 8 ? TILE_SUMS / NCG_STRIP_VECTORS : 8 };
    for (int first = 0; first < w->rows * w->columns; first += CELLS) {
        vector sums[CELLS][TILE_VECTORS];
        const float *x[CELLS];
        const float *energies[CELLS];
        UNROLLED (int c = 0; c < CELLS; c++) {
            int place = NCG_MIN(first + c, w->rows * w->columns - 1);
            int row = place / w->columns;
            int column = place % w->columns;
            x[c] = w->cells + (ptrdiff_t)row * w->pitch + column * w->planes;
            energies[c] = w->energies + row * NCG_PATCH_TILE + column;
            sums[c][0] = sums[c][1] = splat(0);
        }
        const float *weights = patches;
        for (ptrdiff_t line = 0; line < (ptrdiff_t)w->side * w->pitch; line += w->pitch) {
            for (ptrdiff_t k = line; k < line + w->side * w->planes; k++) {
                tile_step(sums, x, k, weights, CELLS, NCG_STRIP_VECTORS);
                weights += NCG_STRIP_VECTORS * LANES;
            }
        }
        UNROLLED (int v = 0; v < NCG_STRIP_VECTORS; v++) {
            vector best = load(least + v * LANES);
            UNROLLED (int c = 0; c < CELLS; c++) {
                best = smaller(with_energy(sums[c][v], energies[c]), best);
            }
            store(least + v * LANES, best);
        }
    }
}

/* The largest of a line's cells in each window. No cell is below zero. */
INLINE void pool_line(const vector *from, ptrdiff_t from_stride, const ncg_tile_windows *windows,
                      vector *to, ptrdiff_t to_stride)
{
    for (int i = 0, start = windows->start; i < windows->count; i++, start += windows->stride) {
        vector largest = {0};
        for (int k = NCG_MAX(start, 0); k < NCG_MIN(start + windows->size, windows->cells); k++) {
            largest = larger(from[k * from_stride], largest);
        }
        to[i * to_stride] = largest;
    }
}

INLINE void pool_row(const ncg_tile_pooling *tile, const vector *responses, int y,
                     const float *in_bank, int banks)
{
    enum { SIZE = NCG_FILTER_TILE };
    vector cells[SIZE];
    for (int x = 0; x < tile->columns.cells; x++) {
        vector gain = {0};
        for (int b = 0; b < banks; b++) {
            gain = multiply_add(splat(tile->gains[(b * SIZE + y) * SIZE + x]),
                                load(in_bank + b * LANES), gain);
        }
        cells[x] = (vector)((integers)responses[2 * x] & INT32_MAX) * gain;
    }
    pool_line(cells, 1, &tile->columns, (vector *)tile->spare + y * tile->columns.count, 1);
}

KERNEL void largest_in_tiles(const ncg_tile_pair *pair, const ncg_tile_pooling *tiles,
                             const float *in_bank, int banks)
{
    invert_columns(pair, NCG_FILTER_TILE, 1);
    for (int y = 0; y < pair->rows; y++) {
        complex_vector responses[NCG_FILTER_TILE];
        invert_row(pair, y, responses, NCG_FILTER_TILE);
        for (int t = 0; t < 2; t++) {
            if (y < tiles[t].rows.cells && banks == 2) {
                pool_row(&tiles[t], (const vector *)responses + t, y, in_bank, 2);
            } else if (y < tiles[t].rows.cells) {
                pool_row(&tiles[t], (const vector *)responses + t, y, in_bank, banks);
            }
        }
    }
    for (const ncg_tile_pooling *tile = tiles; tile < tiles + 2; tile++) {
        int pitch = tile->columns.count;
        for (int x = 0; x < pitch; x++) {
            pool_line((vector *)tile->spare + x, pitch, &tile->rows, (vector *)tile->largest + x,
                      pitch);
        }
    }
}

#endif

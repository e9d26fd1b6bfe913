/* The transforms and products of Winograd's method (see winograd.c), on vectors of planes.
 *
 * Along one axis the six points are 0, a, −a, b, −b and ∞, with a = 1/√2 and b = √2, which round
 * several times less than the usual 1 and 2. With P(x) = x(x² − a²)(x² − b²):
 *
 * - a window's weights are a polynomial's coefficients, and become its value at each point p;
 * - six inputs are summed with the coefficients of P(x)/(x − p), or of P itself for ∞;
 * - output i is the sum of each point's product times pⁱ/P′(p), and the last one adds that of ∞. */
#ifndef NCG_KERNELS_GRAPH_CPU_VECTOR_WINOGRAD_H
#define NCG_KERNELS_GRAPH_CPU_VECTOR_WINOGRAD_H

#include "kernels/graph/cpu/vector/product.h"

#define POINT_A 0.70710678F
#define POINT_B 1.41421356F
#define SQUARE_A 0.5F
#define SQUARE_B 2.0F

enum { SIDE = NCG_TILE_SIDE, MOST_WINDOW = 5, MOST_OUTPUTS = 4 };

/* c + factor·z */
INLINE vector add_times(vector c, float factor, vector z)
{
    return multiply_add(splat(factor), z, c);
}

INLINE void inputs_to_points(const vector d[SIDE], vector v[SIDE])
{
    vector even_a = add_times(d[4], -SQUARE_B, d[2]);
    vector odd_a = add_times(d[3], -SQUARE_B, d[1]);
    vector even_b = add_times(d[4], -SQUARE_A, d[2]);
    vector odd_b = add_times(d[3], -SQUARE_A, d[1]);
    v[0] = add_times(d[0] + d[4], -(SQUARE_A + SQUARE_B), d[2]);
    v[1] = add_times(even_a, POINT_A, odd_a);
    v[2] = add_times(even_a, -POINT_A, odd_a);
    v[3] = add_times(even_b, POINT_B, odd_b);
    v[4] = add_times(even_b, -POINT_B, odd_b);
    v[5] = add_times(d[1] + d[5], -(SQUARE_A + SQUARE_B), d[3]);
}

/* The values at p and −p. */
INLINE void weights_to_pair(const vector *g, int window, float p, float square, vector u[2])
{
    vector even = g[window - 1];
    vector odd = g[window - 2];
    UNROLLED (int k = window - 3; k >= 0; k -= 2) {
        even = add_times(g[k], square, even);
        odd = k > 0 ? add_times(g[k - 1], square, odd) : odd;
    }
    u[0] = add_times(even, p, odd);
    u[1] = add_times(even, -p, odd);
}

INLINE void points_to_outputs(const vector m[SIDE], int outputs, vector y[MOST_OUTPUTS])
{
    float a = 1 / (2 * SQUARE_A * (SQUARE_A - SQUARE_B));
    float b = 1 / (2 * SQUARE_B * (SQUARE_B - SQUARE_A));
    const vector pair_a[] = {m[1] + m[2], m[1] - m[2]};
    const vector pair_b[] = {m[3] + m[4], m[3] - m[4]};
    UNROLLED (int i = 0; i < outputs; i++, a *= POINT_A, b *= POINT_B) {
        vector sum = i == 0             ? add_times(m[0], a, pair_a[0])
                     : i == outputs - 1 ? add_times(m[5], a, pair_a[i % 2])
                                        : pair_a[i % 2] * a;
        y[i] = add_times(sum, b, pair_b[i % 2]);
    }
}

KERNEL void transform_input(const ncg_tile_block *block, int tile, const float *const *cells)
{
    ptrdiff_t stride = block->input_stride;
    float *slice = block->inputs + tile * block->slice;
    for (int first = 0; first < block->planes; first += block->slice) {
        int count = NCG_MIN(block->slice, block->planes - first);
        for (int p = 0; p < count; p += LANES) {
            vector half[SIDE][SIDE];
            vector d[SIDE];
            UNROLLED (int row = 0; row < SIDE; row++) {
                UNROLLED (int column = 0; column < SIDE; column++) {
                    d[column] = load(cells[row * SIDE + column] + first + p);
                }
                inputs_to_points(d, half[row]);
            }
            float *to = slice + p;
            ROLLED (int column = 0; column < SIDE; column++, to += stride) {
                vector v[SIDE];
                UNROLLED (int row = 0; row < SIDE; row++) {
                    d[row] = half[row][column];
                }
                inputs_to_points(d, v);
                UNROLLED (int row = 0; row < SIDE; row++) {
                    store(to + row * SIDE * stride, v[row]);
                }
            }
        }
        slice += NCG_TILE_POINTS * stride;
    }
}

/* One row of points for `planes` input planes: from [plane][row][column][STRIP] to
 * [point][plane][STRIP]. The first and last rows are `plain`: they are rows of the window. */
INLINE void weights_to_row(const float *packed, int planes, int window, int row, bool plain,
                           float *to)
{
    const float p = (const float[]){0, POINT_A, -POINT_A, POINT_B, -POINT_B, 0}[row];
    const int terms = plain ? 1 : window;
    const ptrdiff_t stride = planes * STRIP;
    const float *last = packed + (row == 0 ? 0 : (window - 1) * window * STRIP);
    for (int plane = 0; plane < planes; plane++, last += window * window * STRIP, to += STRIP) {
        UNROLLED (int v = 0; v < STRIP; v += LANES) {
            vector g[MOST_WINDOW];
            UNROLLED (int column = 0; column < window; column++) {
                g[column] = load(last + column * STRIP + v);
                UNROLLED (int up = 1; up < terms; up++) {
                    vector above = load(last + (column - up * window) * STRIP + v);
                    g[column] = add_times(above, p, g[column]);
                }
            }
            vector u[SIDE] = {[0] = g[0], [5] = g[window - 1]};
            weights_to_pair(g, window, POINT_A, SQUARE_A, u + 1);
            weights_to_pair(g, window, POINT_B, SQUARE_B, u + 3);
            UNROLLED (int column = 0; column < SIDE; column++) {
                store(to + column * stride + v, u[column]);
            }
        }
    }
}

KERNEL void transform_weights(const float *packed, int planes, int window, int row, float *to)
{
    bool plain = row == 0 || row == SIDE - 1;
    if (window == MOST_WINDOW) {
        weights_to_row(packed, planes, MOST_WINDOW, row, plain, to);
    } else if (plain) {
        weights_to_row(packed, planes, 3, row, true, to);
    } else {
        weights_to_row(packed, planes, 3, row, false, to);
    }
}

INLINE void point_tile(const float *v, ptrdiff_t pitch, const float *weights, int planes, bool adds,
                       float *to, fetcher *ahead, int cells)
{
    vector sums[TILE_CELLS][TILE_VECTORS];
    const float *x[TILE_CELLS];
    UNROLLED (int c = 0; c < cells; c++) {
        x[c] = v + c * pitch;
    }
    start_sums(sums, adds ? to : NULL, STRIP, cells, NCG_STRIP_VECTORS);
    ptrdiff_t k = 0;
    do {
        fetch_next(ahead);
        UNROLLED (int i = 0; i < 2; i++, k++, weights += STRIP) {
            tile_step(sums, x, k, weights, cells, NCG_STRIP_VECTORS);
        }
    } while (k < planes);
    store_sums(sums, to, STRIP, cells, NCG_STRIP_VECTORS);
}

/* One row of points, for the slice of `planes` planes that starts with the plane `first`. */
KERNEL void multiply_row(const ncg_tile_block *block, int first, int planes, int row,
                         const float *weights, fetcher *fetching)
{
    tiling tiles = tile_cells(block->tiles, STRIP_CELLS);
    fetcher ahead = *fetching;
    ptrdiff_t pitch = block->slice;
    const float *slice =
        block->inputs + (size_t)(first / pitch * NCG_TILE_POINTS) * block->input_stride;
    for (int point = row * SIDE; point < (row + 1) * SIDE; point++, weights += planes * STRIP) {
        const float *v = slice + point * block->input_stride;
        float *to = block->sums + point * block->sum_stride;
        for (int tile = 0; tile < tiles.count; tile++) {
            int height = tiles.height + (tile < tiles.tall);
            WITH_HEIGHT(height, STRIP_CELLS,
                        point_tile(v, pitch, weights, planes, first > 0, to, &ahead, HEIGHT))
            v += height * pitch;
            to += height * STRIP;
        }
    }
    *fetching = ahead;
}

KERNEL void multiply_points(const ncg_tile_block *block, const ncg_weight_slice *slice)
{
    int planes = slice->planes;
    size_t tiles = (size_t)tile_cells(block->tiles, STRIP_CELLS).count;
    fetcher ahead = fetch_over(slice->next, NCG_TILE_POINTS * tiles * planes / 2);
    for (int row = 0; row < SIDE; row++) {
        if (slice->scratch) {
            transform_weights(slice->weights, planes, block->window, row, slice->scratch);
        }
        multiply_row(block, slice->first, planes, row,
                     slice->scratch ? slice->scratch : slice->weights + row * SIDE * planes * STRIP,
                     &ahead);
    }
}

INLINE void output_tile(const float *sums, ptrdiff_t stride, int rows, int columns, int width,
                        const ncg_sink *sink, int plane, int outputs)
{
    vector half[SIDE][MOST_OUTPUTS];
    vector m[SIDE];
    UNROLLED (int column = 0; column < SIDE; column++) {
        UNROLLED (int row = 0; row < SIDE; row++) {
            m[row] = load(sums + (row * SIDE + column) * stride + plane);
        }
        points_to_outputs(m, outputs, half[column]);
    }
    vector bias = load(sink->start + plane);
    ROLLED (int row = 0; row < rows; row++) {
        vector y[MOST_OUTPUTS];
        vector cells[MOST_OUTPUTS][TILE_VECTORS];
        UNROLLED (int column = 0; column < SIDE; column++) {
            m[column] = half[column][row];
        }
        points_to_outputs(m, outputs, y);
        UNROLLED (int column = 0; column < outputs; column++) {
            cells[column][0] = y[column] + bias;
        }
        if (columns == outputs) {
            sink_sums(sink, cells, row * width, plane, outputs, 1);
            continue;
        }
        UNROLLED (int column = 0; column < outputs - 1; column++) {
            if (column < columns) {
                sink_sums(sink, cells + column, row * width + column, plane, 1, 1);
            }
        }
    }
}

KERNEL void transform_output(const ncg_tile_block *block, int tile, int rows, int columns,
                             int width, const ncg_sink *sink)
{
    const float *sums = block->sums + tile * STRIP;
    for (int plane = 0; plane < sink->planes; plane += LANES) {
        if (block->window == MOST_WINDOW) {
            output_tile(sums, block->sum_stride, rows, columns, width, sink, plane, 2);
        } else {
            output_tile(sums, block->sum_stride, rows, columns, width, sink, plane, 4);
        }
    }
}

#endif

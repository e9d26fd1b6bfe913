/* The discrete Fourier transform of 32 or 64 complex numbers, X[k] = Σₙ x[n]·e^(−2πi·nk/size), for
 * each lane on its own. With the real and imaginary parts exchanged it is the inverse, times
 * `size`.
 *
 * It takes two passes (Cooley and Tukey): transforms of 8 points, a turn of each result, and
 * transforms of size/8 points. */
#ifndef NCG_KERNELS_GRAPH_CPU_VECTOR_FOURIER_H
#define NCG_KERNELS_GRAPH_CPU_VECTOR_FOURIER_H

#include "kernels/graph/cpu/loops.h"

typedef struct {
    vector re, im;
} complex_vector;

/* Point n has its parts at re[n·stride] and im[n·stride]. */
typedef struct {
    float *re, *im;
    ptrdiff_t stride;
} complex_line;

/* The points of an array, with their parts exchanged. */
INLINE complex_line exchanged(complex_vector *points, ptrdiff_t stride)
{
    return (complex_line){(float *)&points->im, (float *)&points->re, stride * 2 * LANES};
}

INLINE complex_vector plus(complex_vector a, complex_vector b)
{
    return (complex_vector){a.re + b.re, a.im + b.im};
}

INLINE complex_vector minus(complex_vector a, complex_vector b)
{
    return (complex_vector){a.re - b.re, a.im - b.im};
}

/* z·e^(−2πi·k/64), for k below 64. */
INLINE complex_vector turned(complex_vector z, int k)
{
    static const float COSINES[17] = {1,
                                      0.995184727F,
                                      0.980785280F,
                                      0.956940336F,
                                      0.923879533F,
                                      0.881921264F,
                                      0.831469612F,
                                      0.773010453F,
                                      0.707106781F,
                                      0.634393284F,
                                      0.555570233F,
                                      0.471396737F,
                                      0.382683432F,
                                      0.290284677F,
                                      0.195090322F,
                                      0.098017140F,
                                      0};
    z = k & 32 ? (complex_vector){-z.re, -z.im} : z;
    z = k & 16 ? (complex_vector){z.im, -z.re} : z;
    float c = COSINES[k % 16];
    float s = COSINES[16 - k % 16];
    return k % 16 == 0 ? z
                       : (complex_vector){multiply_add(z.re, splat(c), z.im * s),
                                          multiply_add(z.im, splat(c), z.re * -s)};
}

INLINE void transform_four(complex_vector *z)
{
    complex_vector even_sum = plus(z[0], z[2]);
    complex_vector even_difference = minus(z[0], z[2]);
    complex_vector odd_sum = plus(z[1], z[3]);
    complex_vector odd_difference = turned(minus(z[1], z[3]), 16);
    z[0] = plus(even_sum, odd_sum);
    z[1] = plus(even_difference, odd_difference);
    z[2] = minus(even_sum, odd_sum);
    z[3] = minus(even_difference, odd_difference);
}

INLINE void transform_eight(complex_vector *z)
{
    complex_vector even[4] = {z[0], z[2], z[4], z[6]};
    complex_vector odd[4] = {z[1], z[3], z[5], z[7]};
    transform_four(even);
    transform_four(odd);
    UNROLLED (int k = 0; k < 4; k++) {
        odd[k] = turned(odd[k], 8 * k);
        z[k] = plus(even[k], odd[k]);
        z[k + 4] = minus(even[k], odd[k]);
    }
}

INLINE void transform_points(const complex_line *from, const complex_line *to, int size)
{
    const int runs = size / 8;
    complex_vector between[8][8];
    complex_vector z[8];
    complex_line line = *from;
    UNROLLED (int n = 0; n < runs; n++) {
        UNROLLED (int i = 0; i < 8; i++) {
            ptrdiff_t at = (runs * i + n) * line.stride;
            z[i] = (complex_vector){load(line.re + at), load(line.im + at)};
        }
        transform_eight(z);
        UNROLLED (int k = 0; k < 8; k++) {
            between[k][n] = turned(z[k], n * k * 64 / size);
        }
    }
    line = *to;
    ROLLED (int k = 0; k < 8; k++) {
        UNROLLED (int n = 0; n < runs; n++) {
            z[n] = between[k][n];
        }
        if (runs == 4) {
            transform_four(z);
        } else {
            transform_eight(z);
        }
        UNROLLED (int i = 0; i < runs; i++) {
            store(line.re + (k + 8 * i) * line.stride, z[i].re);
            store(line.im + (k + 8 * i) * line.stride, z[i].im);
        }
    }
}

/* The two lines may be the same. */
KERNEL void transform_line(const complex_line *from, const complex_line *to, int size)
{
    if (size == NCG_PATCH_TILE) {
        transform_points(from, to, NCG_PATCH_TILE);
    } else {
        transform_points(from, to, NCG_FILTER_TILE);
    }
}

INLINE void transform_columns(float *tiles, int size)
{
    for (int x = 0; x < size; x += LANES) {
        complex_line column = {tiles + x, tiles + ncg_tile_floats(size) + x, size};
        transform_line(&column, &column, size);
    }
}

typedef float four_floats __attribute__((vector_size(16), aligned(4)));

INLINE void load_transposed(const float *from, ptrdiff_t pitch, four_floats *to)
{
    UNROLLED (int i = 0; i < 4; i++) {
        to[i] = (four_floats){from[i], from[pitch + i], from[2 * pitch + i], from[3 * pitch + i]};
    }
}

INLINE void transpose_tile(float *tile, ptrdiff_t size)
{
    for (ptrdiff_t y = 0; y < size; y += 4) {
        for (ptrdiff_t x = 0; x <= y; x += 4) {
            four_floats lower[4];
            four_floats upper[4];
            load_transposed(tile + y * size + x, size, lower);
            load_transposed(tile + x * size + y, size, upper);
            UNROLLED (int i = 0; i < 4; i++) {
                *(four_floats *)(tile + (x + i) * size + y) = lower[i];
                *(four_floats *)(tile + (y + i) * size + x) = upper[i];
            }
        }
    }
}

KERNEL void transform_tiles(float *tiles, int size)
{
    transform_columns(tiles, size);
    transpose_tile(tiles, size);
    transpose_tile(tiles + ncg_tile_floats(size), size);
    transform_columns(tiles, size);
}

#endif

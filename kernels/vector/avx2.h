/* Vectors of 8 lanes, in 16 registers. */
#ifndef NCG_KERNELS_VECTOR_AVX2_H
#define NCG_KERNELS_VECTOR_AVX2_H

#include <immintrin.h>

#define LANES 8
#define REGISTERS 16
#define TARGET __attribute__((target("avx2,fma,f16c")))
#include "kernels/vector/vector.h"

INLINE vector multiply_add(vector a, vector b, vector c)
{
    return _mm256_fmadd_ps(a, b, c);
}

INLINE vector rectify(vector z)
{
    return _mm256_max_ps(z, _mm256_setzero_ps());
}

INLINE vector square_root(vector z)
{
    return _mm256_sqrt_ps(z);
}

INLINE float sum_lanes(vector z)
{
    __m128 four = _mm256_castps256_ps128(z) + _mm256_extractf128_ps(z, 1);
    __m128 two = four + _mm_movehl_ps(four, four);
    return two[0] + two[1];
}

INLINE vector load_halves(const uint16_t *halves)
{
    return _mm256_cvtph_ps(_mm_loadu_si128((const __m128i_u *)halves));
}

INLINE vector larger(vector a, vector b)
{
    return _mm256_max_ps(a, b);
}

INLINE vector smaller(vector a, vector b)
{
    return _mm256_min_ps(a, b);
}

INLINE vector load_first(const float *from, int count)
{
    return _mm256_maskload_ps(from, (__m256i)((integers){0, 1, 2, 3, 4, 5, 6, 7} < count));
}

/* AMD's masked stores are slower than this. */
INLINE void store_first(float *to, vector value, int count)
{
    __m128 part = _mm256_castps256_ps128(value);
    if (count & 4) {
        _mm_storeu_ps(to, part);
        part = _mm256_extractf128_ps(value, 1);
        to += 4;
    }
    if (count & 2) {
        memcpy(to, &part, 2 * sizeof *to);
        part = _mm_movehl_ps(part, part);
        to += 2;
    }
    if (count & 1) {
        *to = part[0];
    }
}

#endif

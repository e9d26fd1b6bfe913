/* Vectors of 16 lanes, in 32 registers. */
#ifndef NCG_KERNELS_VECTOR_AVX512_H
#define NCG_KERNELS_VECTOR_AVX512_H

#include <immintrin.h>

#define LANES 16
#define REGISTERS 32
#define TARGET __attribute__((target("avx512f")))
#include "kernels/vector/vector.h"

INLINE vector multiply_add(vector a, vector b, vector c)
{
    return _mm512_fmadd_ps(a, b, c);
}

INLINE vector rectify(vector z)
{
    return _mm512_max_ps(z, _mm512_setzero_ps());
}

INLINE vector square_root(vector z)
{
    return _mm512_sqrt_ps(z);
}

INLINE float sum_lanes(vector z)
{
    return _mm512_reduce_add_ps(z);
}

INLINE vector load_halves(const uint16_t *halves)
{
    return _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i_u *)halves));
}

INLINE vector larger(vector a, vector b)
{
    return _mm512_max_ps(a, b);
}

INLINE vector smaller(vector a, vector b)
{
    return _mm512_min_ps(a, b);
}

INLINE vector load_first(const float *from, int count)
{
    return _mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), from);
}

INLINE void store_first(float *to, vector value, int count)
{
    _mm512_mask_storeu_ps(to, (__mmask16)((1U << count) - 1), value);
}

#endif

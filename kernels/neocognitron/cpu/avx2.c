/* The kernels on 16 registers of 8 lanes. */
#include "kernels/neocognitron/cpu/isa.h"

#if defined(__x86_64__)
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

#include "kernels/neocognitron/cpu/vector/table.h"

const ncg_cpu_isa ncg_cpu_avx2 = KERNEL_TABLE("AVX2");
#endif

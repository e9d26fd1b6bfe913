/* The kernels on 32 registers of 16 lanes. */
#include "kernels/neocognitron/cpu/isa.h"

#if defined(__x86_64__)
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

#include "kernels/neocognitron/cpu/vector/table.h"

const ncg_cpu_isa ncg_cpu_avx512 = KERNEL_TABLE("AVX-512");
#endif

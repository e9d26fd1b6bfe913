/* The compiler's own vectors of 4 lanes: NEON on aarch64, SSE2 on x86-64, and whatever there is
 * elsewhere. */
#ifndef NCG_KERNELS_VECTOR_PORTABLE_H
#define NCG_KERNELS_VECTOR_PORTABLE_H

#include <math.h>

#define LANES 4
#define TARGET
#if defined(__aarch64__)
#include <arm_neon.h>
#define REGISTERS 32
#else
#define REGISTERS 16
#endif
#include "kernels/vector/vector.h"

INLINE vector multiply_add(vector a, vector b, vector c)
{
#if defined(__aarch64__)
    return vfmaq_f32(c, a, b);
#else
    return a * b + c;
#endif
}

INLINE vector rectify(vector z)
{
    return (vector)((integers)z & (z > splat(0)));
}

INLINE vector square_root(vector z)
{
    return (vector){sqrtf(z[0]), sqrtf(z[1]), sqrtf(z[2]), sqrtf(z[3])};
}

INLINE float sum_lanes(vector z)
{
    return (z[0] + z[2]) + (z[1] + z[3]);
}

INLINE vector load_halves(const uint16_t *halves)
{
#if defined(__aarch64__)
    return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(halves)));
#else
    typedef uint16_t narrow __attribute__((vector_size(LANES * sizeof *halves)));
    narrow packed;
    memcpy(&packed, halves, sizeof packed);
    integers half = __builtin_convertvector(packed, integers);
    /* Below the least exponent a half counts steps of 2⁻²⁴; above, its exponent is biased anew. */
    integers magnitude = half & 0x7fff;
    integers tiny = magnitude < 0x400;
    integers counted = (integers)(__builtin_convertvector(magnitude, vector) * 0x1p-24F);
    integers biased = (magnitude << 13) + (112 << 23);
    return (vector)((tiny & counted) | (~tiny & biased) | ((half > 0x7fff) & INT32_MIN));
#endif
}

INLINE vector larger(vector a, vector b)
{
    return choose(a > b, a, b);
}

INLINE vector smaller(vector a, vector b)
{
    return choose(a < b, a, b);
}

INLINE vector load_first(const float *from, int count)
{
    vector value = {0};
    UNROLLED (int lane = 0; lane < LANES - 1; lane++) {
        value[lane] = lane < count ? from[lane] : 0;
    }
    return value;
}

INLINE void store_first(float *to, vector value, int count)
{
    UNROLLED (int lane = 0; lane < LANES - 1; lane++) {
        if (lane < count) {
            to[lane] = value[lane];
        }
    }
}

#endif

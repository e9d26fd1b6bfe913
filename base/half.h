/* IEEE 754 half precision, without needing instructions for it. */
#ifndef NCG_BASE_HALF_H
#define NCG_BASE_HALF_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline bool ncg_half_is_finite(uint16_t half)
{
    return (half & 0x7c00U) != 0x7c00U;
}

/* Of a finite half. Free of branches and of subnormal floats, so that loops over it vectorise. */
static inline float ncg_half_to_float(uint16_t half)
{
    uint32_t tiny = (half & 0x7c00U) == 0 ? UINT32_MAX : 0;
    uint32_t bits = ((half & 0x7fffU) << 13) + (112U << 23) + (tiny & (1U << 23));
    uint32_t hidden_bits = tiny & (113U << 23);
    float magnitude;
    float hidden;
    memcpy(&magnitude, &bits, sizeof bits);
    memcpy(&hidden, &hidden_bits, sizeof hidden);
    magnitude -= hidden;
    memcpy(&bits, &magnitude, sizeof bits);
    bits |= (uint32_t)(half & 0x8000U) << 16;
    memcpy(&magnitude, &bits, sizeof bits);
    return magnitude;
}

/* Rounds to the nearest, ties to even; what is too large becomes ±65504. */
static inline uint16_t ncg_half_from_float(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint32_t sign = (bits >> 16) & 0x8000U;
    bits &= 0x7fffffffU;
    if (bits < 113U << 23) {
        /* Adding ½ leaves the value in the low bits, counted in the half's smallest steps. */
        float shifted = fabsf(value) + 0.5F;
        memcpy(&bits, &shifted, sizeof bits);
        return (uint16_t)(sign | (bits - (126U << 23)));
    }
    bits = (bits - (112U << 23) + 0xfffU + ((bits >> 13) & 1U)) >> 13;
    return (uint16_t)(sign | (bits > 0x7bffU ? 0x7bffU : bits));
}

#endif

/* Counter-based random numbers: each is a function of a seed, a stream and a position, so they can
 * be drawn in any order, and the processor and the GPU get the same bits. The generator is
 * Philox4x32-10 (Salmon and others, 2011). */
#ifndef NCG_KERNELS_CLASSIC_NOISE_H
#define NCG_KERNELS_CLASSIC_NOISE_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "kernels/anywhere.h"

typedef struct {
    uint32_t bits[4];
} ncg_noise;

/* Give each use its own `stream`. The indices are whatever tells its draws apart, such as a time
 * and a neuron. */
NCG_ANYWHERE ncg_noise ncg_noise_at(uint64_t seed, uint32_t stream, uint64_t major, uint32_t minor)
{
    uint32_t a = minor, b = (uint32_t)major, c = (uint32_t)(major >> 32), d = stream;
    uint32_t low_key = (uint32_t)seed, high_key = (uint32_t)(seed >> 32);
    for (int turn = 0; turn < 10; turn++) {
        uint64_t first = (uint64_t)0xd2511f53U * a;
        uint64_t second = (uint64_t)0xcd9e8d57U * c;
        a = (uint32_t)(second >> 32) ^ b ^ low_key;
        b = (uint32_t)second;
        c = (uint32_t)(first >> 32) ^ d ^ high_key;
        d = (uint32_t)first;
        low_key += 0x9e3779b9U;
        high_key += 0xbb67ae85U;
    }
    ncg_noise noise = {{a, b, c, d}};
    return noise;
}

/* In [0, 1). */
NCG_ANYWHERE float ncg_noise_unit(uint32_t bits)
{
    return (float)(int32_t)(bits >> 8) * 0x1p-24F;
}

/* In [0, bound). */
NCG_ANYWHERE uint32_t ncg_noise_below(uint32_t bits, uint32_t bound)
{
    return (uint32_t)((uint64_t)bits * bound >> 32);
}

/* ln x for a normal positive x. The libraries' logf() differ in their last bits; this does not. */
NCG_ANYWHERE float ncg_exact_log(float x)
{
    int32_t bits;
    memcpy(&bits, &x, sizeof bits);
    int32_t power = (bits - 0x3f3504f3) >> 23; /* leaves x between √½ and √2 */
    bits -= power * (1 << 23);
    memcpy(&x, &bits, sizeof x);
    float s = (x - 1) / (x + 1);
    float t = s * s;
    return (float)power * 0.693147181F + s * (2 + t * (2.0F / 3 + t * (0.4F + t * (2.0F / 7))));
}

/* Normal, of mean 0 and deviation 1: √2·erf⁻¹ of a uniform x, by Giles's two polynomials. */
NCG_ANYWHERE float ncg_noise_normal(uint32_t bits)
{
    const float centre[] = {2.81022636e-8F,  3.43273939e-7F, -3.5233877e-6F,
                            -4.39150654e-6F, 2.1858087e-4F,  -1.25372503e-3F,
                            -4.17768164e-3F, 0.246640727F,   1.50140941F};
    const float tail[] = {-2.00214257e-4F, 1.00950558e-4F, 1.34934322e-3F,
                          -3.67342844e-3F, 5.73950773e-3F, -7.6224613e-3F,
                          9.43887047e-3F,  1.00167406F,    2.83297682F};
    float x = (float)((int32_t)bits >> 7 | 1) * 0x1p-24F;
    float w = 0 - ncg_exact_log((1 - x) * (1 + x));
    float u = w < 5 ? w - 2.5F : sqrtf(w) - 3;
    float sum = 0;
    for (int i = 0; i < 9; i++) {
        sum = sum * u + (w < 5 ? centre[i] : tail[i]);
    }
    return 1.41421356F * sum * x;
}

#endif

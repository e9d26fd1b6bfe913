/* eᶻ and tanh z on vectors. */
#ifndef NCG_KERNELS_VECTOR_EXPONENTIAL_H
#define NCG_KERNELS_VECTOR_EXPONENTIAL_H

/* eᶻ = power·(1 + rest), where `power` is a power of two. Kept apart, they also give eᶻ − 1 without
 * cancellation. Below e⁻⁸⁷·⁷ the power is 0, and above e⁸⁸ it grows no more. */
typedef struct {
    vector power, rest;
} exponential_parts;

INLINE exponential_parts split_exponential(vector z)
{
    z = smaller(splat(88), larger(splat(-88), z));
    /* Adding this rounds to a whole number n, and leaves n + 127 in the lowest bits. */
    const vector rounder = splat(0x1.8p23F + 127);
    vector shifted = multiply_add(z, splat(1.44269504F), rounder);
    vector n = shifted - rounder;
    /* r = z − n·ln 2, with ln 2 in two parts; then Taylor's series for eʳ − 1. */
    vector r = multiply_add(n, splat(-0.693145752F), z);
    r = multiply_add(n, splat(-1.42860682e-6F), r);
    vector series = splat(1.0F / 5040);
    const float terms[] = {1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1};
    UNROLLED (size_t i = 0; i < NCG_COUNT(terms); i++) {
        series = multiply_add(series, r, splat(terms[i]));
    }
    return (exponential_parts){(vector)(((integers)shifted & 0xff) << 23), series * r};
}

INLINE vector exponential(vector z)
{
    exponential_parts e = split_exponential(z);
    return multiply_add(e.power, e.rest, e.power);
}

INLINE vector hyperbolic_tangent(vector z)
{
    exponential_parts e = split_exponential(smaller(splat(40), z + z));
    vector less_one = multiply_add(e.power, e.rest, e.power - 1);
    return less_one / (less_one + 2);
}

#endif

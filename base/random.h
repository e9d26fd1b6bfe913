/* Seeded random numbers (SplitMix64), the same on every machine. */
#ifndef NCG_BASE_RANDOM_H
#define NCG_BASE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state; /* the seed, to begin with */
} ncg_random;

static inline uint64_t ncg_random_bits(ncg_random *random)
{
    uint64_t z = random->state += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ (z >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ (z >> 27)) * UINT64_C(0x94d049bb133111eb);
    return z ^ (z >> 31);
}

/* In [0, 1). */
static inline float ncg_random_unit(ncg_random *random)
{
    return (float)(ncg_random_bits(random) >> 40) * 0x1p-24F;
}

/* In [0, bound), for a bound below 2³². */
static inline size_t ncg_random_below(ncg_random *random, size_t bound)
{
    return (size_t)(((ncg_random_bits(random) >> 32) * bound) >> 32);
}

/* 0 … count − 1 in random order. */
static inline void ncg_random_order(ncg_random *random, size_t *order, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        order[i] = i;
        size_t other = ncg_random_below(random, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
}

#endif

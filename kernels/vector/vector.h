/* The vector type. An instruction set's header defines LANES, REGISTERS and TARGET, includes this,
 * and defines multiply_add, rectify, square_root, sum_lanes, load_halves and these:
 *
 *   larger(a, b), smaller(a, b)   b if either is not a number
 *   load_first, store_first       fewer than LANES lanes; the others are loaded as zeros */
#ifndef NCG_KERNELS_VECTOR_VECTOR_H
#define NCG_KERNELS_VECTOR_VECTOR_H

#include <string.h>

#include "base/memory.h"

#define KERNEL static TARGET __attribute__((noinline))

/* Called with constant sizes, an INLINE function's UNROLLED loops vanish and its arrays become
 * registers. NCG_KEEP_LOOPS is for builds that would take minutes over that. */
#if defined(NCG_KEEP_LOOPS)
#define INLINE static inline TARGET __attribute__((unused))
#define UNROLLED for
#else
#define INLINE static inline TARGET __attribute__((always_inline))
#if defined(__clang__)
#define UNROLLED _Pragma("clang loop unroll(full)") for
#else
#define UNROLLED _Pragma("GCC unroll 16") for
#endif
#endif

#define ROLLED _Pragma("GCC unroll 1") for

typedef float vector __attribute__((vector_size(LANES * sizeof(float))));
typedef float unaligned __attribute__((vector_size(sizeof(vector)), aligned(sizeof(float))));
typedef int32_t integers __attribute__((vector_size(sizeof(vector))));

INLINE vector load(const float *from)
{
    return *(const unaligned *)from;
}

INLINE void store(float *to, vector value)
{
    *(unaligned *)to = value;
}

INLINE vector splat(float value)
{
    return value - (vector){0};
}

/* Lane by lane, by the result of a comparison. */
INLINE vector choose(integers condition, vector yes, vector no)
{
    return (vector)((condition & (integers)yes) | (~condition & (integers)no));
}

#endif

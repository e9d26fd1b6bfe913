/* The choice of instruction set. One binary holds the kernels for each, and asks the processor. */
#ifndef NCG_KERNELS_VECTOR_ISA_H
#define NCG_KERNELS_VECTOR_ISA_H

#include <stdbool.h>

typedef enum { NCG_ISA_AUTO, NCG_ISA_AVX512, NCG_ISA_AVX2, NCG_ISA_PORTABLE } ncg_isa;

/* The floats in the widest vector. */
enum { NCG_MAX_LANES = 16 };

static inline int ncg_round_up(int value, int step)
{
    return (value + step - 1) / step * step;
}

static inline bool ncg_isa_available(ncg_isa isa)
{
#if defined(__x86_64__)
    if (isa == NCG_ISA_AVX512) {
        return __builtin_cpu_supports("avx512f");
    }
    if (isa == NCG_ISA_AVX2) {
        /* Every processor with these two also has F16C, for which older compilers cannot ask. */
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    }
#endif
    return isa == NCG_ISA_AUTO || isa == NCG_ISA_PORTABLE;
}

/* The widest that this processor has in place of NCG_ISA_AUTO; any other as it is. */
static inline ncg_isa ncg_isa_resolve(ncg_isa isa)
{
    if (isa != NCG_ISA_AUTO) {
        return isa;
    }
    if (ncg_isa_available(NCG_ISA_AVX512)) {
        return NCG_ISA_AVX512;
    }
    return ncg_isa_available(NCG_ISA_AVX2) ? NCG_ISA_AVX2 : NCG_ISA_PORTABLE;
}

#endif

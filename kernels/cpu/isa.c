#include "kernels/cpu/isa.h"

const ncg_cpu_isa *ncg_cpu_isa_find(ncg_isa isa)
{
    bool best = isa == NCG_ISA_AUTO;
#if defined(__x86_64__)
    if ((best || isa == NCG_ISA_AVX512) && __builtin_cpu_supports("avx512f")) {
        return &ncg_cpu_avx512;
    }
    /* Every processor with these two also has F16C, for which older compilers cannot ask. */
    if ((best || isa == NCG_ISA_AVX2) && __builtin_cpu_supports("avx2") &&
        __builtin_cpu_supports("fma")) {
        return &ncg_cpu_avx2;
    }
#endif
    return best || isa == NCG_ISA_PORTABLE ? &ncg_cpu_portable : NULL;
}

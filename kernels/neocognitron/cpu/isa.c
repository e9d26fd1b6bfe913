#include "kernels/neocognitron/cpu/isa.h"

const ncg_cpu_isa *ncg_cpu_isa_find(ncg_isa isa)
{
    if (!ncg_isa_available(isa)) {
        return NULL;
    }
    switch (ncg_isa_resolve(isa)) {
#if defined(__x86_64__)
    case NCG_ISA_AVX512:
        return &ncg_cpu_avx512;
    case NCG_ISA_AVX2:
        return &ncg_cpu_avx2;
#endif
    default:
        return &ncg_cpu_portable;
    }
}

/* Choosing among the builds of a file of vector/. */
#ifndef NCG_KERNELS_CLASSIC_CPU_LOOPS_H
#define NCG_KERNELS_CLASSIC_CPU_LOOPS_H

#include "kernels/vector/isa.h"

/* The tables that such a file defines as FOR_ISA(name). */
#define NCG_DECLARE_LOOPS(type, name) extern const type name##_avx512, name##_avx2, name##_portable

/* The address of the one for an instruction set. */
#if defined(__x86_64__)
#define NCG_LOOPS_FOR(name, isa)                                                                   \
    (ncg_isa_resolve(isa) == NCG_ISA_AVX512 ? &name##_avx512                                       \
     : ncg_isa_resolve(isa) == NCG_ISA_AVX2 ? &name##_avx2                                         \
                                            : &name##_portable)
#else
#define NCG_LOOPS_FOR(name, isa) ((void)(isa), &name##_portable)
#endif

#endif

/* Each C file of this folder is compiled once for each instruction set. This gives it that set's
 * vectors, and FOR_ISA() to name its table of loops; ../loops.h chooses among the tables. */
#ifndef NCG_KERNELS_CLASSIC_CPU_VECTOR_TARGET_H
#define NCG_KERNELS_CLASSIC_CPU_VECTOR_TARGET_H

#if defined(NCG_FOR_AVX512)
#include "kernels/vector/avx512.h"
#define FOR_ISA(name) name##_avx512
#elif defined(NCG_FOR_AVX2)
#include "kernels/vector/avx2.h"
#define FOR_ISA(name) name##_avx2
#else
#include "kernels/vector/portable.h"
#define FOR_ISA(name) name##_portable
#endif

#include "kernels/vector/partial.h"

#endif

/* The kernels on 16 registers of 8 lanes. */
#include "kernels/neocognitron/cpu/isa.h"

#if defined(__x86_64__)
#include "kernels/vector/avx2.h"

#include "kernels/neocognitron/cpu/vector/table.h"

const ncg_cpu_isa ncg_cpu_avx2 = KERNEL_TABLE("AVX2");
#endif

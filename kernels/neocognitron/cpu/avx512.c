/* The kernels on 32 registers of 16 lanes. */
#include "kernels/neocognitron/cpu/isa.h"

#if defined(__x86_64__)
#include "kernels/vector/avx512.h"

#include "kernels/neocognitron/cpu/vector/table.h"

const ncg_cpu_isa ncg_cpu_avx512 = KERNEL_TABLE("AVX-512");
#endif

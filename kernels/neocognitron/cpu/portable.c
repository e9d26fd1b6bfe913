/* The kernels on the compiler's own vectors of 4 lanes: NEON on aarch64, SSE2 on x86-64, and
 * whatever there is elsewhere. */
#include "kernels/neocognitron/cpu/isa.h"

#include "kernels/vector/portable.h"

#include "kernels/neocognitron/cpu/vector/table.h"

const ncg_cpu_isa ncg_cpu_portable = KERNEL_TABLE("portable");

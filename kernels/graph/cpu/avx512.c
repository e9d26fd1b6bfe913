/* The graph's inner loops for AVX-512. */
#include "kernels/graph/cpu/loops.h"

#if defined(__x86_64__)
#include "kernels/vector/avx512.h"

#include "kernels/graph/cpu/vector/table.h"

const ncg_graph_loops ncg_graph_avx512 = LOOP_TABLE;
#endif

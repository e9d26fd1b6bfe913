/* The graph's inner loops for AVX2. */
#include "kernels/graph/cpu/loops.h"

#if defined(__x86_64__)
#include "kernels/vector/avx2.h"

#include "kernels/graph/cpu/vector/table.h"

const ncg_graph_loops ncg_graph_avx2 = LOOP_TABLE;
#endif

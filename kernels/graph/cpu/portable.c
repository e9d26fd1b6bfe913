/* The graph's inner loops for any processor. */
#include "kernels/graph/cpu/loops.h"

#include "kernels/vector/portable.h"

#include "kernels/graph/cpu/vector/table.h"

const ncg_graph_loops ncg_graph_portable = LOOP_TABLE;

/* Steps that work on one run of neighbouring numbers at a time, such as a cell's planes. */
#ifndef NCG_KERNELS_GRAPH_CPU_RUNS_H
#define NCG_KERNELS_GRAPH_CPU_RUNS_H

#include "kernels/graph/cpu/layer.h"

/* Computes the runs of the output that `runs` names, counting through the items. */
typedef void ncg_run_loop(const ncg_work *work, ncg_share runs, void *scratch);

/* Shares the output, in runs of this length, among the team. `cost` is that of one number. */
void ncg_each_run(const ncg_work *work, int length, double cost, ncg_run_loop *loop);

/* The axis along which a step's output is contiguous; −1 if it has only one element. */
int ncg_inner_axis(const ncg_tensor *output);

/* Sets the index at which a run along that axis starts, and returns its item. */
ptrdiff_t ncg_locate_run(const ncg_tensor *output, int axis, ptrdiff_t run, int *index);

#endif

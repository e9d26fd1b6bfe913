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

/* Where a run of the output starts. */
typedef struct {
    ptrdiff_t item;
    int index[NCG_MAX_RANK];
    /* The axes that runs go through, the fastest first, and their lengths. */
    int axis_count, axes[NCG_MAX_RANK], lengths[NCG_MAX_RANK];
} ncg_run_place;

/* For an output that has an inner axis. */
ncg_run_place ncg_locate_run(const ncg_tensor *output, ptrdiff_t run);

static inline void ncg_next_run(ncg_run_place *place)
{
    int k = 0;
    for (; k < place->axis_count && ++place->index[place->axes[k]] == place->lengths[k]; k++) {
        place->index[place->axes[k]] = 0;
    }
    place->item += k == place->axis_count;
}

/* Where the same place lies in an input, from its ncg_data(). */
static inline ptrdiff_t ncg_run_offset(const ncg_run_place *place, const ncg_tensor *input)
{
    ptrdiff_t offset = place->item * ncg_item_stride(input);
    for (int axis = 0; axis < input->shape.rank; axis++) {
        offset += place->index[axis] * input->strides[axis];
    }
    return offset;
}

#endif

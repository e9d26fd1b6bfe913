/* ReduceMean: the mean over some axes, or over all if none is named. */
#include "kernels/graph/reference/rules.h"

neocog_status ncg_mean_rule(ncg_call *call)
{
    ncg_tensor *x = call->inputs[0];
    bool none_means_all = ncg_number_of(call, "noop_with_empty_axes", 0) == 0;
    ncg_axes axes;
    NCG_TRY(ncg_axes_of(call, 1, x->shape.rank, none_means_all ? x->shape.rank : 0, &axes));
    ncg_shape kept = x->shape;
    ncg_shape dropped = {0};
    for (int axis = 0; axis < kept.rank; axis++) {
        if (axes.named[axis]) {
            kept.dims[axis] = 1;
        } else {
            dropped.dims[dropped.rank++] = kept.dims[axis];
        }
    }
    NCG_TRY(ncg_emit(call, (ncg_step){.kind = NCG_MEAN, NCG_READING(x)}, &kept));
    return ncg_emit_reshape(call, call->result,
                            ncg_number_of(call, "keepdims", 1) != 0 ? &kept : &dropped);
}

void ncg_mean_loops(const ncg_step *step, const ncg_array *inputs, ncg_array output)
{
    ncg_shape reduced = step->inputs[0]->shape;
    for (int axis = 0; axis < reduced.rank; axis++) {
        reduced.dims[axis] /= output.tensor->shape.dims[axis];
    }
    NCG_EACH_INDEX (cell, &output.tensor->shape) {
        double sum = 0;
        NCG_EACH_INDEX (step_from_cell, &reduced) {
            ncg_index source = cell;
            for (int axis = 0; axis < reduced.rank; axis++) {
                source.at[axis] += step_from_cell.at[axis];
            }
            sum += ncg_get(inputs[0], source);
        }
        ncg_put(output, cell, sum / ncg_shape_size(&reduced));
    }
}

double ncg_mean_cost(const ncg_step *step)
{
    return (double)ncg_tensor_size(step->inputs[0]) / ncg_tensor_size(step->output);
}

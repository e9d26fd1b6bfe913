/* Slice: along some axes, the cells from a start to just before an end, in steps. As in Python, a
 * negative place counts from the end, and one beyond the array stops at its edge. */
#include "kernels/graph/reference/rules.h"

static double place_within(double given, int length, double least, double most)
{
    return fmin(fmax(given < 0 ? given + length : given, least), most);
}

neocog_status ncg_slice_rule(ncg_call *call)
{
    ncg_shape shape = call->inputs[0]->shape;
    ncg_numbers starts;
    ncg_numbers ends;
    ncg_numbers steps;
    ncg_axes axes;
    NCG_TRY(ncg_numbers_of(call, "starts", 1, &starts));
    NCG_TRY(ncg_numbers_of(call, "ends", 2, &ends));
    NCG_TRY(ncg_axes_of(call, 3, shape.rank, starts.count, &axes));
    NCG_TRY(ncg_numbers_of(call, "steps", 4, &steps));
    if (starts.count != axes.count || ends.count != axes.count ||
        (steps.count > 0 && steps.count != axes.count)) {
        return ncg_refuse(call, "its starts, ends, axes and steps differ in number");
    }
    ncg_step step = {.kind = NCG_SLICE, NCG_READING(call->inputs[0])};
    for (int axis = 0; axis < shape.rank; axis++) {
        step.slice.steps[axis] = 1;
    }
    for (int i = 0; i < axes.count; i++) {
        int axis = axes.at[i];
        int length = shape.dims[axis];
        double by = steps.count > 0 ? trunc(steps.at[i]) : 1;
        if (by == 0) {
            return ncg_refuse(call, "it has a step of 0");
        }
        double last = by > 0 ? length : length - 1;
        double start = place_within(trunc(starts.at[i]), length, 0, last);
        double end = place_within(trunc(ends.at[i]), length, by > 0 ? 0 : -1, last);
        shape.dims[axis] = ncg_dim(fmax(0, ceil((end - start) / by)));
        step.slice.starts[axis] = (int)start;
        step.slice.steps[axis] = shape.dims[axis] > 1 ? (int)by : 1;
    }
    return ncg_emit(call, step, &shape);
}

bool ncg_slice_view(const ncg_step *step, const ncg_tensor *input, ncg_tensor *view)
{
    view->offset = input->offset;
    for (int axis = 0; axis < view->shape.rank; axis++) {
        view->offset += step->slice.starts[axis] * input->strides[axis];
        view->strides[axis] =
            view->shape.dims[axis] == 1 ? 0 : step->slice.steps[axis] * input->strides[axis];
    }
    return true;
}

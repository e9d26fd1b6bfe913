/* Reshape, Flatten, Squeeze and Unsqueeze: the same cells in row-major order, in another shape. */
#include "kernels/graph/reference/rules.h"

static neocog_status refuse_rank(ncg_call *call, int rank)
{
    return ncg_fail(call->error, NEOCOG_ERROR_LIMIT,
                    "its result would have %d axes, past the limit of %d", rank, NCG_MAX_RANK);
}

/* A 0 keeps the input's length on that axis, and one −1 takes what is left. */
neocog_status ncg_reshape_rule(ncg_call *call)
{
    ncg_tensor *x = call->inputs[0];
    ncg_numbers given;
    NCG_TRY(ncg_numbers_of(call, "shape", 1, &given));
    if (given.count > NCG_MAX_RANK) {
        return refuse_rank(call, given.count);
    }
    bool zero_keeps = ncg_number_of(call, "allowzero", 0) == 0;
    ncg_shape shape = {.rank = given.count};
    int rest = -1;
    double product = 1;
    for (int axis = 0; axis < shape.rank; axis++) {
        bool keeps = given.at[axis] == 0 && zero_keeps && axis < x->shape.rank;
        shape.dims[axis] = keeps ? x->shape.dims[axis] : ncg_dim(given.at[axis]);
        if (given.at[axis] == -1 && rest < 0) {
            rest = axis;
        } else {
            product *= shape.dims[axis];
        }
    }
    if (rest >= 0) {
        shape.dims[rest] = ncg_dim(ncg_tensor_size(x) / product);
    }
    return ncg_emit_reshape(call, x, &shape);
}

neocog_status ncg_flatten_rule(ncg_call *call)
{
    const ncg_shape *from = &call->inputs[0]->shape;
    double given = ncg_number_of(call, "axis", 1);
    int axis = from->rank;
    if (given != from->rank) {
        NCG_TRY(ncg_axis_from(call, given, from->rank, &axis));
    }
    ncg_shape shape = {
        2, {ncg_shape_product(from, 0, axis), ncg_shape_product(from, axis, from->rank)}};
    return ncg_emit_reshape(call, call->inputs[0], &shape);
}

neocog_status ncg_squeeze_rule(ncg_call *call)
{
    const ncg_shape *from = &call->inputs[0]->shape;
    ncg_axes axes;
    NCG_TRY(ncg_axes_of(call, 1, from->rank, 0, &axes));
    ncg_shape shape = {0};
    for (int axis = 0; axis < from->rank; axis++) {
        if (axes.count > 0 ? !axes.named[axis] : from->dims[axis] != 1) {
            shape.dims[shape.rank++] = from->dims[axis];
        }
    }
    return ncg_emit_reshape(call, call->inputs[0], &shape);
}

neocog_status ncg_unsqueeze_rule(ncg_call *call)
{
    const ncg_shape *from = &call->inputs[0]->shape;
    ncg_numbers added;
    NCG_TRY(ncg_numbers_of(call, "axes", 1, &added));
    ncg_shape shape = {.rank = from->rank + added.count};
    if (shape.rank > NCG_MAX_RANK) {
        return refuse_rank(call, shape.rank);
    }
    ncg_axes axes;
    NCG_TRY(ncg_axes_of(call, 1, shape.rank, 0, &axes));
    for (int axis = 0, next = 0; axis < shape.rank; axis++) {
        shape.dims[axis] = axes.named[axis] ? 1 : from->dims[next++];
    }
    return ncg_emit_reshape(call, call->inputs[0], &shape);
}

/* Both shapes are walked from their last axes. A run of the input's axes that follow each other in
 * memory may be cut up anew, but no new axis can reach across a break between two runs. */
bool ncg_reshape_view(const ncg_step *step, const ncg_tensor *input, ncg_tensor *view)
{
    (void)step;
    int from = input->shape.rank;
    int stride = 0;
    int left = 1; /* the cells of the current run that no axis has taken, in steps of `stride` */
    view->offset = input->offset;
    for (int axis = view->shape.rank - 1; axis >= 0; axis--) {
        int length = view->shape.dims[axis];
        while (left % length != 0) {
            if (input->shape.dims[--from] == 1) {
                continue;
            }
            if (left == 1) {
                stride = input->strides[from];
            } else if (input->strides[from] != (int64_t)stride * left) {
                return false;
            }
            left *= input->shape.dims[from];
        }
        view->strides[axis] = length == 1 ? 0 : stride;
        left /= length;
        stride = left == 1 ? 0 : stride * length;
    }
    return true;
}

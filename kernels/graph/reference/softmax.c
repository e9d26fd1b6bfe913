/* Softmax: y = exp(x − m) / Σ exp(x − m) along one axis, where m is the largest x there. */
#include "kernels/graph/reference/rules.h"

neocog_status ncg_softmax_rule(ncg_call *call)
{
    ncg_tensor *x = call->inputs[0];
    ncg_shape shape = x->shape;
    bool old = call->opset < 13;
    int axis;
    NCG_TRY(ncg_axis_from(call, ncg_number_of(call, "axis", old ? 1 : -1), shape.rank, &axis));
    /* Before opset 13, it took that axis and all after it as one. */
    if (old) {
        shape.dims[axis] = ncg_shape_product(&shape, axis, shape.rank);
        shape.rank = axis + 1;
    }
    NCG_TRY(ncg_emit_reshape(call, x, &shape));
    ncg_step step = {.kind = NCG_SOFTMAX, NCG_READING(call->result), .axis = axis};
    NCG_TRY(ncg_emit(call, step, &shape));
    return ncg_emit_reshape(call, call->result, &x->shape);
}

void ncg_softmax_loops(const ncg_step *step, const ncg_array *inputs, ncg_array output)
{
    int axis = step->axis;
    ncg_shape lines = output.tensor->shape;
    int length = lines.dims[axis];
    lines.dims[axis] = 1;
    NCG_EACH_INDEX (line, &lines) {
        double largest = -INFINITY;
        double sum = 0;
        for (int i = 0; i < length; i++) {
            largest = fmax(largest, ncg_get(inputs[0], ncg_index_with(line, axis, i)));
        }
        for (int i = 0; i < length; i++) {
            sum += exp(ncg_get(inputs[0], ncg_index_with(line, axis, i)) - largest);
        }
        for (int i = 0; i < length; i++) {
            ncg_index cell = ncg_index_with(line, axis, i);
            ncg_put(output, cell, exp(ncg_get(inputs[0], cell) - largest) / sum);
        }
    }
}

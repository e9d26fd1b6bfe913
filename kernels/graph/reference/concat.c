/* Concat: its inputs, one after another along an axis. */
#include "kernels/graph/reference/rules.h"

neocog_status ncg_concat_rule(ncg_call *call)
{
    ncg_tensor *parts[NCG_MAX_NODE_INPUTS];
    ncg_step step = {.kind = NCG_CONCAT, .inputs = parts};
    ncg_shape shape = call->inputs[0]->shape;
    NCG_TRY(ncg_axis_from(call, ncg_number_of(call, "axis", 1), shape.rank, &step.axis));
    double length = 0;
    for (int i = 0; i < call->node->input_count; i++) {
        ncg_tensor *part = call->inputs[i];
        shape.dims[step.axis] = part->shape.dims[step.axis];
        if (!ncg_shape_equal(&shape, &part->shape)) {
            return ncg_refuse(call, "the shapes of its inputs, %s and %s, do not match",
                              ncg_shape_spell(&call->inputs[0]->shape).text,
                              ncg_shape_spell(&part->shape).text);
        }
        length += part->shape.dims[step.axis];
        if (ncg_tensor_size(part) > 0) {
            parts[step.input_count++] = part;
        }
    }
    shape.dims[step.axis] = ncg_dim(length);
    return ncg_emit(call, step, &shape);
}

void ncg_concat_loops(const ncg_step *step, const ncg_array *inputs, ncg_array output)
{
    int axis = step->axis;
    for (int i = 0, first = 0; i < step->input_count; i++) {
        const ncg_shape *shape = &inputs[i].tensor->shape;
        NCG_EACH_INDEX (cell, shape) {
            ncg_put(output, ncg_index_with(cell, axis, first + cell.at[axis]),
                    ncg_get(inputs[i], cell));
        }
        first += shape->dims[axis];
    }
}

/* Add, Sub, Mul, Div, Sum, Max and PRelu. The inputs broadcast as NumPy's arrays do: their last
 * axes are lined up, and an axis of length 1 is repeated. The operator's variant is the arithmetic.
 */
#include "kernels/graph/reference/rules.h"

/* Before opset 7, a node could name the axis at which its second input begins. PRelu's slopes began
 * at the planes. */
static neocog_status line_up_second(ncg_call *call)
{
    ncg_tensor *second = call->inputs[1];
    int rank = call->inputs[0]->shape.rank;
    bool slopes = call->node->op->variant == NCG_PRELU && second->shape.rank == 1 && rank > 1;
    if (!slopes && !ncg_attribute_of(call, "axis")) {
        return NEOCOG_OK;
    }
    int first;
    NCG_TRY(ncg_axis_from(call, ncg_number_of(call, "axis", NCG_PLANES), rank, &first));
    ncg_shape shape = second->shape;
    while (first + shape.rank < rank) {
        shape.dims[shape.rank++] = 1;
    }
    NCG_TRY(ncg_emit_reshape(call, second, &shape));
    call->inputs[1] = call->result;
    return NEOCOG_OK;
}

neocog_status ncg_arithmetic_rule(ncg_call *call)
{
    if (call->opset < 7 && call->inputs[1]) {
        NCG_TRY(line_up_second(call));
    }
    call->result = call->inputs[0];
    for (int i = 1; i < call->node->input_count; i++) {
        NCG_TRY(ncg_emit_arithmetic(call, (ncg_arithmetic)call->node->op->variant, call->result,
                                    call->inputs[i]));
    }
    return NEOCOG_OK;
}

void ncg_arithmetic_loops(const ncg_step *step, const ncg_array *inputs, ncg_array output)
{
    NCG_EACH_INDEX (cell, &output.tensor->shape) {
        double a = ncg_get(inputs[0], cell);
        double b = ncg_get(inputs[1], cell);
        ncg_put(output, cell, NCG_COMBINE(step->arithmetic, a, b));
    }
}

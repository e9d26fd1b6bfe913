/* Adding a node's steps and constants to a schedule. */
#include "kernels/graph/call.h"
#include "kernels/graph/passes/passes.h"

static neocog_status check_shape(ncg_call *call, const ncg_shape *shape)
{
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->dims[axis] < 0) {
            return ncg_refuse(call, "axis %d of its result would have a negative length", axis);
        }
    }
    if (!ncg_shape_fits(shape)) {
        return ncg_fail(call->error, NEOCOG_ERROR_LIMIT,
                        "its result, of shape %s, is past the limit of %d elements",
                        ncg_shape_spell(shape).text, NCG_MAX_ELEMENTS);
    }
    return NEOCOG_OK;
}

neocog_status ncg_emit_constant(ncg_call *call, const ncg_shape *shape, ncg_type type,
                                void **values)
{
    NCG_TRY(check_shape(call, shape));
    NCG_TRY(ncg_constant_memory(call->schedule, ncg_shape_size(shape), ncg_type_bytes(type), values,
                                call->error));
    call->result = ncg_tensor_of(call->schedule, &(ncg_value){"", type, *shape, *values});
    return call->result ? NEOCOG_OK : ncg_fail_memory(call->error);
}

neocog_status ncg_emit_converted(ncg_call *call, ncg_tensor *input, ncg_type type)
{
    void *values;
    NCG_TRY(ncg_need_constant(call, input, "input"));
    NCG_TRY(ncg_emit_constant(call, &input->shape, type, &values));
    for (int i = 0, size = ncg_tensor_size(input); i < size; i++) {
        ncg_set_element(type, values, i, ncg_element(input->type, input->values, i));
    }
    call->result->from_shape = input->from_shape;
    return NEOCOG_OK;
}

/* Whole numbers, which only constants hold, become floats where they meet floats. */
static neocog_status unify_types(ncg_call *call, ncg_step *step, ncg_type *type)
{
    *type = NCG_INTEGER;
    for (int i = 0; i < step->input_count; i++) {
        *type = step->inputs[i]->type == NCG_FLOAT ? NCG_FLOAT : *type;
    }
    for (int i = 0; i < step->input_count; i++) {
        if (step->inputs[i]->type != *type) {
            NCG_TRY(ncg_emit_converted(call, step->inputs[i], *type));
            step->inputs[i] = call->result;
        }
    }
    return NEOCOG_OK;
}

neocog_status ncg_emit(ncg_call *call, ncg_step step, const ncg_shape *shape)
{
    ncg_type type;
    NCG_TRY(check_shape(call, shape));
    NCG_TRY(unify_types(call, &step, &type));
    if (ncg_shape_size(shape) == 0) {
        void *none;
        return ncg_emit_constant(call, shape, type, &none);
    }
    bool from_shape = false;
    for (int i = 0; i < step.input_count; i++) {
        from_shape = from_shape || step.inputs[i]->from_shape;
        if (ncg_tensor_size(step.inputs[i]) == 0) {
            return ncg_refuse(call, "its input, of shape %s, is empty",
                              ncg_shape_spell(&step.inputs[i]->shape).text);
        }
    }
    step.name = call->node->name;
    step.operators = call->node->op->name;
    ncg_schedule *schedule = call->schedule;
    call->result = ncg_produce(schedule, &step, ncg_tensor_new(schedule, shape, type));
    if (!call->result) {
        return ncg_fail_memory(call->error);
    }
    call->result->from_shape = from_shape && call->result->known;
    return type == NCG_INTEGER ? ncg_evaluate(schedule, &call->result, 1, call->error) : NEOCOG_OK;
}

neocog_status ncg_emit_reshape(ncg_call *call, ncg_tensor *input, const ncg_shape *shape)
{
    NCG_TRY(check_shape(call, shape));
    if (ncg_shape_size(shape) != ncg_tensor_size(input)) {
        return ncg_refuse(call, "an array of shape %s cannot take the shape %s",
                          ncg_shape_spell(&input->shape).text, ncg_shape_spell(shape).text);
    }
    if (ncg_shape_equal(shape, &input->shape)) {
        call->result = input;
        return NEOCOG_OK;
    }
    return ncg_emit(call, (ncg_step){.kind = NCG_RESHAPE, NCG_READING(input)}, shape);
}

neocog_status ncg_emit_transpose(ncg_call *call, ncg_tensor *input, const int *order)
{
    ncg_step step = {.kind = NCG_TRANSPOSE, NCG_READING(input)};
    ncg_shape shape = input->shape;
    for (int axis = 0; axis < shape.rank; axis++) {
        step.order[axis] = order[axis];
        shape.dims[axis] = input->shape.dims[order[axis]];
    }
    return ncg_emit(call, step, &shape);
}

neocog_status ncg_emit_at_rank(ncg_call *call, ncg_tensor *input, int rank)
{
    ncg_shape shape = {.rank = rank};
    int added = rank - input->shape.rank;
    for (int axis = 0; axis < rank; axis++) {
        shape.dims[axis] = axis < added ? 1 : input->shape.dims[axis - added];
    }
    return ncg_emit_reshape(call, input, &shape);
}

neocog_status ncg_broadcast(ncg_call *call, const ncg_shape *one, const ncg_shape *other, int axes,
                            ncg_shape *shape)
{
    *shape = *one;
    for (int axis = 0; axis < axes; axis++) {
        if (one->dims[axis] == 1) {
            shape->dims[axis] = other->dims[axis];
        } else if (other->dims[axis] != 1 && other->dims[axis] != one->dims[axis]) {
            return ncg_refuse(call, "the shapes of its inputs, %s and %s, do not match",
                              ncg_shape_spell(one).text, ncg_shape_spell(other).text);
        }
    }
    return NEOCOG_OK;
}

neocog_status ncg_emit_arithmetic(ncg_call *call, ncg_arithmetic arithmetic, ncg_tensor *one,
                                  ncg_tensor *other)
{
    int rank = NCG_MAX(one->shape.rank, other->shape.rank);
    NCG_TRY(ncg_emit_at_rank(call, one, rank));
    one = call->result;
    NCG_TRY(ncg_emit_at_rank(call, other, rank));
    other = call->result;
    ncg_shape shape;
    NCG_TRY(ncg_broadcast(call, &one->shape, &other->shape, rank, &shape));
    ncg_step step = {.kind = NCG_ARITHMETIC, NCG_READING(one, other), .arithmetic = arithmetic};
    return ncg_emit(call, step, &shape);
}

/* Constant, ConstantOfShape and Shape. Each gives a constant, so none becomes a step. */
#include "kernels/graph/reference/rules.h"

neocog_status ncg_constant_rule(ncg_call *call)
{
    if (call->node->attribute_count != 1) {
        return ncg_refuse(call, "it must have one value");
    }
    const ncg_attribute *given = call->node->attributes;
    bool list = ncg_attribute_of(call, "value_floats") || ncg_attribute_of(call, "value_ints");
    ncg_value numbers = {.type = given->floats ? NCG_FLOAT : NCG_INTEGER,
                         .shape = {list, {given->count}},
                         .values = given->floats ? (const void *)given->floats : given->integers};
    if (!given->tensor && given->count == 0) {
        void *none;
        return list ? ncg_emit_constant(call, &numbers.shape, numbers.type, &none)
                    : ncg_refuse(call, "its value is not made of numbers");
    }
    call->result = ncg_tensor_of(call->schedule, given->tensor ? given->tensor : &numbers);
    return call->result ? NEOCOG_OK : ncg_fail_memory(call->error);
}

neocog_status ncg_constant_of_shape_rule(ncg_call *call)
{
    const ncg_attribute *given = ncg_attribute_of(call, "value");
    const ncg_value *value = given ? given->tensor : NULL;
    ncg_numbers dims;
    NCG_TRY(ncg_numbers_of(call, "shape", 0, &dims));
    if (dims.count > NCG_MAX_RANK || (value && ncg_shape_size(&value->shape) != 1)) {
        return ncg_refuse(call, "it needs one value, and a shape of at most %d axes", NCG_MAX_RANK);
    }
    ncg_shape shape = {.rank = dims.count};
    for (int axis = 0; axis < shape.rank; axis++) {
        shape.dims[axis] = ncg_dim(dims.at[axis]);
    }
    ncg_type type = value ? value->type : NCG_FLOAT;
    double number = value ? ncg_element(type, value->values, 0) : 0;
    void *values;
    NCG_TRY(ncg_emit_constant(call, &shape, type, &values));
    for (int i = 0, size = ncg_shape_size(&shape); number != 0 && i < size; i++) {
        ncg_set_element(type, values, i, number);
    }
    return NEOCOG_OK;
}

static int axis_within(double given, int rank)
{
    return (int)fmax(0, fmin(given < 0 ? given + rank : given, rank));
}

neocog_status ncg_shape_rule(ncg_call *call)
{
    const ncg_shape *of = &call->inputs[0]->shape;
    int start = axis_within(ncg_number_of(call, "start", 0), of->rank);
    int end = axis_within(ncg_number_of(call, "end", of->rank), of->rank);
    void *values;
    NCG_TRY(
        ncg_emit_constant(call, &(ncg_shape){1, {NCG_MAX(0, end - start)}}, NCG_INTEGER, &values));
    for (int axis = start; axis < end; axis++) {
        ((int64_t *)values)[axis - start] = of->dims[axis];
    }
    call->result->from_shape = true;
    return NEOCOG_OK;
}

/* Gather, of constants: the slices of an array at some places along one axis. Exporters use it to
 * pick a length out of a shape. */
#include "kernels/graph/reference/rules.h"

static neocog_status gathered_shape(ncg_call *call, int axis, ncg_shape *shape)
{
    const ncg_shape *data = &call->inputs[0]->shape;
    const ncg_shape *places = &call->inputs[1]->shape;
    *shape = (ncg_shape){.rank = data->rank - 1 + places->rank};
    if (shape->rank > NCG_MAX_RANK) {
        return ncg_fail(call->error, NEOCOG_ERROR_LIMIT,
                        "its result would be past the limit of %d axes", NCG_MAX_RANK);
    }
    for (int i = 0; i < shape->rank; i++) {
        shape->dims[i] = i < axis                  ? data->dims[i]
                         : i < axis + places->rank ? places->dims[i - axis]
                                                   : data->dims[i + 1 - places->rank];
    }
    return NEOCOG_OK;
}

neocog_status ncg_gather_rule(ncg_call *call)
{
    ncg_tensor *data = call->inputs[0];
    ncg_tensor *places = call->inputs[1];
    int axis;
    ncg_shape shape;
    void *values;
    NCG_TRY(ncg_need_constant(call, data, "data"));
    NCG_TRY(ncg_need_constant(call, places, "indices"));
    NCG_TRY(ncg_axis_from(call, ncg_number_of(call, "axis", 0), data->shape.rank, &axis));
    NCG_TRY(gathered_shape(call, axis, &shape));
    NCG_TRY(ncg_emit_constant(call, &shape, data->type, &values));
    call->result->from_shape = data->from_shape || places->from_shape;

    int length = data->shape.dims[axis];
    int inner = ncg_shape_product(&data->shape, axis + 1, data->shape.rank);
    int count = ncg_tensor_size(places);
    for (int i = 0, size = ncg_shape_size(&shape); i < size; i++) {
        double place = ncg_element(places->type, places->values, i / inner % count);
        if (!(place >= -length && place <= length - 1)) {
            return ncg_refuse(call, "it asks for slice %g of %d", place, length);
        }
        int slice = i / inner / count * length + ((int)place + length) % length;
        ncg_set_element(data->type, values, i,
                        ncg_element(data->type, data->values, slice * inner + i % inner));
    }
    return NEOCOG_OK;
}

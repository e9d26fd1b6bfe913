/* Transpose: the axes in another order, reversed if none is given. */
#include "kernels/graph/reference/rules.h"

neocog_status ncg_transpose_rule(ncg_call *call)
{
    int rank = call->inputs[0]->shape.rank;
    ncg_numbers given;
    NCG_TRY(ncg_numbers_of(call, "perm", NCG_ABSENT, &given));
    int order[NCG_MAX_RANK] = {0};
    unsigned seen = 0;
    for (int axis = 0; axis < rank; axis++) {
        NCG_TRY(ncg_axis_from(call, given.count > 0 ? given.at[axis] : rank - 1 - axis, rank,
                              &order[axis]));
        seen |= 1U << order[axis];
    }
    if (seen != (1U << rank) - 1 || (given.count > 0 && given.count != rank)) {
        return ncg_refuse(call, "its perm does not name each of %d axes once", rank);
    }
    return ncg_emit_transpose(call, call->inputs[0], order);
}

bool ncg_transpose_view(const ncg_step *step, const ncg_tensor *input, ncg_tensor *view)
{
    view->offset = input->offset;
    for (int axis = 0; axis < view->shape.rank; axis++) {
        view->strides[axis] = input->strides[step->order[axis]];
    }
    return true;
}

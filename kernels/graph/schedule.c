#include "kernels/graph/schedule.h"

#include "kernels/graph/build.h"
#include "kernels/graph/operators.h"

void ncg_schedule_release(ncg_schedule *schedule)
{
    ncg_arena_release(&schedule->arena);
    *schedule = (ncg_schedule){0};
}

static bool lies_as(const ncg_tensor *tensor, bool channels_last)
{
    ncg_tensor whole = *tensor;
    ncg_lay_out(&whole, channels_last);
    bool same = tensor->offset == 0 && ncg_tensor_size(tensor) == ncg_tensor_size(tensor->storage);
    for (int axis = 0; axis < tensor->shape.rank; axis++) {
        same = same && tensor->strides[axis] == whole.strides[axis];
    }
    return same;
}

bool ncg_is_row_major(const ncg_tensor *tensor)
{
    return lies_as(tensor, false);
}

bool ncg_is_channels_last(const ncg_tensor *tensor)
{
    return tensor->shape.rank == 4 && lies_as(tensor, true);
}

double ncg_step_operations(const ncg_step *step)
{
    ncg_cost *cost = ncg_step_classes[step->kind].cost;
    return (cost ? cost(step) : 1) * ncg_tensor_size(step->output);
}

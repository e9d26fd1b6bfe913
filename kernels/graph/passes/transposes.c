/* Cancelling transposes. Keras keeps planes last and ONNX keeps them second, so its exports have a
 * transpose before and after every convolution. They cost nothing to run, being views, but they
 * stand between steps that could be fused.
 *
 * So each is moved past the steps that do not mind the order of axes, f(T(x)) = T(f′(x)), until it
 * meets another. Two in a row become one, and one that changes nothing is dropped. */
#include <string.h>

#include "kernels/graph/passes/passes.h"

static const ncg_step *transpose_behind(const ncg_tensor *tensor)
{
    return tensor->producer && tensor->producer->kind == NCG_TRANSPOSE ? tensor->producer : NULL;
}

static bool changes_nothing(const ncg_step *transpose)
{
    for (int axis = 0; axis < transpose->output->shape.rank; axis++) {
        if (transpose->order[axis] != axis) {
            return false;
        }
    }
    return true;
}

static void merge(ncg_step *second, const ncg_step *first)
{
    second->inputs[0] = first->inputs[0];
    for (int axis = 0; axis < second->output->shape.rank; axis++) {
        second->order[axis] = first->order[second->order[axis]];
    }
}

/* The transpose that all of a step's inputs but the constants have come through, or NULL. */
static const ncg_step *shared_transpose(const ncg_step *step)
{
    const ncg_step *shared = NULL;
    for (int i = 0; i < step->input_count; i++) {
        const ncg_step *transpose = transpose_behind(step->inputs[i]);
        if (step->inputs[i]->values) {
            continue;
        }
        if (!transpose ||
            (shared && memcmp(shared->order, transpose->order, sizeof shared->order) != 0)) {
            return NULL;
        }
        shared = transpose;
    }
    return shared;
}

/* Makes f′ of f. False if the step cannot do without the transpose. */
static bool rename_axes(ncg_step *step, const int *order)
{
    switch (step->kind) {
    case NCG_ACTIVATION:
    case NCG_ARITHMETIC:
    case NCG_MEAN:
        return true;
    case NCG_SOFTMAX:
    case NCG_CONCAT:
        step->axis = order[step->axis];
        return true;
    case NCG_SCALE:
        step->scaling.axis = order[step->scaling.axis];
        return true;
    case NCG_RESAMPLE: {
        ncg_resampling before = step->resampling;
        for (int axis = 0; axis < step->output->shape.rank; axis++) {
            step->resampling.axes[order[axis]] = before.axes[axis];
        }
        return true;
    }
    default:
        return false;
    }
}

static ncg_shape shape_before(const ncg_shape *after, const int *order)
{
    ncg_shape before = *after;
    for (int axis = 0; axis < after->rank; axis++) {
        before.dims[order[axis]] = after->dims[axis];
    }
    return before;
}

static neocog_status untranspose(ncg_schedule *schedule, const ncg_step *transpose,
                                 ncg_tensor **tensor, ncg_error *error)
{
    if (!(*tensor)->values) {
        *tensor = (*tensor)->producer->inputs[0];
        return NEOCOG_OK;
    }
    ncg_step inverse = *transpose;
    inverse.inputs = tensor;
    for (int axis = 0; axis < (*tensor)->shape.rank; axis++) {
        inverse.order[transpose->order[axis]] = axis;
    }
    ncg_shape shape = shape_before(&(*tensor)->shape, transpose->order);
    *tensor = ncg_step_add(schedule, &inverse, &shape);
    return ncg_evaluate(schedule, tensor, 1, error);
}

static neocog_status move_past(ncg_schedule *schedule, ncg_step *step, ncg_error *error)
{
    const ncg_step *transpose = shared_transpose(step);
    if (!transpose || !rename_axes(step, transpose->order)) {
        return NEOCOG_OK;
    }
    for (int i = 0; i < step->input_count; i++) {
        NCG_TRY(untranspose(schedule, transpose, &step->inputs[i], error));
    }
    ncg_shape shape = shape_before(&step->output->shape, transpose->order);
    ncg_tensor *result = ncg_step_add(schedule, step, &shape);
    ncg_step moved = *transpose;
    moved.inputs = &result;
    ncg_produce(schedule, &moved, step->output);
    return NEOCOG_OK;
}

neocog_status ncg_cancel_transposes(ncg_schedule *schedule, ncg_error *error)
{
    for (int s = 0; s < schedule->step_count; s++) {
        ncg_step *step = schedule->steps[s];
        for (int i = 0; i < step->input_count; i++) {
            const ncg_step *transpose = transpose_behind(step->inputs[i]);
            if (transpose && changes_nothing(transpose)) {
                step->inputs[i] = transpose->inputs[0];
            }
        }
        if (step->kind == NCG_TRANSPOSE && transpose_behind(step->inputs[0])) {
            merge(step, step->inputs[0]->producer);
        } else {
            NCG_TRY(move_past(schedule, step, error));
        }
    }
    return NEOCOG_OK;
}

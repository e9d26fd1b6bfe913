/* Folding batch normalisation and scaling into convolutions and dense layers.
 *
 * Adding, subtracting, multiplying or dividing by one constant for each plane is a scaling,
 * y = a·x + b, as batch normalisation is. Two in a row are one. One that follows a filter goes into
 * its epilogue, and one that precedes a small convolution goes into its weights. */
#include "kernels/graph/passes/passes.h"
#include "kernels/graph/reference/array.h"

/* Folding copies numbers, so it is left undone where there would be more than this. */
enum { MOST_PLANES = 1 << 13, MOST_WEIGHTS = 1 << 16 };

/* The axis along which a single number would best be repeated, for the next fold. */
static int likely_plane_axis(const ncg_tensor *tensor)
{
    const ncg_step *producer = tensor->producer;
    if (producer && producer->kind == NCG_SCALE) {
        return producer->scaling.axis;
    }
    bool dense = producer && producer->kind == NCG_DENSE;
    return tensor->shape.rank == 4 && !dense ? NCG_PLANES : tensor->shape.rank - 1;
}

/* a and b for x combined with the constant c. False if that is no scaling. */
static bool coefficients(ncg_arithmetic arithmetic, bool constant_first, float c, float *a,
                         float *b)
{
    *a = 1;
    *b = 0;
    if (arithmetic == NCG_ADD) {
        *b = c;
    } else if (arithmetic == NCG_SUBTRACT) {
        *a = constant_first ? -1 : 1;
        *b = constant_first ? c : -c;
    } else if (arithmetic == NCG_MULTIPLY) {
        *a = c;
    } else if (arithmetic == NCG_DIVIDE && !constant_first) {
        *a = 1 / c;
    } else {
        return false;
    }
    return isfinite(*a) && isfinite(*b);
}

static void recognise_scaling(ncg_schedule *schedule, ncg_step *step)
{
    bool constant_first = step->inputs[0]->values != NULL;
    ncg_tensor *x = step->inputs[constant_first];
    const ncg_tensor *constant = step->inputs[!constant_first];
    int axis = ncg_varying_axis(constant, likely_plane_axis(x));
    if (axis < 0 || !ncg_shape_equal(&x->shape, &step->output->shape) ||
        x->shape.dims[axis] > MOST_PLANES || !ncg_may_copy(schedule, 2.0 * x->shape.dims[axis])) {
        return;
    }
    int planes = x->shape.dims[axis];
    float *a = NCG_TAKE(&schedule->arena, float, 2 * planes);
    bool scales = a != NULL;
    for (int p = 0; scales && p < planes; p++) {
        float c = (float)ncg_element(NCG_FLOAT, constant->values, p * constant->strides[axis]);
        scales = coefficients(step->arithmetic, constant_first, c, &a[p], &a[planes + p]);
    }
    if (scales) {
        step->kind = NCG_SCALE;
        step->scaling = (ncg_scaling){axis, a, a + planes};
        step->inputs[0] = x;
        step->input_count = 1;
    }
}

/* Has `earlier`, whose own scale and bias are given, do the scaling `step` too. */
static void absorb(ncg_schedule *schedule, ncg_step *earlier, const float **scale,
                   const float **bias, const ncg_step *step)
{
    const ncg_scaling *then = &step->scaling;
    int planes = step->output->shape.dims[then->axis];
    bool affordable = planes <= MOST_PLANES && ncg_may_copy(schedule, 2.0 * planes);
    float *a = affordable ? NCG_TAKE(&schedule->arena, float, 2 * planes) : NULL;
    if (!a) {
        return;
    }
    for (int p = 0; p < planes; p++) {
        a[p] = (*scale)[p] * then->scale[p];
        a[planes + p] = (*bias)[p] * then->scale[p] + then->bias[p];
    }
    *scale = a;
    *bias = a + planes;
    ncg_join_names(schedule, earlier, step);
    ncg_produce(schedule, earlier, step->output);
}

static void fold_backward(ncg_schedule *schedule, const ncg_step *step)
{
    ncg_step *scaling = ncg_sole_producer(step->inputs[0], NCG_SCALE);
    ncg_step *filter = ncg_sole_filter(step->inputs[0]);
    if (scaling && scaling->scaling.axis == step->scaling.axis) {
        absorb(schedule, scaling, &scaling->scaling.scale, &scaling->scaling.bias, step);
    } else if (filter && ncg_plane_axis(filter) == step->scaling.axis) {
        ncg_epilogue *epilogue = &filter->filter.epilogue;
        absorb(schedule, filter, &epilogue->scale, &epilogue->bias, step);
    }
}

/* Σ w·(a·x + b) = Σ (w·a)·x + Σ w·b, but padding gets no b: so there must be none of either. */
static bool survives_padding(const ncg_step *conv, const ncg_scaling *scaling)
{
    const ncg_conv *f = &conv->filter;
    bool padded = f->rows.before || f->rows.after || f->columns.before || f->columns.after;
    for (int p = 0; padded && p < f->inputs * f->groups; p++) {
        if (scaling->bias[p] != 0) {
            return false;
        }
    }
    return true;
}

static void fold_forward(ncg_schedule *schedule, ncg_step *conv)
{
    ncg_step *earlier = ncg_sole_producer(conv->inputs[0], NCG_SCALE);
    ncg_conv *f = &conv->filter;
    int count = f->outputs * f->output_stride;
    if (!earlier || earlier->scaling.axis != NCG_PLANES || count > MOST_WEIGHTS ||
        !survives_padding(conv, &earlier->scaling) || !ncg_may_copy(schedule, count + f->outputs)) {
        return;
    }
    float *weights = NCG_TAKE(&schedule->arena, float, count + f->outputs);
    if (!weights) {
        return;
    }
    float *bias = weights + count;
    for (int output = 0; output < f->outputs; output++) {
        int first_plane = output / (f->outputs / f->groups) * f->inputs;
        double shift = 0;
        for (int i = 0; i < f->output_stride; i++) {
            int plane = first_plane + i / f->input_stride;
            float weight = f->weights[output * f->output_stride + i];
            weights[output * f->output_stride + i] = weight * earlier->scaling.scale[plane];
            shift += (double)weight * earlier->scaling.bias[plane];
        }
        bias[output] = (float)(f->epilogue.bias[output] + f->epilogue.scale[output] * shift);
    }
    f->weights = weights;
    f->epilogue.bias = bias;
    conv->inputs[0] = earlier->inputs[0];
    ncg_join_names(schedule, earlier, conv);
    conv->name = earlier->name;
    conv->operators = earlier->operators;
}

neocog_status ncg_fold_scaling(ncg_schedule *schedule, ncg_error *error)
{
    for (int i = 0; i < schedule->step_count; i++) {
        ncg_step *step = schedule->steps[i];
        if (step->kind == NCG_ARITHMETIC) {
            recognise_scaling(schedule, step);
        }
        if (step->kind == NCG_SCALE) {
            fold_backward(schedule, step);
        } else if (step->kind == NCG_CONV) {
            fold_forward(schedule, step);
        }
    }
    return schedule->arena.failed ? ncg_fail_memory(error) : NEOCOG_OK;
}

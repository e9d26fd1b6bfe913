/* Fusing: a filter takes on the steps that follow it, in the order of its epilogue, so that their
 * tensors are never stored. It also takes zeros that were padded around its input as its own
 * padding. Correlations take on the maximum over scales and over windows that follows them. */
#include "kernels/graph/passes/passes.h"
#include "kernels/graph/reference/array.h"

/* The filter that makes this tensor for one reader, if it has no activation yet. Else NULL. */
static ncg_step *linear_filter(const ncg_tensor *tensor)
{
    ncg_step *step = ncg_sole_filter(tensor);
    const ncg_epilogue *epilogue = step ? &step->filter.epilogue : NULL;
    return step && epilogue->activation.function == NCG_IDENTITY && !epilogue->last_scale ? step
                                                                                          : NULL;
}

static void take_on(ncg_schedule *schedule, ncg_step *filter, const ncg_step *step)
{
    ncg_join_names(schedule, filter, step);
    ncg_produce(schedule, filter, step->output);
}

static void fuse_residual(ncg_schedule *schedule, const ncg_step *sum)
{
    if (!ncg_shape_equal(&sum->inputs[0]->shape, &sum->inputs[1]->shape)) {
        return;
    }
    for (int i = 0; i < 2; i++) {
        const ncg_step *filter = linear_filter(sum->inputs[i]);
        if (filter && filter->input_count == 1) {
            ncg_step fused = *filter;
            fused.inputs = (ncg_tensor *[]){filter->inputs[0], sum->inputs[!i]};
            fused.input_count = 2;
            take_on(schedule, &fused, sum);
            return;
        }
    }
}

static void fuse_activation(ncg_schedule *schedule, const ncg_step *step)
{
    ncg_step *filter = linear_filter(step->inputs[0]);
    if (filter) {
        filter->filter.epilogue.activation = step->activation;
        take_on(schedule, filter, step);
    }
}

static void fuse_prelu(ncg_schedule *schedule, const ncg_step *step)
{
    ncg_step *filter = linear_filter(step->inputs[0]);
    const ncg_tensor *given = step->inputs[1];
    int axis = filter ? ncg_plane_axis(filter) : 0;
    if (!filter || ncg_varying_axis(given, axis) != axis ||
        !ncg_shape_equal(&filter->output->shape, &step->output->shape) ||
        !ncg_may_copy(schedule, filter->filter.outputs)) {
        return;
    }
    float *slopes = NCG_TAKE(&schedule->arena, float, filter->filter.outputs);
    for (int p = 0; slopes && p < filter->filter.outputs; p++) {
        slopes[p] = (float)ncg_element(NCG_FLOAT, given->values, p * given->strides[axis]);
    }
    filter->filter.epilogue.activation.function = NCG_LEAKY;
    filter->filter.epilogue.slopes = slopes;
    take_on(schedule, filter, step);
}

static void fuse_last_scaling(ncg_schedule *schedule, const ncg_step *step)
{
    ncg_step *filter = ncg_sole_filter(step->inputs[0]);
    if (filter && !filter->filter.epilogue.last_scale &&
        ncg_plane_axis(filter) == step->scaling.axis) {
        filter->filter.epilogue.last_scale = step->scaling.scale;
        filter->filter.epilogue.last_bias = step->scaling.bias;
        take_on(schedule, filter, step);
    }
}

/* Widens a window's padding by a resampling's, if that only adds cells at the ends of this axis. */
static bool add_padding(const ncg_step *pad, int axis, ncg_window *window)
{
    const ncg_taps *taps = &pad->resampling.axes[axis];
    int length = pad->inputs[0]->shape.dims[axis];
    int padded = pad->output->shape.dims[axis];
    if (taps->count != 1) {
        return taps->count == 0;
    }
    int before = 0;
    while (before < padded && taps->sources[before] < 0) {
        before++;
    }
    for (int i = before; i < padded; i++) {
        bool inside = i - before < length;
        if (inside ? taps->sources[i] != i - before || taps->weights[i] != 1
                   : taps->sources[i] >= 0) {
            return false;
        }
    }
    window->before += before;
    window->after += padded - before - length;
    return padded - before >= length;
}

static void fuse_padding(ncg_schedule *schedule, ncg_step *conv)
{
    ncg_step *pad = ncg_sole_producer(conv->inputs[0], NCG_RESAMPLE);
    ncg_conv f = conv->filter;
    if (pad && pad->resampling.fill == 0 && pad->resampling.axes[NCG_IMAGES].count == 0 &&
        pad->resampling.axes[NCG_PLANES].count == 0 && add_padding(pad, NCG_ROWS, &f.rows) &&
        add_padding(pad, NCG_COLUMNS, &f.columns)) {
        conv->filter = f;
        conv->inputs[0] = pad->inputs[0];
        ncg_join_names(schedule, pad, conv);
        conv->name = pad->name;
        conv->operators = pad->operators;
    }
}

/* A mean over rows and columns is a pool, for which the back ends have better kernels. */
static void recognise_pool(ncg_step *mean)
{
    const ncg_shape *from = &mean->inputs[0]->shape;
    ncg_shape pooled = {4, {from->dims[NCG_IMAGES], from->dims[NCG_PLANES], 1, 1}};
    if (ncg_shape_equal(&mean->output->shape, &pooled)) {
        mean->kind = NCG_POOL;
        mean->pool = (ncg_pooling){.rows = {from->dims[NCG_ROWS], 1, 1, 0, 0},
                                   .columns = {from->dims[NCG_COLUMNS], 1, 1, 0, 0},
                                   .mean = true};
    }
}

/* The correlation that makes this tensor for one reader, if it does not pool yet. Else NULL. */
static ncg_step *unpooled_correlation(const ncg_tensor *tensor)
{
    ncg_step *step = ncg_sole_producer(tensor, NCG_CORRELATION);
    return step && step->correlation.window == 1 && step->correlation.stride == 1 ? step : NULL;
}

static void fuse_scales(ncg_schedule *schedule, const ncg_step *larger)
{
    ncg_step *one = unpooled_correlation(larger->inputs[0]);
    const ncg_step *other = unpooled_correlation(larger->inputs[1]);
    if (!one || !other || one->inputs[0] != other->inputs[0] ||
        !ncg_shape_equal(&one->output->shape, &other->output->shape) ||
        one->correlation.epsilon != other->correlation.epsilon ||
        one->correlation.bank_count + other->correlation.bank_count > NCG_MAX_BAND_SCALES) {
        return;
    }
    for (int b = 0; b < other->correlation.bank_count; b++) {
        one->correlation.banks[one->correlation.bank_count++] = other->correlation.banks[b];
    }
    ncg_join_names(schedule, one, other);
    take_on(schedule, one, larger);
}

static bool stays_inside(const ncg_step *pool, int axis, ncg_window window)
{
    int reach = (pool->output->shape.dims[axis] - 1) * window.stride + window.size;
    return window.dilation == 1 && window.before == 0 && reach <= pool->inputs[0]->shape.dims[axis];
}

static void fuse_band(ncg_schedule *schedule, const ncg_step *step)
{
    ncg_step *scales = unpooled_correlation(step->inputs[0]);
    const ncg_pooling *pool = &step->pool;
    if (scales && !pool->mean && pool->rows.size == pool->columns.size &&
        pool->rows.stride == pool->columns.stride && pool->rows.size <= NCG_MAX_BAND_WINDOW &&
        pool->rows.stride <= pool->rows.size && stays_inside(step, NCG_ROWS, pool->rows) &&
        stays_inside(step, NCG_COLUMNS, pool->columns)) {
        scales->correlation.window = pool->rows.size;
        scales->correlation.stride = pool->rows.stride;
        take_on(schedule, scales, step);
    }
}

neocog_status ncg_fuse(ncg_schedule *schedule, ncg_error *error)
{
    for (int i = 0; i < schedule->step_count; i++) {
        ncg_step *step = schedule->steps[i];
        if (step->kind == NCG_ARITHMETIC && step->arithmetic == NCG_ADD) {
            fuse_residual(schedule, step);
        } else if (step->kind == NCG_ARITHMETIC && step->arithmetic == NCG_PRELU) {
            fuse_prelu(schedule, step);
        } else if (step->kind == NCG_ARITHMETIC && step->arithmetic == NCG_LARGER) {
            fuse_scales(schedule, step);
        } else if (step->kind == NCG_POOL) {
            fuse_band(schedule, step);
        } else if (step->kind == NCG_ACTIVATION) {
            fuse_activation(schedule, step);
        } else if (step->kind == NCG_SCALE) {
            fuse_last_scaling(schedule, step);
        } else if (step->kind == NCG_CONV) {
            fuse_padding(schedule, step);
        } else if (step->kind == NCG_MEAN) {
            recognise_pool(step);
        }
    }
    return schedule->arena.failed ? ncg_fail_memory(error) : NEOCOG_OK;
}

/* Padding and resizing. The output is made in runs along its contiguous axis: the planes of a cell,
 * if it is channels last. The taps of the other axes choose runs of the input, which are blended;
 * the taps of that axis itself, if it has any, then choose from the blend. A task takes some of the
 * runs. */
#include "kernels/graph/cpu/runs.h"

#include <string.h>

typedef struct {
    const ncg_tensor *x;
    const ncg_resampling *r;
    int inner;
    int index[NCG_MAX_RANK];
    float *sums; /* as long as the input's inner axis */
    bool empty;  /* nothing has been added to them yet */
} blend;

static void add_run(blend *b, const float *from, float weight)
{
    int length = b->x->shape.dims[b->inner];
    int stride = b->x->strides[b->inner];
    if (b->empty && weight == 1 && stride == 1) {
        memcpy(b->sums, from, (size_t)length * sizeof *from);
    } else {
        for (int i = 0; i < length; i++) {
            b->sums[i] = (b->empty ? 0 : b->sums[i]) + weight * from[i * stride];
        }
    }
    b->empty = false;
}

/* Adds every run that the taps from `axis` on choose. False if the output's run is padding. */
static bool add_runs(blend *b, int axis, const float *from, float weight)
{
    if (axis == b->x->shape.rank) {
        add_run(b, from, weight);
        return true;
    }
    const ncg_taps *taps = &b->r->axes[axis];
    int stride = b->x->strides[axis];
    if (axis == b->inner || taps->count == 0) {
        return add_runs(b, axis + 1, from + b->index[axis] * stride, weight);
    }
    int first = b->index[axis] * taps->count;
    bool inside = taps->sources[first] >= 0;
    for (int k = first; inside && k < first + taps->count; k++) {
        inside = add_runs(b, axis + 1, from + taps->sources[k] * stride, weight * taps->weights[k]);
    }
    return inside;
}

static void resample_run(const ncg_taps *taps, const float *from, float fill, int length, float *to)
{
    for (int i = 0; i < length; i++) {
        const int *sources = taps->sources + i * taps->count;
        const float *weights = taps->weights + i * taps->count;
        float sum = sources[0] < 0 ? fill : weights[0] * from[sources[0]];
        for (int k = 1; k < taps->count && sources[0] >= 0; k++) {
            sum += weights[k] * from[sources[k]];
        }
        to[i] = sum;
    }
}

static void make_runs(const ncg_work *work, ncg_share runs, void *scratch)
{
    const ncg_step *step = work->layer->step;
    blend b = {.x = step->inputs[0], .r = &step->resampling, .inner = ncg_inner_axis(step->output)};
    const ncg_taps *taps = &b.r->axes[b.inner];
    int length = step->output->shape.dims[b.inner];
    const float *x = ncg_data(work, b.x);
    ptrdiff_t item_stride = ncg_item_stride(b.x);
    float *to = ncg_data(work, step->output) + runs.first * length;
    for (ptrdiff_t run = runs.first; run < runs.end; run++, to += length) {
        ptrdiff_t item = ncg_locate_run(step->output, b.inner, run, b.index);
        b.sums = taps->count > 0 ? scratch : to;
        b.empty = true;
        if (!add_runs(&b, 0, x + item * item_stride, 1)) {
            for (int i = 0; i < length; i++) {
                to[i] = b.r->fill;
            }
        } else if (taps->count > 0) {
            resample_run(taps, b.sums, b.r->fill, length, to);
        }
    }
}

static const char *run(const ncg_work *work)
{
    const ncg_tensor *y = work->layer->step->output;
    ncg_each_run(work, y->shape.dims[ncg_inner_axis(y)], 1, make_runs);
    return "runs";
}

bool ncg_prepare_resample(ncg_cpu_layer *layer, const ncg_layer_setup *setup)
{
    (void)setup;
    const ncg_tensor *x = layer->step->inputs[0];
    int inner = ncg_inner_axis(layer->step->output);
    if (inner < 0 || x->values || ncg_tensor_size(x) == 0) {
        return false;
    }
    ncg_need_scratch(layer, (size_t)x->shape.dims[inner]);
    layer->kernel = run;
    return true;
}

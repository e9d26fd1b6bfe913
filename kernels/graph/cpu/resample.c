/* Padding and resizing. The output is made in runs along its contiguous axis: the planes of a cell,
 * if it is channels last. The taps of the other axes choose runs of the input, which are blended;
 * the taps of that axis itself, if it has any, then choose from the blend. A task takes some of the
 * runs. */
#include "kernels/graph/cpu/runs.h"

typedef struct {
    const ncg_graph_loops *loops;
    const ncg_tensor *x;
    const ncg_resampling *r;
    int inner, length; /* the axis, and its length in the output */
    ncg_run_place place;
    /* If that axis is only padded or left alone, the input's run goes straight to this place. */
    int shift;
} resampler;

enum { NO_SHIFT = -1 };

static int shift_of(const ncg_taps *taps, int from_length, int length)
{
    int shift = 0;
    while (taps->count == 1 && shift < length && taps->sources[shift] < 0) {
        shift++;
    }
    for (int i = shift; taps->count == 1 && i < length; i++) {
        if (i - shift < from_length ? taps->sources[i] != i - shift || taps->weights[i] != 1
                                    : taps->sources[i] >= 0) {
            return NO_SHIFT;
        }
    }
    return taps->count > 1 || shift + from_length > length ? NO_SHIFT : shift;
}

/* Adds to `pass` every run that the taps from `axis` on choose. False if the output's run is
 * padding. */
static bool add_runs(const resampler *s, ncg_elementwise *pass, int axis, const float *from,
                     float weight)
{
    for (; axis < s->x->shape.rank; axis++) {
        const ncg_taps *taps = &s->r->axes[axis];
        int stride = s->x->strides[axis];
        int tap = s->place.index[axis] * taps->count;
        if (axis == s->inner || taps->count == 0) {
            from += s->place.index[axis] * stride;
            continue;
        }
        if (taps->sources[tap] < 0) {
            return false;
        }
        for (int last = tap + taps->count - 1; tap < last; tap++) {
            if (!add_runs(s, pass, axis + 1, from + taps->sources[tap] * stride,
                          weight * taps->weights[tap])) {
                return false;
            }
        }
        from += taps->sources[tap] * stride;
        weight *= taps->weights[tap];
    }
    pass->a.at = from;
    pass->b.at = weight == 1 ? NULL : &weight;
    s->loops->elementwise(pass);
    pass->b.at = NULL;
    pass->c.at = pass->y;
    return true;
}

static void resample_run(const resampler *s, const float *from, float *to)
{
    const ncg_taps *taps = &s->r->axes[s->inner];
    for (int i = 0; i < s->length; i++) {
        const int *sources = taps->sources + i * taps->count;
        const float *weights = taps->weights + i * taps->count;
        float sum = sources[0] < 0 ? s->r->fill : weights[0] * from[sources[0]];
        for (int k = 1; k < taps->count && sources[0] >= 0; k++) {
            sum += weights[k] * from[sources[k]];
        }
        to[i] = sum;
    }
}

static void make_runs(const ncg_work *work, ncg_share runs, void *scratch)
{
    const ncg_step *step = work->layer->step;
    resampler s = {.loops = work->layer->loops,
                   .x = step->inputs[0],
                   .r = &step->resampling,
                   .inner = ncg_inner_axis(step->output),
                   .place = ncg_locate_run(step->output, runs.first)};
    ncg_elementwise pass = {.rows = 1,
                            .columns = s.x->shape.dims[s.inner],
                            .a.column_stride = s.x->strides[s.inner],
                            .c.column_stride = 1,
                            .arithmetic = NCG_MULTIPLY};
    s.length = step->output->shape.dims[s.inner];
    s.shift = shift_of(&s.r->axes[s.inner], pass.columns, s.length);
    const float *x = ncg_data(work, s.x);
    ptrdiff_t item_stride = ncg_item_stride(s.x);
    float *to = ncg_data(work, step->output) + runs.first * s.length;
    for (ptrdiff_t run = runs.first; run < runs.end;
         run++, to += s.length, ncg_next_run(&s.place)) {
        pass.y = s.shift == NO_SHIFT ? scratch : to + s.shift;
        pass.c.at = NULL;
        if (!add_runs(&s, &pass, 0, x + s.place.item * item_stride, 1)) {
            ncg_fill(to, s.length, s.r->fill);
        } else if (s.shift == NO_SHIFT) {
            resample_run(&s, scratch, to);
        } else {
            ncg_fill(to, s.shift, s.r->fill);
            ncg_fill(pass.y + pass.columns, s.length - s.shift - pass.columns, s.r->fill);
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

/* Means over any axes but the output's contiguous one, summed in double precision. (That over a
 * picture's rows and columns has become a pool.) A task takes some of the output's runs along that
 * axis. */
#include "kernels/graph/cpu/runs.h"

#include <string.h>

#include "kernels/graph/reference/array.h"

static void average_runs(const ncg_work *work, ncg_share runs, void *scratch)
{
    const ncg_tensor *x = work->layer->step->inputs[0];
    const ncg_tensor *y = work->layer->step->output;
    int inner = ncg_inner_axis(y);
    int length = y->shape.dims[inner];
    ncg_shape reduced = x->shape;
    for (int axis = 0; axis < reduced.rank; axis++) {
        reduced.dims[axis] /= y->shape.dims[axis];
    }
    double *sums = scratch;
    ncg_run_place place = ncg_locate_run(y, runs.first);
    for (ptrdiff_t run = runs.first; run < runs.end; run++, ncg_next_run(&place)) {
        const float *first = ncg_data(work, x) + ncg_run_offset(&place, x);
        memset(sums, 0, (size_t)length * sizeof *sums);
        NCG_EACH_INDEX (cell, &reduced) {
            const float *from = first + (ncg_offset_of(x, cell) - x->offset);
            for (int i = 0; i < length; i++) {
                sums[i] += from[i * x->strides[inner]];
            }
        }
        float *to = ncg_data(work, y) + run * length;
        for (int i = 0; i < length; i++) {
            to[i] = (float)(sums[i] / ncg_shape_size(&reduced));
        }
    }
}

static const char *run(const ncg_work *work)
{
    const ncg_step *step = work->layer->step;
    double terms = (double)ncg_tensor_size(step->inputs[0]) / ncg_tensor_size(step->output);
    ncg_each_run(work, step->output->shape.dims[ncg_inner_axis(step->output)], terms, average_runs);
    return "runs";
}

bool ncg_prepare_mean(ncg_cpu_layer *layer, const ncg_layer_setup *setup)
{
    (void)setup;
    const ncg_step *step = layer->step;
    int inner = ncg_inner_axis(step->output);
    if (inner < 0 || step->inputs[0]->values || ncg_tensor_size(step->inputs[0]) == 0) {
        return false;
    }
    ncg_need_scratch(layer, 2 * (size_t)step->output->shape.dims[inner]);
    layer->kernel = run;
    return true;
}

/* Softmax along the axis that is contiguous in both the input and the output. A task takes some of
 * the runs along it. */
#include "kernels/graph/cpu/runs.h"

static void normalise_runs(const ncg_work *work, ncg_share runs, void *scratch)
{
    (void)scratch;
    const ncg_step *step = work->layer->step;
    const ncg_tensor *x = step->inputs[0];
    int length = x->shape.dims[step->axis];
    ncg_run_place place = ncg_locate_run(step->output, runs.first);
    for (ptrdiff_t run = runs.first; run < runs.end; run++, ncg_next_run(&place)) {
        work->layer->loops->softmax(ncg_data(work, x) + ncg_run_offset(&place, x),
                                    ncg_data(work, step->output) + run * length, length);
    }
}

static const char *run(const ncg_work *work)
{
    const ncg_step *step = work->layer->step;
    ncg_each_run(work, step->output->shape.dims[step->axis], 3, normalise_runs);
    return "vector";
}

bool ncg_prepare_softmax(ncg_cpu_layer *layer, const ncg_layer_setup *setup)
{
    (void)setup;
    const ncg_step *step = layer->step;
    layer->kernel = run;
    return !step->inputs[0]->values && step->inputs[0]->strides[step->axis] == 1 &&
           step->output->strides[step->axis] == 1;
}

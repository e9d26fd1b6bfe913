/* Local response normalisation, channels last: cell by cell, with the squares of its planes between
 * zeros in scratch memory. A task takes a run of cells. */
#include "kernels/graph/cpu/runs.h"

#include <string.h>

static void normalise_cells(const ncg_work *work, ncg_share cells, void *scratch)
{
    const ncg_step *step = work->layer->step;
    const ncg_lrn *n = &step->lrn;
    int planes = step->output->shape.dims[NCG_PLANES];
    const float *x = ncg_data(work, step->inputs[0]);
    float *y = ncg_data(work, step->output);
    memset(scratch, 0, work->layer->scratch_bytes);
    for (ptrdiff_t cell = cells.first; cell < cells.end; cell++) {
        work->layer->loops->normalise(x + cell * planes, y + cell * planes, planes, scratch,
                                      n->size, n->bias, n->alpha / (float)n->size, n->beta);
    }
}

static const char *run(const ncg_work *work)
{
    ncg_each_run(work, work->layer->step->output->shape.dims[NCG_PLANES], 2, normalise_cells);
    return "vector";
}

bool ncg_prepare_lrn(ncg_cpu_layer *layer, const ncg_layer_setup *setup)
{
    (void)setup;
    size_t planes = (size_t)layer->step->output->shape.dims[NCG_PLANES];
    size_t size = (size_t)layer->step->lrn.size;
    ncg_need_scratch(layer, planes + size + NCG_MAX_LANES);
    layer->kernel = run;
    return size <= 2 * planes + NCG_MAX_LANES;
}

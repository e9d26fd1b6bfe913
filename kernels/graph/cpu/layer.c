/* Which kernel runs each kind of step. What is rare goes to the plain loops, an item to a task. */
#include "kernels/graph/cpu/layer.h"

#include "kernels/graph/reference/array.h"

static const struct {
    ncg_preparation *prepare;
    ncg_kernel *kernel;
} KINDS[NCG_STEP_KINDS] = {
    [NCG_CONV] = {.prepare = ncg_prepare_conv},
    [NCG_DENSE] = {.prepare = ncg_prepare_dense},
    [NCG_POOL] = {.prepare = ncg_prepare_pool},
    [NCG_LRN] = {.prepare = ncg_prepare_lrn},
    [NCG_SOFTMAX] = {.prepare = ncg_prepare_softmax},
    [NCG_RESAMPLE] = {.prepare = ncg_prepare_resample},
    [NCG_MEAN] = {.prepare = ncg_prepare_mean},
    [NCG_CORRELATION] = {.prepare = ncg_prepare_correlation},
    [NCG_LEAST_DISTANCE] = {.prepare = ncg_prepare_least_distance},
    [NCG_SCALE] = {.kernel = ncg_cpu_scale},
    [NCG_ACTIVATION] = {.kernel = ncg_cpu_activation},
    [NCG_ARITHMETIC] = {.kernel = ncg_cpu_arithmetic},
    [NCG_CONCAT] = {.kernel = ncg_cpu_concat},
};

static ncg_array array_of(const ncg_work *work, const ncg_tensor *tensor, int item)
{
    return (ncg_array){tensor,
                       ncg_data(work, tensor) - tensor->offset + item * ncg_item_stride(tensor)};
}

static void run_item_plainly(const void *shared, int item, void *scratch)
{
    (void)scratch;
    const ncg_work *work = shared;
    const ncg_step *step = work->layer->step;
    ncg_array inputs[NCG_MAX_NODE_INPUTS];
    for (int i = 0; i < step->input_count; i++) {
        inputs[i] = array_of(work, step->inputs[i], item);
    }
    ncg_run_plainly(step, inputs, array_of(work, step->output, item));
}

static const char *run_plainly(const ncg_work *work)
{
    ncg_team_run(work->team, work->items, run_item_plainly, work);
    return "plain loops";
}

void ncg_prepare_layer(ncg_cpu_layer *layer, const ncg_step *step, const ncg_layer_setup *setup)
{
    *layer =
        (ncg_cpu_layer){.step = step, .loops = setup->loops, .kernel = KINDS[step->kind].kernel};
    ncg_preparation *prepare = KINDS[step->kind].prepare;
    if (prepare ? !prepare(layer, setup) : !layer->kernel) {
        *layer = (ncg_cpu_layer){.step = step, .loops = setup->loops, .kernel = run_plainly};
    }
}

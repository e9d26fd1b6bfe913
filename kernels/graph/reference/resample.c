/* The step that Pad and Resize come down to: each axis has a table of which cells an output cell
 * takes, and how much of each. */
#include "kernels/graph/passes/passes.h"
#include "kernels/graph/reference/rules.h"

enum { MOST_TAPS = 1 << 24 }; /* on one axis */

neocog_status ncg_taps_new(ncg_call *call, int length, double count, ncg_taps *taps, int **sources,
                           float **weights)
{
    if (length < 0 || length * count > MOST_TAPS) {
        return ncg_fail(call->error, length < 0 ? NEOCOG_ERROR_FORMAT : NEOCOG_ERROR_LIMIT,
                        "an axis of its result would be negative or too long");
    }
    void *memory;
    NCG_TRY(ncg_constant_memory(call->schedule, length * count, sizeof(int) + sizeof(float),
                                &memory, call->error));
    *sources = memory;
    *weights = (float *)(*sources + (int)(length * count));
    *taps = (ncg_taps){ncg_dim(count), *sources, *weights};
    return NEOCOG_OK;
}

static double resample_cell(const ncg_resampling *r, ncg_array x, ncg_index cell)
{
    ncg_shape choices = {.rank = x.tensor->shape.rank};
    for (int axis = 0; axis < choices.rank; axis++) {
        const ncg_taps *taps = &r->axes[axis];
        if (taps->count > 0 && taps->sources[cell.at[axis] * taps->count] < 0) {
            return r->fill;
        }
        choices.dims[axis] = NCG_MAX(1, taps->count);
    }
    double sum = 0;
    NCG_EACH_INDEX (choice, &choices) {
        ncg_index source = cell;
        double weight = 1;
        for (int axis = 0; axis < choices.rank; axis++) {
            const ncg_taps *taps = &r->axes[axis];
            if (taps->count > 0) {
                int tap = cell.at[axis] * taps->count + choice.at[axis];
                source.at[axis] = taps->sources[tap];
                weight *= taps->weights[tap];
            }
        }
        sum += weight * ncg_get(x, source);
    }
    return sum;
}

void ncg_resample_loops(const ncg_step *step, const ncg_array *inputs, ncg_array output)
{
    NCG_EACH_INDEX (cell, &output.tensor->shape) {
        ncg_put(output, cell, resample_cell(&step->resampling, inputs[0], cell));
    }
}

double ncg_resample_cost(const ncg_step *step)
{
    double taps = 1;
    for (int axis = 0; axis < step->output->shape.rank; axis++) {
        taps *= NCG_MAX(1, step->resampling.axes[axis].count);
    }
    return 2 * taps - 1;
}

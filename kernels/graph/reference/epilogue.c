/* What convolutions and dense layers share: all that follows the sum. See ncg_epilogue. */
#include "kernels/graph/reference/rules.h"

neocog_status ncg_read_epilogue(ncg_call *call, int planes, float scale, int bias,
                                ncg_epilogue *epilogue)
{
    float *scales;
    float *biases;
    NCG_TRY(ncg_floats_of(call, NCG_ABSENT, "scale", planes, scale, &scales));
    NCG_TRY(ncg_floats_of(call, bias, "bias", planes, 0, &biases));
    *epilogue = (ncg_epilogue){.scale = scales, .bias = biases};
    return NEOCOG_OK;
}

void ncg_finish_cell(const ncg_step *step, const ncg_array *inputs, ncg_array output,
                     ncg_index index, double sum)
{
    const ncg_epilogue *e = &step->filter.epilogue;
    int p = index.at[ncg_plane_axis(step)];
    double residual = step->input_count > 1 ? ncg_get(inputs[1], index) : 0;
    ncg_activation activation = e->activation;
    activation.alpha = e->slopes ? e->slopes[p] : activation.alpha;
    double y = ncg_activate(activation, (float)(e->scale[p] * sum + e->bias[p] + residual));
    ncg_put(output, index, e->last_scale ? y * e->last_scale[p] + e->last_bias[p] : y);
}

double ncg_filter_cost(const ncg_step *step)
{
    return 2.0 * step->filter.inputs * step->filter.rows.size * step->filter.columns.size;
}

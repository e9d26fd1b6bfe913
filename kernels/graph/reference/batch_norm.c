/* BatchNormalization, with the statistics that training stored:
 *
 *   y = (x − mean) / √(variance + epsilon) · scale + bias
 *
 * That is one multiplication and one addition for each plane. */
#include "kernels/graph/reference/rules.h"

neocog_status ncg_batch_norm_rule(ncg_call *call)
{
    ncg_tensor *x = call->inputs[0];
    if (ncg_number_of(call, "training_mode", 0) != 0) {
        return ncg_unsupported(call, "it is set for training, not for inference");
    }
    if (x->shape.rank < 2) {
        return ncg_refuse(call, "its input, of shape %s, has no planes",
                          ncg_shape_spell(&x->shape).text);
    }
    int planes = x->shape.dims[NCG_PLANES];
    float *scale;
    float *bias;
    float *mean;
    float *variance;
    NCG_TRY(ncg_floats_of(call, 1, "scale", planes, 1, &scale));
    NCG_TRY(ncg_floats_of(call, 2, "bias", planes, 0, &bias));
    NCG_TRY(ncg_floats_of(call, 3, "mean", planes, 0, &mean));
    NCG_TRY(ncg_floats_of(call, 4, "variance", planes, 1, &variance));
    double epsilon = ncg_number_of(call, "epsilon", 1e-5);
    for (int p = 0; p < planes; p++) {
        double factor = scale[p] / sqrt(variance[p] + epsilon);
        scale[p] = (float)factor;
        bias[p] = (float)(bias[p] - mean[p] * factor);
    }
    ncg_step step = {.kind = NCG_SCALE, NCG_READING(x), .scaling = {NCG_PLANES, scale, bias}};
    return ncg_emit(call, step, &x->shape);
}

void ncg_scale_loops(const ncg_step *step, const ncg_array *inputs, ncg_array output)
{
    const ncg_scaling *s = &step->scaling;
    NCG_EACH_INDEX (cell, &output.tensor->shape) {
        int i = cell.at[s->axis];
        ncg_put(output, cell, ncg_get(inputs[0], cell) * s->scale[i] + s->bias[i]);
    }
}

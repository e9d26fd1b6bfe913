/* Operators that apply a function to each cell: Relu, Clip, Sigmoid and the others of activation.h.
 * The operator's variant is the function. */
#include "kernels/graph/reference/rules.h"

static neocog_status emit_activation(ncg_call *call, ncg_activation f)
{
    ncg_step step = {.kind = NCG_ACTIVATION, NCG_READING(call->inputs[0]), .activation = f};
    return ncg_emit(call, step, &call->inputs[0]->shape);
}

neocog_status ncg_activation_rule(ncg_call *call)
{
    /* alpha and beta, where the node gives none. */
    static const float DEFAULTS[][2] = {[NCG_CLIP] = {0, INFINITY},
                                        [NCG_LEAKY] = {0.01F, 0},
                                        [NCG_HARD_SIGMOID] = {0.2F, 0.5F},
                                        [NCG_HARD_SWISH] = {1.0F / 6, 0.5F},
                                        [NCG_POWER] = {1, 0},
                                        [NCG_ROUND] = {0, 0}};
    ncg_function function = (ncg_function)call->node->op->variant;
    float alpha = (float)ncg_number_of(call, "alpha", DEFAULTS[function][0]);
    float beta = (float)ncg_number_of(call, "beta", DEFAULTS[function][1]);
    return emit_activation(call, (ncg_activation){function, alpha, beta});
}

neocog_status ncg_clip_rule(ncg_call *call)
{
    ncg_numbers least;
    ncg_numbers most;
    NCG_TRY(ncg_numbers_of(call, "min", 1, &least));
    NCG_TRY(ncg_numbers_of(call, "max", 2, &most));
    return emit_activation(call,
                           (ncg_activation){NCG_CLIP, least.count ? (float)least.at[0] : -INFINITY,
                                            most.count ? (float)most.at[0] : INFINITY});
}

void ncg_activation_loops(const ncg_step *step, const ncg_array *inputs, ncg_array output)
{
    NCG_EACH_INDEX (cell, &output.tensor->shape) {
        ncg_put(output, cell, ncg_activate(step->activation, (float)ncg_get(inputs[0], cell)));
    }
}

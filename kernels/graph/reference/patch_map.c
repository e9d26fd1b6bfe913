/* PatchDistance, which is ours and not ONNX's: HMAX's S2. It gives the distances of patches.c at
 * each place where a patch lies inside the picture, with a plane for each patch. A picture too
 * small for that has zeros added below and to the right. It comes down to convolutions and
 * arithmetic. */
#include "kernels/graph/reference/rules.h"

static neocog_status pad_to_fit(ncg_call *call, ncg_tensor *x, int side)
{
    ncg_step step = {.kind = NCG_RESAMPLE, NCG_READING(x)};
    ncg_shape shape = x->shape;
    for (int axis = NCG_ROWS; axis <= NCG_COLUMNS; axis++) {
        int *sources;
        float *weights;
        if (shape.dims[axis] < side) {
            NCG_TRY(ncg_taps_new(call, side, 1, &step.resampling.axes[axis], &sources, &weights));
            for (int i = 0; i < side; i++) {
                sources[i] = i < shape.dims[axis] ? i : -1;
                weights[i] = 1;
            }
            shape.dims[axis] = side;
        }
    }
    call->result = x;
    return ncg_shape_equal(&shape, &x->shape) ? NEOCOG_OK : ncg_emit(call, step, &shape);
}

/* The filter scale · Σ w·x + bias, for the caller to fill `bias`. */
static neocog_status emit_products(ncg_call *call, ncg_tensor *x, const ncg_filter_bank *bank,
                                   float scale, float **bias)
{
    ncg_window window = {bank->side, 1, 1, 0, 0};
    ncg_conv f = {.outputs = bank->count,
                  .inputs = bank->planes,
                  .groups = 1,
                  .rows = window,
                  .columns = window,
                  .weights = bank->weights,
                  .output_stride = ncg_bank_depth(bank),
                  .input_stride = bank->side * bank->side};
    NCG_TRY(ncg_read_epilogue(call, f.outputs, scale, NCG_ABSENT, &f.epilogue));
    *bias = (float *)f.epilogue.bias;
    ncg_shape shape = {4,
                       {1, bank->count, x->shape.dims[NCG_ROWS] - bank->side + 1,
                        x->shape.dims[NCG_COLUMNS] - bank->side + 1}};
    return ncg_emit(call, (ncg_step){.kind = NCG_CONV, NCG_READING(x), .filter = f}, &shape);
}

static neocog_status emit_function(ncg_call *call, ncg_activation f)
{
    ncg_step step = {.kind = NCG_ACTIVATION, NCG_READING(call->result), .activation = f};
    return ncg_emit(call, step, &call->result->shape);
}

/* The mean of each window of x, plus `bias`. */
static neocog_status emit_means(ncg_call *call, ncg_tensor *x, ncg_filter_bank patches, float bias)
{
    float *ones;
    float *biases;
    int depth = ncg_bank_depth(&patches);
    NCG_TRY(ncg_floats_of(call, NCG_ABSENT, "ones", depth, 1, &ones));
    ncg_filter_bank summing = {1, patches.planes, patches.side, ones};
    NCG_TRY(emit_products(call, x, &summing, 1.0F / (float)depth, &biases));
    biases[0] = bias;
    return NEOCOG_OK;
}

static void find_mean_squares(const ncg_filter_bank *patches, float *squares)
{
    int depth = ncg_bank_depth(patches);
    for (int p = 0; p < patches->count; p++) {
        const ncg_unaligned_float *w = ncg_bank_weights(patches, p);
        double sum = 0;
        for (int i = 0; i < depth; i++) {
            sum += (double)w[i] * w[i];
        }
        squares[p] = (float)(sum / depth);
    }
}

/* mean x² + mean (p² − 2x·p) */
static neocog_status emit_plain(ncg_call *call, ncg_tensor *x, ncg_filter_bank patches)
{
    float *bias;
    NCG_TRY(ncg_emit_arithmetic(call, NCG_MULTIPLY, x, x));
    NCG_TRY(emit_means(call, call->result, patches, 0));
    ncg_tensor *squares = call->result;
    NCG_TRY(emit_products(call, x, &patches, -2.0F / (float)ncg_bank_depth(&patches), &bias));
    find_mean_squares(&patches, bias);
    return ncg_emit_arithmetic(call, NCG_ADD, call->result, squares);
}

/* Each window's variance, plus epsilon. */
static neocog_status emit_variances(ncg_call *call, ncg_tensor *x, ncg_filter_bank patches,
                                    float epsilon)
{
    NCG_TRY(emit_means(call, x, patches, 0));
    NCG_TRY(ncg_emit_arithmetic(call, NCG_MULTIPLY, call->result, call->result));
    ncg_tensor *squared_means = call->result;
    NCG_TRY(ncg_emit_arithmetic(call, NCG_MULTIPLY, x, x));
    NCG_TRY(emit_means(call, call->result, patches, epsilon));
    NCG_TRY(ncg_emit_arithmetic(call, NCG_SUBTRACT, call->result, squared_means));
    return emit_function(call, (ncg_activation){NCG_CLIP, epsilon, INFINITY});
}

/* −2 · mean (x·(p − mean p)) */
static neocog_status emit_centred_products(ncg_call *call, ncg_tensor *x, ncg_filter_bank patches)
{
    int depth = ncg_bank_depth(&patches);
    float *centred;
    float *bias;
    NCG_TRY(ncg_floats_of(call, 1, "patches", patches.count * depth, 0, &centred));
    for (int p = 0; p < patches.count; p++) {
        float mean = ncg_bank_mean(&patches, p, 1);
        for (int i = 0; i < depth; i++) {
            centred[p * depth + i] -= mean;
        }
    }
    patches.weights = centred;
    return emit_products(call, x, &patches, -2.0F / (float)depth, &bias);
}

/* Those products / √t + (1 − epsilon/t) + mean p², where t = variance + epsilon. The picture's own
 * mean is taken from it first, so that less cancels. */
static neocog_status emit_standardised(ncg_call *call, ncg_tensor *x, ncg_filter_bank patches,
                                       float epsilon)
{
    void *values;
    NCG_TRY(ncg_emit(call, (ncg_step){.kind = NCG_MEAN, NCG_READING(x)},
                     &(ncg_shape){4, {1, 1, 1, 1}}));
    NCG_TRY(ncg_emit_arithmetic(call, NCG_SUBTRACT, x, call->result));
    x = call->result;
    NCG_TRY(emit_variances(call, x, patches, epsilon));
    ncg_tensor *t = call->result;
    NCG_TRY(ncg_emit_constant(call, &(ncg_shape){0}, NCG_FLOAT, &values));
    *(float *)values = epsilon;
    NCG_TRY(ncg_emit_arithmetic(call, NCG_SUBTRACT, t, call->result));
    NCG_TRY(ncg_emit_arithmetic(call, NCG_DIVIDE, call->result, t));
    ncg_tensor *own_squares = call->result;
    call->result = t;
    NCG_TRY(emit_function(call, (ncg_activation){NCG_SQRT, 0, 0}));
    ncg_tensor *root = call->result;
    NCG_TRY(emit_centred_products(call, x, patches));
    NCG_TRY(ncg_emit_arithmetic(call, NCG_DIVIDE, call->result, root));
    NCG_TRY(ncg_emit_arithmetic(call, NCG_ADD, call->result, own_squares));
    ncg_tensor *sum = call->result;
    NCG_TRY(ncg_emit_constant(call, &(ncg_shape){3, {patches.count, 1, 1}}, NCG_FLOAT, &values));
    find_mean_squares(&patches, values);
    return ncg_emit_arithmetic(call, NCG_ADD, sum, call->result);
}

neocog_status ncg_patch_distance_rule(ncg_call *call)
{
    ncg_filter_bank patches;
    float epsilon = (float)ncg_number_of(call, "epsilon", 0);
    NCG_TRY(ncg_need_one_picture(call, call->inputs[0]));
    NCG_TRY(ncg_read_bank(call, 1, call->inputs[0]->shape.dims[NCG_PLANES], &patches));
    NCG_TRY(pad_to_fit(call, call->inputs[0], patches.side));
    NCG_TRY(epsilon > 0 ? emit_standardised(call, call->result, patches, epsilon)
                        : emit_plain(call, call->result, patches));
    NCG_TRY(emit_function(call, (ncg_activation){NCG_CLIP, 0, INFINITY}));
    return emit_function(call, (ncg_activation){NCG_SQRT, 0, 0});
}

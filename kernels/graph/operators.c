/* The table of operators. To add one, write its file in reference/, and give it a row here. If no
 * kind of step can do its work, add one to schedule.h and to the second table. */
#include "kernels/graph/operators.h"

#include <string.h>

#include "kernels/graph/reference/rules.h"

enum { MANY = NCG_MAX_NODE_INPUTS };

#define WINDOW "auto_pad dilations kernel_shape pads strides"

static const ncg_operator OPERATORS[] = {
    {"Abs", 1, 1, "", ncg_activation_rule, NCG_ABS},
    {"Add", 2, 2, "axis broadcast", ncg_arithmetic_rule, NCG_ADD},
    {"AveragePool", 1, 1, WINDOW " ceil_mode count_include_pad", ncg_pool_rule, true},
    {"BatchNormalization", 5, 5, "epsilon is_test momentum spatial training_mode",
     ncg_batch_norm_rule, 0},
    {"Cast", 1, 1, "saturate to", ncg_cast_rule, 0},
    {"Clip", 1, 3, "max min", ncg_clip_rule, 0},
    {"Concat", 1, MANY, "axis", ncg_concat_rule, 0},
    {"Constant", 0, 0, "value value_float value_floats value_int value_ints", ncg_constant_rule, 0},
    {"ConstantOfShape", 1, 1, "value", ncg_constant_of_shape_rule, 0},
    {"Conv", 2, 3, WINDOW " group", ncg_conv_rule, 0},
    {"Div", 2, 2, "axis broadcast", ncg_arithmetic_rule, NCG_DIVIDE},
    {"Dropout", 1, 3, "is_test ratio seed", ncg_dropout_rule, 0},
    {"Exp", 1, 1, "", ncg_activation_rule, NCG_EXP},
    {"Flatten", 1, 1, "axis", ncg_flatten_rule, 0},
    {"Gather", 2, 2, "axis", ncg_gather_rule, 0},
    {"Gemm", 2, 3, "alpha beta broadcast transA transB", ncg_gemm_rule, 0},
    {"GlobalAveragePool", 1, 1, "", ncg_global_pool_rule, true},
    {"GlobalMaxPool", 1, 1, "", ncg_global_pool_rule, false},
    {"HardSigmoid", 1, 1, "alpha beta", ncg_activation_rule, NCG_HARD_SIGMOID},
    {"HardSwish", 1, 1, "", ncg_activation_rule, NCG_HARD_SWISH},
    {"Identity", 1, 1, "", ncg_identity_rule, 0},
    {"LRN", 1, 1, "alpha beta bias size", ncg_lrn_rule, 0},
    {"LeakyRelu", 1, 1, "alpha", ncg_activation_rule, NCG_LEAKY},
    {"MatMul", 2, 2, "", ncg_matmul_rule, 0},
    {"Max", 1, MANY, "", ncg_arithmetic_rule, NCG_LARGER},
    {"MaxPool", 1, 1, WINDOW " ceil_mode storage_order", ncg_pool_rule, false},
    {"Mul", 2, 2, "axis broadcast", ncg_arithmetic_rule, NCG_MULTIPLY},
    {"PRelu", 2, 2, "", ncg_arithmetic_rule, NCG_PRELU},
    {"Pad", 1, 4, "mode paddings pads value", ncg_pad_rule, 0},
    {"ReduceMean", 1, 2, "axes keepdims noop_with_empty_axes", ncg_mean_rule, 0},
    {"Relu", 1, 1, "", ncg_activation_rule, NCG_CLIP},
    {"Reshape", 1, 2, "allowzero shape", ncg_reshape_rule, 0},
    {"Resize", 1, 4,
     "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside "
     "extrapolation_value keep_aspect_ratio_policy mode nearest_mode",
     ncg_resize_rule, 0},
    {"Shape", 1, 1, "end start", ncg_shape_rule, 0},
    {"Sigmoid", 1, 1, "", ncg_activation_rule, NCG_SIGMOID},
    {"Slice", 1, 5, "axes ends starts", ncg_slice_rule, 0},
    {"Softmax", 1, 1, "axis", ncg_softmax_rule, 0},
    {"Sqrt", 1, 1, "", ncg_activation_rule, NCG_SQRT},
    {"Squeeze", 1, 2, "axes", ncg_squeeze_rule, 0},
    {"Sub", 2, 2, "axis broadcast", ncg_arithmetic_rule, NCG_SUBTRACT},
    {"Sum", 1, MANY, "", ncg_arithmetic_rule, NCG_ADD},
    {"Tanh", 1, 1, "", ncg_activation_rule, NCG_TANH},
    {"Transpose", 1, 1, "perm", ncg_transpose_rule, 0},
    {"Unsqueeze", 1, 2, "axes", ncg_unsqueeze_rule, 0},

    /* Ours, for the networks that descriptions give. */
    {"LeastPatchDistance", 2, MANY, "bands epsilon", ncg_least_distance_rule, 0},
    {"NormalizedCorrelation", 2, 2, "epsilon", ncg_correlation_rule, 0},
    {"PatchDistance", 2, 2, "epsilon", ncg_patch_distance_rule, 0},
    {"Power", 1, 1, "alpha", ncg_activation_rule, NCG_POWER},
};

const ncg_step_class ncg_step_classes[NCG_STEP_KINDS] = {
    [NCG_CONV] = {.loops = ncg_conv_loops, .cost = ncg_filter_cost},
    [NCG_DENSE] = {.loops = ncg_dense_loops, .cost = ncg_filter_cost},
    [NCG_MATMUL] = {.loops = ncg_matmul_loops, .cost = ncg_matmul_cost},
    [NCG_POOL] = {.loops = ncg_pool_loops, .cost = ncg_pool_cost},
    [NCG_SCALE] = {.loops = ncg_scale_loops},
    [NCG_LRN] = {.loops = ncg_lrn_loops, .cost = ncg_lrn_cost},
    [NCG_ACTIVATION] = {.loops = ncg_activation_loops},
    [NCG_ARITHMETIC] = {.loops = ncg_arithmetic_loops},
    [NCG_SOFTMAX] = {.loops = ncg_softmax_loops},
    [NCG_CONCAT] = {.loops = ncg_concat_loops},
    [NCG_RESAMPLE] = {.loops = ncg_resample_loops, .cost = ncg_resample_cost},
    [NCG_MEAN] = {.loops = ncg_mean_loops, .cost = ncg_mean_cost},
    [NCG_CORRELATION] = {.loops = ncg_correlation_loops, .cost = ncg_correlation_cost},
    [NCG_LEAST_DISTANCE] = {.loops = ncg_least_distance_loops, .cost = ncg_least_distance_cost},
    [NCG_RESHAPE] = {.view = ncg_reshape_view},
    [NCG_TRANSPOSE] = {.view = ncg_transpose_view},
    [NCG_SLICE] = {.view = ncg_slice_view},
};

const ncg_operator *ncg_operator_at(int index)
{
    return index >= 0 && index < (int)NCG_COUNT(OPERATORS) ? &OPERATORS[index] : NULL;
}

const ncg_operator *ncg_operator_find(const char *name)
{
    for (size_t i = 0; i < NCG_COUNT(OPERATORS); i++) {
        if (strcmp(OPERATORS[i].name, name) == 0) {
            return &OPERATORS[i];
        }
    }
    return NULL;
}

void ncg_run_plainly(const ncg_step *step, const ncg_array *inputs, ncg_array output)
{
    ncg_step_classes[step->kind].loops(step, inputs, output);
}

/* What the files of this folder give to the tables of operators.c, and to each other. */
#ifndef NCG_KERNELS_GRAPH_REFERENCE_RULES_H
#define NCG_KERNELS_GRAPH_REFERENCE_RULES_H

#include "kernels/graph/call.h"

ncg_rule ncg_activation_rule, ncg_arithmetic_rule, ncg_batch_norm_rule, ncg_cast_rule,
    ncg_clip_rule, ncg_concat_rule, ncg_constant_rule, ncg_constant_of_shape_rule, ncg_conv_rule,
    ncg_dropout_rule, ncg_flatten_rule, ncg_gather_rule, ncg_gemm_rule, ncg_global_pool_rule,
    ncg_identity_rule, ncg_lrn_rule, ncg_matmul_rule, ncg_mean_rule, ncg_pad_rule, ncg_pool_rule,
    ncg_reshape_rule, ncg_resize_rule, ncg_shape_rule, ncg_slice_rule, ncg_softmax_rule,
    ncg_squeeze_rule, ncg_transpose_rule, ncg_unsqueeze_rule, ncg_correlation_rule,
    ncg_least_distance_rule, ncg_patch_distance_rule;

ncg_loops ncg_activation_loops, ncg_arithmetic_loops, ncg_concat_loops, ncg_conv_loops,
    ncg_dense_loops, ncg_lrn_loops, ncg_matmul_loops, ncg_mean_loops, ncg_pool_loops,
    ncg_resample_loops, ncg_scale_loops, ncg_softmax_loops, ncg_correlation_loops,
    ncg_least_distance_loops;

ncg_cost ncg_filter_cost, ncg_lrn_cost, ncg_matmul_cost, ncg_mean_cost, ncg_pool_cost,
    ncg_resample_cost, ncg_correlation_cost, ncg_least_distance_cost;

ncg_view ncg_reshape_view, ncg_slice_view, ncg_transpose_view;

/* Refuses a first input that is not [images, planes, rows, columns]. */
neocog_status ncg_need_picture(ncg_call *call);

/* Refuses any but [1, planes, rows, columns]. */
neocog_status ncg_need_one_picture(ncg_call *call, const ncg_tensor *input);

/* An input that has to be one of the graph's own constants, [count, planes, side, side]. */
neocog_status ncg_read_bank(ncg_call *call, int input, int planes, ncg_filter_bank *bank);

/* Completes two windows whose sizes are set from the node's attributes, and gives the output's
 * shape, with the input's planes. */
neocog_status ncg_read_windows(ncg_call *call, ncg_window *rows, ncg_window *columns,
                               ncg_shape *shape);

/* The cell of the input that is at place k of output cell i's window. It may lie outside. */
static inline int ncg_window_cell(const ncg_window *window, int i, int k)
{
    return i * window->stride - window->before + k * window->dilation;
}

/* An epilogue that only scales by `scale`, and adds the constant input `bias` if the node has it.
 */
neocog_status ncg_read_epilogue(ncg_call *call, int planes, float scale, int bias,
                                ncg_epilogue *epilogue);

/* Puts a filter's sum for one cell through its epilogue, and stores it. */
void ncg_finish_cell(const ncg_step *step, const ncg_array *inputs, ncg_array output,
                     ncg_index index, double sum);

/* Room for `count` taps for each of `length` cells, for the rule to fill. */
neocog_status ncg_taps_new(ncg_call *call, int length, double count, ncg_taps *taps, int **sources,
                           float **weights);

#endif

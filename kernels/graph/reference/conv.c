/* Conv. Each output cell is the sum, over its window and its group of input planes, of weight times
 * input. Cells in the padding are zero. */
#include "kernels/graph/reference/rules.h"

neocog_status ncg_conv_rule(ncg_call *call)
{
    ncg_tensor *x = call->inputs[0];
    ncg_tensor *w = call->inputs[1];
    NCG_TRY(ncg_need_picture(call));
    NCG_TRY(ncg_need_constant(call, w, "weights"));
    const int *dims = w->shape.dims;
    int groups = ncg_dim(ncg_number_of(call, "group", 1));
    if (w->shape.rank != 4 || w->type != NCG_FLOAT || ncg_tensor_size(w) == 0 || groups < 1 ||
        dims[0] % groups != 0 || (double)dims[1] * groups != x->shape.dims[NCG_PLANES]) {
        return ncg_refuse(call,
                          "weights of shape %s, with group = %d, do not match an input of shape %s",
                          ncg_shape_spell(&w->shape).text, groups, ncg_shape_spell(&x->shape).text);
    }
    ncg_numbers kernel;
    NCG_TRY(ncg_numbers_of(call, "kernel_shape", NCG_ABSENT, &kernel));
    if (kernel.count > 0 &&
        (kernel.count != 2 || kernel.at[0] != dims[2] || kernel.at[1] != dims[3])) {
        return ncg_refuse(call, "its kernel_shape does not match weights of shape %s",
                          ncg_shape_spell(&w->shape).text);
    }
    ncg_conv f = {.outputs = dims[0],
                  .inputs = dims[1],
                  .groups = groups,
                  .rows.size = dims[2],
                  .columns.size = dims[3],
                  .weights = w->values,
                  .output_stride = ncg_shape_product(&w->shape, 1, 4),
                  .input_stride = dims[2] * dims[3]};
    ncg_shape shape;
    NCG_TRY(ncg_read_windows(call, &f.rows, &f.columns, &shape));
    NCG_TRY(ncg_read_epilogue(call, f.outputs, 1, 2, &f.epilogue));
    shape.dims[NCG_PLANES] = f.outputs;
    return ncg_emit(call, (ncg_step){.kind = NCG_CONV, NCG_READING(x), .filter = f}, &shape);
}

static double window_sum(const ncg_conv *f, ncg_array x, ncg_index cell)
{
    const int *dims = x.tensor->shape.dims;
    int output = cell.at[NCG_PLANES];
    int first_plane = output / (f->outputs / f->groups) * f->inputs;
    double sum = 0;
    for (int i = 0; i < f->rows.size; i++) {
        for (int j = 0; j < f->columns.size; j++) {
            int row = ncg_window_cell(&f->rows, cell.at[NCG_ROWS], i);
            int column = ncg_window_cell(&f->columns, cell.at[NCG_COLUMNS], j);
            if (row < 0 || row >= dims[NCG_ROWS] || column < 0 || column >= dims[NCG_COLUMNS]) {
                continue;
            }
            int at = ncg_offset_of(
                x.tensor, (ncg_index){.at = {cell.at[NCG_IMAGES], first_plane, row, column}});
            for (int p = 0; p < f->inputs; p++) {
                sum += ncg_filter_weight(f, output, p, i, j) *
                       ncg_element(x.tensor->type, x.data, at + p * x.tensor->strides[NCG_PLANES]);
            }
        }
    }
    return sum;
}

void ncg_conv_loops(const ncg_step *step, const ncg_array *inputs, ncg_array output)
{
    NCG_EACH_INDEX (cell, &output.tensor->shape) {
        ncg_finish_cell(step, inputs, output, cell, window_sum(&step->filter, inputs[0], cell));
    }
}

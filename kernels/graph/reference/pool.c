/* MaxPool, AveragePool and their global forms: the largest or the mean of each window, plane by
 * plane. The operator's variant says whether it is the mean. */
#include "kernels/graph/reference/rules.h"

neocog_status ncg_pool_rule(ncg_call *call)
{
    ncg_numbers kernel;
    NCG_TRY(ncg_need_picture(call));
    NCG_TRY(ncg_numbers_of(call, "kernel_shape", NCG_ABSENT, &kernel));
    if (kernel.count != 2) {
        return ncg_refuse(call, "its kernel_shape must be two numbers");
    }
    ncg_pooling pool = {.rows.size = ncg_dim(kernel.at[0]),
                        .columns.size = ncg_dim(kernel.at[1]),
                        .mean = call->node->op->variant,
                        .count_padding = ncg_number_of(call, "count_include_pad", 0) != 0};
    ncg_shape shape;
    NCG_TRY(ncg_read_windows(call, &pool.rows, &pool.columns, &shape));
    ncg_step step = {.kind = NCG_POOL, NCG_READING(call->inputs[0]), .pool = pool};
    return ncg_emit(call, step, &shape);
}

neocog_status ncg_global_pool_rule(ncg_call *call)
{
    NCG_TRY(ncg_need_picture(call));
    const int *dims = call->inputs[0]->shape.dims;
    ncg_pooling pool = {.rows = {dims[NCG_ROWS], 1, 1, 0, 0},
                        .columns = {dims[NCG_COLUMNS], 1, 1, 0, 0},
                        .mean = call->node->op->variant};
    ncg_step step = {.kind = NCG_POOL, NCG_READING(call->inputs[0]), .pool = pool};
    return ncg_emit(call, step, &(ncg_shape){4, {dims[NCG_IMAGES], dims[NCG_PLANES], 1, 1}});
}

static double pool_window(const ncg_pooling *pool, ncg_array x, ncg_index cell)
{
    int height = x.tensor->shape.dims[NCG_ROWS];
    int width = x.tensor->shape.dims[NCG_COLUMNS];
    double sum = 0;
    double largest = -INFINITY;
    double inside = 0;
    double inside_padding = 0;
    for (int i = 0; i < pool->rows.size; i++) {
        for (int j = 0; j < pool->columns.size; j++) {
            ncg_index source = cell;
            int row = source.at[NCG_ROWS] = ncg_window_cell(&pool->rows, cell.at[NCG_ROWS], i);
            int column = source.at[NCG_COLUMNS] =
                ncg_window_cell(&pool->columns, cell.at[NCG_COLUMNS], j);
            inside_padding +=
                row < height + pool->rows.after && column < width + pool->columns.after;
            if (row >= 0 && row < height && column >= 0 && column < width) {
                sum += ncg_get(x, source);
                largest = fmax(largest, ncg_get(x, source));
                inside++;
            }
        }
    }
    if (inside == 0) {
        return 0;
    }
    return pool->mean ? sum / (pool->count_padding ? inside_padding : inside) : largest;
}

void ncg_pool_loops(const ncg_step *step, const ncg_array *inputs, ncg_array output)
{
    NCG_EACH_INDEX (cell, &output.tensor->shape) {
        ncg_put(output, cell, pool_window(&step->pool, inputs[0], cell));
    }
}

double ncg_pool_cost(const ncg_step *step)
{
    return (double)step->pool.rows.size * step->pool.columns.size;
}

/* MatMul, Y = A·B, and Gemm, Y = alpha·A·B + beta·C. Where B is a constant matrix, as in nearly
 * every network, either is a dense layer. */
#include "kernels/graph/reference/rules.h"

static neocog_status refuse_shapes(ncg_call *call)
{
    return ncg_refuse(call, "the shapes of its inputs, %s and %s, do not match",
                      ncg_shape_spell(&call->inputs[0]->shape).text,
                      ncg_shape_spell(&call->inputs[1]->shape).text);
}

static bool is_weights(const ncg_tensor *b)
{
    return b->known && b->shape.rank == 2 && b->type == NCG_FLOAT;
}

static neocog_status emit_dense(ncg_call *call, ncg_tensor *a, bool transposed, float alpha,
                                int bias)
{
    ncg_tensor *b = call->inputs[1];
    NCG_TRY(ncg_need_constant(call, b, "weights"));
    const ncg_window one_cell = {1, 1, 1, 0, 0};
    ncg_conv f = {.outputs = b->shape.dims[!transposed],
                  .inputs = b->shape.dims[transposed],
                  .groups = 1,
                  .rows = one_cell,
                  .columns = one_cell,
                  .weights = b->values,
                  .output_stride = transposed ? b->shape.dims[1] : 1,
                  .input_stride = transposed ? 1 : b->shape.dims[1]};
    ncg_shape shape = a->shape;
    if (shape.dims[shape.rank - 1] != f.inputs) {
        return refuse_shapes(call);
    }
    shape.dims[shape.rank - 1] = f.outputs;
    NCG_TRY(ncg_read_epilogue(call, f.outputs, alpha, bias, &f.epilogue));
    return ncg_emit(call, (ncg_step){.kind = NCG_DENSE, NCG_READING(a), .filter = f}, &shape);
}

/* Of two inputs of one rank, which is at least 2. */
static neocog_status emit_product(ncg_call *call, ncg_tensor *a, ncg_tensor *b)
{
    int last = a->shape.rank - 1;
    if (a->shape.dims[last] != b->shape.dims[last - 1]) {
        return refuse_shapes(call);
    }
    ncg_shape shape;
    NCG_TRY(ncg_broadcast(call, &a->shape, &b->shape, last - 1, &shape));
    shape.dims[last] = b->shape.dims[last];
    return ncg_emit(call, (ncg_step){.kind = NCG_MATMUL, NCG_READING(a, b)}, &shape);
}

neocog_status ncg_matmul_rule(ncg_call *call)
{
    ncg_tensor *a = call->inputs[0];
    ncg_tensor *b = call->inputs[1];
    if (a->shape.rank == 0 || b->shape.rank == 0) {
        return refuse_shapes(call);
    }
    if (is_weights(b)) {
        return emit_dense(call, a, false, 1, NCG_ABSENT);
    }
    /* A vector is a row on the left and a column on the right, and that axis is dropped again. */
    bool row = a->shape.rank == 1;
    bool column = b->shape.rank == 1;
    int rank = NCG_MAX(2, NCG_MAX(a->shape.rank, b->shape.rank));
    NCG_TRY(ncg_emit_at_rank(call, a, rank));
    a = call->result;
    NCG_TRY(ncg_emit_reshape(call, b, column ? &(ncg_shape){2, {b->shape.dims[0], 1}} : &b->shape));
    NCG_TRY(ncg_emit_at_rank(call, call->result, rank));
    NCG_TRY(emit_product(call, a, call->result));
    ncg_shape shape = call->result->shape;
    shape.dims[rank - 2] = shape.dims[rank - 2 + row];
    shape.rank -= row + column;
    return ncg_emit_reshape(call, call->result, &shape);
}

static neocog_status emit_turned(ncg_call *call, ncg_tensor *matrix, const char *attribute)
{
    call->result = matrix;
    return ncg_number_of(call, attribute, 0) == 0
               ? NEOCOG_OK
               : ncg_emit_transpose(call, matrix, (const int[]){1, 0});
}

static neocog_status emit_multiple(ncg_call *call, ncg_tensor *tensor, float factor)
{
    call->result = tensor;
    if (factor == 1) {
        return NEOCOG_OK;
    }
    void *value;
    NCG_TRY(ncg_emit_constant(call, &(ncg_shape){0}, NCG_FLOAT, &value));
    *(float *)value = factor;
    return ncg_emit_arithmetic(call, NCG_MULTIPLY, tensor, call->result);
}

neocog_status ncg_gemm_rule(ncg_call *call)
{
    ncg_tensor *b = call->inputs[1];
    ncg_tensor *c = call->inputs[2];
    if (call->inputs[0]->shape.rank != 2 || b->shape.rank != 2) {
        return refuse_shapes(call);
    }
    float alpha = (float)ncg_number_of(call, "alpha", 1);
    float beta = (float)ncg_number_of(call, "beta", 1);
    NCG_TRY(emit_turned(call, call->inputs[0], "transA"));
    ncg_tensor *a = call->result;
    if (is_weights(b)) {
        bool transposed = ncg_number_of(call, "transB", 0) != 0;
        if (c && c->known && beta == 1 &&
            ncg_shape_equal(&c->shape, &(ncg_shape){1, {b->shape.dims[!transposed]}})) {
            return emit_dense(call, a, transposed, alpha, 2);
        }
        NCG_TRY(emit_dense(call, a, transposed, alpha, NCG_ABSENT));
    } else {
        NCG_TRY(emit_turned(call, b, "transB"));
        NCG_TRY(emit_product(call, a, call->result));
        NCG_TRY(emit_multiple(call, call->result, alpha));
    }
    ncg_tensor *product = call->result;
    if (!c) {
        return NEOCOG_OK;
    }
    NCG_TRY(emit_multiple(call, c, beta));
    return ncg_emit_arithmetic(call, NCG_ADD, product, call->result);
}

void ncg_dense_loops(const ncg_step *step, const ncg_array *inputs, ncg_array output)
{
    int last = ncg_plane_axis(step);
    NCG_EACH_INDEX (cell, &output.tensor->shape) {
        double sum = 0;
        for (int k = 0; k < step->filter.inputs; k++) {
            sum += ncg_filter_weight(&step->filter, cell.at[last], k, 0, 0) *
                   ncg_get(inputs[0], ncg_index_with(cell, last, k));
        }
        ncg_finish_cell(step, inputs, output, cell, sum);
    }
}

void ncg_matmul_loops(const ncg_step *step, const ncg_array *inputs, ncg_array output)
{
    int last = output.tensor->shape.rank - 1;
    NCG_EACH_INDEX (cell, &output.tensor->shape) {
        double sum = 0;
        for (int k = 0; k < step->inputs[0]->shape.dims[last]; k++) {
            sum += ncg_get(inputs[0], ncg_index_with(cell, last, k)) *
                   ncg_get(inputs[1], ncg_index_with(cell, last - 1, k));
        }
        ncg_put(output, cell, sum);
    }
}

double ncg_matmul_cost(const ncg_step *step)
{
    const ncg_shape *a = &step->inputs[0]->shape;
    return 2.0 * a->dims[a->rank - 1];
}

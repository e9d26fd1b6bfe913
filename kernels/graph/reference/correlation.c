/* NormalizedCorrelation, which is ours and not ONNX's: HMAX's S1. Each filter w of a bank slides
 * over a picture of one plane, whose edge is repeated so that the output keeps its size. A cell is
 *
 *   |Σ w·x| / √(Σ x² + epsilon)
 *
 * with both sums over the filter's square. See ncg_correlation for what a step may do besides. */
#include "kernels/graph/reference/rules.h"

enum { MOST_FILTERS = 4096 }; /* each, however small, has a spectrum of 17 kB */

neocog_status ncg_need_one_picture(ncg_call *call, const ncg_tensor *input)
{
    if (input->shape.rank != 4 || input->shape.dims[NCG_IMAGES] != 1) {
        return ncg_unsupported(call, "its input has the shape %s, not [1, planes, rows, columns]",
                               ncg_shape_spell(&input->shape).text);
    }
    return NEOCOG_OK;
}

neocog_status ncg_read_bank(ncg_call *call, int input, int planes, ncg_filter_bank *bank)
{
    const ncg_value *given = &call->schedule->graph->values[call->node->inputs[input]];
    const int *dims = given->shape.dims;
    if (!given->values || given->type != NCG_FLOAT) {
        return ncg_unsupported(call, "its input %d must be weights that the network holds",
                               input + 1);
    }
    if (given->shape.rank != 4 || ncg_shape_size(&given->shape) == 0 || dims[1] != planes ||
        dims[2] != dims[3] || dims[2] > NCG_MAX_BANK_SIDE) {
        return ncg_refuse(call,
                          "its weights have the shape %s, where [count, %d, side, side] belongs, "
                          "with a side of at most %d",
                          ncg_shape_spell(&given->shape).text, planes, NCG_MAX_BANK_SIDE);
    }
    *bank = (ncg_filter_bank){dims[0], planes, dims[2], given->values};
    return NEOCOG_OK;
}

neocog_status ncg_correlation_rule(ncg_call *call)
{
    ncg_tensor *x = call->inputs[0];
    ncg_correlation c = {.bank_count = 1,
                         .epsilon = (float)ncg_number_of(call, "epsilon", 1e-4),
                         .window = 1,
                         .stride = 1};
    NCG_TRY(ncg_need_one_picture(call, x));
    NCG_TRY(ncg_read_bank(call, 1, 1, &c.banks[0]));
    if (x->shape.dims[NCG_PLANES] != 1 || c.banks[0].side % 2 == 0 || !(c.epsilon > 0)) {
        return ncg_refuse(call, "it needs an input of one plane, filters of an odd side, and an "
                                "epsilon above 0");
    }
    if (c.banks[0].count > MOST_FILTERS) {
        return ncg_fail(call->error, NEOCOG_ERROR_LIMIT, "it passes the limit of %d filters",
                        MOST_FILTERS);
    }
    ncg_shape shape = x->shape;
    shape.dims[NCG_PLANES] = c.banks[0].count;
    return ncg_emit(call, (ncg_step){.kind = NCG_CORRELATION, NCG_READING(x), .correlation = c},
                    &shape);
}

static double correlate(const ncg_filter_bank *bank, int filter, float epsilon, ncg_array x,
                        int row, int column)
{
    const ncg_tensor *t = x.tensor;
    const ncg_unaligned_float *w = ncg_bank_weights(bank, filter);
    double sum = 0;
    double energy = 0;
    for (int i = row - bank->side / 2; i <= row + bank->side / 2; i++) {
        int line =
            t->offset + ncg_nearest_inside(i, t->shape.dims[NCG_ROWS]) * t->strides[NCG_ROWS];
        for (int j = column - bank->side / 2; j <= column + bank->side / 2; j++) {
            int at = ncg_nearest_inside(j, t->shape.dims[NCG_COLUMNS]) * t->strides[NCG_COLUMNS];
            double value = ncg_element(t->type, x.data, line + at);
            sum += *w++ * value;
            energy += value * value;
        }
    }
    return fabs(sum) / sqrt(energy + epsilon);
}

/* Raises every window that holds this place to the response there. */
static void raise_windows(const ncg_correlation *c, ncg_array output, ncg_index place,
                          double response)
{
    const int *dims = output.tensor->shape.dims;
    int last_row = NCG_MIN(place.at[NCG_ROWS] / c->stride, dims[NCG_ROWS] - 1);
    int last_column = NCG_MIN(place.at[NCG_COLUMNS] / c->stride, dims[NCG_COLUMNS] - 1);
    for (int i = ncg_first_window(c, place.at[NCG_ROWS]); i <= last_row; i++) {
        for (int j = ncg_first_window(c, place.at[NCG_COLUMNS]); j <= last_column; j++) {
            ncg_index cell = {.at = {0, place.at[NCG_PLANES], i, j}};
            ncg_put(output, cell, fmax(ncg_get(output, cell), response));
        }
    }
}

void ncg_correlation_loops(const ncg_step *step, const ncg_array *inputs, ncg_array output)
{
    const ncg_correlation *c = &step->correlation;
    ncg_shape places = output.tensor->shape;
    places.dims[NCG_ROWS] = ncg_pooled_reach(c, places.dims[NCG_ROWS]);
    places.dims[NCG_COLUMNS] = ncg_pooled_reach(c, places.dims[NCG_COLUMNS]);
    NCG_EACH_INDEX (cell, &output.tensor->shape) {
        ncg_put(output, cell, 0);
    }
    NCG_EACH_INDEX (place, &places) {
        for (int b = 0; b < c->bank_count; b++) {
            raise_windows(c, output, place,
                          correlate(&c->banks[b], place.at[NCG_PLANES], c->epsilon, inputs[0],
                                    place.at[NCG_ROWS], place.at[NCG_COLUMNS]));
        }
    }
}

double ncg_correlation_cost(const ncg_step *step)
{
    const ncg_correlation *c = &step->correlation;
    const int *dims = step->output->shape.dims;
    double cells = (double)ncg_pooled_reach(c, dims[NCG_ROWS]) *
                   ncg_pooled_reach(c, dims[NCG_COLUMNS]) / dims[NCG_ROWS] / dims[NCG_COLUMNS];
    double weights = 0;
    for (int b = 0; b < c->bank_count; b++) {
        weights += c->banks[b].side * c->banks[b].side;
    }
    return 2 * cells * weights;
}

/* LRN, local response normalisation: a cell is divided by the energy of the planes around its own.
 * See ncg_lrn for the formula. */
#include "kernels/graph/reference/rules.h"

neocog_status ncg_lrn_rule(ncg_call *call)
{
    NCG_TRY(ncg_need_picture(call));
    ncg_lrn lrn = {.size = ncg_dim(ncg_number_of(call, "size", 0)),
                   .alpha = (float)ncg_number_of(call, "alpha", 1e-4),
                   .beta = (float)ncg_number_of(call, "beta", 0.75),
                   .bias = (float)ncg_number_of(call, "bias", 1)};
    if (lrn.size < 1) {
        return ncg_refuse(call, "its size must be 1 or more");
    }
    ncg_step step = {.kind = NCG_LRN, NCG_READING(call->inputs[0]), .lrn = lrn};
    return ncg_emit(call, step, &call->inputs[0]->shape);
}

void ncg_lrn_loops(const ncg_step *step, const ncg_array *inputs, ncg_array output)
{
    const ncg_lrn *n = &step->lrn;
    NCG_EACH_INDEX (cell, &output.tensor->shape) {
        int first = NCG_MAX(0, cell.at[NCG_PLANES] - (n->size - 1) / 2);
        int last =
            NCG_MIN(output.tensor->shape.dims[NCG_PLANES] - 1, cell.at[NCG_PLANES] + n->size / 2);
        double energy = 0;
        for (int p = first; p <= last; p++) {
            double x = ncg_get(inputs[0], ncg_index_with(cell, NCG_PLANES, p));
            energy += x * x;
        }
        double divisor = pow(n->bias + n->alpha * energy / n->size, n->beta);
        ncg_put(output, cell, ncg_get(inputs[0], cell) / divisor);
    }
}

double ncg_lrn_cost(const ncg_step *step)
{
    return 2.0 * step->lrn.size;
}

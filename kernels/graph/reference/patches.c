/* LeastPatchDistance, which is ours and not ONNX's: HMAX's S2b with C2b. The distance from a patch
 * p to the window x that it lies on is
 *
 *   √(mean of (x − p)²)      over all the patch's planes, rows and columns.
 *
 * With an `epsilon` above 0, x is first standardised: (x − its mean) / √(its variance + epsilon).
 *
 * The inputs are so many `bands`, and then patches. The output, [1, patches], is each one's least
 * distance over the places where it lies inside a band. Only if it fits no band are zeros added,
 * below and to the right of the first. */
#include "kernels/graph/reference/rules.h"

neocog_status ncg_least_distance_rule(ncg_call *call)
{
    int bands = ncg_dim(ncg_number_of(call, "bands", 1));
    ncg_patches patches = {.bank_count = call->node->input_count - bands,
                           .epsilon = (float)ncg_number_of(call, "epsilon", 0)};
    if (bands < 1 || bands > NCG_MAX_BANDS || patches.bank_count < 1 ||
        patches.bank_count > NCG_MAX_PATCH_BANKS) {
        return ncg_refuse(call, "it takes from 1 to %d bands, and from 1 to %d sizes of patch",
                          NCG_MAX_BANDS, NCG_MAX_PATCH_BANKS);
    }
    int planes = call->inputs[0]->shape.dims[NCG_PLANES];
    for (int i = 0; i < bands; i++) {
        NCG_TRY(ncg_need_one_picture(call, call->inputs[i]));
        if (call->inputs[i]->shape.dims[NCG_PLANES] != planes) {
            return ncg_refuse(call, "its bands differ in their numbers of planes");
        }
    }
    double count = 0;
    for (int b = 0; b < patches.bank_count; b++) {
        NCG_TRY(ncg_read_bank(call, bands + b, planes, &patches.banks[b]));
        count += patches.banks[b].count;
    }
    ncg_step step = {.kind = NCG_LEAST_DISTANCE,
                     .inputs = call->inputs,
                     .input_count = bands,
                     .patches = patches};
    return ncg_emit(call, step, &(ncg_shape){2, {1, ncg_dim(count)}});
}

ncg_places ncg_patch_places(const ncg_step *step, int side, int band)
{
    bool fits_any = false;
    for (int i = 0; i < step->input_count; i++) {
        const int *dims = step->inputs[i]->shape.dims;
        fits_any = fits_any || (dims[NCG_ROWS] >= side && dims[NCG_COLUMNS] >= side);
    }
    const int *dims = step->inputs[band]->shape.dims;
    ncg_places places = {dims[NCG_ROWS] - side + 1, dims[NCG_COLUMNS] - side + 1};
    if (!fits_any && band == 0) {
        return (ncg_places){NCG_MAX(places.rows, 1), NCG_MAX(places.columns, 1)};
    }
    return places.rows > 0 && places.columns > 0 ? places : (ncg_places){0, 0};
}

/* Over a window, with y = (x − shift) · gain. */
typedef struct {
    double sum, squares, distance; /* of y, y² and (y − p)² */
} window_sums;

static window_sums sum_window(const ncg_filter_bank *bank, int patch, ncg_array x, int row,
                              int column, double shift, double gain)
{
    const ncg_tensor *t = x.tensor;
    const ncg_unaligned_float *p = ncg_bank_weights(bank, patch);
    window_sums sums = {0};
    for (int plane = 0; plane < bank->planes; plane++) {
        for (int i = row; i < row + bank->side; i++) {
            int line = ncg_offset_of(t, (ncg_index){.at = {0, plane, i}});
            for (int j = column; j < column + bank->side; j++, p++) {
                bool inside = i < t->shape.dims[NCG_ROWS] && j < t->shape.dims[NCG_COLUMNS];
                double value =
                    inside ? ncg_element(t->type, x.data, line + j * t->strides[NCG_COLUMNS]) : 0;
                double y = (value - shift) * gain;
                sums.sum += y;
                sums.squares += y * y;
                sums.distance += (y - *p) * (y - *p);
            }
        }
    }
    return sums;
}

static double squared_distance(const ncg_filter_bank *bank, int patch, float epsilon, ncg_array x,
                               int row, int column)
{
    window_sums sums = sum_window(bank, patch, x, row, column, 0, 1);
    if (epsilon > 0) {
        double mean = sums.sum / ncg_bank_depth(bank);
        double variance = fmax(0, sums.squares / ncg_bank_depth(bank) - mean * mean);
        sums = sum_window(bank, patch, x, row, column, mean, 1 / sqrt(variance + epsilon));
    }
    return sums.distance;
}

void ncg_least_distance_loops(const ncg_step *step, const ncg_array *inputs, ncg_array output)
{
    ncg_index cell = {0};
    for (int b = 0; b < step->patches.bank_count; b++) {
        const ncg_filter_bank *bank = &step->patches.banks[b];
        for (int patch = 0; patch < bank->count; patch++, cell.at[1]++) {
            double least = INFINITY;
            for (int band = 0; band < step->input_count; band++) {
                ncg_places places = ncg_patch_places(step, bank->side, band);
                for (int k = 0; k < places.rows * places.columns; k++) {
                    least = fmin(least,
                                 squared_distance(bank, patch, step->patches.epsilon, inputs[band],
                                                  k / places.columns, k % places.columns));
                }
            }
            ncg_put(output, cell, sqrt(least / ncg_bank_depth(bank)));
        }
    }
}

/* As the matrix product that the distances come down to. */
double ncg_least_distance_cost(const ncg_step *step)
{
    double operations = 0;
    for (int b = 0; b < step->patches.bank_count; b++) {
        const ncg_filter_bank *bank = &step->patches.banks[b];
        for (int band = 0; band < step->input_count; band++) {
            ncg_places places = ncg_patch_places(step, bank->side, band);
            operations += 2.0 * places.rows * places.columns * bank->count * ncg_bank_depth(bank);
        }
    }
    return operations / ncg_tensor_size(step->output);
}

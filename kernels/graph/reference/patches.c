/* PatchDistance and LeastPatchDistance, which are ours and not ONNX's: HMAX's S2, and S2b with C2b.
 * The distance from a patch p to the window x of a picture that it lies on is
 *
 *   √(mean of (x − p)²)      over all the patch's planes, rows and columns.
 *
 * PatchDistance(picture, patches) gives it for each place where the patch lies inside, as a picture
 * with a plane for each patch. A picture too small for that has zeros added below and to the right.
 *
 * LeastPatchDistance(band…, patches…), whose attribute `bands` says how many pictures come first,
 * gives each patch's least distance over all those places in all bands, as [1, patches]. Only if a
 * patch fits no band are zeros added, and only to the first. */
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

/* It comes down to two convolutions: the mean of x², and that of p² − 2x·p. */
neocog_status ncg_patch_distance_rule(ncg_call *call)
{
    ncg_filter_bank patches;
    float *bias;
    float *ones;
    NCG_TRY(ncg_need_one_picture(call, call->inputs[0]));
    NCG_TRY(ncg_read_bank(call, 1, call->inputs[0]->shape.dims[NCG_PLANES], &patches));
    int depth = ncg_bank_depth(&patches);
    NCG_TRY(pad_to_fit(call, call->inputs[0], patches.side));
    ncg_tensor *x = call->result;

    NCG_TRY(ncg_floats_of(call, NCG_ABSENT, "ones", depth, 1, &ones));
    ncg_filter_bank summing = {1, patches.planes, patches.side, ones};
    NCG_TRY(ncg_emit_arithmetic(call, NCG_MULTIPLY, x, x));
    NCG_TRY(emit_products(call, call->result, &summing, 1.0F / (float)depth, &bias));
    ncg_tensor *squares = call->result;

    NCG_TRY(emit_products(call, x, &patches, -2.0F / (float)depth, &bias));
    for (int p = 0; p < patches.count; p++) {
        const ncg_unaligned_float *w = ncg_bank_weights(&patches, p);
        double sum = 0;
        for (int i = 0; i < depth; i++) {
            sum += (double)w[i] * w[i];
        }
        bias[p] = (float)(sum / depth);
    }
    NCG_TRY(ncg_emit_arithmetic(call, NCG_ADD, call->result, squares));
    NCG_TRY(emit_function(call, (ncg_activation){NCG_CLIP, 0, INFINITY}));
    return emit_function(call, (ncg_activation){NCG_SQRT, 0, 0});
}

neocog_status ncg_least_distance_rule(ncg_call *call)
{
    int bands = ncg_dim(ncg_number_of(call, "bands", 1));
    ncg_patches patches = {.bank_count = call->node->input_count - bands};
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

static double squared_distance(const ncg_filter_bank *bank, int patch, ncg_array x, int row,
                               int column)
{
    const ncg_tensor *t = x.tensor;
    const ncg_unaligned_float *p = ncg_bank_weights(bank, patch);
    double sum = 0;
    for (int plane = 0; plane < bank->planes; plane++) {
        for (int i = row; i < row + bank->side; i++) {
            int line = ncg_offset_of(t, (ncg_index){.at = {0, plane, i}});
            for (int j = column; j < column + bank->side; j++) {
                bool inside = i < t->shape.dims[NCG_ROWS] && j < t->shape.dims[NCG_COLUMNS];
                double value =
                    inside ? ncg_element(t->type, x.data, line + j * t->strides[NCG_COLUMNS]) : 0;
                double difference = value - *p++;
                sum += difference * difference;
            }
        }
    }
    return sum;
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
                    least = fmin(least, squared_distance(bank, patch, inputs[band],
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

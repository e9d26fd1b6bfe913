/* Pad: adds cells at the ends of axes, or with negative pads cuts some off. The new cells are a
 * constant, or continue the array by mirroring it, repeating its edge or wrapping around. */
#include "kernels/graph/reference/rules.h"

enum { CONSTANT, REFLECT, EDGE, WRAP };

/* The cell that stands for place i of an axis, which may be outside it; -1 for the constant. */
static int source_of(int mode, int64_t i, int64_t length)
{
    if (i >= 0 && i < length) {
        return (int)i;
    }
    if (mode == CONSTANT || length <= 0) {
        return -1;
    }
    if (mode == EDGE || length == 1) {
        return i < 0 ? 0 : (int)length - 1;
    }
    int64_t period = mode == WRAP ? length : 2 * (length - 1);
    int64_t phase = (i % period + period) % period;
    return (int)(phase < length ? phase : period - phase);
}

static neocog_status pad_axis(ncg_call *call, int mode, double before, double after, int *length,
                              ncg_taps *taps)
{
    if (fabs(before) > NCG_MAX_ELEMENTS || fabs(after) > NCG_MAX_ELEMENTS) {
        return ncg_refuse(call, "its pads are too large");
    }
    /* Cutting comes first, so that a mirror stands at the new edge. */
    int cut = (int)fmax(0, -before);
    int64_t kept = (int64_t)(*length - cut - fmax(0, -after));
    int *sources;
    float *weights;
    *length = ncg_dim(*length + before + after);
    NCG_TRY(ncg_taps_new(call, *length, 1, taps, &sources, &weights));
    for (int i = 0; i < *length; i++) {
        int source = source_of(mode, i - (int64_t)fmax(0, before), kept);
        sources[i] = source < 0 ? -1 : cut + source;
        weights[i] = 1;
    }
    return NEOCOG_OK;
}

neocog_status ncg_pad_rule(ncg_call *call)
{
    static const char *const MODES[] = {"constant", "reflect", "edge", "wrap", NULL};
    ncg_shape shape = call->inputs[0]->shape;
    int mode;
    ncg_numbers pads;
    ncg_numbers fill;
    ncg_axes axes;
    NCG_TRY(ncg_choice_of(call, "mode", MODES, &mode));
    NCG_TRY(ncg_numbers_of(call, call->opset == 1 ? "paddings" : "pads", 1, &pads));
    NCG_TRY(ncg_numbers_of(call, "value", 2, &fill));
    NCG_TRY(ncg_axes_of(call, 3, shape.rank, shape.rank, &axes));
    if (pads.count != 2 * axes.count) {
        return ncg_refuse(call, "it has %d pads for %d axes", pads.count, axes.count);
    }
    ncg_step step = {
        .kind = NCG_RESAMPLE, NCG_READING(call->inputs[0]), .resampling.fill = (float)fill.at[0]};
    bool changes = false;
    for (int i = 0; i < axes.count; i++) {
        double before = pads.at[i];
        double after = pads.at[axes.count + i];
        if (before != 0 || after != 0) {
            changes = true;
            NCG_TRY(pad_axis(call, mode, before, after, &shape.dims[axes.at[i]],
                             &step.resampling.axes[axes.at[i]]));
        }
    }
    return changes ? ncg_emit(call, step, &shape) : ncg_identity_rule(call);
}

/* Resize. Each output cell is mapped to a place x in the input, and takes the nearest cell, or the
 * cells around x weighted by a linear or cubic filter. With `antialias`, shrinking widens the
 * filter.
 */
#include "kernels/graph/reference/rules.h"

enum { NEAREST, LINEAR, CUBIC };
enum { HALF_PIXEL, SYMMETRIC, PYTORCH, ALIGN_CORNERS, ASYMMETRIC, TF_NEAREST, TF_CROP };
enum { PREFER_FLOOR, PREFER_CEIL, FLOOR, CEIL };
enum { STRETCH, NOT_LARGER, NOT_SMALLER };

typedef struct {
    int filter, mapping, rounding;
    double cubic_a;
    bool antialias, exclude_outside;
    /* Where a scale gives no whole length, ONNX's old cases align the corners of the exact one.
     * Its new cases, onnxruntime and PyTorch align those of the output. */
    bool exact_corners;
} method;

typedef struct {
    int from, to;      /* lengths */
    double scale;      /* the file's, so `to` may be scale·from rounded */
    double start, end; /* for TF_CROP, as shares of the input */
} resized_axis;

static double place_of(const method *m, const resized_axis *a, int i)
{
    double exact = a->scale * a->from;
    switch (m->mapping) {
    case SYMMETRIC:
        return a->from / 2.0 * (1 - a->to / exact) + (i + 0.5) / a->scale - 0.5;
    case PYTORCH:
        return a->to > 1 ? (i + 0.5) / a->scale - 0.5 : 0;
    case ALIGN_CORNERS:
        return a->to > 1 ? i * (a->from - 1.0) / ((m->exact_corners ? exact : a->to) - 1) : 0;
    case ASYMMETRIC:
        return i / a->scale;
    case TF_NEAREST:
        return (i + 0.5) / a->scale;
    case TF_CROP:
        return (a->start + (a->end - a->start) * (a->to > 1 ? i / (exact - 1) : 0.5)) *
               (a->from - 1);
    default:
        return (i + 0.5) / a->scale - 0.5;
    }
}

static double nearest_to(int rounding, double x)
{
    /* A place that is a whole number or a half, but for the rounding of its division, is one. */
    x = fabs(2 * x - round(2 * x)) < 1e-9 ? round(2 * x) / 2 : x;
    return rounding == PREFER_FLOOR  ? ceil(x - 0.5)
           : rounding == PREFER_CEIL ? floor(x + 0.5)
           : rounding == FLOOR       ? floor(x)
                                     : ceil(x);
}

/* The filter at a distance d. The cubic is Keys's. */
static double filter_at(const method *m, double d)
{
    double a = m->cubic_a;
    if (m->filter == LINEAR) {
        return fmax(0, 1 - d);
    }
    return d <= 1  ? ((a + 2) * d - (a + 3)) * d * d + 1
           : d < 2 ? a * (((d - 5) * d + 8) * d - 4)
                   : 0;
}

/* The cell at a place, or the edge's beyond it. */
static int clamped(double place, int length)
{
    return (int)fmax(0, fmin(place, length - 1));
}

static void weigh_cell(const method *m, int length, double x, double widening, int count,
                       int *sources, float *weights)
{
    double total = 0;
    for (int k = 0; k < count; k++) {
        double place = floor(x) - 0.5 * count + 1 + k;
        bool excluded = m->exclude_outside && (place < 0 || place >= length);
        sources[k] = clamped(place, length);
        weights[k] = excluded ? 0 : (float)filter_at(m, fabs(place - x) / widening);
        total += weights[k];
    }
    for (int k = 0; total != 0 && k < count; k++) {
        weights[k] = (float)(weights[k] / total);
    }
}

static neocog_status resize_axis(ncg_call *call, const method *m, const resized_axis *a,
                                 ncg_taps *taps)
{
    double widening = m->antialias ? fmax(1, 1 / a->scale) : 1;
    double count = m->filter == NEAREST ? 1 : 2 * ceil(widening * (m->filter == CUBIC ? 2 : 1));
    int *sources;
    float *weights;
    NCG_TRY(ncg_taps_new(call, a->to, count, taps, &sources, &weights));
    for (int i = 0; i < a->to; i++, sources += taps->count, weights += taps->count) {
        double x = place_of(m, a, i);
        if (m->mapping == TF_CROP && !(x >= 0 && x <= a->from - 1)) {
            *sources = -1;
        } else if (m->filter == NEAREST) {
            *sources = clamped(nearest_to(m->rounding, x), a->from);
            *weights = 1;
        } else {
            weigh_cell(m, a->from, x, widening, taps->count, sources, weights);
        }
    }
    return NEOCOG_OK;
}

static neocog_status read_method(ncg_call *call, method *m)
{
    static const char *const FILTERS[] = {"nearest", "linear", "cubic", NULL};
    static const char *const MAPPINGS[] = {
        "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
        "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize", NULL};
    static const char *const ROUNDINGS[] = {"round_prefer_floor", "round_prefer_ceil", "floor",
                                            "ceil", NULL};
    *m = (method){.cubic_a = ncg_number_of(call, "cubic_coeff_a", -0.75),
                  .antialias = ncg_number_of(call, "antialias", 0) != 0,
                  .exclude_outside = ncg_number_of(call, "exclude_outside", 0) != 0,
                  .exact_corners = call->opset < 18};
    NCG_TRY(ncg_choice_of(call, "mode", FILTERS, &m->filter));
    NCG_TRY(ncg_choice_of(call, "coordinate_transformation_mode", MAPPINGS, &m->mapping));
    NCG_TRY(ncg_choice_of(call, "nearest_mode", ROUNDINGS, &m->rounding));
    if (call->opset < 11) {
        m->mapping = ASYMMETRIC;
        m->rounding = FLOOR;
    }
    return NEOCOG_OK;
}

/* Sets each named axis's lengths and scale, from the node's scales or its sizes. */
static neocog_status read_sizes(ncg_call *call, const ncg_axes *axes, resized_axis *resized)
{
    static const char *const POLICIES[] = {"stretch", "not_larger", "not_smaller", NULL};
    int policy;
    ncg_numbers scales;
    ncg_numbers sizes;
    NCG_TRY(ncg_choice_of(call, "keep_aspect_ratio_policy", POLICIES, &policy));
    NCG_TRY(ncg_numbers_of(call, "scales", call->opset < 11 ? 1 : 2, &scales));
    NCG_TRY(ncg_numbers_of(call, "sizes", 3, &sizes));
    bool by_size = sizes.count > 0;
    if ((by_size ? sizes.count : scales.count) != axes->count) {
        return ncg_refuse(call, "it needs a scale or a size for each of %d axes", axes->count);
    }
    double common = policy == NOT_LARGER ? INFINITY : 0;
    for (int i = 0; i < axes->count; i++) {
        resized_axis *a = &resized[i];
        a->from = call->inputs[0]->shape.dims[axes->at[i]];
        a->scale = by_size ? sizes.at[i] / a->from : scales.at[i];
        if (!(a->scale > 0 && isfinite(a->scale))) {
            return ncg_refuse(call, "it cannot scale an axis by %g", a->scale);
        }
        a->to = ncg_dim(by_size ? sizes.at[i] : floorf((float)a->scale * (float)a->from));
        common = policy == NOT_LARGER ? fmin(common, a->scale) : fmax(common, a->scale);
    }
    for (int i = 0; by_size && policy != STRETCH && i < axes->count; i++) {
        resized[i].scale = common;
        resized[i].to = ncg_dim(floor(common * resized[i].from + 0.5));
    }
    return NEOCOG_OK;
}

neocog_status ncg_resize_rule(ncg_call *call)
{
    ncg_shape shape = call->inputs[0]->shape;
    method m;
    ncg_axes axes;
    resized_axis resized[NCG_MAX_RANK];
    ncg_numbers region = {0};
    NCG_TRY(read_method(call, &m));
    NCG_TRY(ncg_axes_of(call, NCG_ABSENT, shape.rank, shape.rank, &axes));
    NCG_TRY(read_sizes(call, &axes, resized));
    if (m.mapping == TF_CROP) {
        NCG_TRY(ncg_numbers_of(call, "roi", 1, &region));
        if (region.count != 2 * axes.count) {
            return ncg_refuse(call, "its roi needs a start and an end for each of %d axes",
                              axes.count);
        }
    }
    ncg_step step = {.kind = NCG_RESAMPLE,
                     NCG_READING(call->inputs[0]),
                     .resampling.fill = (float)ncg_number_of(call, "extrapolation_value", 0)};
    for (int i = 0; i < axes.count; i++) {
        resized_axis *a = &resized[i];
        a->start = region.count > 0 ? region.at[i] : 0;
        a->end = region.count > 0 ? region.at[axes.count + i] : 1;
        shape.dims[axes.at[i]] = a->to;
        if (a->scale != 1 || a->start != 0 || a->end != 1) {
            NCG_TRY(resize_axis(call, &m, a, &step.resampling.axes[axes.at[i]]));
        }
    }
    return ncg_emit(call, step, &shape);
}

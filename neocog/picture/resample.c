/* Along an axis that shrinks by the factor `scale`, target pixel i is centred on the source's
 * coordinate c = (i + ½)·scale, and is the mean of the source pixels j under the weights
 *
 *     filter((j + ½ − c) / max(scale, 1)).
 *
 * Widening the filter with the scale is what prevents aliasing. Rows are resized first and rounded
 * to bytes, then columns. Pillow does the same, and so timm and torchvision: we are within a level
 * or two of them. */
#include "neocog/picture/resample.h"

#include <math.h>
#include <string.h>

/* Target pixel i reads `count` source pixels from firsts[i] on, with weights[i·count] on. */
typedef struct {
    int count;
    int *firsts;
    float *weights;
} axis_taps;

/* A triangle, or Keys's cubic with a = −½. */
static double weigh(ncg_resampling_filter filter, double distance)
{
    double x = fabs(distance);
    if (filter == NCG_BILINEAR) {
        return fmax(1 - x, 0);
    }
    return x < 1 ? 1 + x * x * (1.5 * x - 2.5) : x < 2 ? -0.5 * (x - 1) * (x - 2) * (x - 2) : 0;
}

/* For `kept` pixels from `first` on, of an axis of `from` pixels that is resized to `to`. */
static axis_taps make_taps(ncg_arena *arena, ncg_resampling_filter filter, int from, double to,
                           double first, int kept)
{
    double scale = from / to;
    double width = fmax(scale, 1);
    double reach = width * (filter == NCG_BILINEAR ? 1 : 2);
    axis_taps taps = {.count = (int)fmin(ceil(2 * reach), from)};
    taps.firsts = NCG_TAKE(arena, int, kept);
    taps.weights = NCG_TAKE(arena, float, taps.count *(size_t)kept);
    for (int i = 0; !arena->failed && i < kept; i++) {
        double centre = (first + i + 0.5) * scale;
        float *weights = taps.weights + (size_t)i * taps.count;
        taps.firsts[i] = (int)fmin(fmax(floor(centre - reach + 0.5), 0), from - taps.count);
        float total = 0;
        for (int k = 0; k < taps.count; k++) {
            weights[k] = (float)weigh(filter, (taps.firsts[i] + k + 0.5 - centre) / width);
            total += weights[k];
        }
        for (int k = 0; k < taps.count; k++) {
            weights[k] /= total;
        }
    }
    return taps;
}

static inline uint8_t to_byte(float sum)
{
    int level = (int)(sum + 0.5F);
    return (uint8_t)(level < 0 ? 0 : level > UINT8_MAX ? UINT8_MAX : level);
}

static void resize_grey_row(const uint8_t *from, axis_taps taps, int width, uint8_t *to)
{
    for (int x = 0; x < width; x++, taps.weights += taps.count) {
        float sum = 0;
        for (int k = 0; k < taps.count; k++) {
            sum += taps.weights[k] * (float)from[taps.firsts[x] + k];
        }
        to[x] = to_byte(sum);
    }
}

static void resize_colour_row(const uint8_t *from, axis_taps taps, int width, uint8_t *to)
{
    for (int x = 0; x < width; x++, taps.weights += taps.count, to += 3) {
        const uint8_t *pixel = from + (size_t)3 * taps.firsts[x];
        float sums[3] = {0};
        for (int k = 0; k < taps.count; k++, pixel += 3) {
            sums[0] += taps.weights[k] * (float)pixel[0];
            sums[1] += taps.weights[k] * (float)pixel[1];
            sums[2] += taps.weights[k] * (float)pixel[2];
        }
        to[0] = to_byte(sums[0]);
        to[1] = to_byte(sums[1]);
        to[2] = to_byte(sums[2]);
    }
}

/* One row of `length` bytes, from `count` such rows in a run. */
static void blend_rows(const uint8_t *restrict rows, const float *weights, int count, size_t length,
                       float *restrict sums, uint8_t *restrict to)
{
    memset(sums, 0, length * sizeof *sums);
    for (int k = 0; k < count; k++, rows += length) {
        for (size_t i = 0; i < length; i++) {
            sums[i] += weights[k] * (float)rows[i];
        }
    }
    for (size_t i = 0; i < length; i++) {
        to[i] = to_byte(sums[i]);
    }
}

static bool resample(ncg_arena *arena, const ncg_picture *source, ncg_resizing resizing,
                     ncg_picture *target)
{
    axis_taps across = make_taps(arena, resizing.filter, source->width, resizing.width,
                                 resizing.left, target->width);
    axis_taps down = make_taps(arena, resizing.filter, source->height, resizing.height,
                               resizing.top, target->height);
    if (arena->failed) {
        return false;
    }
    int first = down.firsts[0];
    int end = down.firsts[target->height - 1] + down.count;
    size_t length = (size_t)target->width * target->channels;
    uint8_t *rows = ncg_arena_take(arena, (size_t)(end - first), length);
    float *sums = NCG_TAKE(arena, float, length);
    if (arena->failed) {
        return false;
    }
    for (int y = first; y < end; y++) {
        (source->channels == 1 ? resize_grey_row : resize_colour_row)(
            ncg_picture_at(source, 0, y), across, target->width, rows + (y - first) * length);
    }
    for (int y = 0; y < target->height; y++) {
        blend_rows(rows + (down.firsts[y] - first) * length, down.weights + (size_t)y * down.count,
                   down.count, length, sums, ncg_picture_at(target, 0, y));
    }
    return true;
}

bool ncg_resample(const ncg_picture *source, ncg_resizing resizing, ncg_picture *target)
{
    ncg_arena arena = {0};
    bool done = resample(&arena, source, resizing, target);
    ncg_arena_release(&arena);
    return done;
}

/* Area averaging with weights that are whole 256ths, so that every sum fits 16 bits. A target row
 * is made down the columns first, which the compiler turns into vector code, and then along the
 * row, with a pixel's channels in one small vector. */
#include "neocog/picture/shrink.h"

#include <string.h>

enum { WHOLE = 256, LANES = 4, CACHE_LINE = 64 };

typedef uint16_t pixel __attribute__((vector_size(LANES * sizeof(uint16_t))));

/* How `from` source pixels share out among `to` target pixels. */
typedef struct {
    int64_t from, to;
} axis;

static int first_tap(axis along, int target)
{
    return (int)(target * along.from / along.to);
}

static int most_taps(axis along)
{
    return (int)((along.from - 1) / along.to) + 1 + (along.from % along.to != 0);
}

/* The part of a target pixel that lies before a source pixel. */
static int weight_before(axis along, int target, int source)
{
    int64_t part = NCG_MAX(NCG_MIN(source * along.to - target * along.from, along.from), 0);
    return (int)((part * WHOLE + along.from / 2) / along.from);
}

static uint16_t weight_of(axis along, int target, int source)
{
    return (uint16_t)(weight_before(along, target, source + 1) -
                      weight_before(along, target, source));
}

static void add_row(uint16_t *restrict sums, const uint8_t *restrict row, uint16_t weight,
                    size_t count)
{
    for (size_t i = 0; i < count; i++) {
        sums[i] += (uint16_t)(weight * row[i]);
    }
}

static void average_down(const ncg_picture *source, neocog_box box, axis down, int y,
                         uint16_t *restrict sums)
{
    size_t samples = (size_t)box.width * source->channels;
    int first = first_tap(down, y);
    /* A box's rows are too short for the processor to foresee the next. */
    for (int row = first_tap(down, y + 2); row < NCG_MIN(first_tap(down, y + 3), box.height);
         row++) {
        const uint8_t *ahead = ncg_picture_at(source, box.x, box.y + row);
        for (size_t i = 0; i < samples; i += CACHE_LINE) {
            __builtin_prefetch(ahead + i);
        }
    }
    memset(sums, 0, samples * sizeof *sums);
    for (int row = first; row < first + most_taps(down); row++) {
        uint16_t weight = weight_of(down, y, row);
        if (weight > 0) {
            add_row(sums, ncg_picture_at(source, box.x, box.y + row), weight, samples);
        }
    }
    for (size_t i = 0; i < samples; i++) {
        sums[i] = (uint16_t)(sums[i] + WHOLE / 2) / WHOLE;
    }
}

static inline void average_across(const uint16_t *row, const int *firsts, const pixel *weights,
                                  int taps, int width, int channels, uint8_t *restrict to)
{
    for (int x = 0; x < width; x++) {
        const uint16_t *from = row + (size_t)firsts[x] * channels;
        pixel sum = (pixel){0} + WHOLE / 2;
        for (int tap = 0; tap < taps; tap++, from += channels) {
            pixel next;
            memcpy(&next, from, sizeof next);
            sum += next * *weights++;
        }
        for (int channel = 0; channel < channels; channel++) {
            *to++ = (uint8_t)(sum[channel] / WHOLE);
        }
    }
}

bool ncg_shrink(ncg_buffer *scratch, const ncg_picture *source, neocog_box box, ncg_picture *target)
{
    axis across = {box.width, target->width};
    int taps = most_taps(across);
    size_t width = (size_t)target->width;
    /* The last taps read past the row, with no weight. */
    size_t row_bytes = ((size_t)(box.width + taps) * source->channels + LANES) * sizeof(uint16_t);
    scratch->failed = false;
    pixel *weights = (pixel *)ncg_buffer_reserve(
        scratch, width * (taps * sizeof(pixel) + sizeof(int)) + row_bytes);
    if (!weights) {
        return false;
    }
    int *firsts = (int *)(weights + width * taps);
    uint16_t *row = memset(firsts + width, 0, row_bytes);
    for (int x = 0; x < target->width; x++) {
        firsts[x] = first_tap(across, x);
        for (int tap = 0; tap < taps; tap++) {
            weights[(size_t)x * taps + tap] = (pixel){0} + weight_of(across, x, firsts[x] + tap);
        }
    }
    for (int y = 0; y < target->height; y++) {
        uint8_t *to = ncg_picture_at(target, 0, y);
        average_down(source, box, (axis){box.height, target->height}, y, row);
        if (source->channels == 1) {
            average_across(row, firsts, weights, taps, target->width, 1, to);
        } else {
            average_across(row, firsts, weights, taps, target->width, 3, to);
        }
    }
    return true;
}

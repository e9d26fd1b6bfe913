/* Area averaging with weights that are whole 256ths, so that every sum fits 16 bits. A target row
 * is made down the columns first, which the compiler turns into vector code, and then along the
 * row, with a pixel's channels in one small vector. */
#include "neocog/picture/shrink.h"

#include <string.h>

enum { WHOLE = 256, LANES = 4, ROWS_AT_ONCE = 3, CACHE_LINE = 64, PAGE = 4096 };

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

/* Adds three rows to the sums, or to a half for rounding if they are the `first`. */
static inline void add_rows(uint16_t *restrict sums, const uint8_t *const rows[ROWS_AT_ONCE],
                            const uint16_t weights[ROWS_AT_ONCE], bool first, bool last,
                            size_t count)
{
    const uint8_t *restrict top = rows[0];
    const uint8_t *restrict middle = rows[1];
    const uint8_t *restrict bottom = rows[2];
    for (size_t i = 0; i < count; i++) {
        uint16_t sum = (uint16_t)((first ? WHOLE / 2 : sums[i]) + weights[0] * top[i] +
                                  weights[1] * middle[i] + weights[2] * bottom[i]);
        sums[i] = last ? sum / WHOLE : sum;
    }
}

NCG_WIDE_VECTORS
static void average_down(const ncg_picture *source, neocog_box box, axis down, int y,
                         uint16_t *restrict sums)
{
    size_t samples = (size_t)box.width * source->channels;
    int first = first_tap(down, y);
    int end = NCG_MIN(first + most_taps(down), box.height);
    /* A small box's rows are too short for the processor to foresee the next. */
    for (int row = first_tap(down, y + 2);
         samples < PAGE && row < NCG_MIN(first_tap(down, y + 3), box.height); row++) {
        const uint8_t *ahead = ncg_picture_at(source, box.x, box.y + row);
        for (size_t i = 0; i < samples; i += CACHE_LINE) {
            __builtin_prefetch(ahead + i);
        }
    }
    for (int row = first; row < end; row += ROWS_AT_ONCE) {
        const uint8_t *rows[ROWS_AT_ONCE];
        uint16_t weights[ROWS_AT_ONCE];
        for (int k = 0; k < ROWS_AT_ONCE; k++) {
            rows[k] = ncg_picture_at(source, box.x, box.y + NCG_MIN(row + k, end - 1));
            weights[k] = weight_of(down, y, row + k);
        }
        add_rows(sums, rows, weights, row == first, row + ROWS_AT_ONCE >= end, samples);
    }
}

/* `sums` gets a vector for each target pixel, of which only the channels count. */
static inline void weigh_across(const uint16_t *row, const int *firsts, const pixel *weights,
                                int taps, int width, int channels, pixel *restrict sums)
{
    for (int x = 0; x < width; x++) {
        const uint16_t *from = row + (size_t)firsts[x] * channels;
        pixel sum = (pixel){0} + WHOLE / 2;
        for (int tap = 0; tap < taps; tap++, from += channels) {
            pixel next;
            memcpy(&next, from, sizeof next);
            sum += next * *weights++;
        }
        sums[x] = sum;
    }
}

static inline void pack_row(const uint16_t *restrict sums, size_t width, size_t channels,
                            uint8_t *restrict to)
{
    for (size_t x = 0; x < width; x++) {
        for (size_t channel = 0; channel < channels; channel++) {
            to[x * channels + channel] = (uint8_t)(sums[x * LANES + channel] / WHOLE);
        }
    }
}

/* Constant arguments let the compiler unroll the usual cases. */
NCG_WIDE_VECTORS
static void average_across(const uint16_t *row, const int *firsts, const pixel *weights, int taps,
                           const ncg_picture *target, pixel *sums, uint8_t *to)
{
    if (taps == 3) {
        weigh_across(row, firsts, weights, 3, target->width, target->channels, sums);
    } else {
        weigh_across(row, firsts, weights, taps, target->width, target->channels, sums);
    }
    if (target->channels == 1) {
        pack_row((const uint16_t *)sums, (size_t)target->width, 1, to);
    } else {
        pack_row((const uint16_t *)sums, (size_t)target->width, 3, to);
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
        scratch, width * ((taps + 1) * sizeof(pixel) + sizeof(int)) + row_bytes);
    if (!weights) {
        return false;
    }
    pixel *sums = weights + width * taps;
    int *firsts = (int *)(sums + width);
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
        average_across(row, firsts, weights, taps, target, sums, to);
    }
    return true;
}

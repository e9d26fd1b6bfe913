/* Resizing is by exact area averaging. Measure a row in units of which a source pixel has as many
 * as the target has pixels, and a target pixel as many as the source has: then every overlap is a
 * whole number. The same holds down a column, so a target pixel is
 *
 *     round(Σ overlap across × overlap down × pixel / (source width × source height)). */
#include "neocog/picture/picture.h"

#include <stdlib.h>
#include <string.h>

bool ncg_picture_shape(ncg_picture *picture, int width, int height, int channels)
{
    size_t bytes = (size_t)width * height * channels;
    if (bytes > picture->capacity) {
        ncg_picture_release(picture);
        picture->pixels = malloc(bytes);
        if (!picture->pixels) {
            return false;
        }
        picture->capacity = bytes;
    }
    picture->width = width;
    picture->height = height;
    picture->channels = channels;
    return true;
}

void ncg_picture_release(ncg_picture *picture)
{
    free(picture->pixels);
    *picture = (ncg_picture){0};
}

int ncg_format_bytes(neocog_pixel_format format)
{
    return format == NEOCOG_GREY ? 1 : format == NEOCOG_RGB || format == NEOCOG_BGR ? 3 : 4;
}

static inline void to_grey(const uint8_t *restrict from, int step, int red, size_t width,
                           uint8_t *restrict to)
{
    for (size_t x = 0; x < width; x++, from += step) {
        to[x] = ncg_grey(from[red], from[1], from[2 - red]);
    }
}

NCG_WIDE_VECTORS
static void convert(const uint8_t *from, neocog_pixel_format format, size_t width, int channels,
                    uint8_t *to)
{
    int step = ncg_format_bytes(format);
    int red = format == NEOCOG_BGR || format == NEOCOG_BGRA ? 2 : 0;
    if (step == channels && red == 0) {
        memcpy(to, from, width * channels);
    } else if (channels == 1) {
        to_grey(from, step, red, width, to);
    } else {
        for (size_t x = 0; x < width; x++, from += step, to += 3) {
            to[0] = from[red];
            to[1] = from[step > 1];
            to[2] = from[step > 1 ? 2 - red : 0];
        }
    }
}

void ncg_convert_pixels(const uint8_t *from, neocog_pixel_format format, size_t width, int channels,
                        uint8_t *to)
{
    convert(from, format, width, channels, to);
}

bool ncg_resizer_start(ncg_resizer *resizer, int width, int height, ncg_picture *target)
{
    *resizer = (ncg_resizer){target, width, height, .memory = resizer->memory};
    resizer->memory.failed = false;
    /* The sums of the target row that is being made, then a source row in the target's colours. */
    size_t samples = (size_t)width * target->channels;
    uint8_t *memory = ncg_buffer_reserve(&resizer->memory, samples * (sizeof(uint32_t) + 1));
    if (memory) {
        memset(memory, 0, samples * sizeof(uint32_t));
    }
    return memory != NULL;
}

static void add_weighted(uint32_t *restrict sums, const uint8_t *restrict row, uint32_t weight,
                         size_t count)
{
    for (size_t i = 0; i < count; i++) {
        sums[i] += weight * row[i];
    }
}

static void average_across(const ncg_resizer *resizer, const uint32_t *sums, uint8_t *to)
{
    int step = resizer->target->channels;
    int64_t units = resizer->target->width;
    int64_t area = (int64_t)resizer->width * resizer->height;
    /* The half keeps the product clear of whole numbers, so that it truncates as division would. */
    int64_t half_area = area / 2;
    double rounding = (double)half_area + 0.5;
    double inverse = 1 / (double)area;
    int64_t unspent = units; /* of the source pixel at `sums` */
    for (int64_t x = 0; x < units; x++, to += step) {
        int64_t total = 0;
        int64_t wanted = resizer->width;
        for (; wanted > unspent; wanted -= unspent, unspent = units, sums += step) {
            total += unspent * *sums;
        }
        total += wanted * *sums;
        unspent -= wanted;
        *to = (uint8_t)(((double)total + rounding) * inverse);
    }
}

void ncg_resizer_add(ncg_resizer *resizer, const uint8_t *row, neocog_pixel_format format)
{
    ncg_picture *target = resizer->target;
    size_t width = (size_t)resizer->width;
    if (resizer->width == target->width && resizer->height == target->height) {
        convert(row, format, width, target->channels,
                ncg_picture_at(target, 0, resizer->rows_in++));
        resizer->rows_out++;
        return;
    }
    size_t samples = width * target->channels;
    uint32_t *sums = (uint32_t *)resizer->memory.data;
    if (format != (target->channels == 1 ? NEOCOG_GREY : NEOCOG_RGB)) {
        convert(row, format, width, target->channels, (uint8_t *)(sums + samples));
        row = (const uint8_t *)(sums + samples);
    }
    int64_t at = (int64_t)resizer->rows_in++ * target->height;
    for (int64_t end = at + target->height; at < end;) {
        int64_t row_end = (int64_t)(resizer->rows_out + 1) * resizer->height;
        int64_t overlap = NCG_MIN(end, row_end) - at;
        add_weighted(sums, row, (uint32_t)overlap, samples);
        at += overlap;
        if (at == row_end) {
            uint8_t *to = ncg_picture_at(target, 0, resizer->rows_out++);
            for (int channel = 0; channel < target->channels; channel++) {
                average_across(resizer, sums + channel, to + channel);
            }
            memset(sums, 0, samples * sizeof *sums);
        }
    }
}

void ncg_resizer_release(ncg_resizer *resizer)
{
    ncg_buffer_release(&resizer->memory);
}

bool ncg_resize(ncg_resizer *resizer, const ncg_picture *source, neocog_box box,
                ncg_picture *target)
{
    if (!ncg_resizer_start(resizer, box.width, box.height, target)) {
        return false;
    }
    for (int y = box.y; y < box.y + box.height; y++) {
        ncg_resizer_add(resizer, ncg_picture_at(source, box.x, y),
                        source->channels == 1 ? NEOCOG_GREY : NEOCOG_RGB);
    }
    return true;
}

/* Pixel (x, y) of the target is at first + x · across + y · down. It goes in strips, so that the
 * source rows that one crosses stay in the cache. */
static void gather_pixels(const uint8_t *first, ptrdiff_t across, ptrdiff_t down,
                          ncg_picture target)
{
    enum { STRIP = 128 };
    for (int left = 0; left < target.width; left += STRIP) {
        int count = NCG_MIN(STRIP, target.width - left);
        for (int y = 0; y < target.height; y++) {
            const uint8_t *from = first + left * across + y * down;
            uint8_t *to = ncg_picture_at(&target, left, y);
            for (ptrdiff_t x = 0; x < count; x++) {
                if (target.channels == 1) {
                    to[x] = from[x * across];
                } else {
                    memcpy(to + 3 * x, from + x * across, 3);
                }
            }
        }
    }
}

bool ncg_turn_upright(ncg_picture *picture, int orientation)
{
    if (orientation < 2 || orientation > 8) {
        return true;
    }
    ncg_turning turn = ncg_turning_of(orientation);
    ncg_picture upright = {0};
    if (!ncg_picture_shape(&upright, turn.transposed ? picture->height : picture->width,
                           turn.transposed ? picture->width : picture->height, picture->channels)) {
        return false;
    }
    ptrdiff_t row_bytes = (ptrdiff_t)picture->width * picture->channels;
    ptrdiff_t across = turn.right_to_left ? -picture->channels : picture->channels;
    ptrdiff_t down = turn.bottom_up ? -row_bytes : row_bytes;
    const uint8_t *first = ncg_picture_at(picture, turn.right_to_left ? picture->width - 1 : 0,
                                          turn.bottom_up ? picture->height - 1 : 0);
    gather_pixels(first, turn.transposed ? down : across, turn.transposed ? across : down, upright);
    ncg_picture_release(picture);
    *picture = upright;
    return true;
}

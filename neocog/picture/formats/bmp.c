/* Windows and OS/2 bitmaps: 1 to 32 bits a pixel, palettes, bit fields and run lengths. */
#include <stdlib.h>
#include <string.h>

#include "neocog/picture/bytes.h"
#include "neocog/picture/decoder.h"

enum { FILE_HEADER = 14, CORE_HEADER = 12, INFO_HEADER = 40, LONGEST_HEADER = 124 };
enum { UNPACKED = 0, RUNS_8 = 1, RUNS_4 = 2, FIELDS = 3, ALPHA_FIELDS = 6 };

typedef struct {
    int64_t width, height;
    bool top_down;
    uint32_t header_bytes, depth, packing, colours;
    size_t pixels_at;
    uint32_t masks[3];       /* blue, green, red */
    uint8_t palette[256][3]; /* the same; black where the file has no colour */
} bitmap;

static bool has_runs(const bitmap *self)
{
    return self->packing == RUNS_8 || self->packing == RUNS_4;
}

static bool is_known(const bitmap *self)
{
    uint32_t depth = self->depth;
    switch (self->packing) {
    case UNPACKED:
        return depth == 24 || (depth >= 1 && depth <= 32 && (depth & (depth - 1)) == 0);
    case RUNS_8:
        return depth == 8;
    case RUNS_4:
        return depth == 4;
    case FIELDS:
    case ALPHA_FIELDS:
        return depth == 16 || depth == 32;
    default:
        return false;
    }
}

static neocog_status read_header(const uint8_t *bytes, size_t size, bitmap *self, ncg_sink *sink)
{
    /* What a short header leaves out is zero. */
    uint8_t info[LONGEST_HEADER] = {0};
    if (size < FILE_HEADER + 4) {
        return ncg_fail_cut_short(sink);
    }
    self->pixels_at = ncg_little_endian(bytes + 10, 4);
    self->header_bytes = ncg_little_endian(bytes + FILE_HEADER, 4);
    if (self->header_bytes < CORE_HEADER || self->header_bytes > LONGEST_HEADER) {
        return ncg_fail_damaged(sink, "its header is of no known kind");
    }
    if (size < FILE_HEADER + self->header_bytes) {
        return ncg_fail_cut_short(sink);
    }
    memcpy(info, bytes + FILE_HEADER, self->header_bytes);
    int field = self->header_bytes == CORE_HEADER ? 2 : 4;
    self->width = (int32_t)ncg_little_endian(info + 4, field);
    self->height = (int32_t)ncg_little_endian(info + 4 + field, field);
    self->top_down = self->height < 0;
    self->height = llabs(self->height);
    self->depth = ncg_little_endian(info + 6 + 2 * field, 2);
    self->packing = ncg_little_endian(info + 16, 4);
    self->colours = ncg_little_endian(info + 32, 4);
    if (!is_known(self)) {
        return ncg_fail_damaged(sink, "compression %u with %u bits a pixel is not supported",
                                self->packing, self->depth);
    }
    return NEOCOG_OK;
}

/* The masks and the palette lie before the pixels. */
static neocog_status read_colours(const uint8_t *bytes, bitmap *self, ncg_sink *sink)
{
    bool fields = self->packing == FIELDS || self->packing == ALPHA_FIELDS;
    size_t start = FILE_HEADER + self->header_bytes;
    if (self->pixels_at < start || (fields && self->pixels_at < FILE_HEADER + INFO_HEADER + 12)) {
        return ncg_fail_damaged(sink, "its pixels begin inside its header");
    }
    uint32_t bits = self->depth == 16 ? 5 : 8;
    for (uint32_t channel = 0; channel < 3; channel++) {
        size_t mask_at = FILE_HEADER + INFO_HEADER + 4 * (2 - channel);
        self->masks[channel] =
            fields ? ncg_little_endian(bytes + mask_at, 4) : ((1U << bits) - 1) << bits * channel;
    }
    size_t entry = self->header_bytes == CORE_HEADER ? 3 : 4;
    size_t count = NCG_MIN((self->pixels_at - start) / entry, NCG_COUNT(self->palette));
    if (self->depth <= 8 && count == 0) {
        return ncg_fail_damaged(sink, "it has no palette");
    }
    for (size_t i = 0; i < count && (self->colours == 0 || i < self->colours); i++) {
        memcpy(self->palette[i], bytes + start + i * entry, 3);
    }
    return NEOCOG_OK;
}

/* Value `x` of those packed at `depth` bits each, the leftmost in the high bits. */
static uint8_t packed_index(const uint8_t *bytes, size_t x, uint32_t depth)
{
    return bytes[x * depth / 8] >> (8 - depth - x * depth % 8) & ((1U << depth) - 1);
}

static void convert_row(const bitmap *self, const uint8_t *from, uint32_t depth, uint8_t *to)
{
    for (size_t x = 0; x < (size_t)self->width; x++, to += 3) {
        if (depth <= 8) {
            memcpy(to, self->palette[packed_index(from, x, depth)], 3);
            continue;
        }
        uint64_t pixel = ncg_little_endian(from + x * depth / 8, (int)depth / 8);
        for (int channel = 0; channel < 3; channel++) {
            uint32_t mask = self->masks[channel];
            to[channel] = mask ? (uint8_t)(((pixel & mask) * 255 + mask / 2) / mask) : 0;
        }
    }
}

static neocog_status give_rows(const bitmap *self, const uint8_t *pixels, size_t stride,
                               uint32_t depth, ncg_sink *sink)
{
    uint8_t *row = malloc(3 * (size_t)self->width);
    if (!row) {
        return ncg_fail_memory(sink->error);
    }
    bool as_stored = depth >= 24 && self->packing == UNPACKED;
    for (int64_t y = 0; y < self->height; y++) {
        const uint8_t *stored = pixels + (self->top_down ? y : self->height - 1 - y) * stride;
        if (as_stored) {
            sink->row(sink, stored, depth == 24 ? NEOCOG_BGR : NEOCOG_BGRA);
        } else {
            convert_row(self, stored, depth, row);
            sink->row(sink, row, NEOCOG_BGR);
        }
    }
    free(row);
    return NEOCOG_OK;
}

/* A pair of bytes is (count, value), or 0 and a code: 0 ends the row, 1 the picture, 2 moves by the
 * next pair, and any other is the count of values that follow, padded to a pair. False if the bytes
 * end first. */
static bool expand_runs(const bitmap *self, const uint8_t *bytes, size_t size, uint8_t *indices)
{
    int64_t x = 0;
    int64_t y = 0;
    for (size_t at = 0; at + 2 <= size && y < self->height;) {
        size_t count = bytes[at];
        size_t code = bytes[at + 1];
        const uint8_t *after = bytes + at + 2;
        at += 2 + (count > 0 || code < 2 ? 0 : code == 2 ? 2 : (code * self->depth + 15) / 16 * 2);
        if (at > size) {
            return false;
        }
        if (count > 0 || code > 2) {
            for (size_t i = 0; i < (count ? count : code) && x < self->width; i++) {
                indices[y * self->width + x++] =
                    count ? packed_index(after - 1, i % (8 / self->depth), self->depth)
                          : packed_index(after, i, self->depth);
            }
        } else if (code == 2) {
            x += after[0];
            y += after[1];
        } else {
            x = 0;
            y = code == 0 ? y + 1 : self->height;
        }
    }
    return y >= self->height;
}

static neocog_status give_runs(const bitmap *self, const uint8_t *bytes, size_t size,
                               ncg_sink *sink)
{
    uint8_t *indices = calloc((size_t)self->width, (size_t)self->height);
    if (!indices) {
        return ncg_fail_memory(sink->error);
    }
    neocog_status status = expand_runs(self, bytes, size, indices)
                               ? give_rows(self, indices, (size_t)self->width, 8, sink)
                               : ncg_fail_cut_short(sink);
    free(indices);
    return status;
}

neocog_status ncg_decode_bmp(const uint8_t *bytes, size_t size, ncg_sink *sink)
{
    bitmap self = {0};
    NCG_TRY(read_header(bytes, size, &self, sink));
    NCG_TRY(ncg_start_rows(sink, (ncg_header){self.width, self.height, has_runs(&self), false}));
    if (self.pixels_at > size) {
        return ncg_fail_cut_short(sink);
    }
    NCG_TRY(read_colours(bytes, &self, sink));
    bytes += self.pixels_at;
    size -= self.pixels_at;
    if (has_runs(&self)) {
        return give_runs(&self, bytes, size, sink);
    }
    size_t stride = ((size_t)self.width * self.depth + 31) / 32 * 4;
    if (size < stride * (size_t)self.height) {
        return ncg_fail_cut_short(sink);
    }
    return give_rows(&self, bytes, stride, self.depth, sink);
}

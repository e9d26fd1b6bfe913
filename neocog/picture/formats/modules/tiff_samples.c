/* A picture is stored in blocks: strips as wide as itself, or tiles, which may overhang its edges.
 * A block holds all the samples of its pixels, or else those of one plane. */
#include "neocog/picture/formats/modules/tiff_samples.h"

#include <stdlib.h>
#include <string.h>

#include "neocog/picture/picture.h"

typedef struct {
    uint32_t width, height;
    uint32_t block_width;
    uint16_t bits, type, photometric, samples, planar;
    size_t channels; /* the samples that are colour: the first one or three */
} layout;

static layout layout_of(TIFF *tiff)
{
    layout self = {.photometric = UINT16_MAX};
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &self.width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &self.height);
    TIFFGetField(tiff, TIFFIsTiled(tiff) ? TIFFTAG_TILEWIDTH : TIFFTAG_IMAGEWIDTH,
                 &self.block_width);
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &self.photometric);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &self.bits);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLEFORMAT, &self.type);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &self.samples);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_PLANARCONFIG, &self.planar);
    self.channels = self.photometric == PHOTOMETRIC_RGB ? 3 : 1;
    return self;
}

bool ncg_tiff_has_plain_samples(TIFF *tiff)
{
    layout self = layout_of(tiff);
    uint16_t compression = COMPRESSION_NONE;
    TIFFGetField(tiff, TIFFTAG_COMPRESSION, &compression);
    bool wide = self.bits == 16 || self.bits == 32 || self.bits == 64;
    bool whole_numbers = self.type <= SAMPLEFORMAT_INT || self.type == SAMPLEFORMAT_VOID;
    return self.photometric <= PHOTOMETRIC_RGB && self.samples >= self.channels &&
           compression != COMPRESSION_OJPEG && self.block_width > 0 &&
           (whole_numbers ? wide || (self.bits >= 8 && self.bits < 16)
                          : wide && self.type == SAMPLEFORMAT_IEEEFP);
}

/* libtiff puts whole bytes in the machine's order. Others are packed, the high bit first. */
static uint64_t bits_at(const uint8_t *row, size_t index, unsigned bits)
{
    union {
        uint16_t of_16;
        uint32_t of_32;
        uint64_t of_64;
    } word = {.of_64 = 0};
    switch (bits) {
    case 16:
        memcpy(&word, row + 2 * index, 2);
        return word.of_16;
    case 32:
        memcpy(&word, row + 4 * index, 4);
        return word.of_32;
    case 64:
        memcpy(&word, row + 8 * index, 8);
        return word.of_64;
    default:
        for (size_t bit = index * bits; bit < (index + 1) * bits; bit++) {
            word.of_64 = word.of_64 << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
        }
        return word.of_64;
    }
}

static double from_half(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023);
    double size = exponent == 31 ? INFINITY
                  : exponent > 0 ? ldexp(1024 + fraction, exponent - 25)
                                 : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

static double sample_at(const layout *self, const uint8_t *row, size_t index)
{
    uint64_t bits = bits_at(row, index, self->bits);
    if (self->type == SAMPLEFORMAT_INT) {
        uint64_t sign = UINT64_C(1) << (self->bits - 1);
        return (double)(int64_t)((bits ^ sign) - sign);
    }
    if (self->type != SAMPLEFORMAT_IEEEFP) {
        return (double)bits;
    }
    union {
        uint32_t bits;
        float value;
    } single = {(uint32_t)bits};
    union {
        uint64_t bits;
        double value;
    } full = {bits};
    return self->bits == 16 ? from_half(bits) : self->bits == 32 ? single.value : full.value;
}

static uint8_t level_at(const layout *self, const uint8_t *row, size_t index, ncg_levels *levels)
{
    if (self->bits == 8 && self->type != SAMPLEFORMAT_INT) {
        return row[index];
    }
    double sample = sample_at(self, row, index);
    uint8_t level = ncg_byte_level(levels, sample);
    /* As libtiff has it, grey that fills 16 bits is its high byte. */
    bool high_byte = self->channels == 1 && levels->white == UINT16_MAX && !levels->refitted;
    return high_byte ? (uint8_t)((unsigned)sample >> 8) : level;
}

static void expect_levels(const layout *self, ncg_levels *levels)
{
    double count = ldexp(1, self->bits);
    double black = self->type == SAMPLEFORMAT_INT ? -count / 2 : 0;
    ncg_expect_levels(levels, black, self->type == SAMPLEFORMAT_IEEEFP ? 1 : black + count - 1);
}

typedef struct {
    TIFF *tiff;
    layout layout;
    uint8_t *block;
    size_t stride;   /* of a block's rows */
    uint8_t *pixels; /* one band of the picture */
    ncg_levels *levels;
} band_reader;

/* False if libtiff fails. */
static bool read_block(band_reader *self, uint32_t left, uint32_t top, size_t rows, uint16_t plane)
{
    const layout *form = &self->layout;
    TIFF *tiff = self->tiff;
    tmsize_t wanted = (tmsize_t)(rows * self->stride);
    tmsize_t read =
        TIFFIsTiled(tiff)
            ? TIFFReadTile(tiff, self->block, left, top, 0, plane)
            : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), self->block, wanted);
    if (read < wanted) {
        return false;
    }
    bool planes = form->planar == PLANARCONFIG_SEPARATE;
    size_t step = planes ? 1 : form->samples;
    size_t channels = planes ? 1 : form->channels;
    size_t columns = NCG_MIN(form->block_width, form->width - left);
    uint8_t flip = form->photometric == PHOTOMETRIC_MINISWHITE ? 255 : 0;
    for (size_t y = 0; y < rows; y++) {
        const uint8_t *row = self->block + y * self->stride;
        uint8_t *to = self->pixels + (y * form->width + left) * form->channels + plane;
        for (size_t x = 0; x < columns; x++, to += form->channels) {
            for (size_t channel = 0; channel < channels; channel++) {
                to[channel] = flip ^ level_at(form, row, x * step + channel, self->levels);
            }
        }
    }
    return true;
}

static bool read_bands(band_reader *self, uint32_t band, ncg_sink *sink)
{
    const layout *form = &self->layout;
    size_t planes = form->planar == PLANARCONFIG_SEPARATE ? form->channels : 1;
    for (uint32_t top = 0; top < form->height; top += band) {
        size_t rows = NCG_MIN(band, form->height - top);
        for (uint64_t left = 0; left < form->width; left += form->block_width) {
            for (size_t plane = 0; plane < planes; plane++) {
                if (!read_block(self, (uint32_t)left, top, rows, (uint16_t)plane)) {
                    return false;
                }
            }
        }
        for (size_t y = 0; y < rows; y++) {
            sink->row(sink, self->pixels + y * form->width * form->channels,
                      form->channels == 3 ? NEOCOG_RGB : NEOCOG_GREY);
        }
    }
    return true;
}

neocog_status ncg_tiff_read_samples(TIFF *tiff, uint32_t band, const char *cause, ncg_sink *sink)
{
    band_reader self = {tiff, layout_of(tiff), .levels = &sink->levels};
    NCG_TRY(sink->shape(sink, self.layout.width, self.layout.height));
    expect_levels(&self.layout, self.levels);
    bool tiled = TIFFIsTiled(tiff);
    tmsize_t block_bytes = tiled ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
    self.stride = (size_t)(tiled ? TIFFTileRowSize(tiff) : TIFFScanlineSize(tiff));
    if (self.stride == 0 || (size_t)block_bytes / self.stride < band ||
        block_bytes > INT64_C(16) * NCG_MAX_PIXELS) {
        return ncg_fail_damaged(sink, "its strips or tiles have an impossible size");
    }
    self.block = calloc((size_t)block_bytes, 1);
    self.pixels = calloc((size_t)self.layout.width * band, self.layout.channels);
    neocog_status status = NEOCOG_OK;
    if (!self.block || !self.pixels) {
        status = ncg_fail_memory(sink->error);
    } else if (!read_bands(&self, band, sink)) {
        status = ncg_fail_damaged(sink, "%s", cause);
    }
    free(self.pixels);
    free(self.block);
    return status;
}

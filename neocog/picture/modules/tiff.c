/* The first page of a TIFF, through libtiff. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tiffio.h>

#include "neocog/picture/decoder.h"

typedef struct {
    const uint8_t *bytes;
    size_t size;
    toff_t at;
    char cause[1024]; /* the length that TIFFRGBAImageBegin() asks for */
} reader;

static tmsize_t read_bytes(thandle_t handle, void *to, tmsize_t wanted)
{
    reader *self = handle;
    size_t start = NCG_MIN(self->at, self->size);
    size_t count = NCG_MIN((size_t)wanted, self->size - start);
    memcpy(to, self->bytes + start, count);
    self->at += count;
    return (tmsize_t)count;
}

static toff_t seek(thandle_t handle, toff_t offset, int from)
{
    reader *self = handle;
    self->at = offset + (from == SEEK_CUR ? self->at : from == SEEK_END ? self->size : 0);
    return self->at;
}

static toff_t size_of(thandle_t handle)
{
    return ((reader *)handle)->size;
}

static int close_nothing(thandle_t handle)
{
    (void)handle;
    return 0;
}

/* From version 4.5, a file can have handlers of its own. Before, libtiff can only be silenced. */
#if TIFFLIB_VERSION >= 20221213
NCG_PRINTF(4, 0)
static int keep_message(TIFF *tiff, void *user, const char *where, const char *format,
                        va_list arguments)
{
    (void)tiff, (void)where;
    reader *self = user;
    if (self) {
        vsnprintf(self->cause, sizeof self->cause, format, arguments);
    }
    return 1;
}

static TIFF *open_quietly(reader *self)
{
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options) {
        return NULL;
    }
    TIFFOpenOptionsSetErrorHandlerExtR(options, keep_message, self);
    TIFFOpenOptionsSetWarningHandlerExtR(options, keep_message, NULL);
    TIFF *tiff = TIFFClientOpenExt("file", "rm", self, read_bytes, read_bytes, seek, close_nothing,
                                   size_of, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    return tiff;
}
#else
static TIFF *open_quietly(reader *self)
{
    TIFFSetErrorHandler(NULL);
    TIFFSetWarningHandler(NULL);
    return TIFFClientOpen("file", "rm", self, read_bytes, read_bytes, seek, close_nothing, size_of,
                          NULL, NULL);
}
#endif

static neocog_status read_bands(reader *self, TIFFRGBAImage *image, uint32_t band, ncg_sink *sink)
{
    uint32_t *pixels = calloc((size_t)image->width * band, sizeof *pixels);
    neocog_status status = pixels ? NEOCOG_OK : ncg_fail_memory(sink->error);
    image->req_orientation = image->orientation; /* as stored */
    sink->orientation = image->orientation;
    for (uint32_t top = 0; status == NEOCOG_OK && top < image->height; top += band) {
        uint32_t rows = NCG_MIN(band, image->height - top);
        image->row_offset = (int)top;
        if (!TIFFRGBAImageGet(image, pixels, image->width, rows)) {
            status = ncg_fail_damaged(sink, "%s", self->cause);
        }
        for (size_t y = 0; y < rows; y++) {
            sink->row(sink, (const uint8_t *)(pixels + y * image->width), NEOCOG_RGBA);
        }
    }
    free(pixels);
    return status;
}

static neocog_status read_picture(reader *self, TIFF *tiff, ncg_sink *sink)
{
    uint32_t width = 0;
    uint32_t height = 0;
    uint32_t band = 0; /* the rows that are stored together */
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &height);
    TIFFGetFieldDefaulted(tiff, TIFFIsTiled(tiff) ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP,
                          &band);
    band = NCG_MAX(NCG_MIN(band, height), 1);
    int working_bytes = (int)(UINT64_C(8) * band / NCG_MAX(height, band));
    NCG_TRY(sink->start(sink, (ncg_header){width, height, working_bytes, false}));

    /* Told that the colours have been multiplied by alpha already, libtiff leaves them alone. */
    uint16_t extras = 0;
    uint16_t *kinds = NULL;
    if (TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &extras, &kinds) && extras == 1) {
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &(uint16_t){EXTRASAMPLE_ASSOCALPHA});
    }
    TIFFRGBAImage image;
    if (!TIFFRGBAImageBegin(&image, tiff, 1, self->cause)) {
        return ncg_fail_damaged(sink, "%s", self->cause);
    }
    neocog_status status = read_bands(self, &image, band, sink);
    TIFFRGBAImageEnd(&image);
    return status;
}

static neocog_status decode(const uint8_t *bytes, size_t size, ncg_sink *sink)
{
    reader self = {bytes, size, 0, "it is cut short or damaged"};
    TIFF *tiff = open_quietly(&self);
    if (!tiff) {
        return ncg_fail_damaged(sink, "%s", self.cause);
    }
    neocog_status status = read_picture(&self, tiff, sink);
    TIFFClose(tiff);
    return status;
}

NCG_MODULE_TABLE ncg_codec neocog_module = {{NCG_CODEC_VERSION, "libtiff"}, decode};

/* The first page of a TIFF that is no thumbnail, through libtiff. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "neocog/picture/exif.h"
#include "neocog/picture/formats/modules/tiff_samples.h"

enum { MAX_DIRECTORIES = 16 };

typedef struct {
    const uint8_t *bytes;
    size_t size;
    toff_t at;
    ncg_sink *sink;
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

/* Without this, libtiff's conversion to RGBA refuses uncompressed tiles of under 1024 bytes. */
static int map(thandle_t handle, void **bytes, toff_t *size)
{
    *bytes = (void *)((reader *)handle)->bytes;
    *size = size_of(handle);
    return 1;
}

/* From version 4.5, a file can have handlers of its own. Before, libtiff can only be silenced. */
#if TIFFLIB_VERSION >= 20221213
NCG_PRINTF(4, 0)
static int keep_message(TIFF *tiff, void *user, const char *where, const char *format,
                        va_list arguments)
{
    (void)tiff, (void)where;
    reader *self = user;
    vsnprintf(self->cause, sizeof self->cause, format, arguments);
    return 1;
}

/* Most warnings are about tags, but libjpeg's are about the pixels. */
NCG_PRINTF(4, 0)
static int keep_damage(TIFF *tiff, void *user, const char *where, const char *format,
                       va_list arguments)
{
    (void)tiff;
    ncg_sink *sink = user;
    if (where && strcmp(where, "JPEGLib") == 0) {
        vsnprintf(sink->damage, sizeof sink->damage, format, arguments);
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
    TIFFOpenOptionsSetWarningHandlerExtR(options, keep_damage, self->sink);
    TIFF *tiff = TIFFClientOpenExt("file", "r", self, read_bytes, read_bytes, seek, close_nothing,
                                   size_of, map, NULL, options);
    TIFFOpenOptionsFree(options);
    return tiff;
}
#else
static TIFF *open_quietly(reader *self)
{
    TIFFSetErrorHandler(NULL);
    TIFFSetWarningHandler(NULL);
    return TIFFClientOpen("file", "r", self, read_bytes, read_bytes, seek, close_nothing, size_of,
                          map, NULL);
}
#endif

static neocog_status read_bands(reader *self, TIFFRGBAImage *image, uint32_t band, ncg_sink *sink)
{
    uint32_t *pixels = calloc((size_t)image->width * band, sizeof *pixels);
    neocog_status status = pixels ? NEOCOG_OK : ncg_fail_memory(sink->error);
    image->req_orientation = image->orientation; /* as stored */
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

/* For palettes, inks, YCbCr and the like. */
static neocog_status read_as_rgba(reader *self, TIFF *tiff, uint32_t band, ncg_sink *sink)
{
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
    neocog_status status = sink->shape(sink, image.width, image.height);
    if (status == NEOCOG_OK) {
        status = read_bands(self, &image, band, sink);
    }
    TIFFRGBAImageEnd(&image);
    return status;
}

typedef struct {
    toff_t offset;
    uint32_t width, height;
    uint32_t kind; /* FILETYPE_ bits */
} directory;

static directory current_directory(TIFF *tiff)
{
    directory current = {.offset = TIFFCurrentDirOffset(tiff)};
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &current.width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &current.height);
    TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &current.kind);
    return current;
}

/* It is marked as one; or it is small, and the other is a far larger picture of its shape. */
static bool is_thumbnail_of(directory small, directory large)
{
    if (large.kind & FILETYPE_MASK || large.width <= small.width) {
        return false;
    }
    double shapes = (double)small.width * large.height / ((double)small.height * large.width);
    return small.kind & FILETYPE_REDUCEDIMAGE ||
           (NCG_MAX(small.width, small.height) <= 256 && large.width >= 4 * small.width &&
            fabs(shapes - 1) < 0.15);
}

/* From the first directory, it looks at that one's children and then at the pages after it. */
static directory find_picture(TIFF *tiff)
{
    const directory first = current_directory(tiff);
    directory best = first;
    uint16_t count = 0;
    toff_t *listed = NULL;
    toff_t children[MAX_DIRECTORIES];
    count =
        TIFFGetField(tiff, TIFFTAG_SUBIFD, &count, &listed) ? NCG_MIN(count, MAX_DIRECTORIES) : 0;
    for (int i = 0; i < count; i++) {
        children[i] = listed[i]; /* which goes with its directory */
    }
    for (int i = 0; i < count + MAX_DIRECTORIES; i++) {
        if (i < count ? TIFFSetSubDirectory(tiff, children[i])
                      : TIFFSetDirectory(tiff, (tdir_t)(i - count))) {
            directory next = current_directory(tiff);
            best = is_thumbnail_of(best, next) ? next : best;
        } else if (i >= count) {
            break;
        }
    }
    return best;
}

static int orientation_of(TIFF *tiff)
{
    uint16_t orientation = 0;
    uint32_t size = 0;
    const uint8_t *packet = NULL;
    if (TIFFGetField(tiff, TIFFTAG_ORIENTATION, &orientation)) {
        return orientation;
    }
    return TIFFGetField(tiff, TIFFTAG_XMLPACKET, &size, &packet) ? ncg_xmp_orientation(packet, size)
                                                                 : 0;
}

static neocog_status read_picture(reader *self, TIFF *tiff, ncg_sink *sink)
{
    int first_orientation = orientation_of(tiff);
    directory picture = find_picture(tiff);
    if (!TIFFSetSubDirectory(tiff, picture.offset)) {
        return ncg_fail_damaged(sink, "%s", self->cause);
    }
    int orientation = orientation_of(tiff);
    sink->orientation = orientation ? orientation : first_orientation;
    uint32_t band = 0; /* the rows that are stored together */
    TIFFGetFieldDefaulted(tiff, TIFFIsTiled(tiff) ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP,
                          &band);
    band = NCG_MAX(NCG_MIN(band, picture.height), 1);
    int working_bytes = (int)(UINT64_C(8) * band / NCG_MAX(picture.height, band));
    NCG_TRY(sink->start(sink, (ncg_header){picture.width, picture.height, working_bytes, false}));
    return ncg_tiff_has_plain_samples(tiff) ? ncg_tiff_read_samples(tiff, band, self->cause, sink)
                                            : read_as_rgba(self, tiff, band, sink);
}

static neocog_status decode(const uint8_t *bytes, size_t size, ncg_sink *sink)
{
    reader self = {bytes, size, 0, sink, "it is cut short or damaged"};
    TIFF *tiff = open_quietly(&self);
    if (!tiff) {
        return ncg_fail_damaged(sink, "%s", self.cause);
    }
    neocog_status status = read_picture(&self, tiff, sink);
    TIFFClose(tiff);
    return status;
}

NCG_MODULE_TABLE ncg_codec neocog_module = {{NCG_CODEC_VERSION, "libtiff"}, decode, NULL};

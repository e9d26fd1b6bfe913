/* PNG, through libpng. Alpha and gamma are left aside, so that a PNG gives the values that the same
 * picture has in any other format. */
#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "neocog/picture/bytes.h"
#include "neocog/picture/decoder.h"
#include "neocog/picture/exif.h"

enum { SIGNATURE_BYTES = 8, CHUNK_FRAME_BYTES = 12, MAX_XMP_BYTES = 1 << 20 };

typedef struct {
    const uint8_t *next;
    size_t left;
    ncg_sink *sink;
    neocog_status status;
    uint8_t *rows;
} reader;

static void fail(png_structp png, const char *cause)
{
    reader *self = png_get_error_ptr(png);
    self->status = ncg_fail_damaged(self->sink, "%s", cause);
    png_longjmp(png, 1);
}

static void ignore(png_structp png, const char *warning)
{
    (void)png, (void)warning;
}

static void read_bytes(png_structp png, png_bytep to, size_t count)
{
    reader *self = png_get_io_ptr(png);
    if (count > self->left) {
        png_error(png, "it is cut short");
    }
    memcpy(to, self->next, count);
    self->next += count;
    self->left -= count;
}

/* In place. */
static void narrow_row(uint8_t *row, size_t samples, ncg_levels *levels)
{
    for (size_t i = 0; i < samples; i++) {
        row[i] = ncg_byte_level(levels, ncg_big_endian(row + 2 * i, 2));
    }
}

/* It stops after the last row and its checksum, so the file's end marker is not needed. */
static neocog_status read_picture(reader *self, png_structp png, png_infop info)
{
    /* Of the other chunks, some inflate to megabytes. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* the sink has its own */
    png_read_info(png, info);
    size_t width = png_get_image_width(png, info);
    size_t height = png_get_image_height(png, info);
    int channels = png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR ? 3 : 1;
    int sample_bytes = png_get_bit_depth(png, info) == 16 ? 2 : 1;
    int passes = png_set_interlace_handling(png);
    ncg_sink *sink = self->sink;
    NCG_TRY(sink->start(sink, (ncg_header){(int64_t)width, (int64_t)height,
                                           passes > 1 ? channels * sample_bytes : 0, false}));

    png_set_expand(png);
    png_set_strip_alpha(png);
    png_read_update_info(png, info);
    size_t stride = png_get_rowbytes(png, info);
    size_t samples = stride / (size_t)sample_bytes;
    NCG_TRY(sink->shape(sink, (int64_t)samples / channels, (int64_t)height));
    ncg_expect_levels(&sink->levels, 0, UINT16_MAX);
    size_t rows_held = passes > 1 ? height : 1;
    self->rows = calloc(rows_held, stride);
    if (!self->rows) {
        return ncg_fail_memory(sink->error);
    }
    for (int pass = 1; pass <= passes; pass++) {
        for (size_t y = 0; y < height; y++) {
            uint8_t *row = self->rows + y % rows_held * stride;
            png_read_row(png, row, NULL);
            if (pass == passes && sample_bytes == 2) {
                narrow_row(row, samples, &sink->levels);
            }
            if (pass == passes) {
                sink->row(sink, row, channels == 3 ? NEOCOG_RGB : NEOCOG_GREY);
            }
        }
    }
    return NEOCOG_OK;
}

/* An iTXt chunk is a keyword, whether it is compressed and how, two names, and the text. */
static int orientation_in_text(const uint8_t *chunk, size_t size)
{
    static const char keyword[] = "XML:com.adobe.xmp";
    size_t at = sizeof keyword + 2;
    if (size < at || memcmp(chunk, keyword, sizeof keyword) != 0) {
        return 0;
    }
    for (int names = 0; names < 2 && at < size; at++) {
        names += chunk[at] == '\0';
    }
    if (!chunk[sizeof keyword]) {
        return ncg_xmp_orientation(chunk + at, size - at);
    }
    uLongf length = MAX_XMP_BYTES;
    uint8_t *text = malloc(length);
    bool inflated = text && uncompress(text, &length, chunk + at, size - at) == Z_OK;
    int orientation = inflated ? ncg_xmp_orientation(text, length) : 0;
    free(text);
    return orientation;
}

/* The data of the next chunk of a type, or NULL. Each is (length, type, data, checksum). */
static const uint8_t *next_chunk(const uint8_t *bytes, size_t size, const char *type, size_t *at,
                                 size_t *length)
{
    while (size - *at >= CHUNK_FRAME_BYTES) {
        const uint8_t *chunk = bytes + *at;
        *length = ncg_big_endian(chunk, 4);
        if (*length > size - *at - CHUNK_FRAME_BYTES || memcmp(chunk + 4, "IEND", 4) == 0) {
            break;
        }
        *at += CHUNK_FRAME_BYTES + *length;
        if (memcmp(chunk + 4, type, 4) == 0) {
            return chunk + 8;
        }
    }
    return NULL;
}

static int orientation_of(const uint8_t *bytes, size_t size)
{
    enum { MAX_TEXTS = 32 };
    size_t at = SIGNATURE_BYTES;
    size_t length;
    const uint8_t *chunk = next_chunk(bytes, size, "eXIf", &at, &length);
    int orientation = chunk ? ncg_exif_orientation(chunk, length) : 0;
    at = SIGNATURE_BYTES;
    for (int i = 0; i < MAX_TEXTS && orientation == 0 &&
                    (chunk = next_chunk(bytes, size, "iTXt", &at, &length));
         i++) {
        orientation = orientation_in_text(chunk, length);
    }
    return orientation;
}

static void read_guarded(reader *self, png_structp png, png_infop info)
{
    if (setjmp(png_jmpbuf(png)) == 0) {
        png_set_read_fn(png, self, read_bytes);
        self->status = read_picture(self, png, info);
    }
}

neocog_status ncg_decode_png(const uint8_t *bytes, size_t size, ncg_sink *sink)
{
    reader self = {.next = bytes, .left = size, .sink = sink};
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &self, fail, ignore);
    png_infop info = png_create_info_struct(png);
    if (info) {
        read_guarded(&self, png, info);
    } else {
        self.status = ncg_fail_memory(sink->error);
    }
    png_destroy_read_struct(&png, &info, NULL);
    free(self.rows);
    if (self.status == NEOCOG_OK) {
        sink->orientation = orientation_of(bytes, size);
    }
    return self.status;
}

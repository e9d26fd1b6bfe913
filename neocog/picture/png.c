/* PNG, through libpng. Alpha and gamma are left aside, so that a PNG gives the values that the same
 * picture has in any other format. */
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "neocog/picture/decoder.h"
#include "neocog/picture/exif.h"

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

static neocog_status read_picture(reader *self, png_structp png, png_infop info)
{
    /* Of the other chunks, some inflate to megabytes. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "eXIf", 1);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* the sink has its own */
    png_read_info(png, info);
    size_t width = png_get_image_width(png, info);
    size_t height = png_get_image_height(png, info);
    int channels = png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR ? 3 : 1;
    int passes = png_set_interlace_handling(png);
    ncg_sink *sink = self->sink;
    NCG_TRY(sink->start(
        sink, (ncg_header){(int64_t)width, (int64_t)height, passes > 1 ? channels : 0, false}));

    png_set_expand(png);
    png_set_scale_16(png);
    png_set_strip_alpha(png);
    png_read_update_info(png, info);
    size_t stride = png_get_rowbytes(png, info);
    size_t rows_held = passes > 1 ? height : 1;
    self->rows = calloc(rows_held, stride);
    if (!self->rows) {
        return ncg_fail_memory(sink->error);
    }
    for (int pass = 1; pass <= passes; pass++) {
        for (size_t y = 0; y < height; y++) {
            uint8_t *row = self->rows + y % rows_held * stride;
            png_read_row(png, row, NULL);
            if (pass == passes) {
                sink->row(sink, row, channels == 3 ? NEOCOG_RGB : NEOCOG_GREY);
            }
        }
    }
    png_read_end(png, info);
    png_uint_32 exif_size;
    png_bytep exif;
    if (png_get_eXIf_1(png, info, &exif_size, &exif)) {
        sink->orientation = ncg_exif_orientation(exif, exif_size);
    }
    return NEOCOG_OK;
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
    return self.status;
}

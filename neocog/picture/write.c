#include "neocog/picture/write.h"

#include <png.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <jpeglib.h>

#include "base/file.h"
#include "neocog/context/context.h"

enum { JPEG_QUALITY = 92, SMALL_PIXELS = 1 << 14, LARGE_PIXELS = 1 << 22 };

static png_image describe_png(const ncg_picture *picture)
{
    bool large = (size_t)picture->width * picture->height > LARGE_PIXELS;
    return (png_image){.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)picture->width,
                       .height = (png_uint_32)picture->height,
                       .format = picture->channels == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY,
                       .flags = large ? PNG_IMAGE_FLAG_FAST : 0};
}

static ssize_t write_to_output(void *output, const char *bytes, size_t count)
{
    ncg_output_write(output, bytes, count);
    return (ssize_t)count;
}

typedef struct {
    struct jpeg_compress_struct jpeg;
    struct jpeg_error_mgr errors;
    jmp_buf escape;
} jpeg_writer;

static void escape(j_common_ptr jpeg)
{
    longjmp(*(jmp_buf *)jpeg->client_data, 1);
}

static bool compress(jpeg_writer *self, const ncg_picture *picture, int quality, FILE *file)
{
    struct jpeg_compress_struct *jpeg = &self->jpeg;
    if (setjmp(self->escape) != 0) {
        return false;
    }
    jpeg_create_compress(jpeg);
    jpeg_stdio_dest(jpeg, file);
    jpeg->image_width = (JDIMENSION)picture->width;
    jpeg->image_height = (JDIMENSION)picture->height;
    jpeg->input_components = picture->channels;
    jpeg->in_color_space = picture->channels == 3 ? JCS_RGB : JCS_GRAYSCALE;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, quality, TRUE);
    /* The standard tables would be a quarter of a thumbnail. */
    jpeg->optimize_coding = (size_t)picture->width * picture->height <= SMALL_PIXELS;
    jpeg_start_compress(jpeg, TRUE);
    while (jpeg->next_scanline < jpeg->image_height) {
        JSAMPROW row = ncg_picture_at(picture, 0, (int)jpeg->next_scanline);
        jpeg_write_scanlines(jpeg, &row, 1);
    }
    jpeg_finish_compress(jpeg);
    return true;
}

static bool write_jpeg(const ncg_picture *picture, int quality, FILE *file)
{
    jpeg_writer self = {.jpeg.client_data = &self.escape};
    self.jpeg.err = jpeg_std_error(&self.errors);
    self.errors.error_exit = escape;
    bool written = compress(&self, picture, quality, file);
    jpeg_destroy_compress(&self.jpeg);
    return written;
}

static ssize_t write_to_buffer(void *buffer, const char *bytes, size_t count)
{
    ncg_buffer_add(buffer, bytes, count);
    return (ssize_t)count;
}

bool ncg_add_jpeg(ncg_buffer *buffer, const ncg_picture *picture, int quality)
{
    FILE *file = fopencookie(buffer, "w", (cookie_io_functions_t){.write = write_to_buffer});
    bool encoded = file && write_jpeg(picture, quality, file);
    if (file) {
        fclose(file);
    }
    return encoded && !buffer->failed;
}

static bool write_png(const ncg_picture *picture, FILE *file)
{
    png_image png = describe_png(picture);
    return png_image_write_to_stdio(&png, file, 0, picture->pixels, 0, NULL) != 0;
}

neocog_status ncg_write_picture(neocog_context *context, const ncg_picture *picture,
                                const char *path)
{
    ncg_error *error = &context->error;
    const char *dot = strrchr(path, '.');
    bool jpeg = dot && (strcasecmp(dot, ".jpg") == 0 || strcasecmp(dot, ".jpeg") == 0);
    if (jpeg && NCG_MAX(picture->width, picture->height) > JPEG_MAX_DIMENSION) {
        return ncg_fail(error, NEOCOG_ERROR_LIMIT, "%s: too large for JPEG; name it .png", path);
    }
    ncg_output output;
    NCG_TRY(ncg_output_open(&output, path, error));
    /* The output keeps a failed write for the commit, so an encoder can lack only memory. */
    FILE *file = fopencookie(&output, "w", (cookie_io_functions_t){.write = write_to_output});
    bool encoded =
        file && (jpeg ? write_jpeg(picture, JPEG_QUALITY, file) : write_png(picture, file));
    if (file) {
        fclose(file);
    }
    if (!encoded) {
        ncg_output_discard(&output);
        return ncg_memory_was_for(error, ncg_fail_memory(error), "%s", path);
    }
    return ncg_finish_output(context, &output);
}

neocog_status neocog_crop_encode(neocog_context *context, const uint8_t *crop, uint8_t *png,
                                 size_t *size)
{
    if (!crop || !png || !size) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "neocog_crop_encode needs a crop, and room for the PNG and its size");
    }
    png_image image = describe_png(&(ncg_picture){NULL, NEOCOG_SIDE, NEOCOG_SIDE, .channels = 1});
    *size = NEOCOG_CROP_PNG_BYTES;
    if (!png_image_write_to_memory(&image, png, size, 0, crop, 0, NULL)) {
        *size = 0;
        return ncg_fail_memory(&context->error);
    }
    return NEOCOG_OK;
}

neocog_status neocog_crop_save(neocog_context *context, const uint8_t *crop, const char *path)
{
    if (!crop || !path) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "neocog_crop_save needs a crop and a path");
    }
    ncg_picture picture = {(uint8_t *)crop, NEOCOG_SIDE, NEOCOG_SIDE, .channels = 1};
    return ncg_write_picture(context, &picture, path);
}

neocog_status neocog_picture_save(neocog_context *context, neocog_picture picture, const char *path)
{
    if (!picture.pixels || !path || picture.width < 1 || picture.height < 1 ||
        (size_t)picture.width * (size_t)picture.height > NCG_MAX_PIXELS ||
        (picture.channels != 1 && picture.channels != 3)) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "neocog_picture_save needs a picture of 1 or 3 channels, and a path");
    }
    ncg_picture same = {(uint8_t *)picture.pixels, picture.width, picture.height,
                        .channels = picture.channels};
    return ncg_write_picture(context, &same, path);
}

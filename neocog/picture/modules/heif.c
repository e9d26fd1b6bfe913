/* The main picture of a HEIC file, through libheif, which turns it upright itself. */
#include <libheif/heif.h>
#include <pthread.h>

#include "neocog/picture/decoder.h"

#define HAS_INIT (LIBHEIF_NUMERIC_VERSION >= 0x010d0000)

/* It loads the plug-ins that decode. */
static void start_library(void)
{
#if HAS_INIT
    heif_init(NULL);
#endif
}

static neocog_status report(struct heif_error error, ncg_sink *sink)
{
    if (error.code == heif_error_Ok) {
        return NEOCOG_OK;
    }
    if (error.subcode == heif_suberror_Security_limit_exceeded) {
        return ncg_fail(sink->error, NEOCOG_ERROR_LIMIT, "%s; make the picture smaller",
                        error.message);
    }
    if (error.subcode == heif_suberror_Unsupported_codec) {
        return ncg_fail(sink->error, NEOCOG_ERROR_UNSUPPORTED,
                        "libheif has no decoder for it; install libheif-plugin-libde265 for HEIC, "
                        "or libheif-plugin-dav1d for AVIF");
    }
    return ncg_fail_damaged(sink, "%s", error.message);
}

static neocog_status give_rows(const struct heif_image *image, int width, int height,
                               ncg_sink *sink)
{
    int stride;
    const uint8_t *rows = heif_image_get_plane_readonly(image, heif_channel_interleaved, &stride);
    if (!rows || heif_image_get_width(image, heif_channel_interleaved) < width ||
        heif_image_get_height(image, heif_channel_interleaved) < height) {
        return ncg_fail_damaged(sink, "it is smaller than its header says");
    }
    for (int y = 0; y < height; y++) {
        sink->row(sink, rows + (size_t)y * stride, NEOCOG_RGB);
    }
    return NEOCOG_OK;
}

static neocog_status read_picture(const struct heif_image_handle *handle, ncg_sink *sink)
{
    int width = heif_image_handle_get_width(handle);
    int height = heif_image_handle_get_height(handle);
    NCG_TRY(sink->start(sink, (ncg_header){width, height, 8, false}));
    struct heif_image *image = NULL;
    NCG_TRY(report(
        heif_decode_image(handle, &image, heif_colorspace_RGB, heif_chroma_interleaved_RGB, NULL),
        sink));
    neocog_status status = give_rows(image, width, height, sink);
    heif_image_release(image);
    return status;
}

static neocog_status read_file(struct heif_context *file, const uint8_t *bytes, size_t size,
                               ncg_sink *sink)
{
#if HAS_INIT
    heif_context_set_max_decoding_threads(file, 0);
#endif
    struct heif_image_handle *handle;
    NCG_TRY(report(heif_context_read_from_memory_without_copy(file, bytes, size, NULL), sink));
    NCG_TRY(report(heif_context_get_primary_image_handle(file, &handle), sink));
    neocog_status status = read_picture(handle, sink);
    heif_image_handle_release(handle);
    return status;
}

static neocog_status decode(const uint8_t *bytes, size_t size, ncg_sink *sink)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
    struct heif_context *file = heif_context_alloc();
    if (!file) {
        return ncg_fail_memory(sink->error);
    }
    neocog_status status = read_file(file, bytes, size, sink);
    heif_context_free(file);
    return status;
}

NCG_MODULE_TABLE ncg_codec neocog_module = {{NCG_CODEC_VERSION, "libheif"}, decode};

/* The main picture of a HEIC file, through libheif, which turns it upright itself. */
#include <libheif/heif.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "neocog/picture/bytes.h"
#include "neocog/picture/decoder.h"
#include "neocog/picture/exif.h"

#define HAS_INIT (LIBHEIF_NUMERIC_VERSION >= 0x010d0000)

/* libheif holds a picture twice over, at three bytes a pixel. */
enum { MAX_PIXELS = 100000000 };

typedef struct {
    const uint8_t *bytes;
    size_t size;
    ncg_sink *sink;
} reader;

static void load_plugins(void)
{
#if HAS_INIT
    heif_init(NULL);
#endif
}

static void start_library(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_plugins);
}

static neocog_status check_hevc(ncg_error *error)
{
    start_library();
    if (!heif_have_decoder_for_format(heif_compression_HEVC)) {
        return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED,
                        "this libheif has no HEVC decoder, so it reads no HEIC picture; install "
                        "libheif-plugin-libde265 (on Fedora, libheif-freeworld)");
    }
    return NEOCOG_OK;
}

/* In the file's first box, which lists them. */
static bool has_brand(const reader *self, const char *brand)
{
    return memmem(self->bytes, NCG_MIN(ncg_big_endian(self->bytes, 4), self->size), brand, 4);
}

/* iOS 18 adds an HDR version of the photo, of type "tmap", and links the photo's metadata and
 * auxiliary pictures to both. Before 1.18, libheif refuses the whole file for those links. */
static bool needs_version_1_18(const reader *self, struct heif_error error)
{
    return heif_get_version_number() < 0x01120000 && error.code == heif_error_Invalid_input &&
           (strstr(error.message, "Too many auxiliary image references") ||
            strstr(error.message, "Metadata not correctly assigned") ||
            (has_brand(self, "tmap") &&
             error.subcode == heif_suberror_Nonexisting_item_referenced));
}

static neocog_status report(const reader *self, struct heif_error error)
{
    ncg_sink *sink = self->sink;
    if (error.code == heif_error_Ok) {
        return NEOCOG_OK;
    }
    if (error.subcode == heif_suberror_Security_limit_exceeded) {
        return ncg_fail(sink->error, NEOCOG_ERROR_LIMIT, "%s; make the picture smaller",
                        error.message);
    }
    if (error.code == heif_error_Memory_allocation_error) {
        return ncg_fail_memory(sink->error);
    }
    bool av1 = has_brand(self, "avif");
    if (!av1) {
        NCG_TRY(check_hevc(sink->error));
    }
    if (needs_version_1_18(self, error)) {
        return ncg_fail(sink->error, NEOCOG_ERROR_UNSUPPORTED,
                        "photos from iOS 18 and later need libheif 1.18, and this is %s; install a "
                        "newer libheif, or export the photo as JPEG",
                        heif_get_version());
    }
    if (error.subcode == heif_suberror_Unsupported_codec ||
        (av1 && !heif_have_decoder_for_format(heif_compression_AV1))) {
        return ncg_fail(sink->error, NEOCOG_ERROR_UNSUPPORTED,
                        "libheif has no decoder for it (%s); install that plug-in of libheif",
                        error.message);
    }
    return ncg_fail_damaged(sink, "%.*s", (int)strcspn(error.message, "\n"), error.message);
}

static neocog_status give_rows(const struct heif_image *image, ncg_header header, ncg_sink *sink)
{
    int stride;
    const uint8_t *rows = heif_image_get_plane_readonly(image, heif_channel_interleaved, &stride);
    if (!rows || heif_image_get_width(image, heif_channel_interleaved) < header.width ||
        heif_image_get_height(image, heif_channel_interleaved) < header.height) {
        return ncg_fail_damaged(sink, "it is smaller than its header says");
    }
    /* What lies beyond is the padding of HEVC's blocks. */
    NCG_TRY(sink->shape(sink, header.width, header.height));
    for (int y = 0; y < header.height; y++) {
        sink->row(sink, rows + (size_t)y * stride, NEOCOG_RGB);
    }
    return NEOCOG_OK;
}

/* In the first block of metadata of a type. EXIF's begins with the offset of its TIFF header. */
static int orientation_in(const struct heif_image_handle *handle, const char *type)
{
    heif_item_id id;
    if (heif_image_handle_get_list_of_metadata_block_IDs(handle, type, &id, 1) < 1) {
        return 0;
    }
    size_t size = heif_image_handle_get_metadata_size(handle, id);
    uint8_t *block = size > 4 ? malloc(size) : NULL;
    int orientation = 0;
    if (block && heif_image_handle_get_metadata(handle, id, block).code == heif_error_Ok) {
        size_t start = NCG_MIN(4 + (size_t)ncg_big_endian(block, 4), size);
        orientation = strcmp(type, "Exif") == 0 ? ncg_exif_orientation(block + start, size - start)
                                                : ncg_xmp_orientation(block, size);
    }
    free(block);
    return orientation;
}

/* The file's own boxes turn the picture, and metadata as a rule only repeats what they say. Before
 * 1.16, libheif does not tell whether there are any. */
static int orientation_of(const reader *self, const struct heif_image_handle *handle)
{
    int in_xmp = orientation_in(handle, "mime");
    bool only_there = in_xmp > 1 && orientation_in(handle, "Exif") == 0 &&
                      !memmem(self->bytes, self->size, "\0\0\0\x09irot", 8) &&
                      !memmem(self->bytes, self->size, "\0\0\0\x09imir", 8);
    return only_there ? in_xmp : 0;
}

static neocog_status read_picture(const reader *self, const struct heif_image_handle *handle)
{
    ncg_sink *sink = self->sink;
    ncg_header header = {heif_image_handle_get_width(handle), heif_image_handle_get_height(handle),
                         8, false};
    NCG_TRY(sink->start(sink, header));
    if (!sink->unbounded && header.width * header.height > MAX_PIXELS) {
        return ncg_fail(sink->error, NEOCOG_ERROR_LIMIT,
                        "%d by %d pixels is past the limit of %d megapixels for this format, which "
                        "is decoded whole; save it as JPEG, or make it smaller",
                        (int)header.width, (int)header.height, MAX_PIXELS / 1000000);
    }
    sink->orientation = orientation_of(self, handle);
    struct heif_image *image = NULL;
    NCG_TRY(report(self, heif_decode_image(handle, &image, heif_colorspace_RGB,
                                           heif_chroma_interleaved_RGB, NULL)));
    neocog_status status = give_rows(image, header, sink);
    heif_image_release(image);
    return status;
}

static neocog_status read_file(const reader *self, struct heif_context *file)
{
#if HAS_INIT
    heif_context_set_max_decoding_threads(file, 0);
#endif
    struct heif_image_handle *handle;
    NCG_TRY(report(
        self, heif_context_read_from_memory_without_copy(file, self->bytes, self->size, NULL)));
    NCG_TRY(report(self, heif_context_get_primary_image_handle(file, &handle)));
    neocog_status status = read_picture(self, handle);
    heif_image_handle_release(handle);
    return status;
}

static neocog_status decode(const uint8_t *bytes, size_t size, ncg_sink *sink)
{
    start_library();
    struct heif_context *file = heif_context_alloc();
    if (!file) {
        return ncg_fail_memory(sink->error);
    }
    neocog_status status = read_file(&(reader){bytes, size, sink}, file);
    heif_context_free(file);
    return status;
}

NCG_MODULE_TABLE ncg_codec neocog_module = {{NCG_CODEC_VERSION, "libheif"}, decode, check_hevc};

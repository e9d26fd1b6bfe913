#include "neocog/picture/formats.h"

#include <string.h>

static bool has_at(const uint8_t *head, size_t size, size_t at, const char *text, size_t length)
{
    return size >= at + length && memcmp(head + at, text, length) == 0;
}

#define HAS_AT(at, literal) has_at(head, size, (at), (literal), sizeof(literal) - 1)

static bool is_jpeg(const uint8_t *head, size_t size)
{
    return HAS_AT(0, "\xff\xd8\xff");
}

static bool is_png(const uint8_t *head, size_t size)
{
    return HAS_AT(0, "\x89PNG");
}

/* Text may begin with "P1 " too, but hardly with a number or a comment after it. */
static bool is_pnm(const uint8_t *head, size_t size)
{
    size_t at = 2;
    while (at < size && head[at] && strchr(" \t\n\v\f\r", head[at])) {
        at++;
    }
    return size > 2 && head[0] == 'P' && head[1] >= '1' && head[1] <= '6' &&
           (at == size || head[at] == '#' || (at > 2 && head[at] >= '0' && head[at] <= '9'));
}

/* The zeros are the high bytes of the header's size. */
static bool is_bmp(const uint8_t *head, size_t size)
{
    return HAS_AT(0, "BM") && HAS_AT(15, "\0\0\0");
}

static bool is_gif(const uint8_t *head, size_t size)
{
    return HAS_AT(0, "GIF87a") || HAS_AT(0, "GIF89a");
}

static bool is_tiff(const uint8_t *head, size_t size)
{
    return HAS_AT(0, "II*\0") || HAS_AT(0, "MM\0*") || HAS_AT(0, "II+\0") || HAS_AT(0, "MM\0+");
}

static bool is_webp(const uint8_t *head, size_t size)
{
    return HAS_AT(0, "RIFF") && HAS_AT(8, "WEBP");
}

/* Videos have the same box, with other brands. */
static bool is_heic(const uint8_t *head, size_t size)
{
    return HAS_AT(4, "ftyphei") || HAS_AT(4, "ftyphev") || HAS_AT(4, "ftypmif1") ||
           HAS_AT(4, "ftypmsf1") || HAS_AT(4, "ftypavif");
}

const ncg_format ncg_formats[] = {
    {"JPEG", is_jpeg, ncg_decode_jpeg, .library = "libjpeg-turbo"},
    {"PNG", is_png, ncg_decode_png, .library = "libpng"},
    {"PNM", is_pnm, ncg_decode_pnm, .library = "built in"},
    {"BMP", is_bmp, ncg_decode_bmp, .library = "built in"},
    {"GIF", is_gif, NULL, "gif", "giflib", "libgif-dev"},
    {"TIFF", is_tiff, NULL, "tiff", "libtiff", "libtiff-dev"},
    {"WebP", is_webp, NULL, "webp", "libwebp", "libwebp-dev"},
    {"HEIC", is_heic, NULL, "heif", "libheif", "libheif-dev"},
};
const size_t ncg_format_count = NCG_COUNT(ncg_formats);

const ncg_format *ncg_find_format(const uint8_t *head, size_t size)
{
    for (size_t i = 0; i < ncg_format_count; i++) {
        if (ncg_formats[i].matches(head, size)) {
            return &ncg_formats[i];
        }
    }
    return NULL;
}

neocog_status ncg_format_decoder(const ncg_format *format, ncg_decoder **decode, ncg_error *error)
{
    *decode = format->decode;
    if (format->module) {
        const void *table;
        if (ncg_module_load(format->module, NCG_CODEC_VERSION, format->package, &table, error) !=
            NEOCOG_OK) {
            return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED, "%s needs %s, and %s", format->name,
                            format->library, error->text);
        }
        *decode = ((const ncg_codec *)table)->decode;
    }
    return NEOCOG_OK;
}

#include "neocog/picture/formats.h"

#include <string.h>

#include "neocog/picture/bytes.h"
#include "neocog/picture/exif.h"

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

/* CR2, CR3, CRW, ORF, RW2, RAF, MRW, X3F and IIQ have signatures. The others look like TIFF. */
static bool is_raw(const uint8_t *head, size_t size)
{
    return (HAS_AT(0, "II*\0") && HAS_AT(8, "CR\2")) || HAS_AT(4, "ftypcrx ") ||
           HAS_AT(6, "HEAPCCDR") || HAS_AT(0, "IIRO\10") || HAS_AT(0, "IIRS\10") ||
           HAS_AT(0, "MMOR\0") || HAS_AT(0, "IIU\0") || HAS_AT(0, "FUJIFILMCCD-RAW") ||
           HAS_AT(0, "\0MRM") || HAS_AT(0, "FOVb") || (HAS_AT(8, "IIII") && HAS_AT(13, "waR")) ||
           ncg_tiff_is_raw(head, size);
}

static bool is_tiff(const uint8_t *head, size_t size)
{
    return (HAS_AT(0, "II*\0") || HAS_AT(0, "MM\0*") || HAS_AT(0, "II+\0") || HAS_AT(0, "MM\0+")) &&
           !is_raw(head, size);
}

static bool is_webp(const uint8_t *head, size_t size)
{
    return HAS_AT(0, "RIFF") && HAS_AT(8, "WEBP");
}

/* The first box of HEIC, AVIF and many videos lists the brands that the file conforms to. */
static bool has_brand(const uint8_t *head, size_t size, const char *brand)
{
    size_t end = HAS_AT(4, "ftyp") ? NCG_MIN(ncg_big_endian(head, 4), size) : 0;
    for (size_t at = 8; at < end; at += 4) {
        if (has_at(head, end, at, brand, 4)) {
            return true;
        }
    }
    return false;
}

static bool is_avif(const uint8_t *head, size_t size)
{
    return has_brand(head, size, "avif") || has_brand(head, size, "avis");
}

/* libheif reads a still AVIF too. */
static bool is_heic(const uint8_t *head, size_t size)
{
    return HAS_AT(4, "ftyphei") || HAS_AT(4, "ftyphev") || HAS_AT(4, "ftypmif1") ||
           HAS_AT(4, "ftypavif") || (HAS_AT(4, "ftypmsf1") && !is_avif(head, size));
}

/* Bare, or in its container. */
static bool is_jxl(const uint8_t *head, size_t size)
{
    return HAS_AT(0, "\xff\x0a") || HAS_AT(0, "\0\0\0\x0cJXL \r\n\x87\n");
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
    {"AVIF", is_avif, NULL, "avif", "libavif", "libavif-dev"},
    {"JPEG XL", is_jxl, NULL, "jxl", "libjxl", "libjxl-dev"},
    {"camera raw", is_raw, NULL, "raw", "LibRaw", "libraw-dev"},
};
const size_t ncg_format_count = NCG_COUNT(ncg_formats);

static const ncg_format *find_from(size_t first, const uint8_t *head, size_t size)
{
    for (size_t i = first; i < ncg_format_count; i++) {
        if (ncg_formats[i].matches(head, size)) {
            return &ncg_formats[i];
        }
    }
    return NULL;
}

const ncg_format *ncg_find_format(const uint8_t *head, size_t size)
{
    return find_from(0, head, size);
}

static neocog_status load_codec(const ncg_format *format, ncg_codec *codec, ncg_error *error)
{
    *codec = (ncg_codec){.decode = format->decode};
    if (format->module) {
        const void *table;
        neocog_status status =
            ncg_module_load(format->module, NCG_CODEC_VERSION, format->package, &table, error);
        if (status == NEOCOG_ERROR_UNSUPPORTED) {
            return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED, "%s needs %s, and %s", format->name,
                            format->library, error->text);
        }
        NCG_TRY(status);
        *codec = *(const ncg_codec *)table;
    }
    return NEOCOG_OK;
}

static neocog_status decode_as(const ncg_format *format, const uint8_t *bytes, size_t size,
                               ncg_sink *sink)
{
    ncg_codec codec;
    NCG_TRY(load_codec(format, &codec, sink->error));
    neocog_status status = codec.decode(bytes, size, sink);
    if (status == NEOCOG_OK && ncg_refit_levels(&sink->levels)) {
        status = codec.decode(bytes, size, sink);
    }
    if (status == NEOCOG_ERROR_FORMAT) {
        /* Some libraries report a failed allocation as damage. */
        bool may_be_memory = format->module && ncg_memory_limit() != SIZE_MAX;
        ncg_set_error(
            sink->error, "unreadable %s picture: %s; %scopy or save it again", format->name,
            sink->error->text,
            may_be_memory
                ? "it may not fit under the limit on memory, so raise that (ulimit -v), or "
                : "");
    }
    return status;
}

neocog_status ncg_decode(const uint8_t *bytes, size_t size, ncg_sink *sink)
{
    const ncg_format *format = ncg_find_format(bytes, size);
    if (size == 0) {
        return ncg_fail_damaged(sink, "the file is empty; copy the picture again");
    }
    if (!format) {
        return ncg_fail_damaged(sink, "not a picture of a known format; give JPEG, PNG, PNM, BMP, "
                                      "GIF, TIFF, WebP, HEIC, AVIF, JPEG XL or camera raw");
    }
    /* Where two libraries read a file, either will do. */
    neocog_status status = NEOCOG_ERROR_UNSUPPORTED;
    for (; format && status == NEOCOG_ERROR_UNSUPPORTED;
         format = find_from((size_t)(format - ncg_formats) + 1, bytes, size)) {
        status = decode_as(format, bytes, size, sink);
    }
    return status;
}

neocog_status ncg_check_format(const ncg_format *format, ncg_error *error)
{
    ncg_codec codec;
    NCG_TRY(load_codec(format, &codec, error));
    return codec.check ? codec.check(error) : NEOCOG_OK;
}

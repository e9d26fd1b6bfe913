#include "neocog/draw/page.h"

#include <string.h>

#include "base/text.h"

enum { CONTROL_PICTURES = 0x2400, REPLACEMENT = 0xfffd };

void ncg_page_text(ncg_buffer *page, const char *text)
{
    size_t size = strlen(text);
    for (size_t at = 0; at < size;) {
        uint32_t code;
        size_t length = ncg_utf8_character((const uint8_t *)text + at, size - at, &code);
        if (length == 0 || (code >= 0x7f && code < 0xa0)) {
            ncg_add_utf8(page, REPLACEMENT);
        } else if (code < 0x80 && code >= ' ' && strchr("&<>\"'", (int)code)) {
            ncg_buffer_printf(page, "&#%u;", code);
        } else {
            ncg_add_utf8(page, code < ' ' ? CONTROL_PICTURES + code : code);
        }
        at += NCG_MAX(length, 1);
    }
}

static void add_base64(ncg_buffer *page, const uint8_t *bytes, size_t count)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < count; at += 3) {
        size_t taken = NCG_MIN(count - at, 3);
        uint32_t bits = 0;
        for (size_t i = 0; i < taken; i++) {
            bits |= (uint32_t)bytes[at + i] << (16 - 8 * i);
        }
        char group[] = "====";
        for (size_t i = 0; i <= taken; i++) {
            group[i] = digits[bits >> (18 - 6 * i) & 63];
        }
        ncg_buffer_add(page, group, 4);
    }
}

neocog_status ncg_page_crop(neocog_context *context, ncg_buffer *page, const uint8_t *crop,
                            const char *caption)
{
    uint8_t png[NEOCOG_CROP_PNG_BYTES];
    size_t size;
    NCG_TRY(neocog_crop_encode(context, crop, png, &size));
    ncg_buffer_printf(page, "<img alt=\"");
    ncg_page_text(page, caption);
    ncg_buffer_printf(page, "\" src=\"data:image/png;base64,");
    add_base64(page, png, size);
    ncg_buffer_printf(page, "\">");
    return NEOCOG_OK;
}

void ncg_page_share(ncg_buffer *page, size_t part, size_t whole)
{
    if (whole == 0) {
        ncg_buffer_printf(page, "–");
    } else {
        ncg_buffer_printf(page, "%.1f%%", 100.0 * (double)part / (double)whole);
    }
}

#include "base/text.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { REPLACEMENT = 0xfffd };

size_t ncg_utf8_character(const uint8_t *text, size_t size, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (size == 0) {
        return 0;
    }
    *code = text[0];
    if (text[0] < 0x80) {
        return 1;
    }
    size_t length = (size_t)__builtin_clz(~((uint32_t)text[0] << 24));
    if (length < 2 || length > 4 || length > size) {
        return 0;
    }
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80) {
            return 0;
        }
        *code = *code << 6 | (text[i] & 0x3fU);
    }
    bool surrogate = *code >= 0xd800 && *code < 0xe000;
    return *code < smallest[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

bool ncg_is_utf8(const uint8_t *text, size_t size)
{
    for (size_t at = 0, length; at < size; at += length) {
        uint32_t code;
        length = ncg_utf8_character(text + at, size - at, &code);
        if (length == 0) {
            return false;
        }
    }
    return true;
}

void ncg_add_utf8(ncg_buffer *buffer, uint32_t code)
{
    static const uint8_t lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t length = 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    uint8_t bytes[4];
    for (size_t i = length - 1; i > 0; i--, code >>= 6) {
        bytes[i] = (uint8_t)(0x80 | (code & 0x3f));
    }
    bytes[0] = (uint8_t)(lead[length] | code);
    ncg_buffer_add(buffer, bytes, length);
}

static void add_utf16(ncg_buffer *buffer, const uint8_t *text, size_t size, size_t high)
{
    for (size_t at = 0; at + 2 <= size; at += 2) {
        uint32_t code = (uint32_t)text[at + high] << 8 | text[at + 1 - high];
        if ((code & 0xfc00) == 0xd800 && at + 4 <= size && (text[at + 2 + high] & 0xfc) == 0xdc) {
            at += 2;
            uint32_t low = (text[at + high] & 3U) << 8 | text[at + 1 - high];
            code = 0x10000 + ((code & 0x3ff) << 10 | low);
        }
        ncg_add_utf8(buffer, (code & 0xfffff800) == 0xd800 ? REPLACEMENT : code);
    }
}

static void add_windows_1252(ncg_buffer *buffer, const uint8_t *text, size_t size)
{
    /* 0x80 to 0x9f; the rest is Latin-1. */
    static const uint16_t special[32] = {
        0x20ac, 0x81,   0x201a, 0x192,  0x201e, 0x2026, 0x2020, 0x2021, 0x2c6,  0x2030, 0x160,
        0x2039, 0x152,  0x8d,   0x17d,  0x8f,   0x90,   0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
        0x2013, 0x2014, 0x2dc,  0x2122, 0x161,  0x203a, 0x153,  0x9d,   0x17e,  0x178};
    for (size_t i = 0; i < size; i++) {
        ncg_add_utf8(buffer, (text[i] & 0xe0) == 0x80 ? special[text[i] - 0x80] : text[i]);
    }
}

void ncg_add_as_utf8(ncg_buffer *buffer, const uint8_t *text, size_t size)
{
    ncg_buffer_reserve(buffer, size);
    if (size >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0)) {
        add_utf16(buffer, text + 2, size - 2, text[0] == 0xff);
        return;
    }
    if (size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0) {
        text += 3;
        size -= 3;
    }
    if (ncg_is_utf8(text, size)) {
        ncg_buffer_add(buffer, text, size);
    } else {
        add_windows_1252(buffer, text, size);
    }
}

char *ncg_next_line(char **cursor)
{
    char *line = *cursor;
    if (*line == '\0') {
        return NULL;
    }
    char *end = line + strcspn(line, "\r\n");
    *cursor = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    *end = '\0';
    return line;
}

char *ncg_trim(char *text)
{
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length > 0 && (text[length - 1] == ' ' || text[length - 1] == '\t')) {
        text[--length] = '\0';
    }
    return text;
}

/* Returns what to give to leave_c_locale(). */
static locale_t enter_c_locale(void)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : (locale_t)0;
}

static void leave_c_locale(locale_t before)
{
    if (before) {
        freelocale(uselocale(before));
    }
}

bool ncg_parse_number(const char **cursor, double *value)
{
    char *end;
    locale_t before = enter_c_locale();
    *value = strtod(*cursor, &end);
    leave_c_locale(before);
    if (end == *cursor || !isfinite(*value)) {
        return false;
    }
    *cursor = end;
    return true;
}

void ncg_add_number(ncg_buffer *buffer, float value)
{
    locale_t before = enter_c_locale();
    ncg_buffer_printf(buffer, "%.9g", (double)value);
    leave_c_locale(before);
}

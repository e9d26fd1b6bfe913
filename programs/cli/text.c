#include "programs/cli/text.h"

#include <ctype.h>
#include <string.h>
#include <wchar.h>

enum { NOT_UTF8 = -1 };

/* The character at `text` and its length. A byte that begins none is NOT_UTF8, of length 1. */
static int32_t read_character(const char *text, int *length)
{
    const unsigned char *bytes = (const unsigned char *)text;
    int more = (bytes[0] >= 0xc2) + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    *length = 1;
    if (more == 0 || bytes[0] > 0xf4) {
        return bytes[0] < 0x80 ? bytes[0] : NOT_UTF8;
    }
    int32_t code = bytes[0] & (0x3f >> more);
    for (int i = 1; i <= more; i++) {
        if (bytes[i] >> 6 != 2) {
            return NOT_UTF8;
        }
        code = code * 64 + bytes[i] % 64;
    }
    bool overlong = more > 1 && code < 1 << (5 * more + 1);
    if (overlong || code > 0x10ffff || code >> 11 == 0xd800 >> 11) {
        return NOT_UTF8;
    }
    *length += more;
    return code;
}

/* With the line separators, and the marks that turn the rest of a line around. */
static bool is_control(int32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

/* Writes the printable ASCII at *text, up to a quote or a backslash: all there is of most text. */
static int write_ordinary(FILE *file, const char **text)
{
    const char *end = *text;
    while (*end >= ' ' && *end <= '~' && *end != '"' && *end != '\\') {
        end++;
    }
    int length = (int)(end - *text);
    if (file) {
        fwrite_unlocked(*text, 1, (size_t)length, file);
    }
    *text = end;
    return length;
}

/* Returns the columns taken. */
static int write_character(FILE *file, const char *text, int length, bool escaped)
{
    for (int i = 0; file && i < length; i++) {
        fprintf(file, escaped ? "\\x%02x" : "%c", (unsigned char)text[i]);
    }
    int width = escaped ? 4 * length : wcwidth(read_character(text, &length));
    return width < 0 ? 1 : width;
}

int cli_write_plain(FILE *file, const char *text)
{
    int width = write_ordinary(file, &text);
    while (*text) {
        int length;
        bool escaped = is_control(read_character(text, &length));
        width += write_character(file, text, length, escaped);
        text += length;
        width += write_ordinary(file, &text);
    }
    return width;
}

bool cli_write_json(FILE *file, const char *text)
{
    bool exact = true;
    putc_unlocked('"', file);
    for (int length; write_ordinary(file, &text), *text; text += length) {
        int32_t code = read_character(text, &length);
        exact = exact && code != NOT_UTF8;
        if (is_control(code)) {
            fprintf(file, "\\u%04x", code == NOT_UTF8 ? 0xfffd : code);
        } else {
            fprintf(file, "%s%.*s", length == 1 ? "\\" : "", length, text);
        }
    }
    putc_unlocked('"', file);
    return exact;
}

void cli_write_json_path(FILE *file, const char *key, const char *path)
{
    if (!cli_write_json(file, path)) {
        fprintf(file, ", \"%s_hex\": \"", key);
        for (const char *at = path; *at; at++) {
            fprintf(file, "%02x", (unsigned char)*at);
        }
        fputc('"', file);
    }
}

void cli_write_csv(FILE *file, const char *text, bool terminal)
{
    /* Past any apostrophes of its own, so that a reader can take one off and have the text. */
    const char *rest = text + strspn(text, "'");
    char first = rest[strspn(rest, " ")];
    bool formula = first != '\0' && strchr("=+-@\t\r\n", first) && strcmp(text, "-") != 0;
    /* Spreadsheets in many countries split at semicolons. */
    const char *quote = text[strcspn(text, "\",;\t\r\n")] || text[0] == ' ' ? "\"" : "";
    fputs_unlocked(quote, file);
    fputs_unlocked(formula ? "'" : "", file);
    for (int length; write_ordinary(file, &text), *text; text += length) {
        int32_t code = read_character(text, &length);
        fputs_unlocked(code == '"' ? "\"" : "", file);
        write_character(file, text, length, terminal ? is_control(code) : code == NOT_UTF8);
    }
    fputs_unlocked(quote, file);
}

/* FNV-1a. */
uint64_t cli_hash(const char *text)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (; *text; text++) {
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    }
    return hash;
}

void cli_file_name(const char *text, char name[CLI_FILE_NAME_BYTES])
{
    enum { ROOM_AT_END = 24 };
    const char *at = text;
    int used = 0;
    name[0] = '\0';
    for (int length; *at && used < CLI_FILE_NAME_BYTES - ROOM_AT_END; at += length) {
        int32_t code = read_character(at, &length);
        bool like_escape =
            code == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
        bool escaped = is_control(code) || code == '/' || code == '\\' || like_escape ||
                       (code == '.' && at == text);
        for (int i = 0; i < length; i++) {
            used += snprintf(name + used, 4, escaped ? "%%%02X" : "%c", (unsigned char)at[i]);
        }
    }
    if (*at) {
        snprintf(name + used, 10, "-%08x", (uint32_t)cli_hash(text));
    }
}

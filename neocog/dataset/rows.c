#include "neocog/dataset/rows.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"

enum { CHUNK_BYTES = 16384, MARK_BYTES = 2 };

/* Without a mark, the zero bytes beside ASCII letters tell the order. */
static const char *find_utf16_mark(const uint8_t *bytes, size_t count)
{
    if (count < 2) {
        return NULL;
    }
    if ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] != 0 && bytes[1] == 0)) {
        return "\xff\xfe";
    }
    return (bytes[0] == 0xfe && bytes[1] == 0xff) || bytes[0] == 0 ? "\xfe\xff" : NULL;
}

static void read_chunk(ncg_row_reader *rows)
{
    uint8_t marked[MARK_BYTES + CHUNK_BYTES + 2];
    uint8_t *chunk = marked + MARK_BYTES;
    size_t count = fread(chunk, 1, CHUNK_BYTES, rows->file);
    if (rows->bytes_read == 0) {
        rows->utf16_mark = find_utf16_mark(chunk, count);
    }
    if (rows->utf16_mark) {
        /* A surrogate pair must stay in one chunk. */
        size_t high = rows->utf16_mark[0] == '\xff';
        if (count == CHUNK_BYTES && (chunk[count - 2 + high] & 0xfc) == 0xd8) {
            count += fread(chunk + count, 1, 2, rows->file);
        }
        memcpy(marked, rows->utf16_mark, MARK_BYTES);
        ncg_add_as_utf8(&rows->window, marked, MARK_BYTES + count);
    } else {
        ncg_buffer_add(&rows->window, chunk, count);
    }
    rows->bytes_read += count;
}

static neocog_status fill_window(ncg_row_reader *rows, ncg_error *error)
{
    ncg_buffer *window = &rows->window;
    while (window->size - rows->at < NCG_MAX_LINE_BYTES + 2 && !feof(rows->file)) {
        if (rows->at > 0) {
            window->size -= rows->at;
            memmove(window->data, window->data + rows->at, window->size + 1);
            rows->at = 0;
        }
        read_chunk(rows);
        if (ferror(rows->file)) {
            return ncg_fail_system(error, rows->path, "read it", errno);
        }
        if (window->failed) {
            return ncg_fail_memory(error);
        }
    }
    return NEOCOG_OK;
}

neocog_status ncg_rows_load(ncg_row_reader *rows, bool *more, ncg_error *error)
{
    NCG_TRY(fill_window(rows, error));
    size_t left = rows->window.size - rows->at;
    *more = left > 0;
    if (!*more) {
        return NEOCOG_OK;
    }
    const char *line = (const char *)rows->window.data + rows->at;
    size_t length = strcspn(line, "\r\n");
    if (length > NCG_MAX_LINE_BYTES) {
        return ncg_fail(error, NEOCOG_ERROR_LIMIT,
                        "%s: line %zu is longer than the %d bytes that a list's line may have; "
                        "give one picture a line",
                        rows->path, rows->lines_passed + 1, NCG_MAX_LINE_BYTES);
    }
    if (length < left && line[length] == '\0') {
        return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                        "%s: neither a picture nor a list, for line %zu is not text; save a list "
                        "as CSV",
                        rows->path, rows->lines_passed + 1);
    }
    return NEOCOG_OK;
}

/* The bytes of a blank at `text`. Those that cannot be seen count: no-break and zero-width spaces,
 * byte order marks, and the end of a DOS file. */
static size_t blank_length(const char *text, char separator)
{
    if (*text == ' ' || *text == '\t' || *text == '\x1a') {
        return *text != separator;
    }
    if (strncmp(text, "\xc2\xa0", 2) == 0) {
        return 2;
    }
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 || strncmp(text, "\xe2\x80\x8b", 3) == 0 ? 3 : 0;
}

static const char *skip_blanks(const char *text, char separator)
{
    for (size_t length; (length = blank_length(text, separator)) > 0;) {
        text += length;
    }
    return text;
}

char *ncg_trim_cell(char *cell)
{
    char *end = cell + strlen(cell);
    for (size_t back = 1; back <= 3 && back <= (size_t)(end - cell); back++) {
        if (blank_length(end - back, '\0') == back) {
            end -= back;
            *end = '\0';
            back = 0;
        }
    }
    return cell + (skip_blanks(cell, '\0') - cell);
}

static bool ends_cell(char character, char separator)
{
    return character == separator || character == '\r' || character == '\n' || character == '\0';
}

/* Where the quotes that open at `cell` close. NULL if they do not enclose just the cell: then they
 * are part of it, as in "Bo" Diddley. */
static const char *closing_quote(const char *cell, const char *limit, char separator)
{
    for (const char *at = cell + 1; *cell == '"' && at < limit; at++) {
        if (*at == '"' && at + 1 < limit && at[1] == '"') {
            at++;
        } else if (*at == '"') {
            const char *after = skip_blanks(at + 1, separator);
            return after <= limit && ends_cell(*after, separator) ? at : NULL;
        }
    }
    return NULL;
}

char *ncg_split_cell(const char **cursor, const char *limit, char separator, char **room,
                     size_t *lines)
{
    const char *at = *cursor;
    char *cell = *room;
    char *to = cell;
    const char *first = skip_blanks(at, separator);
    const char *close = first < limit ? closing_quote(first, limit, separator) : NULL;
    if (close) {
        for (at = first + 1; at < close; at += *at == '"' ? 2 : 1) {
            *lines += *at == '\n';
            *to++ = *at;
        }
        at = skip_blanks(close + 1, separator);
    }
    while (at < limit && !ends_cell(*at, separator)) {
        *to++ = *at++;
    }
    *to = '\0';
    *cursor = at;
    *room = to + 1;
    /* No blank begins or ends with a visible ASCII character. */
    bool bare = to > cell && (signed char)cell[0] > ' ' && (signed char)to[-1] > ' ';
    return bare ? cell : ncg_trim_cell(cell);
}

void ncg_rows_split(const ncg_row_reader *rows, char separator, ncg_text_row *row)
{
    const char *start = (const char *)rows->window.data + rows->at;
    const char *limit = start + NCG_MIN(rows->window.size - rows->at, (size_t)NCG_MAX_LINE_BYTES);
    const char *at = start;
    char *to = row->text;
    row->count = 0;
    row->lines = 1;
    for (int column = 0;; column++, at++) {
        char *cell = ncg_split_cell(&at, limit, separator, &to, &row->lines);
        if (column < NCG_MAX_CELLS) {
            row->cells[column] = cell;
            row->count = *cell ? column + 1 : row->count;
        }
        if (at >= limit || *at != separator || separator == '\n') {
            break;
        }
    }
    at += at[0] == '\r';
    at += at[0] == '\n';
    row->length = (size_t)(at - start);
}

const char *ncg_cell_at(const ncg_text_row *row, int column)
{
    return column < row->count ? row->cells[column] : "";
}

const char *ncg_unguard_cell(const char *cell)
{
    const char *rest = cell + strspn(cell, "'");
    rest += strspn(rest, " ");
    return cell + (cell[0] == '\'' && *rest && strchr("=+-@\t\r\n", *rest));
}

void ncg_rows_pass(ncg_row_reader *rows, const ncg_text_row *row)
{
    rows->at += row->length;
    rows->lines_passed += row->lines;
}

size_t ncg_rows_position(const ncg_row_reader *rows)
{
    size_t waiting = (rows->window.size - rows->at) * (rows->utf16_mark ? 2 : 1);
    return rows->bytes_read - NCG_MIN(waiting, rows->bytes_read);
}

void ncg_rows_release(ncg_row_reader *rows)
{
    fclose(rows->file);
    ncg_buffer_release(&rows->window);
}

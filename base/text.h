/* Text as people's files have it. */
#ifndef NCG_BASE_TEXT_H
#define NCG_BASE_TEXT_H

#include "base/memory.h"

/* The bytes in the UTF-8 character at `text`, or 0 if what is there (of `size` bytes) is not one.
 */
size_t ncg_utf8_character(const uint8_t *text, size_t size, uint32_t *code);
bool ncg_is_utf8(const uint8_t *text, size_t size);
void ncg_add_utf8(ncg_buffer *buffer, uint32_t code);

/* Adds a text to the buffer as UTF-8 without a byte order mark. It may be UTF-8, UTF-16 with a
 * mark, or, failing those, Windows-1252. */
void ncg_add_as_utf8(ncg_buffer *buffer, const uint8_t *text, size_t size);

/* Cuts the line at *cursor out of its text, in place, and moves the cursor past its LF, CR LF or
 * CR. NULL at the end. */
char *ncg_next_line(char **cursor);
/* Drops spaces and tabs from both ends, in place. */
char *ncg_trim(char *text);

/* Reads a finite number with a decimal point, whatever the locale, and moves the cursor past it. */
bool ncg_parse_number(const char **cursor, double *value);
/* Writes a float so that ncg_parse_number() gives it back, whatever the locale. */
void ncg_add_number(ncg_buffer *buffer, float value);

#endif

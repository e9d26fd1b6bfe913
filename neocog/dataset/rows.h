/* A text file as rows of cells, read through a window of fixed size. */
#ifndef NCG_DATASET_ROWS_H
#define NCG_DATASET_ROWS_H

#include <stdio.h>

#include "base/memory.h"

enum { NCG_MAX_LINE_BYTES = 16384, NCG_MAX_CELLS = 256 };

/* Start from all zeros but for the file and its path. */
typedef struct {
    FILE *file;
    const char *path;
    ncg_buffer window; /* UTF-16 has become UTF-8 here; anything else is as it was */
    size_t at;
    size_t lines_passed;
    size_t bytes_read;
    const char *utf16_mark; /* NULL for text of single bytes */
} ncg_row_reader;

typedef struct {
    char *cells[NCG_MAX_CELLS]; /* without their quotes and the blanks around them */
    int count;                  /* up to the last cell that is not empty */
    size_t length, lines;       /* what it takes of the window, with its line end */
    char text[NCG_MAX_LINE_BYTES + 1];
} ncg_text_row;

/* Brings the next row into the window. `more` is false at the end. */
neocog_status ncg_rows_load(ncg_row_reader *rows, bool *more, ncg_error *error);
/* Splits the row that was loaded, which may be done again with another separator. With '\n' the
 * row is one cell. */
void ncg_rows_split(const ncg_row_reader *rows, char separator, ncg_text_row *row);
/* One cell, for rows of any length: copies it from *cursor to *room and returns it trimmed. The
 * cursor stops at the separator or the line's end, and `lines` grows by the line ends in quotes. */
char *ncg_split_cell(const char **cursor, const char *limit, char separator, char **room,
                     size_t *lines);
void ncg_rows_pass(ncg_row_reader *rows, const ncg_text_row *row);
/* Drops blanks from both ends, in place, those that cannot be seen too. */
char *ncg_trim_cell(char *cell);
/* "" past the row's end. */
const char *ncg_cell_at(const ncg_text_row *row, int column);
/* Less the apostrophe that keeps a spreadsheet from running it as a formula. */
const char *ncg_unguard_cell(const char *cell);
/* About how many bytes of the file have been passed. */
size_t ncg_rows_position(const ncg_row_reader *rows);
/* Closes the file too. */
void ncg_rows_release(ncg_row_reader *rows);

#endif

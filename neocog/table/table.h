/* A table: the cells of a text file, or an array of numbers. */
#ifndef NCG_TABLE_TABLE_H
#define NCG_TABLE_TABLE_H

#include "neocog/context/context.h"
#include "neocog/neocog_classic.h"

enum { NCG_MAX_TABLE_COLUMNS = 65536, NCG_MAX_TABLE_ROWS = 100000000 };
#define NCG_MAX_TABLE_BYTES ((size_t)8 << 30)

typedef struct {
    const char *heading;      /* "" if it has none */
    char decimal;             /* '.' or ','; '\0' if the cells leave it in doubt */
    size_t numbers;           /* how many of its cells are numbers */
    const char *const *names; /* NULL, or in answers the text that each number stands for */
} ncg_table_column;

/* Cells lie one after another, each ended by a NUL. */
typedef struct {
    const char *cells;
    size_t line;
    int count;   /* up to the last cell that is not empty */
    int written; /* with the empty ones after it */
} ncg_table_row;

typedef struct {
    const uint8_t *bytes;
    char kind; /* NumPy's letter: f, i or u */
    int size;
    bool swapped;
    size_t row_step, column_step; /* in numbers */
} ncg_number_array;

struct neocog_table {
    ncg_arena arena;
    ncg_buffer contents, row_list;
    const char *name; /* for messages */
    size_t rows;
    int columns;
    bool has_header;
    ncg_table_column *column;
    const ncg_table_row *row; /* NULL for an array */
    ncg_number_array array;
};

/* From a file's bytes, which it takes over. */
neocog_status ncg_table_parse(neocog_context *context, const char *name, ncg_buffer *contents,
                              const neocog_table_options *options, neocog_table **table);
neocog_status ncg_table_parse_text(neocog_context *context, const neocog_table_options *options,
                                   neocog_table *table);
neocog_status ncg_table_parse_npy(neocog_table *table, ncg_error *error);
/* Checks the limits, and makes columns without headings. */
neocog_status ncg_table_shape(neocog_table *table, size_t rows, size_t columns, ncg_error *error);

/* A table of zeros to fill. Its headings and names must be literals or lie in its arena. */
neocog_status ncg_table_new(neocog_context *context, size_t rows, int columns, double **numbers,
                            neocog_table **table);

/* The number in a cell with that decimal mark, or NaN. It may have an exponent, marks between its
 * thousands, a currency sign or a per cent sign. With '\0', either mark must give the same. */
double ncg_cell_number(const char *cell, char decimal);

/* neocog_table_number() for a whole row. */
void ncg_table_row_numbers(const neocog_table *table, size_t row, double *numbers);

/* "TABLE: row 7, column 3 (price): " and then the message. */
void ncg_set_cell_error(ncg_error *error, const neocog_table *table, size_t row, int column,
                        const char *format, ...) NCG_PRINTF(5, 6);
#define ncg_fail_cell(error, ...) (ncg_set_cell_error((error), __VA_ARGS__), NEOCOG_ERROR_DATA)
/* A cell that must be a number within a float's range. */
neocog_status ncg_table_get(const neocog_table *table, size_t row, int column, double *number,
                            ncg_error *error);

typedef struct {
    int count;
    int *places; /* from 0 */
} ncg_selection;

/* The column with that heading, in any letter case if need be; -1 for none, -2 for several. */
int ncg_table_find(const neocog_table *table, const char *heading);
/* The columns that a list names. For NULL it takes those that hold numbers, and warns of the
 * others. None may be in `except`, which may be NULL. */
neocog_status ncg_table_select(neocog_context *context, const neocog_table *table, const char *list,
                               const ncg_selection *except, ncg_arena *arena,
                               ncg_selection *chosen);

/* Packed rows of finite numbers. */
typedef struct {
    const float *values;
    size_t rows;
    int columns;
} ncg_float_rows;

/* The values lie in the arena, or in the table if they were there already. */
neocog_status ncg_table_floats(neocog_context *context, const neocog_table *table,
                               const ncg_selection *chosen, ncg_arena *arena,
                               ncg_float_rows *matrix);

#endif

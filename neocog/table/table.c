/* Making tables, and reading single cells. */
#include "neocog/table/table.h"

#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/half.h"

static neocog_status begin(neocog_context *context, const char *name, neocog_table **table)
{
    *table = calloc(1, sizeof **table);
    if (*table) {
        (*table)->name = ncg_arena_string(&(*table)->arena, name);
    }
    return *table && (*table)->name ? NEOCOG_OK : ncg_fail_memory(&context->error);
}

static neocog_status end(neocog_status status, neocog_table **table)
{
    if (status != NEOCOG_OK) {
        neocog_table_free(*table);
        *table = NULL;
    }
    return status;
}

void neocog_table_free(neocog_table *table)
{
    if (table) {
        ncg_arena_release(&table->arena);
        ncg_buffer_release(&table->contents);
        ncg_buffer_release(&table->row_list);
        free(table);
    }
}

neocog_status ncg_table_shape(neocog_table *table, size_t rows, size_t columns, ncg_error *error)
{
    if (rows == 0 || columns == 0) {
        return ncg_fail(error, NEOCOG_ERROR_DATA, "%s: it has no rows of numbers", table->name);
    }
    if (rows > NCG_MAX_TABLE_ROWS || columns > NCG_MAX_TABLE_COLUMNS) {
        return ncg_fail(error, NEOCOG_ERROR_LIMIT,
                        "%s: %zu rows of %zu columns are past the limit of %d rows or %d columns; "
                        "use a part of it",
                        table->name, rows, columns, NCG_MAX_TABLE_ROWS, NCG_MAX_TABLE_COLUMNS);
    }
    table->rows = rows;
    table->columns = (int)columns;
    table->column = NCG_TAKE(&table->arena, ncg_table_column, columns);
    if (!table->column) {
        return ncg_fail_memory(error);
    }
    for (size_t i = 0; i < columns; i++) {
        table->column[i] = (ncg_table_column){.heading = "", .numbers = rows};
    }
    return NEOCOG_OK;
}

neocog_status ncg_table_parse(neocog_context *context, const char *name, ncg_buffer *contents,
                              const neocog_table_options *options, neocog_table **table)
{
    neocog_status status = begin(context, name, table);
    if (status != NEOCOG_OK) {
        ncg_buffer_release(contents);
        return end(status, table);
    }
    (*table)->contents = *contents;
    bool is_npy = contents->size >= 6 && memcmp(contents->data, "\x93NUMPY", 6) == 0;
    *contents = (ncg_buffer){0};
    return end(is_npy ? ncg_table_parse_npy(*table, &context->error)
                      : ncg_table_parse_text(context, options, *table),
               table);
}

neocog_status neocog_table_read(neocog_context *context, const char *path,
                                const neocog_table_options *options, neocog_table **table)
{
    *table = NULL;
    neocog_table_options ours;
    ncg_read_options(&ours, sizeof ours, options);
    if (!path || !strchr(".,", ours.decimal)) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "a table needs a path, and its decimal mark is a point or a comma");
    }
    ncg_buffer contents = {0};
    neocog_status status = ncg_read_file(path, NCG_MAX_TABLE_BYTES, &contents, &context->error);
    if (status == NEOCOG_OK) {
        status = ncg_table_parse(context, path, &contents, &ours, table);
    }
    ncg_buffer_release(&contents);
    return status;
}

static neocog_status wrap(neocog_context *context, const void *values, int size, size_t rows,
                          int columns, neocog_table **table)
{
    neocog_status status = begin(context, "the array", table);
    if (status == NEOCOG_OK) {
        (*table)->array = (ncg_number_array){values, 'f', size, false, (size_t)columns, 1};
        status = ncg_table_shape(*table, rows, (size_t)NCG_MAX(columns, 0), &context->error);
    }
    return end(status, table);
}

neocog_status neocog_table_of_floats(neocog_context *context, const float *values, size_t rows,
                                     int columns, neocog_table **table)
{
    return wrap(context, values, sizeof *values, values ? rows : 0, columns, table);
}

neocog_status neocog_table_of_doubles(neocog_context *context, const double *values, size_t rows,
                                      int columns, neocog_table **table)
{
    return wrap(context, values, sizeof *values, values ? rows : 0, columns, table);
}

neocog_status ncg_table_new(neocog_context *context, size_t rows, int columns, double **numbers,
                            neocog_table **table)
{
    NCG_TRY(wrap(context, NULL, sizeof **numbers, rows, columns, table));
    *numbers = NCG_TAKE(&(*table)->arena, double, rows *(size_t)columns);
    (*table)->array.bytes = (const uint8_t *)*numbers;
    (*table)->has_header = true;
    return *numbers ? NEOCOG_OK : end(ncg_fail_memory(&context->error), table);
}

size_t neocog_table_rows(const neocog_table *table)
{
    return table->rows;
}

int neocog_table_columns(const neocog_table *table)
{
    return table->columns;
}

const char *neocog_table_heading(const neocog_table *table, int column)
{
    return column >= 0 && column < table->columns ? table->column[column].heading : "";
}

static double array_number(const ncg_number_array *array, size_t row, int column)
{
    const uint8_t *at =
        array->bytes + (row * array->row_step + (size_t)column * array->column_step) * array->size;
    union {
        uint64_t bits;
        float single;
        double number;
    } cell = {0};
    int spare = 64 - 8 * array->size;
    if (array->size == 8) {
        memcpy(&cell, at, 8);
    } else {
        for (int i = 0; i < array->size; i++) {
            cell.bits |= (uint64_t)at[i] << 8 * i;
        }
    }
    cell.bits = array->swapped ? __builtin_bswap64(cell.bits) >> spare : cell.bits;
    if (array->kind != 'f') {
        return array->kind == 'u' ? (double)cell.bits
                                  : (double)((int64_t)(cell.bits << spare) >> spare);
    }
    if (array->size == 2) {
        uint16_t half = (uint16_t)cell.bits;
        return ncg_half_is_finite(half) ? ncg_half_to_float(half) : NAN;
    }
    return array->size == 4 ? cell.single : cell.number;
}

static bool has_cell(const neocog_table *table, size_t row, int column)
{
    return row < table->rows && column >= 0 && column < table->columns;
}

const char *neocog_table_text(const neocog_table *table, size_t row, int column)
{
    if (!has_cell(table, row, column)) {
        return NULL;
    }
    if (!table->row) {
        const char *const *names = table->column[column].names;
        return names ? names[(size_t)array_number(&table->array, row, column)] : NULL;
    }
    if (column >= table->row[row].count) {
        return "";
    }
    const char *cell = table->row[row].cells;
    for (int i = 0; i < column; i++) {
        cell += strlen(cell) + 1;
    }
    return cell;
}

double neocog_table_number(const neocog_table *table, size_t row, int column)
{
    if (!has_cell(table, row, column)) {
        return NAN;
    }
    return table->row ? ncg_cell_number(neocog_table_text(table, row, column),
                                        table->column[column].decimal)
                      : array_number(&table->array, row, column);
}

void ncg_table_row_numbers(const neocog_table *table, size_t row, double *numbers)
{
    const char *cell = table->row ? table->row[row].cells : NULL;
    for (int i = 0; i < table->columns; i++) {
        if (!cell) {
            numbers[i] = array_number(&table->array, row, i);
        } else if (i < table->row[row].count) {
            numbers[i] = ncg_cell_number(cell, table->column[i].decimal);
            cell += strlen(cell) + 1;
        } else {
            numbers[i] = NAN;
        }
    }
}

void neocog_table_numbers(const neocog_table *table, double *numbers)
{
    for (size_t row = 0; row < table->rows; row++) {
        ncg_table_row_numbers(table, row, numbers + row * table->columns);
    }
}

void ncg_set_cell_error(ncg_error *error, const neocog_table *table, size_t row, int column,
                        const char *format, ...)
{
    char fault[NCG_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault, sizeof fault, format, arguments);
    va_end(arguments);
    const char *heading = neocog_table_heading(table, column);
    ncg_set_error(error, "%s: row %zu, column %d%s%.60s%s: %s", table->name,
                  table->row ? table->row[row].line : row + 1, column + 1, *heading ? " (" : "",
                  heading, *heading ? ")" : "", fault);
}

neocog_status ncg_table_get(const neocog_table *table, size_t row, int column, double *number,
                            ncg_error *error)
{
    *number = neocog_table_number(table, row, column);
    if (fabs(*number) <= FLT_MAX) {
        return NEOCOG_OK;
    }
    if (!isnan(*number)) {
        return ncg_fail_cell(error, table, row, column,
                             "%g is too large; numbers must lie within 3.4e38", *number);
    }
    const char *cell = neocog_table_text(table, row, column);
    if (!cell || !*cell) {
        return ncg_fail_cell(error, table, row, column,
                             "%s; fill it in, or leave out its row or its column",
                             cell ? "the cell is empty" : "the value is NaN");
    }
    if (!isnan(ncg_cell_number(cell, '.')) || !isnan(ncg_cell_number(cell, ','))) {
        return ncg_fail_cell(error, table, row, column,
                             table->column[column].decimal
                                 ? "\"%.60s\" does not have its column's decimal mark; correct it"
                                 : "the comma in \"%.60s\" may mark decimals or thousands; say "
                                   "which with --decimal",
                             cell);
    }
    return ncg_fail_cell(
        error, table, row, column,
        "\"%.60s\" is not a number; correct it, or leave out its row or its column", cell);
}

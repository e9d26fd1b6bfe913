/* NumPy's .npy: a magic word, a version, a header that is a Python dictionary, and the numbers. */
#include <stdlib.h>
#include <string.h>

#include "neocog/table/table.h"

enum { VERSION_AT = 6, LENGTH_AT = 8, MAX_HEADER_BYTES = 1024 };

/* What follows a key and its colon, or "". */
static const char *value_of(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static bool read_type(const char *type, ncg_number_array *array)
{
    if (strlen(type) < 4 || !strchr("<>|=", type[0]) || !strchr("fiub", type[1]) ||
        !strchr(type[1] == 'f' ? "248" : "1248", type[2]) || !strchr("'\"", type[3])) {
        return false;
    }
    array->swapped = type[0] == '>';
    array->kind = type[1] == 'b' ? 'u' : type[1];
    array->size = type[2] - '0';
    return true;
}

/* The first axis has the rows, and all the others together the columns. Returns the rank. */
static int read_shape(const char *at, size_t *rows, size_t *columns)
{
    *rows = *columns = 1;
    int rank = 0;
    for (at += *at == '('; *at >= '0' && *at <= '9'; rank++) {
        char *end;
        size_t length = strtoull(at, &end, 10);
        size_t *side = rank == 0 ? rows : columns;
        if (__builtin_mul_overflow(*side, length, side)) {
            *side = SIZE_MAX;
        }
        at = end + strspn(end, "L, ");
    }
    return *at == ')' ? rank : -1;
}

neocog_status ncg_table_parse_npy(neocog_table *table, ncg_error *error)
{
    const ncg_buffer *file = &table->contents;
    uint32_t length = 0;
    size_t start = LENGTH_AT + (file->size > VERSION_AT && file->data[VERSION_AT] == 1 ? 2 : 4);
    char header[MAX_HEADER_BYTES] = "";
    if (file->size >= start) {
        memcpy(&length, file->data + LENGTH_AT, start - LENGTH_AT);
        memcpy(header, file->data + start,
               NCG_MIN(NCG_MIN(file->size - start, length), sizeof header - 1));
    }
    start += length;
    size_t rows;
    size_t columns;
    int rank = read_shape(value_of(header, "shape"), &rows, &columns);
    ncg_number_array *array = &table->array;
    if (start <= file->size && !read_type(value_of(header, "descr"), array)) {
        return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                        "%s: the array is not of plain real numbers; save it with .astype(float)",
                        table->name);
    }
    if (start > file->size || rank < 0) {
        return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                        "%s: the .npy header is damaged; save the array again", table->name);
    }
    bool by_columns = *value_of(header, "fortran_order") == 'T';
    if (by_columns && rank > 2) {
        return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                        "%s: the array has %d axes in Fortran's order; reshape it to two",
                        table->name, rank);
    }
    NCG_TRY(ncg_table_shape(table, rows, columns, error));
    if (rows * columns * (size_t)array->size > file->size - start) {
        return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                        "%s: it ends before its %zu rows of %zu numbers do; copy it again",
                        table->name, rows, columns);
    }
    array->bytes = file->data + start;
    array->row_step = by_columns ? 1 : columns;
    array->column_step = by_columns ? rows : 1;
    return NEOCOG_OK;
}

/* The columns in use, and their numbers. */
#include <float.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "neocog/table/table.h"

enum { LISTED_HEADINGS = 12, ROWS_IN_A_TASK = 256 };

int ncg_table_find(const neocog_table *table, const char *heading)
{
    int found = -1;
    for (int exact = 1; exact >= 0 && found == -1 && *heading; exact--) {
        for (int i = 0; i < table->columns; i++) {
            if ((exact ? strcmp : strcasecmp)(table->column[i].heading, heading) == 0) {
                found = found == -1 ? i : -2;
            }
        }
    }
    return found;
}

static neocog_status refuse_column(const neocog_table *table, const char *name, ncg_error *error)
{
    if (ncg_table_find(table, name) == -2) {
        return ncg_fail(error, NEOCOG_ERROR_DATA,
                        "%s: several columns are headed \"%.60s\"; give the number of one",
                        table->name, name);
    }
    ncg_set_error(error, "%s: there is no column \"%.60s\"; give a number from 1 to %d%s",
                  table->name, name, table->columns,
                  table->has_header ? ", or a heading:"
                                    : ", or say --header yes if its first row is one");
    for (int i = 0; table->has_header && i < NCG_MIN(table->columns, LISTED_HEADINGS + 1); i++) {
        ncg_set_error(error, "%s%s %.60s", error->text, i > 0 ? "," : "",
                      i < LISTED_HEADINGS ? table->column[i].heading : "...");
    }
    return NEOCOG_ERROR_DATA;
}

/* Columns from `first` to `last`, counted from 1. */
static bool read_range(const neocog_table *table, const char *name, long *first, long *last)
{
    int found = ncg_table_find(table, name);
    char *end = "";
    if (found != -1) {
        *first = *last = found + 1;
    } else if (strcmp(name, "last") == 0 || strcmp(name, "-1") == 0) {
        *first = *last = table->columns;
    } else {
        *first = *last = strtol(name, &end, 10);
        *last = *end == '-' ? strtol(end + 1, &end, 10) : *last;
    }
    return !*end && *first >= 1 && *first <= *last && *last <= table->columns;
}

static neocog_status select_listed(const neocog_table *table, char *list, bool *taken,
                                   ncg_selection *chosen, ncg_error *error)
{
    /* A heading may have commas of its own. */
    const char *separator = ncg_table_find(table, list) == -1 ? "," : "";
    while (list) {
        const char *name = ncg_trim(strsep(&list, separator));
        long first;
        long last;
        if (!read_range(table, name, &first, &last)) {
            return refuse_column(table, name, error);
        }
        for (int i = (int)first - 1; i < last; i++) {
            if (taken[i]) {
                return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                                "%s: column %d is named twice; use it only once", table->name,
                                i + 1);
            }
            taken[i] = true;
            chosen->places[chosen->count++] = i;
        }
    }
    return NEOCOG_OK;
}

/* As pandas and R write it: first, without a heading, and counting up. */
static bool is_index(const neocog_table *table, int column)
{
    bool counts = column == 0 && table->has_header && !*table->column[0].heading;
    for (size_t row = 1; counts && row < table->rows; row++) {
        counts = neocog_table_number(table, row, 0) == neocog_table_number(table, row - 1, 0) + 1;
    }
    return counts && table->columns > 1;
}

static void select_numbers(neocog_context *context, const neocog_table *table, const bool *taken,
                           ncg_selection *chosen)
{
    for (int i = 0; i < table->columns; i++) {
        const char *heading = table->column[i].heading;
        bool has_numbers = table->column[i].numbers > 0;
        if (!taken[i] && has_numbers && !is_index(table, i)) {
            chosen->places[chosen->count++] = i;
        } else if (!taken[i] && (*heading || *neocog_table_text(table, 0, i))) {
            ncg_warn(context, "%s: column %d%s%.60s%s is left out, for %s: row %zu has \"%.60s\"",
                     table->name, i + 1, *heading ? " (" : "", heading, *heading ? ")" : "",
                     has_numbers ? "it only numbers the rows" : "it holds no numbers",
                     table->row[0].line, neocog_table_text(table, 0, i));
        }
    }
}

neocog_status ncg_table_select(neocog_context *context, const neocog_table *table, const char *list,
                               const ncg_selection *except, ncg_arena *arena, ncg_selection *chosen)
{
    *chosen = (ncg_selection){.places = NCG_TAKE(arena, int, table->columns)};
    bool *taken = NCG_TAKE(arena, bool, table->columns);
    char *copy = ncg_arena_string(arena, list ? list : "");
    if (arena->failed) {
        return ncg_fail_memory(&context->error);
    }
    for (int i = 0; except && i < except->count; i++) {
        taken[except->places[i]] = true;
    }
    if (list) {
        return select_listed(table, copy, taken, chosen, &context->error);
    }
    select_numbers(context, table, taken, chosen);
    return chosen->count > 0 ? NEOCOG_OK
                             : ncg_fail(&context->error, NEOCOG_ERROR_DATA,
                                        "%s: no column of numbers is left to use", table->name);
}

typedef struct {
    const neocog_table *table;
    const ncg_selection *chosen;
    double *numbers;  /* a row for each worker */
    float *converted; /* NULL if the table's own floats serve */
    const float *values;
    atomic_bool faulty;
} conversion;

static bool all_finite(const float *values, size_t count)
{
    int faults = 0;
    for (size_t i = 0; i < count; i++) {
        faults |= !(fabsf(values[i]) <= FLT_MAX);
    }
    return !faults;
}

static void convert_rows(void *shared, size_t task, int worker)
{
    conversion *self = shared;
    size_t first = task * ROWS_IN_A_TASK;
    size_t end = NCG_MIN(first + ROWS_IN_A_TASK, self->table->rows);
    size_t width = (size_t)self->chosen->count;
    double *numbers = self->numbers + (size_t)worker * self->table->columns;
    for (size_t row = first; self->converted && row < end; row++) {
        ncg_table_row_numbers(self->table, row, numbers);
        for (size_t i = 0; i < width; i++) {
            double number = numbers[self->chosen->places[i]];
            self->converted[row * width + i] = fabs(number) <= FLT_MAX ? (float)number : NAN;
        }
    }
    if (!all_finite(self->values + first * width, (end - first) * width)) {
        self->faulty = true;
    }
}

static bool lies_ready(const neocog_table *table, const ncg_selection *chosen)
{
    const ncg_number_array *array = &table->array;
    bool ready = array->kind == 'f' && array->size == sizeof(float) && !array->swapped &&
                 array->column_step == 1 && (uintptr_t)array->bytes % sizeof(float) == 0 &&
                 chosen->count == table->columns;
    for (int i = 0; ready && i < chosen->count; i++) {
        ready = chosen->places[i] == i;
    }
    return ready;
}

neocog_status ncg_table_floats(neocog_context *context, const neocog_table *table,
                               const ncg_selection *chosen, ncg_arena *arena,
                               ncg_float_rows *matrix)
{
    ncg_threads *threads = context->settings.threads;
    size_t width = (size_t)chosen->count;
    conversion self = {.table = table, .chosen = chosen};
    self.numbers = NCG_TAKE(arena, double, (size_t)ncg_threads_count(threads) * table->columns);
    if (lies_ready(table, chosen)) {
        self.values = (const float *)table->array.bytes;
    } else {
        self.values = self.converted = NCG_TAKE(arena, float, table->rows *width);
    }
    if (arena->failed) {
        return ncg_fail_memory(&context->error);
    }
    ncg_parallel(threads, (table->rows + ROWS_IN_A_TASK - 1) / ROWS_IN_A_TASK, convert_rows, &self);
    for (size_t i = 0; self.faulty && i < table->rows * width; i++) {
        double number;
        if (!isfinite(self.values[i])) {
            NCG_TRY(ncg_table_get(table, i / width, chosen->places[i % width], &number,
                                  &context->error));
        }
    }
    *matrix = (ncg_float_rows){self.values, table->rows, chosen->count};
    return NEOCOG_OK;
}

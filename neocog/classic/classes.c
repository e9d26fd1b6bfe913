#include "neocog/classic/classes.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "neocog/dataset/name.h"

typedef struct {
    double number;
    const char *text; /* NULL in a column of numbers */
} label;

static neocog_status read_label(const neocog_table *table, size_t row, int column, bool numbers,
                                ncg_arena *arena, label *found, ncg_error *error)
{
    *found = (label){.text = numbers ? NULL : neocog_table_text(table, row, column)};
    if (!found->text || !*found->text) {
        return ncg_table_get(table, row, column, &found->number, error);
    }
    ncg_name room;
    const char *normal = ncg_normal_name(found->text, &room);
    found->text = strcmp(normal, found->text) == 0 ? found->text : ncg_arena_string(arena, normal);
    return found->text ? NEOCOG_OK : ncg_fail_memory(error);
}

static int compare(label one, label other)
{
    return one.text && other.text ? strcmp(one.text, other.text)
                                  : (one.number > other.number) - (one.number < other.number);
}

/* Where a label is among the sorted ones, or where it belongs. */
static int place_of(const label *labels, int count, label wanted)
{
    int low = 0;
    while (low < count) {
        int middle = (low + count) / 2;
        if (compare(labels[middle], wanted) < 0) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}

neocog_status ncg_find_classes(const neocog_table *table, int column, int most, ncg_arena *arena,
                               ncg_classes *classes, ncg_error *error)
{
    *classes = (ncg_classes){.names = NCG_TAKE(arena, const char *, most),
                             .of_rows = NCG_TAKE(arena, float, table->rows)};
    label *sorted = NCG_TAKE(arena, label, most);
    size_t *sizes = NCG_TAKE(arena, size_t, most);
    label *labels = NCG_TAKE(arena, label, table->rows);
    if (arena->failed) {
        return ncg_fail_memory(error);
    }
    size_t others = table->rows - table->column[column].numbers;
    classes->numbers = classes->whole = others <= NCG_MAX(table->rows / 50, (size_t)1);
    int count = 0;
    for (size_t row = 0; row < table->rows; row++) {
        NCG_TRY(read_label(table, row, column, classes->numbers, arena, &labels[row], error));
        classes->whole &= labels[row].number == floor(labels[row].number);
        int place = place_of(sorted, count, labels[row]);
        if (place < count && compare(sorted[place], labels[row]) == 0) {
            continue;
        }
        if (count == most) {
            return NEOCOG_OK;
        }
        memmove(sorted + place + 1, sorted + place, (size_t)(count++ - place) * sizeof *sorted);
        sorted[place] = labels[row];
    }
    for (size_t row = 0; row < table->rows; row++) {
        int place = place_of(sorted, count, labels[row]);
        classes->of_rows[row] = (float)place;
        sizes[place]++;
    }
    for (size_t row = 0; row < table->rows; row++) {
        if (sizes[(int)classes->of_rows[row]] < sizes[(int)classes->of_rows[classes->rarest_row]]) {
            classes->rarest_row = row;
        }
    }
    for (int i = 0; i < count; i++) {
        char number[32];
        snprintf(number, sizeof number, "%.15g", sorted[i].number);
        classes->names[i] = sorted[i].text ? sorted[i].text : ncg_arena_string(arena, number);
    }
    classes->count = count;
    return arena->failed ? ncg_fail_memory(error) : NEOCOG_OK;
}

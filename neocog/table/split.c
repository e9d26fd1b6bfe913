/* Text to rows of cells. The separator is the one that makes the most of the first rows numbers. */
#include "neocog/table/split.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "neocog/dataset/rows.h"

enum { SAMPLE_ROWS = 200 };

typedef struct {
    const char *at, *end;
    char *room; /* for the cells: as long as the text, and one more */
    size_t line;
    char separator; /* ' ' stands for any run of spaces, and '\n' for none */
} splitter;

static ncg_table_row split_row(splitter *self)
{
    ncg_table_row row = {.cells = self->room, .line = ++self->line};
    for (bool more = true; more; self->at += more) {
        self->at += self->separator == ' ' ? strspn(self->at, " ") : 0;
        char *start = self->room;
        const char *cell =
            ncg_split_cell(&self->at, self->end, self->separator, &self->room, &self->line);
        size_t size = strlen(cell) + 1;
        if (cell != start) {
            memmove(start, cell, size);
        }
        self->room = start + size;
        row.written += row.written <= NCG_MAX_TABLE_COLUMNS;
        row.count = size > 1 ? row.written : row.count;
        more = *self->at == self->separator && self->separator != '\n';
    }
    self->at += *self->at == '\r';
    self->at += *self->at == '\n';
    return row;
}

int ncg_count_numbers(const ncg_table_row *row)
{
    int numbers = 0;
    const char *cell = row->cells;
    for (int i = 0; i < row->count; i++, cell += strlen(cell) + 1) {
        numbers += !isnan(ncg_cell_number(cell, '.')) || !isnan(ncg_cell_number(cell, ','));
    }
    return numbers;
}

typedef struct {
    double rows, split_rows; /* of those that hold a number */
    double share;            /* of the cells in those rows, the numbers */
    bool first_is_split;
} sample;

static sample try_separator(splitter self, char separator)
{
    self.separator = separator;
    sample found = {0};
    double cells = 0;
    for (int seen = 0; seen < SAMPLE_ROWS && self.at < self.end;) {
        ncg_table_row row = split_row(&self);
        int numbers = ncg_count_numbers(&row);
        found.first_is_split |= seen == 0 && row.count > 1;
        seen += row.count > 0;
        if (numbers > 0) {
            found.rows++;
            found.split_rows += row.written > 1;
            found.share += numbers;
            cells += row.count;
        }
    }
    found.share /= NCG_MAX(cells, 1);
    return found;
}

static char find_separator(const splitter *self)
{
    sample whole = try_separator(*self, '\n');
    char chosen = '\n';
    sample best = {0};
    for (const char *separator = "\t;|, "; *separator; separator++) {
        sample tried = try_separator(*self, *separator);
        /* Lines such as 1,5 are one column, unless the first line is split too. */
        bool one_column = whole.rows >= tried.rows - 1 && whole.rows > 0 && !tried.first_is_split;
        bool spaces_in_cells = *separator == ' ' && chosen != '\n' && tried.share < 1;
        bool better =
            tried.rows > 2 * best.rows || (2 * tried.rows > best.rows && tried.share > best.share);
        bool splits = 2 * tried.split_rows > tried.rows ||
                      (tried.first_is_split && tried.rows > whole.rows && *separator != ' ');
        if (splits && !one_column && !spaces_in_cells && better) {
            best = tried;
            chosen = *separator;
        }
    }
    return chosen;
}

neocog_status ncg_table_split(neocog_table *table, char *separator, ncg_error *error)
{
    ncg_buffer text = {0};
    uint8_t bits = 0;
    for (size_t i = 0; i < table->contents.size; i++) {
        bits |= table->contents.data[i];
    }
    if (bits < 0x80) {
        text = table->contents;
        table->contents = (ncg_buffer){0};
        ncg_buffer_add(&text, "", 0);
    } else {
        ncg_add_as_utf8(&text, table->contents.data, table->contents.size);
    }
    table->contents.size = 0;
    splitter self = {.at = (const char *)text.data,
                     .room = (char *)ncg_buffer_reserve(&table->contents, text.size + 1)};
    neocog_status status = NEOCOG_OK;
    if (!self.at || !self.room || text.failed) {
        status = ncg_fail_memory(error);
    } else if (strlen(self.at) < text.size) {
        status = ncg_fail(error, NEOCOG_ERROR_FORMAT,
                          "%s: neither text nor a .npy file; save the table as CSV", table->name);
    } else {
        self.end = self.at + text.size;
        *separator = self.separator = find_separator(&self);
        while (self.at < self.end) {
            ncg_table_row row = split_row(&self);
            ncg_buffer_add(&table->row_list, &row, row.count > 0 ? sizeof row : 0);
        }
        status = table->row_list.failed ? ncg_fail_memory(error) : NEOCOG_OK;
    }
    ncg_buffer_release(&text);
    return status;
}

/* Which rows of a text are titles, the header and the data, and each column's decimal mark. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "neocog/table/split.h"

typedef struct {
    ncg_table_row *rows;
    size_t count;
    int width;   /* of the usual row */
    int numbers; /* in the usual row */
    const ncg_table_row *header;
    size_t first; /* of the data */
} layout;

/* Not so "#N/A", which is a cell. */
static bool is_comment(const layout *self, const ncg_table_row *row)
{
    const char *first = row->cells;
    return (first[0] == '#' || strncmp(first, "```", 3) == 0) &&
           (first[1] == ' ' || (row->count == 1 && self->width > 1));
}

/* The usual row is a majority's, by Boyer and Moore's vote. */
static void measure_rows(layout *self)
{
    enum { SAMPLE_ROWS = 101 };
    size_t lead = 0;
    int written = 0;
    for (size_t i = 0; i < self->count; i++) {
        written = lead == 0 ? self->rows[i].written : written;
        lead += self->rows[i].written == written ? 1 : -1;
    }
    for (size_t i = 0, sampled = 0; i < self->count; i++) {
        const ncg_table_row *row = &self->rows[self->count - 1 - i];
        if (row->written == written) {
            self->width = NCG_MAX(self->width, row->count);
            int numbers = sampled++ < SAMPLE_ROWS ? ncg_count_numbers(row) : 0;
            self->numbers = NCG_MAX(self->numbers, numbers);
        }
    }
}

static int count_filled(const ncg_table_row *row)
{
    int filled = 0;
    const char *cell = row->cells;
    for (int i = 0; i < row->count; i++, cell += strlen(cell) + 1) {
        filled += *cell != '\0';
    }
    return filled;
}

/* Are its numbers 0, 1, 2 and so on, as pandas heads columns that have no names? */
static bool counts_columns(const ncg_table_row *row)
{
    int next = 0;
    const char *cell = row->cells;
    for (int i = 0; i < row->count; i++, cell += strlen(cell) + 1) {
        double number = ncg_cell_number(cell, '.');
        if (!isnan(number) && (number != next++ || strpbrk(cell, ".eE"))) {
            return false;
        }
    }
    return next >= 3;
}

/* The header is the fullest row above the first that looks like data. Between equals it is the
 * first, so that a row of "n/a" below it is reported, unless an empty line sets that off. */
static void find_header(layout *self)
{
    int most = 0;
    for (; self->first < self->count; self->first++) {
        const ncg_table_row *row = &self->rows[self->first];
        int numbers = is_comment(self, row) ? 0 : ncg_count_numbers(row);
        if (numbers > 0 && 2 * numbers >= self->numbers && 2 * row->written > self->width) {
            break;
        }
        int filled = count_filled(row);
        bool set_off = self->header && (self->width == 1 || row->line > row[-1].line + 1 ||
                                        is_comment(self, self->header));
        bool fits = is_comment(self, row) ? row->count == self->width
                                          : row->count >= NCG_MIN(self->width, 2);
        if (fits && (filled > most || (filled == most && set_off))) {
            self->header = row;
            most = filled;
        }
    }
}

static void settle_header(neocog_context *context, const char *name, neocog_header_mode mode,
                          layout *self)
{
    find_header(self);
    if (!self->header && self->first < self->count) {
        const ncg_table_row *first = &self->rows[self->first];
        bool guessed = mode == NEOCOG_HEADER_AUTO && counts_columns(first);
        self->header = guessed || mode == NEOCOG_HEADER_YES ? first : NULL;
        if (guessed && ncg_count_numbers(first) == first->count) {
            ncg_warn(context,
                     "%s: row %zu counts from 0, so it is taken for the header; if it is data, "
                     "say --header no",
                     name, first->line);
        }
    }
    size_t titles = self->header ? (size_t)(self->header - self->rows) : self->first;
    if (titles > 0 && titles < self->count && !is_comment(self, &self->rows[titles - 1])) {
        ncg_note(context, "%s: the table begins at row %zu, and what is above it is left out", name,
                 self->rows[titles].line);
    }
    self->header = mode == NEOCOG_HEADER_NO ? NULL : self->header;
    self->first = titles + (self->header != NULL);
}

static bool same_cells(const ncg_table_row *one, const ncg_table_row *other)
{
    bool same = one->count == other->count;
    for (size_t i = 0, at = 0; same && i < (size_t)one->count; i++) {
        same = strcmp(one->cells + at, other->cells + at) == 0;
        at += strlen(one->cells + at) + 1;
    }
    return same;
}

/* Leaves the data at the front: all but comments, the header where tables were joined, and a
 * spreadsheet's total at the end. Returns how many rows that is. */
static size_t keep_data(neocog_context *context, const char *name, const layout *self,
                        const ncg_table_row *header)
{
    bool can_repeat = header && ncg_count_numbers(header) < header->count;
    size_t kept = 0;
    size_t totals = 0;
    for (size_t i = self->first; i < self->count; i++) {
        ncg_table_row row = self->rows[i];
        if (!is_comment(self, &row) && !(can_repeat && same_cells(&row, header))) {
            self->rows[kept++] = row;
            totals += strcasecmp(row.cells, "total") == 0;
        }
    }
    if (totals == 1 && strcasecmp(self->rows[kept - 1].cells, "total") == 0) {
        kept--;
        ncg_note(context, "%s: row %zu is a total, and is left out", name, self->rows[kept].line);
    }
    return kept;
}

typedef struct {
    size_t points, commas; /* numbers only with that decimal mark */
    bool doubtful;         /* it has one such as 1,234 */
} mark_votes;

static void count_cell(const char *cell, ncg_table_column *column, mark_votes *votes)
{
    enum { ENOUGH_VOTES = 1000 };
    if (votes->points + votes->commas >= ENOUGH_VOTES) {
        column->numbers += !isnan(ncg_cell_number(cell, votes->commas > votes->points ? ',' : '.'));
        return;
    }
    double by_point = ncg_cell_number(cell, '.');
    bool has_comma = strchr(cell, ',');
    double by_comma = has_comma || strchr(cell, '.') ? ncg_cell_number(cell, ',') : by_point;
    column->numbers += !isnan(by_point) || !isnan(by_comma);
    votes->points += !isnan(by_point) && isnan(by_comma);
    votes->commas += isnan(by_point) && !isnan(by_comma);
    votes->doubtful |= has_comma && !isnan(by_point) && !isnan(by_comma);
}

/* A column goes by its own cells, then by the table's, and then by the separator. */
static void settle_marks(neocog_table *table, mark_votes *votes, char separator, char decimal)
{
    mark_votes all = {0};
    for (int i = 0; i < table->columns; i++) {
        table->column[i].numbers = 0;
    }
    for (size_t row = 0; row < table->rows; row++) {
        const char *cell = table->row[row].cells;
        for (int i = 0; i < NCG_MIN(table->row[row].count, table->columns); i++) {
            count_cell(cell, &table->column[i], &votes[i]);
            cell += strlen(cell) + 1;
        }
    }
    for (int i = 0; i < table->columns; i++) {
        all.points += votes[i].points;
        all.commas += votes[i].commas;
    }
    for (int i = 0; i < table->columns; i++) {
        const mark_votes *deciding = votes[i].points + votes[i].commas > 0 ? &votes[i] : &all;
        char mark = deciding->commas > deciding->points ? ',' : '.';
        if (deciding->points + deciding->commas == 0 && votes[i].doubtful) {
            mark = separator == ';' ? ',' : '\0';
        }
        table->column[i].decimal = decimal ? decimal : mark;
    }
}

/* A row with a cell too many or too few may have the others in the wrong columns. */
static neocog_status check_rows(const neocog_table *table, ncg_error *error)
{
    int needed = table->columns;
    while (needed > 0 && 2 * table->column[needed - 1].numbers <= table->rows) {
        needed--;
    }
    for (size_t i = 0; i < table->rows; i++) {
        const ncg_table_row *row = &table->row[i];
        bool too_long = row->count > table->columns;
        if (too_long || row->written < needed) {
            int cells = too_long ? row->count : row->written;
            return ncg_fail_cell(
                error, table, i, NCG_MIN(cells, table->columns),
                "the row has %d cell%s, and the table %d column%s; correct the row", cells,
                cells == 1 ? "" : "s", table->columns, table->columns == 1 ? "" : "s");
        }
        /* In one column, nothing tells an empty line from a missing value. */
        if (table->columns == 1 && i > 0 && row->line > row[-1].line + 1) {
            return ncg_fail(
                error, NEOCOG_ERROR_DATA,
                "%s: row %zu, column 1: there is no value; fill it in, or delete the row",
                table->name, row[-1].line + 1);
        }
    }
    return NEOCOG_OK;
}

neocog_status ncg_table_parse_text(neocog_context *context, const neocog_table_options *options,
                                   neocog_table *table)
{
    ncg_error *error = &context->error;
    char separator = '\n';
    NCG_TRY(ncg_table_split(table, &separator, error));
    layout self = {.rows = (ncg_table_row *)table->row_list.data,
                   .count = table->row_list.size / sizeof *self.rows};
    measure_rows(&self);
    settle_header(context, table->name, options->header, &self);
    table->has_header = self.header != NULL;
    ncg_table_row header = self.header ? *self.header : (ncg_table_row){0};
    size_t rows = keep_data(context, table->name, &self, self.header ? &header : NULL);
    int columns =
        NCG_MAX(header.count, self.header ? NCG_MIN(self.width, header.written) : self.width);
    NCG_TRY(ncg_table_shape(table, self.numbers > 0 ? rows : 0, (size_t)columns, error));
    table->row = self.rows;
    const char *cell = header.cells;
    for (int i = 0; i < header.count; i++, cell += strlen(cell) + 1) {
        table->column[i].heading = cell + (i == 0 && strncmp(cell, "# ", 2) == 0 ? 2 : 0);
    }
    mark_votes *votes = NCG_TAKE(&table->arena, mark_votes, columns);
    if (!votes) {
        return ncg_fail_memory(error);
    }
    settle_marks(table, votes, separator, options->decimal);
    return check_rows(table, error);
}

#include "neocog/dataset/columns.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "neocog/dataset/heading.h"
#include "neocog/dataset/name.h"

#define DIGITS "0123456789"

/* A column, and whether it might as well have been another. */
typedef struct {
    int column;
    bool doubtful;
} guess;

static int count_columns(const ncg_list_top *top)
{
    return NCG_MAX(NCG_MAX(top->first->count, top->header->count), 2);
}

static int find_heading(const ncg_text_row *header, const char *heading)
{
    ncg_name wanted;
    const char *normal = ncg_normal_name(heading, &wanted);
    for (int column = 0; column < header->count; column++) {
        ncg_name found;
        if (strcasecmp(ncg_normal_name(header->cells[column], &found), normal) == 0) {
            return column;
        }
    }
    return NCG_NO_COLUMN;
}

/* By its heading, or by its number from 1. */
static int find_column(const ncg_list_top *top, const char *wanted)
{
    int column = find_heading(top->header, wanted);
    char *end;
    long number = strtol(wanted, &end, 10);
    if (column == NCG_NO_COLUMN && *end == '\0' && number >= 1 && number <= count_columns(top)) {
        column = (int)number - 1;
    }
    return column == top->path_column ? NCG_NO_COLUMN : column;
}

/* `wanted` is a column, or several joined by +. */
static bool find_wanted(const ncg_list_top *top, const char *wanted, ncg_columns *columns)
{
    columns->name[0] = find_column(top, wanted);
    columns->name_count = columns->name[0] != NCG_NO_COLUMN;
    if (columns->name_count == 1) {
        return true;
    }
    ncg_name parts;
    snprintf(parts.text, sizeof parts.text, "%s", wanted);
    for (char *rest = parts.text; rest;) {
        int column = find_column(top, ncg_trim(strsep(&rest, "+")));
        if (column == NCG_NO_COLUMN || columns->name_count == NCG_MAX_NAME_COLUMNS) {
            return false;
        }
        columns->name[columns->name_count++] = column;
    }
    return true;
}

int ncg_rate_header(const ncg_list_top *top, const ncg_text_row *row, const char *wanted)
{
    if (row->count < 2) {
        return 0;
    }
    if (wanted && find_heading(row, wanted) != NCG_NO_COLUMN) {
        return 3;
    }
    for (int column = 0; column < row->count; column++) {
        if (column != top->path_column &&
            ncg_read_heading(row->cells[column]) >= NCG_HEADING_CLASS) {
            return 2;
        }
    }
    return row->count >= top->first->count && row->cells[0][0] != '#' &&
           !strchr(ncg_cell_at(row, top->path_column), '/');
}

static ncg_heading heading_at(const ncg_list_top *top, int column)
{
    return column == top->path_column ? NCG_HEADING_OTHER
                                      : ncg_read_heading(ncg_cell_at(top->header, column));
}

/* Or a date, or a time. */
static bool is_number(const char *cell)
{
    return *cell && cell[strspn(cell, DIGITS " +-.,:/%")] == '\0';
}

static bool may_hold_names(const ncg_list_top *top, int column)
{
    const char *cell = ncg_cell_at(top->first, column);
    return heading_at(top, column) != NCG_HEADING_OTHER && !is_number(cell) &&
           (*cell || *ncg_cell_at(top->header, column));
}

/* The first column with the surest heading. It is in doubt if another has the like, or if Name
 * stands beside a Surname, and so may be the first name alone. */
static guess guess_by_heading(const ncg_list_top *top)
{
    int counts[NCG_HEADING_FULL_NAME + 1] = {0};
    ncg_heading best = NCG_HEADING_UNKNOWN;
    int chosen = NCG_NO_COLUMN;
    for (int column = 0; column < top->header->count; column++) {
        ncg_heading heading = heading_at(top, column);
        counts[heading]++;
        if (heading > best) {
            best = heading;
            chosen = column;
        }
    }
    bool partial = best == NCG_HEADING_NAME && counts[NCG_HEADING_PART_OF_NAME] == 1;
    return (guess){chosen, chosen == NCG_NO_COLUMN || counts[best] > 1 || partial};
}

/* The first column that is left when numbers and the like are set aside. */
static guess guess_by_cells(const ncg_list_top *top)
{
    guess found = {NCG_NO_COLUMN, true};
    for (int column = count_columns(top) - 1; column >= 0; column--) {
        if (may_hold_names(top, column)) {
            found = (guess){column, found.column != NCG_NO_COLUMN};
        }
    }
    return found;
}

/* 7B, 2020 or 1.9.2020, but not 17: data sets number their people. */
static bool is_like_class_or_year(const char *cell)
{
    size_t digits = strspn(cell, DIGITS);
    return digits > 0 && (cell[digits] != '\0' || (digits == 4 && strchr("12", cell[0])));
}

static guess guess_person(const ncg_list_top *top)
{
    int count = count_columns(top);
    bool path_is_last = top->path_column == count - 1;
    int beside = top->path_column + (path_is_last ? -1 : 1);
    if (count == 2) {
        return (guess){beside, false};
    }
    guess by_heading = guess_by_heading(top);
    if (by_heading.column != NCG_NO_COLUMN &&
        heading_at(top, by_heading.column) > NCG_HEADING_CLASS) {
        return by_heading;
    }
    guess by_cells = guess_by_cells(top);
    /* Without a header, path;person;more is the rule. */
    if (top->header->count == 0 && !path_is_last) {
        bool odd = is_like_class_or_year(ncg_cell_at(top->first, beside));
        return (guess){beside, odd && by_cells.column != NCG_NO_COLUMN &&
                                   (by_cells.doubtful || by_cells.column != beside)};
    }
    if (by_cells.column != NCG_NO_COLUMN) {
        return by_cells;
    }
    return by_heading.column != NCG_NO_COLUMN ? by_heading : (guess){beside, true};
}

/* As `"Name" (column 2)`, or without a heading as `column 2 ("Ana")`. */
static void mention_column(const ncg_list_top *top, int column, ncg_buffer *text)
{
    const char *heading = ncg_cell_at(top->header, column);
    const char *cell = ncg_cell_at(top->first, column);
    ncg_buffer_printf(text, "%s", text->size > 0 ? ", " : "");
    if (*heading) {
        ncg_buffer_printf(text, "\"%s\" (column %d)", heading, column + 1);
    } else {
        ncg_buffer_printf(text, "column %d (\"", column + 1);
        ncg_add_as_utf8(text, (const uint8_t *)cell, strlen(cell));
        ncg_buffer_printf(text, "\")");
    }
}

static neocog_status refuse(const ncg_list_top *top, const char *wanted, ncg_error *error)
{
    enum { MOST_BYTES = NCG_MESSAGE_BYTES / 2 };
    ncg_buffer all = {0};
    for (int column = 0; column < count_columns(top) && all.size < MOST_BYTES; column++) {
        if (column != top->path_column) {
            mention_column(top, column, &all);
        }
    }
    const char *listed = all.failed ? "its columns" : (const char *)all.data;
    if (wanted) {
        ncg_set_error(error, "%s: it has no column \"%s\" of people; give --column one of %s",
                      top->path, wanted, listed);
    } else {
        ncg_set_error(error,
                      "%s: it is not clear which column holds the person; give --column the "
                      "heading or number of one of %s, or join several with +",
                      top->path, listed);
    }
    ncg_buffer_release(&all);
    return NEOCOG_ERROR_DATA;
}

static void tell_choice(const ncg_list_top *top, const ncg_columns *columns, bool doubtful,
                        ncg_labelling *labelling)
{
    ncg_buffer chosen = {0};
    for (int i = 0; i < columns->name_count; i++) {
        mention_column(top, columns->name[i], &chosen);
    }
    if (!chosen.failed) {
        ncg_keep_notice(labelling, NEOCOG_NOTE, "%s: the person is taken from %s%s", top->path,
                        (const char *)chosen.data,
                        doubtful ? ", which is a guess (--column would name another)" : "");
    }
    ncg_buffer_release(&chosen);
}

static int find_box(const ncg_text_row *header)
{
    static const char *const ours[] = {"x", "y", "w", "h", "person", "score"};
    int first = find_heading(header, ours[0]);
    for (int i = 1; first != NCG_NO_COLUMN && i < (int)NCG_COUNT(ours); i++) {
        first = strcmp(ncg_cell_at(header, first + i), ours[i]) == 0 ? first : NCG_NO_COLUMN;
    }
    return first;
}

neocog_status ncg_choose_columns(const ncg_list_top *top, ncg_labelling *labelling,
                                 ncg_columns *columns, ncg_error *error)
{
    *columns = (ncg_columns){
        .count = count_columns(top), .path = top->path_column, .box = find_box(top->header)};
    const char *wanted = labelling->column;
    bool doubtful = false;
    if (!wanted || !find_wanted(top, wanted, columns)) {
        guess person = guess_person(top);
        doubtful = person.doubtful || (wanted && top->header->count > 0);
        if (labelling->needed && (wanted || doubtful)) {
            return refuse(top, wanted, error);
        }
        columns->name[0] = person.column;
        columns->name_count = 1;
    }
    if ((doubtful && !labelling->unused) ||
        (labelling->needed && (top->header->count > 0 || columns->count > 2))) {
        tell_choice(top, columns, doubtful, labelling);
    }
    return NEOCOG_OK;
}

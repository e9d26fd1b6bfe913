/* The first row that names a picture settles the separator and the columns. Rows before it are
 * titles, of which one may be a header that says which column holds the person. */
#include "neocog/dataset/list.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/text.h"
#include "neocog/dataset/columns.h"
#include "neocog/dataset/heading.h"
#include "neocog/dataset/kind.h"
#include "neocog/dataset/locate.h"

enum { MAX_TITLE_LINES = 100, MAX_TITLE_BYTES = 1 << 18 };

/* In the order in which they win a tie; the last takes the line whole. */
static const char separators[] = {'\t', ';', ',', '|', '\n'};

struct ncg_list {
    ncg_row_reader rows;
    ncg_text_row row;
    size_t file_bytes, given;
    bool ended;

    ncg_row_reader titles; /* only its window is used: the rows that named no picture, in UTF-8 */
    size_t titles_seen;    /* the bytes of it that there were when the columns were settled */
    ncg_text_row header;
    char separator; /* '\0' until it is settled */
    ncg_columns columns;

    ncg_labelling *labelling;
    ncg_locator locator;
    ncg_buffer label, previous_cell;
    ncg_error error;
};

ncg_list *ncg_list_new(FILE *file, const char *path, ncg_labelling *labelling)
{
    ncg_list *list = calloc(1, sizeof *list);
    if (!list) {
        fclose(file);
        return NULL;
    }
    list->rows = (ncg_row_reader){.file = file, .path = path};
    list->labelling = labelling;
    struct stat about;
    bool sized = fileno(file) >= 0 && fstat(fileno(file), &about) == 0 && S_ISREG(about.st_mode);
    list->file_bytes = sized ? (size_t)about.st_size : 0;
    ncg_locator_start(&list->locator, path);
    return list;
}

void ncg_list_free(ncg_list *list)
{
    if (list) {
        ncg_rows_release(&list->rows);
        ncg_buffer_release(&list->titles.window);
        ncg_buffer_release(&list->locator.spelling);
        ncg_buffer_release(&list->label);
        ncg_buffer_release(&list->previous_cell);
        free(list);
    }
}

/* 0 if no cell can be a picture; more, the surer it is that the one at *column is. */
static int find_path_column(ncg_list *list, int *column)
{
    int best = 0;
    for (int i = 0; i < list->row.count; i++) {
        const char *cell = list->row.cells[i];
        bool named = ncg_named_as_picture(cell);
        /* A missing picture without an extension should fail, not pass for a title. */
        int sureness = named ? 2 : ncg_is_in_a_folder(&list->locator, cell);
        sureness = list->row.cells[0][0] == '#' ? 0 : sureness;
        if (ncg_locate(&list->locator, cell) &&
            (named || ncg_kind_of_file(list->locator.path) == NCG_FILE_PICTURE)) {
            sureness = 3;
        }
        if (sureness > best) {
            best = sureness;
            *column = i;
        }
    }
    return best;
}

/* The separator with which the row that is loaded names a picture most surely; else '\0'. */
static char find_separator(ncg_list *list, int *path_column)
{
    int best = 0;
    char chosen = '\0';
    for (size_t i = 0; i < sizeof separators; i++) {
        ncg_rows_split(&list->rows, separators[i], &list->row);
        int column = 0;
        int sureness = find_path_column(list, &column);
        /* Between equals, the separator that is in the line. */
        int merit = sureness > 0 ? 2 * sureness + (list->row.count > 1) : 0;
        if (merit > best) {
            best = merit;
            chosen = separators[i];
            *path_column = column;
        }
    }
    return chosen;
}

/* Keeps the row that was split. Of very many, the first are forgotten. */
static void keep_title(ncg_list *list)
{
    ncg_buffer *titles = &list->titles.window;
    if (titles->size > MAX_TITLE_BYTES) {
        titles->size = list->titles_seen = 0;
    }
    /* Quotes can hold a NUL, past which no row could be split. */
    const uint8_t *row = list->rows.window.data + list->rows.at;
    ncg_add_as_utf8(titles, row, strnlen((const char *)row, list->row.length));
}

/* A row above the first picture that looks like a path whose very folder is missing. */
static void warn_of_lost_row(ncg_list *list, const char *path)
{
    if (list->labelling->needed && list->titles.at >= list->titles_seen && strchr(path, '/') &&
        !strchr(path, ' ') && list->header.count > 1 && list->header.cells[0][0] != '#') {
        ncg_keep_notice(list->labelling, NEOCOG_WARNING,
                        "%s: %s is not there, so its line was taken for a title and its person "
                        "may be left out; check the path",
                        list->rows.path, path);
    }
}

/* Leaves in list->header the last of the titles that is likeliest to be one. */
static void find_header(ncg_list *list, const ncg_list_top *top)
{
    ncg_row_reader *titles = &list->titles;
    int best = 0;
    size_t chosen = 0;
    for (titles->at = 0; titles->at < titles->window.size; ncg_rows_pass(titles, &list->header)) {
        ncg_rows_split(titles, list->separator, &list->header);
        int rating = ncg_rate_header(top, &list->header, list->labelling->column);
        if (rating == 0) {
            warn_of_lost_row(list, ncg_cell_at(&list->header, top->path_column));
        } else if (rating >= best) {
            best = rating;
            chosen = titles->at;
        }
    }
    list->header.count = 0;
    if (best > 0) {
        titles->at = chosen;
        ncg_rows_split(titles, list->separator, &list->header);
    }
    list->titles_seen = titles->window.size;
}

/* Settles the layout if the row that is loaded names a picture, and leaves the row split. */
static neocog_status study_row(ncg_list *list)
{
    ncg_list_top top = {.path = list->rows.path, .header = &list->header, .first = &list->row};
    char separator = find_separator(list, &top.path_column);
    bool settled = separator == list->separator && top.path_column == list->columns.path &&
                   list->titles_seen == list->titles.window.size;
    list->separator = separator ? separator : list->separator;
    ncg_rows_split(&list->rows, list->separator ? list->separator : '\n', &list->row);
    if (!separator || settled) {
        return NEOCOG_OK;
    }
    if (list->titles.window.failed) {
        return ncg_fail_memory(&list->error);
    }
    find_header(list, &top);
    return ncg_choose_columns(&top, list->labelling, &list->columns, &list->error);
}

/* Comments, the fence of a list that was pasted, and a spreadsheet's total. */
static bool is_aside(ncg_list *list, const char *path)
{
    const char *first = list->row.cells[0];
    return (first[0] == '#' || strncmp(first, "```", 3) == 0 ||
            (strcasecmp(first, "total") == 0 && !ncg_named_as_picture(path))) &&
           !ncg_locate(&list->locator, path);
}

/* A header comes again where lists were joined. */
static bool is_header(ncg_list *list, const char *path)
{
    if (ncg_named_as_picture(path) || strchr(path, '/')) {
        return false;
    }
    bool heading = *path && strcmp(path, ncg_cell_at(&list->header, list->columns.path)) == 0;
    for (int column = 0; column < list->row.count && !heading; column++) {
        ncg_heading kind = ncg_read_heading(list->row.cells[column]);
        heading = kind >= NCG_HEADING_CLASS && !strpbrk(list->row.cells[column], "0123456789");
    }
    return heading && !ncg_locate(&list->locator, path);
}

/* NULL for nobody, or with list->label.failed set. */
static const char *read_person(ncg_list *list)
{
    ncg_buffer *label = &list->label;
    label->size = 0;
    for (int i = 0; i < list->columns.name_count; i++) {
        const char *cell = ncg_unguard_cell(ncg_cell_at(&list->row, list->columns.name[i]));
        ncg_buffer_add(label, " ", label->size > 0 && *cell);
        ncg_add_as_utf8(label, (const uint8_t *)cell, strlen(cell));
    }
    /* A no-break space from Windows-1252 shows itself only now. */
    const char *person =
        label->failed || label->size == 0 ? "" : ncg_trim_cell((char *)label->data);
    return *person ? person : NULL;
}

/* `recognize` writes a row for each face. Returns whether this one is wanted. */
static bool read_box(ncg_list *list, const char *path, neocog_box *box)
{
    int32_t *numbers[] = {&box->x, &box->y, &box->width, &box->height};
    for (int i = 0; i < (int)NCG_COUNT(numbers); i++) {
        long number = strtol(ncg_cell_at(&list->row, list->columns.box + i), NULL, 10);
        *numbers[i] = (int32_t)NCG_MAX(NCG_MIN(number, INT32_MAX), INT32_MIN);
    }
    ncg_buffer *previous = &list->previous_cell;
    bool repeated = previous->size > 0 && strcmp(path, (const char *)previous->data) == 0;
    previous->size = 0;
    ncg_buffer_add(previous, path, strlen(path));
    return !repeated || list->labelling->each_face;
}

/* Returns whether the row that was split gave an entry. */
static bool take_row(ncg_list *list, const char *cell, ncg_entry *entry)
{
    const char *path = list->locator.path;
    size_t line = list->rows.lines_passed + 1;
    const char *person = read_person(list);
    if (*cell == '\0') {
        ncg_set_error(&list->error, "%s: line %zu names no picture; write it as path;person",
                      list->rows.path, line);
        ncg_picture_failed(entry, list->rows.path, NEOCOG_ERROR_FORMAT, &list->error);
        entry->label = person;
        return true;
    }
    ncg_locate_quickly(&list->locator, cell);
    if (list->row.count > list->columns.count) {
        ncg_set_error(&list->error,
                      "%s: line %zu has more cells than those above it; put double quotes around a "
                      "name or a path that holds the separator",
                      list->rows.path, line);
        return ncg_picture_failed(entry, path, NEOCOG_ERROR_FORMAT, &list->error);
    }
    if (list->label.failed) {
        return ncg_picture_failed(entry, path, ncg_fail_memory(&list->error), &list->error);
    }
    *entry = (ncg_entry){.path = path, .label = person};
    return list->columns.box == NCG_NO_COLUMN || read_box(list, cell, &entry->box);
}

/* Splits the row that is loaded. `found` says whether it gave an entry. */
static neocog_status read_row(ncg_list *list, ncg_entry *entry, bool *found)
{
    if (list->separator) {
        ncg_rows_split(&list->rows, list->separator, &list->row);
    }
    /* Lists get joined and added to: a row after a new header may have other columns, and one that
     * the separator leaves whole may have another. */
    if (!list->separator || list->titles_seen != list->titles.window.size ||
        (list->row.count == 1 && !ncg_named_as_picture(list->row.cells[0]))) {
        NCG_TRY(study_row(list));
    }
    const char *path = ncg_cell_at(&list->row, list->columns.path);
    if (list->row.count == 0 || (list->separator && is_aside(list, path))) {
        return NEOCOG_OK;
    }
    if (!list->separator || is_header(list, path)) {
        keep_title(list);
    } else {
        *found = take_row(list, path, entry);
    }
    return NEOCOG_OK;
}

bool ncg_list_next(ncg_list *list, ncg_entry *entry)
{
    bool found = false;
    while (!list->ended && !found) {
        bool more = false;
        neocog_status status = ncg_rows_load(&list->rows, &more, &list->error);
        if (status == NEOCOG_OK && list->given == 0 &&
            (!more || (!list->separator && list->rows.lines_passed > MAX_TITLE_LINES))) {
            status = ncg_fail(&list->error, NEOCOG_ERROR_FORMAT,
                              "%s: neither a picture nor a list that names one; a list has lines "
                              "such as photos/1.jpg;ana",
                              list->rows.path);
        }
        if (status == NEOCOG_OK && more) {
            status = read_row(list, entry, &found);
            ncg_rows_pass(&list->rows, &list->row);
        }
        list->ended = status != NEOCOG_OK || !more;
        if (status != NEOCOG_OK) {
            return ncg_input_failed(entry, list->rows.path, status, &list->error);
        }
    }
    list->given += found;
    return found;
}

size_t ncg_list_remaining(const ncg_list *list)
{
    size_t passed = ncg_rows_position(&list->rows);
    if (list->ended || passed == 0 || passed >= list->file_bytes) {
        return 0;
    }
    return (size_t)((double)list->given * (double)(list->file_bytes - passed) / (double)passed);
}

/* The first row that names a picture settles the separator and the columns. Rows before it are
 * titles, of which one may be a header that says which column holds the person. */
#include "neocog/dataset/list.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "neocog/base/file.h"
#include "neocog/base/text.h"
#include "neocog/dataset/entry.h"
#include "neocog/dataset/kind.h"
#include "neocog/dataset/rows.h"

enum { NO_COLUMN = -1, MAX_TITLE_LINES = 100 };

/* In the order in which they win a tie; the last takes the line whole. */
static const char separators[] = {'\t', ';', ',', '|', '\n'};

typedef struct {
    int columns, person_column;
} header;

struct ncg_list {
    ncg_row_reader rows;
    ncg_text_row row;
    size_t file_bytes, given;
    bool ended;

    header headers[sizeof separators]; /* as each separator would read it */
    char separator;                    /* '\0' until it is settled */
    int columns, path_column, person_column;

    char folder[PATH_MAX]; /* the list's own, with its slash; or "" */
    char absent[PATH_MAX]; /* a folder that the working folder was last seen to lack */
    char path[PATH_MAX];
    ncg_buffer spelling, label;
    ncg_error error;
};

ncg_list *ncg_list_new(FILE *file, const char *path)
{
    ncg_list *list = calloc(1, sizeof *list);
    if (!list) {
        fclose(file);
        return NULL;
    }
    list->rows = (ncg_row_reader){.file = file, .path = path};
    const char *slash = strrchr(path, '/');
    struct stat about;
    bool sized = fileno(file) >= 0 && fstat(fileno(file), &about) == 0 && S_ISREG(about.st_mode);
    list->file_bytes = sized ? (size_t)about.st_size : 0;
    if (slash && strncmp(path, "/dev/fd/", 8) != 0 && strcmp(path, "/dev/stdin") != 0) {
        snprintf(list->folder, sizeof list->folder, "%.*s", (int)(slash - path + 1), path);
    }
    return list;
}

void ncg_list_free(ncg_list *list)
{
    if (list) {
        ncg_rows_release(&list->rows);
        ncg_buffer_release(&list->spelling);
        ncg_buffer_release(&list->label);
        free(list);
    }
}

static bool is_file(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && !S_ISDIR(about.st_mode);
}

static void put_beside_list(ncg_list *list, const char *path)
{
    size_t folder = path[0] == '/' ? 0 : strlen(list->folder);
    size_t length = NCG_MIN(strlen(path), PATH_MAX - 1 - folder);
    memcpy(list->path, list->folder, folder);
    memcpy(list->path + folder, path, length);
    list->path[folder + length] = '\0';
}

static bool try_places(ncg_list *list, const char *path)
{
    put_beside_list(list, path);
    if (is_file(list->path)) {
        return true;
    }
    if (!is_file(path)) {
        return false;
    }
    snprintf(list->path, sizeof list->path, "%s", path);
    return true;
}

/* Leaves in list->path where the cell's file is, or else where it was expected. */
static bool locate(ncg_list *list, const char *cell)
{
    if (try_places(list, cell)) {
        return true;
    }
    list->spelling.size = 0;
    ncg_add_as_utf8(&list->spelling, (const uint8_t *)cell, strlen(cell));
    if (list->spelling.failed || list->spelling.size == 0) {
        return false;
    }
    char *spelling = (char *)list->spelling.data;
    for (char *at = spelling; (at = strchr(at, '\\'));) {
        *at = '/';
    }
    return strcmp(spelling, cell) != 0 && try_places(list, spelling);
}

/* True if the cell can mean only one path. Most lines can, and then cost no system call. */
static bool has_one_reading(ncg_list *list, const char *cell)
{
    if (strchr(cell, '\\') || !ncg_is_utf8((const uint8_t *)cell, strlen(cell))) {
        return false;
    }
    if (cell[0] == '/' || list->folder[0] == '\0') {
        return true;
    }
    size_t length = strspn(cell, "./");
    length += strcspn(cell + length, "/") + 1;
    if (cell[length - 1] != '/' || length >= sizeof list->absent) {
        return false;
    }
    if (strncmp(cell, list->absent, length) == 0) {
        return true;
    }
    struct stat about;
    snprintf(list->absent, sizeof list->absent, "%.*s", (int)length, cell);
    if (stat(list->absent, &about) == 0) {
        list->absent[0] = '\0';
    }
    return list->absent[0] != '\0';
}

/* The column whose heading most surely means the person. */
static int find_person_heading(const ncg_text_row *row)
{
    static const char *const words[] = {"person", "label",       "identity", "subject",
                                        "class",  "person_name", "name",     "person_id"};
    for (size_t i = 0; i < NCG_COUNT(words); i++) {
        for (int column = 0; column < row->count; column++) {
            if (strcasecmp(row->cells[column], words[i]) == 0) {
                return column;
            }
        }
    }
    return NO_COLUMN;
}

/* A missing picture without an extension should fail, not pass for a title. */
static bool is_in_a_folder(ncg_list *list, const char *cell)
{
    const char *slash = strrchr(cell, '/');
    if (!slash || slash == cell || slash[1] == '\0') {
        return false;
    }
    put_beside_list(list, cell);
    char *name = strrchr(list->path, '/');
    if (name) {
        name[1] = '\0';
    }
    struct stat about;
    return name && stat(list->path, &about) == 0;
}

/* 0 if no cell can be a picture; more, the surer it is that the one at *column is. */
static int find_path_column(ncg_list *list, int *column)
{
    int best = 0;
    for (int i = 0; i < list->row.count; i++) {
        const char *cell = list->row.cells[i];
        bool likely = ncg_named_as_picture(cell) || is_in_a_folder(list, cell);
        int sureness = likely && list->row.cells[0][0] != '#';
        if (locate(list, cell) &&
            (ncg_named_as_picture(cell) || ncg_kind_of_file(list->path) == NCG_FILE_PICTURE)) {
            sureness = 2;
        }
        if (sureness > best) {
            best = sureness;
            *column = i;
        }
    }
    return best;
}

static void choose_person_column(ncg_list *list, const header *above)
{
    list->columns = NCG_MAX(NCG_MAX(list->row.count, above->columns), 2);
    if (above->columns > 0 && above->person_column != list->path_column) {
        list->person_column = above->person_column;
    } else {
        bool last = list->path_column == list->columns - 1;
        list->person_column = list->path_column + (last ? -1 : 1);
    }
}

/* Settles the layout if the row that is loaded names a picture, or else notes it as a header. */
static void study_row(ncg_list *list)
{
    int best = 0;
    size_t chosen = 0;
    for (size_t i = 0; i < sizeof separators; i++) {
        ncg_rows_split(&list->rows, separators[i], &list->row);
        int column = 0;
        int sureness = find_path_column(list, &column);
        /* Between equals, the separator that is in the line. */
        int merit = sureness > 0 ? 2 * sureness + (list->row.count > 1) : 0;
        if (merit > best) {
            best = merit;
            chosen = i;
            list->path_column = column;
        }
    }
    for (size_t i = 0; best == 0 && i < sizeof separators; i++) {
        ncg_rows_split(&list->rows, separators[i], &list->row);
        int column = find_person_heading(&list->row);
        if (column != NO_COLUMN && list->row.count > 1) {
            list->headers[i] = (header){.columns = list->row.count, .person_column = column};
        }
    }
    if (best > 0) {
        list->separator = separators[chosen];
        ncg_rows_split(&list->rows, list->separator, &list->row);
        choose_person_column(list, &list->headers[chosen]);
    }
}

static const char *cell_at(const ncg_list *list, int column)
{
    return column < list->row.count ? list->row.cells[column] : "";
}

/* Comments, the fence of a list that was pasted, a spreadsheet's total, and a header that comes
 * again where lists were joined. */
static bool is_aside(ncg_list *list, const char *path)
{
    const char *first = list->row.cells[0];
    bool comment = first[0] == '#' || strncmp(first, "```", 3) == 0 ||
                   (strcasecmp(first, "total") == 0 && !ncg_named_as_picture(path));
    bool heading = !ncg_named_as_picture(path) && find_person_heading(&list->row) != NO_COLUMN;
    return (comment || heading) && !locate(list, path);
}

/* Returns whether the row that was split gave an entry. */
static bool take_row(ncg_list *list, ncg_entry *entry)
{
    const char *cell = cell_at(list, list->path_column);
    if (list->row.count == 0 || is_aside(list, cell)) {
        return false;
    }
    size_t line = list->rows.lines_passed + 1;
    if (*cell == '\0') {
        ncg_set_error(&list->error, "%s: line %zu names no picture; write it as path;person",
                      list->rows.path, line);
        return ncg_picture_failed(entry, list->rows.path, NEOCOG_ERROR_FORMAT, &list->error);
    }
    if (has_one_reading(list, cell)) {
        put_beside_list(list, cell);
    } else {
        locate(list, cell);
    }
    if (list->row.count > list->columns) {
        ncg_set_error(&list->error,
                      "%s: line %zu has more cells than those above it; put double quotes around a "
                      "name or a path that holds the separator",
                      list->rows.path, line);
        return ncg_picture_failed(entry, list->path, NEOCOG_ERROR_FORMAT, &list->error);
    }
    const char *person = cell_at(list, list->person_column);
    list->label.size = 0;
    ncg_add_as_utf8(&list->label, (const uint8_t *)person, strlen(person));
    if (list->label.failed) {
        return ncg_picture_failed(entry, list->path, ncg_fail_memory(&list->error), &list->error);
    }
    /* A no-break space from Windows-1252 shows itself only now. */
    const char *label = list->label.size > 0 ? ncg_trim_cell((char *)list->label.data) : "";
    *entry = (ncg_entry){.path = list->path, .label = *label ? label : NULL};
    return true;
}

/* Splits the row that is loaded, and returns whether it gave an entry. */
static bool read_row(ncg_list *list, ncg_entry *entry)
{
    if (list->separator) {
        ncg_rows_split(&list->rows, list->separator, &list->row);
    }
    /* A row that the separator leaves whole may have another: lists get joined and added to. */
    if (!list->separator || (list->row.count == 1 && !ncg_named_as_picture(list->row.cells[0]))) {
        study_row(list);
        ncg_rows_split(&list->rows, list->separator ? list->separator : '\n', &list->row);
    }
    return list->separator && take_row(list, entry);
}

bool ncg_list_next(ncg_list *list, ncg_entry *entry)
{
    while (!list->ended) {
        bool more = false;
        neocog_status status = ncg_rows_load(&list->rows, &more, &list->error);
        if (status == NEOCOG_OK && list->given == 0 &&
            (!more || (!list->separator && list->rows.lines_passed > MAX_TITLE_LINES))) {
            status = ncg_fail(&list->error, NEOCOG_ERROR_FORMAT,
                              "%s: neither a picture nor a list that names one; a list has lines "
                              "such as photos/1.jpg;ana",
                              list->rows.path);
        }
        list->ended = status != NEOCOG_OK || !more;
        if (list->ended) {
            return status != NEOCOG_OK &&
                   ncg_input_failed(entry, list->rows.path, status, &list->error);
        }
        bool found = read_row(list, entry);
        ncg_rows_pass(&list->rows, &list->row);
        if (found) {
            list->given++;
            return true;
        }
    }
    return false;
}

size_t ncg_list_remaining(const ncg_list *list)
{
    size_t passed = ncg_rows_position(&list->rows);
    if (list->ended || passed == 0 || passed >= list->file_bytes) {
        return 0;
    }
    return (size_t)((double)list->given * (double)(list->file_bytes - passed) / (double)passed);
}

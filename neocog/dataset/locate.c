#include "neocog/dataset/locate.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "neocog/dataset/rows.h"

#define HEX_DIGITS "0123456789abcdef"

void ncg_locator_start(ncg_locator *locator, const char *list_path)
{
    const char *slash = strrchr(list_path, '/');
    if (slash && strncmp(list_path, "/dev/fd/", 8) != 0 && strcmp(list_path, "/dev/stdin") != 0) {
        snprintf(locator->folder, sizeof locator->folder, "%.*s", (int)(slash - list_path + 1),
                 list_path);
    }
}

static bool is_file(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && !S_ISDIR(about.st_mode);
}

static void put_beside_list(ncg_locator *locator, const char *path)
{
    size_t folder = path[0] == '/' ? 0 : strlen(locator->folder);
    size_t length = NCG_MIN(strlen(path), PATH_MAX - 1 - folder);
    memcpy(locator->path, locator->folder, folder);
    memcpy(locator->path + folder, path, length);
    locator->path[folder + length] = '\0';
}

static bool try_places(ncg_locator *locator, const char *path)
{
    put_beside_list(locator, path);
    if (is_file(locator->path)) {
        return true;
    }
    if (!is_file(path)) {
        return false;
    }
    snprintf(locator->path, sizeof locator->path, "%s", path);
    return true;
}

/* Windows writes backslashes, and its own encoding. */
static bool try_windows_spelling(ncg_locator *locator, const char *cell)
{
    locator->spelling.size = 0;
    ncg_add_as_utf8(&locator->spelling, (const uint8_t *)cell, strlen(cell));
    if (locator->spelling.failed || locator->spelling.size == 0) {
        return false;
    }
    char *spelling = (char *)locator->spelling.data;
    for (char *at = spelling; (at = strchr(at, '\\'));) {
        *at = '/';
    }
    return strcmp(spelling, cell) != 0 && try_places(locator, spelling);
}

/* Our own CSV puts an apostrophe before a leading =, and \xNN for a byte that is not UTF-8. */
static bool try_own_spelling(ncg_locator *locator, const char *cell)
{
    char path[PATH_MAX];
    size_t length = 0;
    for (const char *at = ncg_unguard_cell(cell); *at && length < PATH_MAX - 1; at++) {
        if (at[0] == '\\' && at[1] == 'x' && at[2] >= '8' && strspn(at + 2, HEX_DIGITS) >= 2) {
            path[length++] = (char)strtol((char[]){at[2], at[3], '\0'}, NULL, 16);
            at += 3;
        } else {
            path[length++] = *at;
        }
    }
    path[length] = '\0';
    return strcmp(path, cell) != 0 && try_places(locator, path);
}

bool ncg_locate(ncg_locator *locator, const char *cell)
{
    return try_places(locator, cell) || try_own_spelling(locator, cell) ||
           try_windows_spelling(locator, cell);
}

/* True if the cell can mean only one path. Most lines can, and then cost no system call. */
static bool has_one_reading(ncg_locator *locator, const char *cell)
{
    if (cell[0] == '\'' || strchr(cell, '\\') ||
        !ncg_is_utf8((const uint8_t *)cell, strlen(cell))) {
        return false;
    }
    if (cell[0] == '/' || locator->folder[0] == '\0') {
        return true;
    }
    size_t length = strspn(cell, "./");
    length += strcspn(cell + length, "/") + 1;
    if (cell[length - 1] != '/' || length >= sizeof locator->absent) {
        return false;
    }
    if (strncmp(cell, locator->absent, length) == 0) {
        return true;
    }
    struct stat about;
    snprintf(locator->absent, sizeof locator->absent, "%.*s", (int)length, cell);
    if (stat(locator->absent, &about) == 0) {
        locator->absent[0] = '\0';
    }
    return locator->absent[0] != '\0';
}

void ncg_locate_quickly(ncg_locator *locator, const char *cell)
{
    if (has_one_reading(locator, cell)) {
        put_beside_list(locator, cell);
    } else {
        ncg_locate(locator, cell);
    }
}

bool ncg_is_in_a_folder(ncg_locator *locator, const char *cell)
{
    const char *slash = strrchr(cell, '/');
    if (!slash || slash == cell || slash[1] == '\0') {
        return false;
    }
    put_beside_list(locator, cell);
    char *name = strrchr(locator->path, '/');
    if (name) {
        name[1] = '\0';
    }
    struct stat about;
    return name && stat(locator->path, &about) == 0;
}

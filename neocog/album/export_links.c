/* A folder of links to each person's photos.
 *
 * The links that are no longer wanted go, and then the missing ones are made, so a run that is
 * killed is finished by the next. Each is stamped: the nanoseconds of its modification time are a
 * checksum of where it leads. Nothing without that stamp is ever removed. */
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/checksum.h"
#include "base/file.h"
#include "neocog/album/album.h"

#define UNFINISHED ".neocog-link-"

/* A name is cut to this, to leave room for a checksum and an extension. */
enum { MAX_STEM_BYTES = 200, MAX_EXTENSION_BYTES = 8, MAX_ATTEMPTS = 100 };

typedef struct {
    const char *folder, *target; /* a person's, without a path; a real path */
    bool present;
} wanted_link;

typedef struct {
    neocog_context *context;
    char root[PATH_MAX];
    ncg_arena texts;
    ncg_buffer wanted; /* wanted_link, in order */
    neocog_album_export_report report;
} sorter;

static uint32_t checksum(const char *text)
{
    return ncg_crc32(0, text, strlen(text));
}

static long stamp_of(const char *target)
{
    return 1 + (long)(checksum(target) % 999999999);
}

static bool is_within_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* Slashes, control characters and a leading dot become %NN, as for `recognize --sort`. */
static void name_folder(const char *person, char folder[NAME_MAX + 1])
{
    const char *at = person;
    int used = 0;
    folder[0] = '\0';
    for (; *at && used < MAX_STEM_BYTES + 3 * is_within_character(*at); at++) {
        unsigned char byte = (unsigned char)*at;
        bool escaped =
            byte < ' ' || strchr("/\\\x7f", byte) || (byte == '.' && at == person) ||
            (byte == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]));
        used += snprintf(folder + used, 4, escaped ? "%%%02X" : "%c", byte);
    }
    if (*at) {
        snprintf(folder + used, 10, "-%08x", checksum(person));
    }
}

static int in_order(const void *first, const void *second)
{
    const wanted_link *one = first;
    const wanted_link *other = second;
    int order = strcmp(one->folder, other->folder);
    return order != 0 ? order : strcmp(one->target, other->target);
}

static wanted_link *wanted_links(const sorter *self, size_t *count)
{
    *count = self->wanted.size / sizeof(wanted_link);
    return (wanted_link *)self->wanted.data;
}

/* Several files may be links to one. */
static void put_in_order(sorter *self)
{
    size_t count;
    wanted_link *links = wanted_links(self, &count);
    size_t kept = 0;
    if (count > 0) {
        qsort(links, count, sizeof *links, in_order);
    }
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || in_order(&links[kept - 1], &links[i]) != 0) {
            links[kept++] = links[i];
        }
    }
    self->wanted.size = kept * sizeof *links;
}

/* A photo on a disk that is not plugged in keeps its links. */
static neocog_status list_wanted(sorter *self, neocog_album *album, bool suggested)
{
    NCG_TRY(ncg_sql_begin(self->context, album, NCG_READING));
    for (ncg_query rows =
             ncg_select(album,
                        "SELECT DISTINCT name, path FROM people "
                        "JOIN faces ON person = people.id "
                        "JOIN files ON files.photo = faces.photo "
                        "WHERE state =" SQL_CONFIRMED "OR (?1 AND state =" SQL_SUGGESTED ")",
                        ncg_integer(suggested));
         ncg_next_row(&rows);) {
        char folder[NAME_MAX + 1];
        char real[PATH_MAX];
        const char *path = ncg_text_of(rows.at[1]);
        name_folder(ncg_text_of(rows.at[0]), folder);
        wanted_link link = {ncg_arena_string(&self->texts, folder),
                            ncg_arena_string(&self->texts, realpath(path, real) ? real : path),
                            false};
        ncg_buffer_add(&self->wanted, &link, folder[0] && path[0] == '/' ? sizeof link : 0);
    }
    NCG_TRY(ncg_sql_end(album, NEOCOG_OK));
    if (self->texts.failed || self->wanted.failed) {
        return ncg_fail_memory(&self->context->error);
    }
    put_in_order(self);
    return NEOCOG_OK;
}

/* A full disk ends the export; any other failure costs one link. */
static neocog_status fail_link(sorter *self, const char *path, const char *action, int code)
{
    ncg_error *error = &self->context->error;
    self->report.failed++;
    ncg_set_system_error(error, path, action, code);
    if (ncg_means_no_room(code)) {
        return NEOCOG_ERROR_IO;
    }
    ncg_warn(self->context, "%s", error->text);
    return NEOCOG_OK;
}

static bool read_link(const char *path, char target[PATH_MAX])
{
    ssize_t length = readlink(path, target, PATH_MAX - 1);
    target[NCG_MAX(length, 0)] = '\0';
    return length > 0;
}

static neocog_status review_link(sorter *self, const char *folder, const char *path)
{
    char target[PATH_MAX];
    struct stat about;
    bool unfinished = strncmp(strrchr(path, '/') + 1, UNFINISHED, strlen(UNFINISHED)) == 0;
    if (!read_link(path, target) || lstat(path, &about) != 0 ||
        (!unfinished && about.st_mtim.tv_nsec != stamp_of(target))) {
        return NEOCOG_OK;
    }
    size_t count;
    wanted_link *links = wanted_links(self, &count);
    wanted_link key = {folder, target, false};
    wanted_link *link =
        count > 0 && !unfinished ? bsearch(&key, links, count, sizeof key, in_order) : NULL;
    if (link) {
        self->report.unchanged += !link->present;
        link->present = true;
        return NEOCOG_OK;
    }
    if (unlink(path) != 0) {
        return fail_link(self, path, "remove this old link", errno);
    }
    self->report.removed++;
    return NEOCOG_OK;
}

/* The root's folders if `name` is NULL, or else the links in one of them. It goes if that leaves it
 * empty. */
static neocog_status review_folder(sorter *self, const char *folder, const char *name)
{
    DIR *listing = opendir(folder);
    size_t removed = self->report.removed;
    neocog_status status = NEOCOG_OK;
    for (const struct dirent *entry;
         listing && status == NEOCOG_OK && (entry = readdir(listing));) {
        char path[PATH_MAX];
        if ((name || entry->d_name[0] != '.') &&
            snprintf(path, sizeof path, "%s/%s", folder, entry->d_name) < PATH_MAX) {
            status =
                name ? review_link(self, name, path) : review_folder(self, path, entry->d_name);
        }
    }
    if (listing) {
        closedir(listing);
    }
    if (name && self->report.removed > removed) {
        rmdir(folder);
    }
    return status;
}

/* The photo's own name first; then names that depend on its path, for photos that share one. */
static bool name_link(const char *folder, const char *target, int attempt, char path[PATH_MAX])
{
    const char *name = strrchr(target, '/') + 1;
    const char *dot = strrchr(name, '.');
    const char *extension = dot && dot > name && strlen(dot) <= MAX_EXTENSION_BYTES ? dot : "";
    size_t length = NCG_MIN(strlen(name) - strlen(extension), MAX_STEM_BYTES);
    while (length > 1 && is_within_character(name[length])) {
        length--;
    }
    char mark[16] = "";
    if (attempt > 0) {
        snprintf(mark, sizeof mark, "-%08x", checksum(target) + (uint32_t)attempt - 1);
    }
    return snprintf(path, PATH_MAX, "%s/%.*s%s%s", folder, (int)length, name, mark, extension) <
           PATH_MAX;
}

/* The first name that is free, or leads there already: a copy of the folder loses the stamps. These
 * two return 0 or an errno value. */
static int choose_name(const char *folder, const char *target, char path[PATH_MAX])
{
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        char leads_to[PATH_MAX];
        struct stat about;
        if (!name_link(folder, target, attempt, path)) {
            return ENAMETOOLONG;
        }
        if (lstat(path, &about) != 0 ||
            (read_link(path, leads_to) && strcmp(leads_to, target) == 0)) {
            return 0;
        }
    }
    return EEXIST;
}

/* It has its stamp before it has its name. */
static int place_link(const char *folder, const char *target, const char *path)
{
    char unfinished[PATH_MAX];
    if (snprintf(unfinished, PATH_MAX, "%s/" UNFINISHED "%d", folder, gettid()) >= PATH_MAX) {
        return ENAMETOOLONG;
    }
    if (symlink(target, unfinished) != 0) {
        return errno;
    }
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {time(NULL), stamp_of(target)}};
    utimensat(AT_FDCWD, unfinished, times, AT_SYMLINK_NOFOLLOW);
    int code = rename(unfinished, path) == 0 ? 0 : errno;
    if (code != 0) {
        unlink(unfinished);
    }
    return code;
}

static neocog_status make_link(sorter *self, const wanted_link *link)
{
    char folder[PATH_MAX];
    char path[PATH_MAX];
    NCG_TRY(ncg_join_path(folder, self->root, link->folder, &self->context->error));
    if (mkdir(folder, 0777) != 0 && errno != EEXIST) {
        return fail_link(self, folder, "make the folder", errno);
    }
    int code = choose_name(folder, link->target, path);
    code = code != 0 ? code : place_link(folder, link->target, path);
    self->report.written += code == 0;
    return code == 0 ? NEOCOG_OK : fail_link(self, path, "make the link", code);
}

static neocog_status sort(sorter *self, neocog_album *album, const char *folder, bool suggested)
{
    ncg_error *error = &self->context->error;
    if (!folder || !*folder) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT, "the links need a folder; name one");
    }
    NCG_TRY(list_wanted(self, album, suggested));
    NCG_TRY(ncg_make_folders(folder, error));
    if (!realpath(folder, self->root) || access(folder, W_OK) != 0) {
        return ncg_fail_system(error, folder, "write in it", errno);
    }
    NCG_TRY(review_folder(self, self->root, NULL));
    size_t count;
    const wanted_link *links = wanted_links(self, &count);
    for (size_t i = 0; i < count; i++) {
        NCG_TRY(links[i].present ? NEOCOG_OK : make_link(self, &links[i]));
        NCG_TRY(ncg_progress(self->context, "linking", i + 1, count));
    }
    return NEOCOG_OK;
}

neocog_status neocog_album_export_sorted(neocog_context *context, neocog_album *album,
                                         const char *folder,
                                         const neocog_album_export_options *options,
                                         neocog_album_export_report *report)
{
    neocog_album_export_options given;
    ncg_read_options(&given, sizeof given, options);
    sorter self = {.context = context};
    neocog_status status = sort(&self, album, folder, given.suggested != 0);
    ncg_give_sized(report, &self.report, sizeof self.report);
    ncg_buffer_release(&self.wanted);
    ncg_arena_release(&self.texts);
    return status;
}

#include "neocog/album/folders.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "neocog/album/arrays.h"
#include "neocog/dataset/kind.h"
#include "neocog/video/video.h"

enum { GONE_DAYS = 30, LOCK_MICROSECONDS = 20000 };

/* The path under which a folder is remembered: its real one, or if it is missing, the real one of
 * the nearest folder above it and then the rest. Returns 0 or why it is missing. */
static int resolve(const char *folder, char path[PATH_MAX])
{
    if (realpath(folder, path)) {
        return 0;
    }
    int code = errno;
    char head[PATH_MAX];
    char real[PATH_MAX] = "";
    snprintf(head, sizeof head, "%s", folder);
    size_t length = strlen(head);
    while (length > 1 && head[length - 1] == '/') {
        head[--length] = '\0';
    }
    size_t cut = length;
    do {
        for (cut -= cut > 0; cut > 0 && head[cut - 1] != '/'; cut--) {
        }
        head[cut] = '\0';
    } while (!realpath(cut > 0 ? head : ".", real) && cut > 0);
    int written = snprintf(path, PATH_MAX, "%s/%.*s", strcmp(real, "/") == 0 ? "" : real,
                           (int)(length - cut), folder + cut);
    return written < PATH_MAX ? code : ENAMETOOLONG;
}

static void remember(neocog_album *album, const char *folder)
{
    char path[PATH_MAX];
    ncg_error *error = &album->context->error;
    int code = resolve(folder, path);
    struct stat about;
    if (code != 0 &&
        !ncg_sql(album, "SELECT 1 FROM folders WHERE path = ?1", ncg_text(path)).value) {
        ncg_sql_keep(album, ncg_fail_system(error, folder, "read the folder", code));
    } else if (stat(path, &about) == 0 && !S_ISDIR(about.st_mode) &&
               !(S_ISREG(about.st_mode) &&
                 (ncg_named_as_picture(path) || ncg_named_as_video(path)))) {
        ncg_sql_keep(album,
                     ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                              "%s: this is not a folder, a photo or a video; name the folder "
                              "that holds your photos",
                              folder));
    }
    ncg_sql(album, "INSERT OR IGNORE INTO folders (path) VALUES (?1)", ncg_text(path));
}

void ncg_remember_folders(neocog_album *album, const char *const *folders, size_t count,
                          ncg_inventory *inventory)
{
    for (size_t i = 0; i < count && album->status == NEOCOG_OK; i++) {
        remember(album, folders && folders[i] ? folders[i] : "");
    }
    for (ncg_query rows = ncg_select(album, "SELECT path FROM folders"); ncg_next_row(&rows);) {
        ncg_add_text(&inventory->roots, ncg_text_of(rows.at[0]));
    }
    if (inventory->roots.size == 0 && !ncg_sql(album, "SELECT 1 FROM photos").value) {
        ncg_sql_fail(album, NEOCOG_ERROR_ARGUMENT,
                     "it has no folder to scan yet; name the folder that holds your photos");
    }
}

/* The row of `files` at hand lies in that folder. '0' follows '/'. */
#define LIES_IN(folder)                                                                            \
    " (files.path = " folder " OR files.path > rtrim(" folder                                      \
    ", '/') || '/' AND files.path < rtrim(" folder ", '/') || '0') "

/* A disk that is not mounted leaves an empty folder in its place. */
static void notice_empty_roots(neocog_album *album, ncg_inventory *inventory)
{
    for (const char *root = NULL; (root = ncg_next_text(&inventory->roots, root));) {
        bool found = ncg_find_file(inventory, root) || ncg_is_missing(inventory, root);
        for (size_t i = 0; i < inventory->count && !found; i++) {
            found = ncg_lies_in(inventory->files[i].path, root);
        }
        if (!found &&
            ncg_sql(album, "SELECT 1 FROM files WHERE" LIES_IN("?1"), ncg_text(root)).value) {
            ncg_note_missing(album->context, inventory, root, "it holds no photos now");
        } else if (!found) {
            ncg_warn(album->context, "%s: it holds no photos or videos; check the path", root);
        }
    }
}

static size_t store_problems(neocog_album *album, const ncg_inventory *inventory)
{
    size_t count = 0;
    ncg_sql(album, "UPDATE folders SET problem = NULL WHERE problem IS NOT NULL");
    for (const char *path = NULL; (path = ncg_next_text(&inventory->missing, path));) {
        const char *message = ncg_next_text(&inventory->missing, path);
        ncg_sql(album, "UPDATE folders SET problem = ?2 WHERE path = ?1", ncg_text(path),
                ncg_text(message));
        count += message[0] != '\0';
        path = message;
    }
    return count;
}

typedef struct {
    int64_t file;
    enum { BACK, AWAY, GONE } now;
} file_news;

/* The album's files and the inventory's come in the same order. */
static void read_news(neocog_album *album, const ncg_inventory *inventory, bool retry,
                      ncg_buffer *news)
{
    enum { ID, PATH, SIZE, STAMP, TAGS_STAMP, WAS_AWAY, FAILED };
    size_t next = 0;
    for (ncg_query rows = ncg_select(album, "SELECT id, path, size, stamp, tags_stamp, away, "
                                            "error IS NOT NULL FROM files ORDER BY path");
         ncg_next_row(&rows);) {
        const ncg_sql_value *at = rows.at;
        const char *path = ncg_text_of(at[PATH]);
        int order = 1;
        while (next < inventory->count && (order = strcmp(inventory->files[next].path, path)) < 0) {
            next++;
        }
        ncg_album_file *file = order == 0 ? &inventory->files[next++] : NULL;
        file_news item = {at[ID].integer, !file || file->code == ENOENT ? GONE
                                          : file->code                  ? AWAY
                                                                        : BACK};
        if (!file && ncg_is_missing(inventory, path)) {
            item.now = AWAY;
        }
        if ((int64_t)item.now != at[WAS_AWAY].integer &&
            (file || ncg_lies_in_any(path, &inventory->roots))) {
            ncg_buffer_add(news, &item, sizeof item);
        }
        if (file && (file->code ||
                     (file->state.size == at[SIZE].integer &&
                      file->state.stamp == at[STAMP].integer && !(retry && at[FAILED].integer)))) {
            file->fate = NCG_FILE_UNCHANGED;
            file->tags_are_old = !file->code && !at[FAILED].integer &&
                                 (int64_t)file->tags_stamp != at[TAGS_STAMP].integer;
        }
    }
}

void ncg_compare_files(neocog_album *album, ncg_inventory *inventory, bool retry,
                       neocog_album_scan_report *report)
{
    ncg_buffer news = {0};
    notice_empty_roots(album, inventory);
    read_news(album, inventory, retry, &news);
    if (news.failed || inventory->missing.failed) {
        ncg_sql_judge(album, NCG_SQL_NO_MEMORY);
    } else {
        report->missing_folders = store_problems(album, inventory);
    }
    for (size_t at = 0; at < news.size; at += sizeof(file_news)) {
        const file_news *item = (const file_news *)(news.data + at);
        ncg_sql_value id = ncg_integer(item->file);
        if (item->now == GONE) {
            ncg_remove_file(album, item->file);
            report->removed++;
        } else {
            ncg_sql(album, "UPDATE files SET away = ?2 WHERE id = ?1", id, ncg_integer(item->now));
            ncg_refresh_photo(album,
                              ncg_sql(album, "SELECT photo FROM files WHERE id = ?1", id).value);
        }
    }
    ncg_buffer_release(&news);
}

#define LONG_GONE                                                                                  \
    " (SELECT id FROM photos WHERE gone < strftime('%s', 'now') - 86400 * ?1 "                     \
    "AND NOT EXISTS (SELECT 1 FROM files WHERE photo = photos.id) "                                \
    "AND NOT EXISTS (SELECT 1 FROM faces WHERE photo = photos.id AND" SQL_IS_ANSWERED ")) "

void ncg_drop_gone_photos(neocog_album *album)
{
    ncg_sql(album, "DELETE FROM faces WHERE photo IN" LONG_GONE, ncg_integer(GONE_DAYS));
    ncg_sql(album, "DELETE FROM photos WHERE id IN" LONG_GONE, ncg_integer(GONE_DAYS));
}

static void drop_folder(neocog_album *album, const char *folder)
{
    char path[PATH_MAX];
    resolve(folder, path);
    if (!ncg_sql(album, "DELETE FROM folders WHERE path = ?1", ncg_text(path)).changes) {
        ncg_sql_fail(album, NEOCOG_ERROR_DATA,
                     "%s is not one of its folders; name one that was given to a scan", path);
    }
    ncg_buffer files = {0};
    for (ncg_query rows =
             ncg_select(album,
                        "SELECT id FROM files WHERE" LIES_IN(
                            "?1") "AND NOT EXISTS "
                                  "(SELECT 1 FROM folders WHERE" LIES_IN("folders.path") ")",
                        ncg_text(path));
         ncg_next_row(&rows);) {
        ncg_buffer_add(&files, &rows.at[0].integer, sizeof(int64_t));
    }
    ncg_sql_judge(album, files.failed ? NCG_SQL_NO_MEMORY : NCG_SQL_DONE);
    for (size_t i = 0; i < files.size / sizeof(int64_t); i++) {
        ncg_remove_file(album, ((const int64_t *)files.data)[i]);
    }
    ncg_buffer_release(&files);
    ncg_update_suggestions(album);
}

neocog_status neocog_album_drop_folder(neocog_context *context, neocog_album *album,
                                       const char *folder)
{
    ncg_scan_lock lock;
    NCG_TRY(ncg_lock_scan(context, album, &lock));
    neocog_status status = ncg_sql_begin(context, album, NCG_ANSWERING);
    if (status == NEOCOG_OK) {
        drop_folder(album, folder ? folder : "");
        status = ncg_sql_end(album, NEOCOG_OK);
    }
    ncg_unlock_scan(&lock);
    return status;
}

/* The lock is on a file of its own: closing the album's would drop SQLite's locks on it. Its holder
 * removes it, so it counts only if the file still has its name. */
neocog_status ncg_lock_scan(neocog_context *context, const neocog_album *album, ncg_scan_lock *lock)
{
    char real[PATH_MAX];
    if (!album) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "the album is NULL; open one with neocog_album_open()");
    }
    snprintf(lock->path, sizeof lock->path, "%s-scan",
             realpath(album->path, real) ? real : album->path);
    for (bool told = false;; told = true) {
        struct stat held;
        struct stat named;
        lock->descriptor = open(lock->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (lock->descriptor < 0) {
            return ncg_fail_system(&context->error, album->path, "write beside the album", errno);
        }
        bool busy = flock(lock->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
        if (!busy && fstat(lock->descriptor, &held) == 0 && stat(lock->path, &named) == 0 &&
            held.st_ino == named.st_ino) {
            return NEOCOG_OK;
        }
        close(lock->descriptor);
        if (!told) {
            ncg_note(context, "%s: waiting for another scan of it to end", album->path);
        }
        NCG_TRY(ncg_progress(context, "waiting", 0, 0));
        usleep(LOCK_MICROSECONDS);
    }
}

void ncg_unlock_scan(const ncg_scan_lock *lock)
{
    unlink(lock->path);
    close(lock->descriptor);
}

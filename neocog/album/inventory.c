/* Unlike the walk of a set, this one opens no picture, needs every file's times, and must tell a
 * folder that has gone from one that cannot be read. */
#include "neocog/album/inventory.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "neocog/dataset/clutter.h"
#include "neocog/dataset/kind.h"
#include "neocog/video/video.h"

enum { FILES_PER_TASK = 256 };

const char *ncg_next_text(const ncg_buffer *texts, const char *text)
{
    size_t at = text ? (size_t)(text - (const char *)texts->data) + strlen(text) + 1 : 0;
    return at < texts->size ? (const char *)texts->data + at : NULL;
}

void ncg_add_text(ncg_buffer *texts, const char *text)
{
    ncg_buffer_add(texts, text, strlen(text) + 1);
}

bool ncg_lies_in(const char *path, const char *folder)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

bool ncg_lies_in_any(const char *path, const ncg_buffer *folders)
{
    const char *folder = NULL;
    while ((folder = ncg_next_text(folders, folder)) && !(folder[0] && ncg_lies_in(path, folder))) {
    }
    return folder != NULL;
}

/* No path lies in one of the messages that are among them. */
bool ncg_is_missing(const ncg_inventory *inventory, const char *path)
{
    return ncg_lies_in_any(path, &inventory->missing);
}

void ncg_note_missing(neocog_context *context, ncg_inventory *inventory, const char *path,
                      const char *cause)
{
    ncg_error message;
    ncg_set_error(
        &message,
        "%s: this folder is missing (%s), and the album keeps all that it has of it; plug "
        "its disk in, or give it up with `neocog album scan ALBUM --drop FOLDER`",
        path, cause);
    ncg_warn(context, "%s", message.text);
    ncg_add_text(&inventory->missing, path);
    ncg_add_text(&inventory->missing, message.text);
}

typedef struct {
    neocog_context *context;
    ncg_inventory *inventory;
    ncg_buffer queue;    /* the folders that are to be read, from `next` on */
    ncg_buffer followed; /* the real paths of those that links led to */
} walker;

static void note_unreadable(walker *self, const char *path, int code)
{
    char reason[128];
    ncg_note_missing(self->context, self->inventory, path, strerror_r(code, reason, sizeof reason));
}

static void add_file(walker *self, const char *path)
{
    ncg_add_text(&self->inventory->paths, path);
    ncg_buffer_add(&self->inventory->list, &(ncg_album_file){0}, sizeof(ncg_album_file));
}

/* Gives the type of what a link leads to, or DT_UNKNOWN if that is read anyway, as the photos of
 * `export --sort` are. A link to a disk that is not there keeps what the album has of it. */
static unsigned char follow_link(walker *self, const char *path)
{
    char real[PATH_MAX] = "";
    struct stat about;
    if (!realpath(path, real) || stat(real, &about) != 0) {
        ncg_add_text(&self->inventory->missing, path);
        ncg_add_text(&self->inventory->missing, "");
        return DT_UNKNOWN;
    }
    if (ncg_lies_in_any(real, &self->inventory->roots) || ncg_lies_in_any(real, &self->followed) ||
        ncg_lies_in(path, real)) {
        return DT_UNKNOWN;
    }
    if (S_ISDIR(about.st_mode)) {
        ncg_add_text(&self->followed, real);
    }
    return IFTODT(about.st_mode);
}

static void take_entry(walker *self, const char *path, const struct dirent *entry)
{
    struct stat about;
    unsigned char type = entry->d_type;
    type = type == DT_UNKNOWN && lstat(path, &about) == 0 ? IFTODT(about.st_mode) : type;
    type = type == DT_LNK ? follow_link(self, path) : type;
    if (type == DT_DIR) {
        ncg_add_text(&self->queue, path);
    } else if (type == DT_REG &&
               (ncg_named_as_picture(entry->d_name) || ncg_named_as_video(entry->d_name) ||
                (!strchr(entry->d_name, '.') && ncg_kind_of_file(path) == NCG_FILE_PICTURE))) {
        add_file(self, path);
    }
}

static bool is_sidecar(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && (strcasecmp(dot, ".xmp") == 0 || strcasecmp(dot, ".ini") == 0);
}

static void mark_sidecars(ncg_buffer *list, size_t from)
{
    for (; from < list->size; from += sizeof(ncg_album_file)) {
        ((ncg_album_file *)(list->data + from))->has_sidecars = true;
    }
}

/* `path` has room for PATH_MAX bytes. A root may be a single file. */
static void read_folder(walker *self, char *path)
{
    size_t first = self->inventory->list.size;
    DIR *folder = opendir(path);
    if (!folder) {
        struct stat about;
        int code = errno;
        if (code == ENOTDIR && stat(path, &about) == 0) {
            add_file(self, path);
            mark_sidecars(&self->inventory->list, first);
        } else {
            note_unreadable(self, path, code);
        }
        return;
    }
    size_t length = strcmp(path, "/") == 0 ? 0 : strlen(path);
    bool has_sidecars = false;
    const struct dirent *entry;
    while (errno = 0, (entry = readdir(folder))) {
        size_t bytes = strlen(entry->d_name) + 1;
        has_sidecars |= is_sidecar(entry->d_name);
        if (!ncg_is_clutter(entry->d_name) && length + 1 + bytes <= PATH_MAX) {
            path[length] = '/';
            memcpy(path + length + 1, entry->d_name, bytes);
            take_entry(self, path, entry);
        }
    }
    path[NCG_MAX(length, 1)] = '\0';
    if (errno != 0) {
        note_unreadable(self, path, errno);
    }
    closedir(folder);
    if (has_sidecars) {
        mark_sidecars(&self->inventory->list, first);
    }
}

static int by_path(const void *first, const void *second)
{
    return strcmp(((const ncg_album_file *)first)->path, ((const ncg_album_file *)second)->path);
}

ncg_album_file *ncg_find_file(const ncg_inventory *inventory, const char *path)
{
    return inventory->count == 0 ? NULL
                                 : bsearch(&(ncg_album_file){.path = path}, inventory->files,
                                           inventory->count, sizeof *inventory->files, by_path);
}

/* One root may lie in another, so a file may have come twice. */
static void sort_files(ncg_inventory *inventory)
{
    ncg_album_file *files = inventory->files = (ncg_album_file *)inventory->list.data;
    size_t count = 0;
    for (const char *path = NULL; (path = ncg_next_text(&inventory->paths, path));) {
        files[count++].path = path;
    }
    if (count > 1) {
        qsort(files, count, sizeof *files, by_path);
    }
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || by_path(&files[inventory->count - 1], &files[i]) != 0) {
            files[inventory->count++] = files[i];
        }
    }
}

/* An ncg_task. */
static void read_states(void *shared, size_t task, int worker)
{
    (void)worker;
    const ncg_inventory *inventory = shared;
    size_t end = NCG_MIN((task + 1) * FILES_PER_TASK, inventory->count);
    for (size_t i = task * FILES_PER_TASK; i < end; i++) {
        ncg_album_file *file = &inventory->files[i];
        file->code = ncg_file_state_of(file->path, &file->state);
        file->tags_stamp = file->has_sidecars ? ncg_tags_stamp(file->path) : 0;
    }
}

neocog_status ncg_take_inventory(neocog_context *context, ncg_inventory *inventory)
{
    walker self = {.context = context, .inventory = inventory};
    neocog_status status = NEOCOG_OK;
    for (const char *root = NULL; (root = ncg_next_text(&inventory->roots, root));) {
        ncg_add_text(&self.queue, root);
    }
    for (size_t next = 0; status == NEOCOG_OK && next < self.queue.size;) {
        char path[PATH_MAX] = "";
        const char *queued = (const char *)self.queue.data + next;
        memcpy(path, queued, strnlen(queued, sizeof path - 1));
        next += strlen(queued) + 1;
        read_folder(&self, path);
        status = ncg_progress(context, "listing", inventory->list.size / sizeof(ncg_album_file), 0);
    }
    if (self.queue.failed || self.followed.failed || inventory->roots.failed ||
        inventory->missing.failed || inventory->paths.failed || inventory->list.failed) {
        status = ncg_fail_memory(&context->error);
    }
    ncg_buffer_release(&self.queue);
    ncg_buffer_release(&self.followed);
    NCG_TRY(status);
    sort_files(inventory);
    ncg_parallel(context->settings.threads,
                 (inventory->count + FILES_PER_TASK - 1) / FILES_PER_TASK, read_states, inventory);
    return NEOCOG_OK;
}

void ncg_release_inventory(ncg_inventory *inventory)
{
    ncg_buffer_release(&inventory->roots);
    ncg_buffer_release(&inventory->missing);
    ncg_buffer_release(&inventory->paths);
    ncg_buffer_release(&inventory->list);
}

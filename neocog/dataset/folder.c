/* A link is followed unless it leads to what is read anyway: a folder of this walk, a folder above
 * the one being read, or another of the same person's pictures. */
#include "neocog/dataset/folder.h"

#include <dirent.h>
#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "neocog/base/file.h"
#include "neocog/dataset/clutter.h"
#include "neocog/dataset/kind.h"
#include "neocog/dataset/label.h"

/* One open folder. */
typedef struct level {
    struct level *parent;
    size_t length;    /* of its path, with the closing slash */
    bool outside;     /* a link led here */
    ncg_buffer names; /* for each entry, its d_type and then its name */
    ncg_buffer order; /* uint32_t offsets into `names`, sorted */
    size_t count, next;
    size_t given_before; /* the entries given when it was opened */
} level;

struct ncg_folder {
    const char *root;
    size_t root_length; /* with the closing slash */
    ncg_labelling *labelling;
    level *deepest;
    void *followed; /* a tsearch() tree of the real paths of folders that links led to */
    bool started;
    size_t given;
    ncg_buffer label, target_label;
    ncg_error error;
    char path[PATH_MAX];
    char real_root[PATH_MAX];
};

ncg_folder *ncg_folder_new(const char *path, ncg_labelling *labelling)
{
    ncg_folder *folder = calloc(1, sizeof *folder);
    if (folder) {
        folder->root = path;
        folder->labelling = labelling;
    }
    return folder;
}

static void leave(ncg_folder *folder)
{
    level *left = folder->deepest;
    folder->deepest = left->parent;
    ncg_buffer_release(&left->names);
    ncg_buffer_release(&left->order);
    free(left);
}

void ncg_folder_free(ncg_folder *folder)
{
    if (!folder) {
        return;
    }
    while (folder->deepest) {
        leave(folder);
    }
    tdestroy(folder->followed, free);
    ncg_buffer_release(&folder->label);
    ncg_buffer_release(&folder->target_label);
    free(folder);
}

static int compare_names(const void *first, const void *second, void *names)
{
    const char *after_type = (const char *)names + 1;
    return strverscmp(after_type + *(const uint32_t *)first,
                      after_type + *(const uint32_t *)second);
}

/* Returns 0 or an errno value. */
static int read_names(level *opened, const char *path)
{
    DIR *listing = opendir(path);
    if (!listing) {
        return errno;
    }
    const struct dirent *found;
    while (errno = 0, (found = readdir(listing)) && opened->names.size < INT32_MAX) {
        if (!ncg_is_clutter(found->d_name)) {
            uint32_t offset = (uint32_t)opened->names.size;
            ncg_buffer_add(&opened->order, &offset, sizeof offset);
            ncg_buffer_add(&opened->names, &found->d_type, 1);
            ncg_buffer_add(&opened->names, found->d_name, strlen(found->d_name) + 1);
        }
    }
    int code = errno;
    closedir(listing);
    if (found || opened->names.failed || opened->order.failed) {
        return ENOMEM;
    }
    opened->count = opened->order.size / sizeof(uint32_t);
    if (opened->count > 1) {
        qsort_r(opened->order.data, opened->count, sizeof(uint32_t), compare_names,
                opened->names.data);
    }
    return code;
}

/* Opens the folder at folder->path. */
static neocog_status enter(ncg_folder *folder, bool outside)
{
    size_t length = strlen(folder->path);
    if (length + NAME_MAX + 2 > PATH_MAX) {
        return ncg_fail_system(&folder->error, folder->path, "read the folder", ENAMETOOLONG);
    }
    level *opened = calloc(1, sizeof *opened);
    if (!opened) {
        return ncg_fail_memory(&folder->error);
    }
    *opened = (level){.parent = folder->deepest, .outside = outside, .given_before = folder->given};
    folder->deepest = opened;
    int code = read_names(opened, folder->path);
    if (code != 0) {
        leave(folder);
        return ncg_fail_system(&folder->error, folder->path, "read the folder", code);
    }
    opened->length = length + (folder->path[length - 1] != '/');
    folder->path[opened->length - 1] = '/';
    return NEOCOG_OK;
}

/* The rest of a real path that is, or lies below, a real folder; else NULL. */
static const char *below(const char *path, const char *folder)
{
    size_t length = folder[1] == '\0' ? 0 : strlen(folder);
    if (strncmp(path, folder, length) != 0 || (path[length] != '/' && path[length] != '\0')) {
        return NULL;
    }
    return path + length + (path[length] == '/');
}

/* The same for the root, if the walk comes to that path by itself. */
static const char *within_walk(const ncg_folder *folder, const char *real)
{
    const char *rest = below(real, folder->real_root);
    return rest && !ncg_leads_through_clutter(rest) ? rest : NULL;
}

static int compare_paths(const void *first, const void *second)
{
    return strcmp(first, second);
}

/* Enters folder->path, to which a link led, unless that would read it again. */
static neocog_status follow(ncg_folder *folder)
{
    char real[PATH_MAX];
    char parent[PATH_MAX];
    char real_parent[PATH_MAX];
    snprintf(parent, sizeof parent, "%.*s", (int)folder->deepest->length, folder->path);
    if (!realpath(folder->path, real) || !realpath(parent, real_parent)) {
        return ncg_fail_system(&folder->error, folder->path, "follow the link", errno);
    }
    if (within_walk(folder, real) || below(real_parent, real) || below(folder->real_root, real) ||
        tfind(real, &folder->followed, compare_paths)) {
        return NEOCOG_OK;
    }
    char *kept = strdup(real);
    if (!kept || !tsearch(kept, &folder->followed, compare_paths)) {
        free(kept);
        return ncg_fail_memory(&folder->error);
    }
    return enter(folder, true);
}

/* Does the link at folder->path lead to another picture of the same person? */
static bool repeats_picture(ncg_folder *folder, const char *label)
{
    char real[PATH_MAX];
    if (!realpath(folder->path, real)) {
        return false;
    }
    const char *rest = within_walk(folder, real);
    if (rest) {
        const char *other = ncg_label_of(rest, folder->labelling->pattern, &folder->target_label);
        return label && other ? strcmp(label, other) == 0 : label == other;
    }
    *strrchr(real, '/') = '\0';
    return tfind(real, &folder->followed, compare_paths) != NULL;
}

static unsigned char type_of(const char *path, bool through_link)
{
    struct stat about;
    int failed = through_link ? stat(path, &about) : lstat(path, &about);
    return failed ? DT_UNKNOWN : IFTODT(about.st_mode);
}

/* Do the names at the top of the set stand for people who must not be lost? */
static bool names_people(const ncg_folder *folder)
{
    return folder->labelling->needed && !folder->labelling->pattern;
}

/* For a name at the top of the set that gave no picture. */
static void warn_of_loss(ncg_folder *folder, const char *path, const char *cause)
{
    if (names_people(folder) && !folder->deepest->parent) {
        const char *person = path + folder->root_length;
        ncg_keep_notice(folder->labelling, NEOCOG_WARNING, "%s: \"%s\" is left out, because %s",
                        path, person, cause);
    }
}

static neocog_status refuse_camera_name(ncg_folder *folder, const char *path, const char *name)
{
    return ncg_fail(&folder->error, NEOCOG_ERROR_DATA,
                    "%s: a name such as %s says nobody; put each person's pictures in a folder of "
                    "their name, rename them (ana_1.jpg), or give a list of path;person lines",
                    path, name);
}

static bool visit_folder(ncg_folder *folder, bool linked, ncg_entry *entry)
{
    const level *parent = folder->deepest;
    neocog_status status = linked || parent->outside ? follow(folder) : enter(folder, false);
    if (status == NEOCOG_OK && folder->deepest == parent) {
        warn_of_loss(folder, folder->path,
                     "it leads to a folder that is read under another name; check the link");
    }
    return status != NEOCOG_OK && ncg_picture_failed(entry, folder->path, status, &folder->error);
}

/* A broken link that is named as a picture goes on, to fail with its cause. */
static bool is_picture(const char *path, unsigned char type)
{
    return ncg_named_as_picture(path)
               ? type == DT_REG || type == DT_UNKNOWN
               : type == DT_REG && ncg_kind_of_file(path) == NCG_FILE_PICTURE;
}

/* Looks at folder->path, and returns whether that gave an entry. */
static bool visit(ncg_folder *folder, unsigned char type, ncg_entry *entry)
{
    const char *path = folder->path;
    type = type == DT_UNKNOWN ? type_of(path, false) : type;
    bool linked = type == DT_LNK;
    type = linked ? type_of(path, true) : type;
    if (type == DT_DIR) {
        return visit_folder(folder, linked, entry);
    }
    if (!is_picture(path, type)) {
        if (type != DT_REG) {
            warn_of_loss(folder, path,
                         type == DT_UNKNOWN ? "it is a link that leads nowhere; mend or remove it"
                                            : "it is neither a file nor a folder; remove it");
        }
        return false;
    }
    const char *name = path + folder->root_length;
    if (names_people(folder) && !folder->deepest->parent && ncg_is_camera_name(name)) {
        return ncg_picture_failed(entry, path, refuse_camera_name(folder, path, name),
                                  &folder->error);
    }
    const char *label = ncg_label_of(name, folder->labelling->pattern, &folder->label);
    if (folder->label.failed) {
        return ncg_picture_failed(entry, path, ncg_fail_memory(&folder->error), &folder->error);
    }
    *entry = (ncg_entry){.path = path, .label = label};
    return !(linked && repeats_picture(folder, label));
}

/* Moves folder->path to one of the names in the deepest folder, and returns its d_type. */
static unsigned char go_to(ncg_folder *folder, size_t index)
{
    const level *open = folder->deepest;
    const uint8_t *name = open->names.data + ((const uint32_t *)open->order.data)[index];
    memcpy(folder->path + open->length, name + 1, strlen((const char *)name + 1) + 1);
    return name[0];
}

/* A set in which no name says anybody fails once, and not once for each picture. */
static neocog_status check_names(ncg_folder *folder)
{
    neocog_status status = NEOCOG_OK;
    for (size_t i = 0; i < folder->deepest->count; i++) {
        go_to(folder, i);
        const char *name = folder->path + folder->root_length;
        unsigned char type = type_of(folder->path, true);
        bool picture = is_picture(folder->path, type);
        if (type == DT_DIR || (picture && !ncg_is_camera_name(name))) {
            return NEOCOG_OK;
        }
        if (picture && status == NEOCOG_OK) {
            status = refuse_camera_name(folder, folder->root, name);
        }
    }
    return status;
}

static void finish_level(ncg_folder *folder)
{
    bool empty = folder->given == folder->deepest->given_before;
    folder->path[folder->deepest->length - 1] = '\0';
    leave(folder);
    if (empty && folder->deepest) {
        warn_of_loss(folder, folder->path,
                     "the folder holds no picture of its own; add some, or remove it");
    }
}

static neocog_status start(ncg_folder *folder)
{
    if (!realpath(folder->root, folder->real_root)) {
        return ncg_fail_system(&folder->error, folder->root, "read the folder", errno);
    }
    NCG_TRY(ncg_join_path(folder->path, "", folder->root, &folder->error));
    NCG_TRY(enter(folder, false));
    folder->root_length = folder->deepest->length;
    neocog_status status = names_people(folder) ? check_names(folder) : NEOCOG_OK;
    if (status != NEOCOG_OK) {
        leave(folder);
    }
    return status;
}

static bool find_next(ncg_folder *folder, ncg_entry *entry)
{
    if (!folder->started) {
        folder->started = true;
        neocog_status status = start(folder);
        if (status != NEOCOG_OK) {
            return ncg_input_failed(entry, folder->root, status, &folder->error);
        }
    }
    while (folder->deepest) {
        level *open = folder->deepest;
        if (open->next == open->count) {
            finish_level(folder);
        } else if (visit(folder, go_to(folder, open->next++), entry)) {
            return true;
        }
    }
    if (folder->given > 0) {
        return false;
    }
    ncg_set_error(&folder->error, "%s: there is no picture in this folder; check the path",
                  folder->root);
    return ncg_input_failed(entry, folder->root, NEOCOG_ERROR_DATA, &folder->error);
}

bool ncg_folder_next(ncg_folder *folder, ncg_entry *entry)
{
    bool found = find_next(folder, entry);
    folder->given += found;
    return found;
}

size_t ncg_folder_remaining(const ncg_folder *folder)
{
    /* In each open folder, the names to come are taken to hold as much as those so far. */
    double remaining = 0;
    for (const level *open = folder->deepest; open; open = open->parent) {
        if (open->next > 0) {
            double so_far = (double)(folder->given - open->given_before) + remaining;
            remaining += so_far / (double)open->next * (double)(open->count - open->next);
        }
    }
    return (size_t)NCG_MIN(remaining + 0.5, 1e12);
}

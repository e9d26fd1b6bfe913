#include "neocog/dataset/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "neocog/dataset/kind.h"
#include "neocog/dataset/label.h"
#include "neocog/dataset/links.h"
#include "neocog/dataset/listing.h"
#include "neocog/video/video.h"

/* One open folder. */
typedef struct level {
    struct level *parent;
    size_t length; /* of its path, with the closing slash */
    bool outside;  /* a link led here */
    ncg_listing listing;
    size_t next;
    size_t given_before; /* the entries given when it was opened */
} level;

struct ncg_folder {
    const char *root;
    size_t root_length; /* with the closing slash */
    ncg_labelling *labelling;
    level *deepest;
    ncg_links links;
    bool started;
    size_t given;
    ncg_buffer label;
    ncg_error error;
    char path[PATH_MAX];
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
    ncg_listing_release(&left->listing);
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
    ncg_links_release(&folder->links);
    ncg_buffer_release(&folder->label);
    free(folder);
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
    int code = ncg_listing_read(&opened->listing, folder->path);
    if (code != 0) {
        leave(folder);
        return ncg_fail_system(&folder->error, folder->path, "read the folder", code);
    }
    opened->length = length + (folder->path[length - 1] != '/');
    folder->path[opened->length - 1] = '/';
    return NEOCOG_OK;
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
    bool outside = linked || folder->deepest->outside;
    bool fresh = true;
    neocog_status status =
        outside ? ncg_links_reach(&folder->links, folder->path, &fresh, &folder->error) : NEOCOG_OK;
    if (status == NEOCOG_OK && fresh) {
        status = enter(folder, outside);
    } else if (status == NEOCOG_OK) {
        warn_of_loss(folder, folder->path,
                     "it leads to a folder that is read under another name; check the link");
    }
    return status != NEOCOG_OK && ncg_picture_failed(entry, folder->path, status, &folder->error);
}

/* A broken link that is named as a picture goes on, to fail with its cause. */
static bool is_picture(const ncg_folder *folder, unsigned char type)
{
    const char *path = folder->path;
    return ncg_named_as_picture(path) || (folder->labelling->videos && ncg_named_as_video(path))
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
    if (!is_picture(folder, type)) {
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
    return !(linked &&
             ncg_links_repeat_picture(&folder->links, path, folder->labelling->pattern, label));
}

/* Moves folder->path to one of the names in the deepest folder, and returns its d_type. */
static unsigned char go_to(ncg_folder *folder, size_t index)
{
    const level *open = folder->deepest;
    unsigned char type;
    const char *name = ncg_listing_name(&open->listing, index, &type);
    memcpy(folder->path + open->length, name, strlen(name) + 1);
    return type;
}

/* A set in which no name says anybody fails once, and not once for each picture. */
static neocog_status check_names(ncg_folder *folder)
{
    neocog_status status = NEOCOG_OK;
    for (size_t i = 0; i < folder->deepest->listing.count; i++) {
        go_to(folder, i);
        const char *name = folder->path + folder->root_length;
        unsigned char type = type_of(folder->path, true);
        bool picture = is_picture(folder, type);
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
    if (!realpath(folder->root, folder->links.real_root)) {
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
        if (open->next == open->listing.count) {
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
            remaining += so_far / (double)open->next * (double)(open->listing.count - open->next);
        }
    }
    return (size_t)NCG_MIN(remaining + 0.5, 1e12);
}

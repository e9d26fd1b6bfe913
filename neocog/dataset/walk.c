#include "neocog/dataset/walk.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "neocog/context/context.h"
#include "neocog/dataset/entry.h"
#include "neocog/dataset/folder.h"
#include "neocog/dataset/idx.h"
#include "neocog/dataset/kind.h"
#include "neocog/dataset/label.h"
#include "neocog/dataset/list.h"
#include "neocog/video/video.h"

struct ncg_walk {
    const char *const *inputs;
    size_t count, next, given;
    ncg_labelling labelling;
    regex_t pattern;
    ncg_folder *folder; /* at most one of these three is open */
    ncg_list *list;
    ncg_idx idx;
    ncg_arena idx_pictures;
    ncg_buffer label;
    ncg_error error;
};

neocog_status ncg_walk_new(const char *const *inputs, size_t count,
                           const neocog_read_options *options, ncg_walk_purpose purpose,
                           ncg_walk **walk, ncg_error *error)
{
    *walk = NULL;
    if ((unsigned)options->labels > NEOCOG_LABELS_UNUSED) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                        "`labels` is not a mode; zero gives the default");
    }
    ncg_walk *made = calloc(1, sizeof *made);
    if (!made) {
        return ncg_fail_memory(error);
    }
    made->inputs = inputs;
    made->count = count;
    const char *pattern = options->label_pattern;
    bool for_set = purpose == NCG_WALK_FOR_SET;
    made->labelling = (ncg_labelling){
        .pattern = pattern && *pattern ? &made->pattern : NULL,
        .column = options->column && *options->column ? options->column : NULL,
        .needed = options->labels == NEOCOG_LABELS_AUTO ? for_set
                                                        : options->labels == NEOCOG_LABELS_NEEDED,
        .unused = options->labels == NEOCOG_LABELS_UNUSED,
        .each_face = for_set};
    neocog_status status = made->labelling.pattern
                               ? ncg_compile_label_pattern(pattern, &made->pattern, error)
                               : NEOCOG_OK;
    if (status != NEOCOG_OK) {
        free(made);
        return status;
    }
    *walk = made;
    return NEOCOG_OK;
}

void ncg_walk_take_videos(ncg_walk *walk)
{
    walk->labelling.videos = true;
}

static void close_input(ncg_walk *walk)
{
    ncg_folder_free(walk->folder);
    ncg_list_free(walk->list);
    walk->folder = NULL;
    walk->list = NULL;
    walk->idx.count = walk->idx.given = 0;
}

void ncg_walk_free(ncg_walk *walk)
{
    if (!walk) {
        return;
    }
    close_input(walk);
    if (walk->labelling.pattern) {
        regfree(&walk->pattern);
    }
    ncg_buffer_release(&walk->labelling.notices);
    ncg_buffer_release(&walk->label);
    ncg_arena_release(&walk->idx_pictures);
    free(walk);
}

static neocog_status open_idx(ncg_walk *walk, const char *path)
{
    return ncg_idx_open(&walk->idx, path, &walk->labelling, &walk->idx_pictures, &walk->error);
}

/* Opens a folder, a list or an IDX file. Anything else is left for the decoders to judge. */
static neocog_status open_input(ncg_walk *walk, const char *path)
{
    struct stat about;
    if (stat(path, &about) != 0) {
        int code = errno;
        char file[PATH_MAX];
        size_t index;
        if (!ncg_names_idx_picture(path, file, &index)) {
            return ncg_fail_system(&walk->error, path, "open it", code);
        }
        NCG_TRY(open_idx(walk, file));
        return ncg_idx_keep_one(&walk->idx, index, &walk->error);
    }
    if (S_ISDIR(about.st_mode)) {
        walk->folder = ncg_folder_new(path, &walk->labelling);
        return walk->folder ? NEOCOG_OK : ncg_fail_memory(&walk->error);
    }
    if (S_ISREG(about.st_mode) && !ncg_named_as_picture(path) && ncg_is_idx_file(path)) {
        return open_idx(walk, path);
    }
    /* A pipe cannot be looked into and then read again, so it is taken for a list. */
    if (ncg_named_as_picture(path) || ncg_named_as_video(path) ||
        (S_ISREG(about.st_mode) && about.st_size > 0 && ncg_kind_of_file(path) != NCG_FILE_TEXT)) {
        return NEOCOG_OK;
    }
    FILE *file = fopen(path, "rbe");
    if (!file) {
        return ncg_fail_system(&walk->error, path, "open it", errno);
    }
    walk->list = ncg_list_new(file, path, &walk->labelling);
    return walk->list ? NEOCOG_OK : ncg_fail_memory(&walk->error);
}

/* A folder that has no pictures of its own stands for the IDX pair in it. */
static bool next_in_folder(ncg_walk *walk, ncg_entry *entry)
{
    bool found = ncg_folder_next(walk->folder, entry);
    if (!found || !entry->whole_input || entry->status != NEOCOG_ERROR_DATA) {
        return found;
    }
    const char *folder = walk->inputs[walk->next - 1];
    char path[PATH_MAX];
    neocog_status status = ncg_find_idx_in(folder, path, &walk->error);
    if (status == NEOCOG_OK && !path[0]) {
        return true;
    }
    close_input(walk);
    status = status == NEOCOG_OK ? open_idx(walk, path) : status;
    return status != NEOCOG_OK && ncg_input_failed(entry, folder, status, &walk->error);
}

static bool find_next(ncg_walk *walk, ncg_entry *entry)
{
    for (;;) {
        if ((walk->folder && next_in_folder(walk, entry)) ||
            (walk->list && ncg_list_next(walk->list, entry)) || ncg_idx_next(&walk->idx, entry)) {
            return true;
        }
        close_input(walk);
        if (walk->next == walk->count) {
            return false;
        }
        const char *path = walk->inputs[walk->next++];
        neocog_status status = open_input(walk, path);
        if (status != NEOCOG_OK) {
            return ncg_input_failed(entry, path, status, &walk->error);
        }
        if (!walk->folder && !walk->list && walk->idx.count == 0) {
            *entry = (ncg_entry){.path = path};
            return true;
        }
    }
}

bool ncg_walk_next(ncg_walk *walk, ncg_entry *entry)
{
    if (!find_next(walk, entry)) {
        return false;
    }
    if (walk->labelling.pattern && !walk->folder && !entry->label && entry->status == NEOCOG_OK) {
        entry->label = ncg_label_of(entry->path, &walk->pattern, &walk->label);
    }
    entry->listed = walk->folder || walk->list;
    walk->given++;
    return true;
}

void ncg_walk_notify(ncg_walk *walk, neocog_context *context)
{
    ncg_buffer *notices = &walk->labelling.notices;
    for (size_t at = 0; at < notices->size;) {
        const char *notice = (const char *)notices->data + at;
        ncg_notify(context, (neocog_notice_kind)(notice[0] - '0'), "%s", notice + 1);
        at += strlen(notice) + 1;
    }
    notices->size = 0;
}

size_t ncg_walk_estimate(const ncg_walk *walk)
{
    double opened = (double)(walk->given + (walk->folder ? ncg_folder_remaining(walk->folder) : 0) +
                             (walk->list ? ncg_list_remaining(walk->list) : 0) + walk->idx.count -
                             walk->idx.given);
    /* The inputs to come are taken to be like those so far. */
    return walk->next == 0 ? walk->count
                           : (size_t)(opened * (double)walk->count / (double)walk->next + 0.5);
}

/* The pictures that inputs stand for, one at a time and always in the same order.
 *
 * An input is a picture, a folder, a list or an IDX file. A folder gives its pictures in natural
 * order (2 before 10), depth first; a list gives its lines as they stand. Of all this, only the
 * names in the folders that are open at the moment, and the pictures of IDX files, are held in
 * memory. */
#ifndef NCG_DATASET_WALK_H
#define NCG_DATASET_WALK_H

#include <stdbool.h>

#include "base/error.h"
#include "neocog/neocog.h"

/* A picture, or something that failed in its place. The text is good until the next entry. */
typedef struct {
    const char *path;
    const char *label;    /* the person, in UTF-8 and not empty; NULL if nothing names one */
    neocog_status status; /* NEOCOG_OK says nothing of the file: it has not been decoded */
    const char *error;    /* NULL, or a message that names the file */
    bool whole_input;     /* the failure is an input's: missing, without pictures, past a limit */
    bool listed;          /* a list or a folder gave the path, so a pipe or a device is refused */
    neocog_box box;       /* the person's face, in a list that `recognize` wrote; else zeros */
    const neocog_image *image; /* of an IDX file: the pixels, good as long as the walk */
} ncg_entry;

typedef struct ncg_walk ncg_walk;

/* A set takes one person's face from each entry; a scan takes whole pictures. */
typedef enum { NCG_WALK_FOR_SET, NCG_WALK_FOR_SCAN } ncg_walk_purpose;

/* `inputs` and the options' text must outlive the walk. No file is touched yet. */
neocog_status ncg_walk_new(const char *const *inputs, size_t count,
                           const neocog_read_options *options, ncg_walk_purpose purpose,
                           ncg_walk **walk, ncg_error *error);
void ncg_walk_free(ncg_walk *walk);

/* From now on, folders give their videos too. */
void ncg_walk_take_videos(ncg_walk *walk);

/* False at the end. After a failure the walk goes on with what follows. */
bool ncg_walk_next(ncg_walk *walk, ncg_entry *entry);

/* Passes on the notes and warnings so far, such as the column that a list's people came from. */
void ncg_walk_notify(ncg_walk *walk, neocog_context *context);

/* About how many entries there are in all, from what has been seen: ask after the first. It costs
 * no system call, is never below the number given so far, and is exact at the end. */
size_t ncg_walk_estimate(const ncg_walk *walk);

#endif

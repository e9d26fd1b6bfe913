/* IDX, the format of MNIST: one file of pictures and one of their labels, gzipped or not.
 *
 * A file is two zero bytes, the type of its numbers (8 for bytes), the number of its dimensions,
 * the size of each in four big-endian bytes, and then the numbers. */
#ifndef NCG_DATASET_IDX_H
#define NCG_DATASET_IDX_H

#include <limits.h>

#include "neocog/dataset/entry.h"

/* The pictures of a pair. Start from all zeros. */
typedef struct {
    size_t count, given;
    neocog_image *images;
    const uint8_t *labels; /* NULL if there are none */
    const char *path;      /* of the pictures' file */
    char name[PATH_MAX + 16];
    char label[4];
} ncg_idx;

/* By its name or by its first bytes. */
bool ncg_is_idx_file(const char *path);

/* The one IDX file of pictures in a folder, or "" if there is none. Several are a failure. */
neocog_status ncg_find_idx_in(const char *folder, char path[PATH_MAX], ncg_error *error);

/* Reads and checks the whole of both files, given either; the other is found by its name. The
 * pictures lie in `arena`. Without a file of labels it fails only if labels are needed. */
neocog_status ncg_idx_open(ncg_idx *idx, const char *path, const ncg_labelling *labelling,
                           ncg_arena *arena, ncg_error *error);

/* Whether a path is an IDX file's with "#N" after it. If so, it fills the file's path and N. */
bool ncg_names_idx_picture(const char *path, char file[PATH_MAX], size_t *index);
/* Leaves only that picture to be given. */
neocog_status ncg_idx_keep_one(ncg_idx *idx, size_t index, ncg_error *error);

/* False at the end. An entry's path is the file's with "#0", "#1" and so on after it. */
bool ncg_idx_next(ncg_idx *idx, ncg_entry *entry);

#endif

/* Reading whole files, and writing them so that nobody ever sees a part of one. */
#ifndef NCG_BASE_FILE_H
#define NCG_BASE_FILE_H

#include <limits.h>

#include "neocog/base/memory.h"

/* Replaces the buffer's contents. A file longer than `limit` is refused, unread if its size is
 * known. */
neocog_status ncg_read_file(const char *path, size_t limit, ncg_buffer *contents, ncg_error *error);

/* "folder/name" in `path`, or an error if that is too long. */
neocog_status ncg_join_path(char path[PATH_MAX], const char *folder, const char *name,
                            ncg_error *error);

/* As `mkdir -p`. */
neocog_status ncg_make_folders(const char *path, ncg_error *error);

/* A file being written. Where the system allows, it has no name until it is whole, so a kill leaves
 * nothing behind. It keeps the permissions of a file that it replaces, and writes through a link.
 */
typedef struct {
    int descriptor;
    int failure; /* errno of the first write that failed */
    bool direct; /* a device or a pipe, which cannot be replaced */
    char path[PATH_MAX];
    char temporary[PATH_MAX]; /* "" while it has no name */
} ncg_output;

neocog_status ncg_output_open(ncg_output *output, const char *path, ncg_error *error);
void ncg_output_write(ncg_output *output, const void *bytes, size_t count);
/* Waits until the bytes are on the disk, and reports any write that failed. */
neocog_status ncg_output_sync(ncg_output *output, ncg_error *error);
/* Gives the file its name, if no write failed. An open output ends with this or with discarding. */
neocog_status ncg_output_commit(ncg_output *output, ncg_error *error);
void ncg_output_discard(ncg_output *output);

/* Open, write and commit, without the sync: for files that can be made again. */
neocog_status ncg_write_file(const char *path, const void *bytes, size_t count, ncg_error *error);

#endif

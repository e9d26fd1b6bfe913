/* Reading whole files, and writing them so that nobody ever sees a part of one. */
#ifndef NCG_BASE_FILE_H
#define NCG_BASE_FILE_H

#include <limits.h>

#include "base/memory.h"

/* Replaces the buffer's contents. A file longer than `limit` is refused, unread if its size is
 * known. */
neocog_status ncg_read_file(const char *path, size_t limit, ncg_buffer *contents, ncg_error *error);

/* For a path that a list, a folder or a model gave: a pipe or a device there might never answer, so
 * it is refused. One that the user names is read, by the function above. */
neocog_status ncg_read_regular(const char *path, size_t limit, ncg_buffer *contents,
                               ncg_error *error);
/* As open() for reading. A pipe or a device gives -1, with errno NCG_NOT_A_FILE. */
int ncg_open_regular(const char *path);

/* "folder/name" in `path`, or an error if that is too long. */
neocog_status ncg_join_path(char path[PATH_MAX], const char *folder, const char *name,
                            ncg_error *error);

/* The folder that holds `path`, ending with a slash. */
void ncg_folder_of(const char *path, char folder[PATH_MAX]);

/* So that the names in it, too, outlast a power cut. Not every file system can. */
void ncg_sync_folder(const char *path);

/* Whether an errno value says that a disk, a quota or a limit on files is used up. */
static inline bool ncg_means_no_room(int code)
{
    return code == ENOSPC || code == EDQUOT || code == EFBIG;
}

/* As `mkdir -p`. */
neocog_status ncg_make_folders(const char *path, ncg_error *error);

/* A file being written. Where the system allows, it has no name until it is whole, so a kill leaves
 * nothing behind. It writes through a symbolic link, takes over the owner and permissions of a file
 * that it replaces, and refuses to replace one that is read-only. */
typedef struct {
    int descriptor;
    int failure;          /* errno of the first write that failed */
    bool direct;          /* a device, a pipe or a file without a name, which cannot be replaced */
    bool closed;          /* close() has given its verdict on the writes */
    bool only_new;        /* set this before the commit to have it fail if the name is taken */
    const char *not_kept; /* of the earlier file: NULL, or "owner", "group" and so on */
    size_t other_names;   /* hard links to the earlier file, which go on holding it */
    char path[PATH_MAX];
    char temporary[PATH_MAX]; /* "" while it has no name */
} ncg_output;

/* Fails if there is a read-only file or folder at `path`. */
neocog_status ncg_check_output(const char *path, ncg_error *error);
neocog_status ncg_output_open(ncg_output *output, const char *path, ncg_error *error);
void ncg_output_write(ncg_output *output, const void *bytes, size_t count);
/* After the last write: waits until the bytes are on the disk, and reports any write that failed.
 */
neocog_status ncg_output_sync(ncg_output *output, ncg_error *error);
/* Gives the file its name, if no write failed. An open output ends with this or with discarding.
 * For a user's file, call it through ncg_finish_output(), which warns of what was not kept. */
neocog_status ncg_output_commit(ncg_output *output, ncg_error *error);
void ncg_output_discard(ncg_output *output);

/* Open, write and commit, without the sync: for files that can be made again. */
neocog_status ncg_write_file(const char *path, const void *bytes, size_t count, ncg_error *error);

#endif

/* The photos and videos that lie in an album's folders, and what a scan makes of each. */
#ifndef NCG_ALBUM_INVENTORY_H
#define NCG_ALBUM_INVENTORY_H

#include "neocog/album/album.h"

typedef enum {
    NCG_FILE_NEW, /* or changed, and not stored yet */
    NCG_FILE_UNCHANGED,
    NCG_FILE_ADDED,
    NCG_FILE_CHANGED,
    NCG_FILE_MOVED,
    NCG_FILE_FAILED,
    NCG_FILE_FATES
} ncg_file_fate;

typedef struct {
    const char *path;
    ncg_file_state state;
    int code;          /* errno, if its state could not be had */
    bool has_sidecars; /* its folder has some */
    uint64_t tags_stamp;

    ncg_file_fate fate;
    bool tags_are_old; /* the album has not read them since they changed */
    bool hashed;
    ncg_content_hash hash;
} ncg_album_file;

/* Start from all zeros. */
typedef struct {
    ncg_album_file *files; /* in the order of strcmp() */
    size_t count;
    ncg_buffer roots;   /* the remembered folders: each is its path and a NUL */
    ncg_buffer missing; /* what could not be read: each is its path and its warning, or "" */
    ncg_buffer paths, list;
} ncg_inventory;

/* Lists the files in the roots. Each folder that cannot be read is warned of. */
neocog_status ncg_take_inventory(neocog_context *context, ncg_inventory *inventory);
void ncg_release_inventory(ncg_inventory *inventory);

ncg_album_file *ncg_find_file(const ncg_inventory *inventory, const char *path); /* or NULL */
/* Notes and warns that nothing is to be dropped from under a path. */
void ncg_note_missing(neocog_context *context, ncg_inventory *inventory, const char *path,
                      const char *cause);
bool ncg_is_missing(const ncg_inventory *inventory, const char *path);

/* Whether a path is that folder, or lies below it. */
bool ncg_lies_in(const char *path, const char *folder);
bool ncg_lies_in_any(const char *path, const ncg_buffer *folders);

/* For texts that lie one after another in a buffer: the first for NULL, and NULL after the last. */
const char *ncg_next_text(const ncg_buffer *texts, const char *text);
void ncg_add_text(ncg_buffer *texts, const char *text);

#endif

/* The people whom other programs have tagged in a photo, and its date; and giving names back. */
#ifndef NCG_TAGS_TAGS_H
#define NCG_TAGS_TAGS_H

#include "base/memory.h"
#include "neocog/neocog.h"

typedef struct {
    const char *name; /* UTF-8, and not empty */
    neocog_box box;   /* upright, as a scan's are; all zeros if the tag does not say where */
    bool suggested;   /* for writing: it is marked so, and is never read back */
} ncg_tag;

enum { NCG_DATE_BYTES = sizeof "2001-12-25T18:30:00" };

typedef struct {
    ncg_tag *tags;
    size_t count;
    char taken[NCG_DATE_BYTES]; /* as above, by the camera's clock; "" if nothing says */
    ncg_arena arena;
} ncg_tags;

/* Reads the tags of a photo whose upright size is given; of a video, only the date. Any thread may
 * call it. After a failure, such as a damaged sidecar, `tags` holds what could be read elsewhere,
 * so release it either way. */
neocog_status ncg_tags_read(const char *photo, int width, int height, ncg_tags *tags,
                            ncg_error *error);
void ncg_tags_release(ncg_tags *tags);

/* Just the boxes, as ncg_source's `tagged` wants them. Returns how many it gave. */
size_t ncg_tagged_boxes(const char *photo, int width, int height, neocog_box *boxes,
                        size_t capacity);

/* Changes whenever the photo's sidecars or its folder's .picasa.ini do; 0 if there are none. */
uint64_t ncg_tags_stamp(const char *photo);

/* Pairs tags with the faces that they overlap, each at most once: face_of[tag] is an index into
 * `faces`, or -1. */
void ncg_match_tags(const ncg_tag *tags, size_t tag_count, const neocog_box *faces,
                    size_t face_count, int *face_of);

typedef struct {
    const char *path;
    int width, height; /* upright */
    const ncg_tag *tags;
    size_t count;
    const ncg_tag *refused; /* names that must not stand at those boxes */
    size_t refused_count;
    bool has_namesake; /* another photo differs only in its extension, and may own photo.xmp */
} ncg_tagged_photo;

typedef struct {
    bool changed;
    int system_error; /* the errno of a write that failed */
} ncg_tags_written;

/* Brings the photo's sidecar into step, whole or not at all, and keeps all else that is in it. It
 * makes none for a photo without tags, and never replaces one that is damaged. */
neocog_status ncg_tags_write(neocog_context *context, const ncg_tagged_photo *photo,
                             ncg_tags_written *outcome);

#endif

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

/* Changes whenever the photo's sidecars or its folder's .picasa.ini do; 0 if there are none. */
uint64_t ncg_tags_stamp(const char *photo);

/* Pairs tags with the faces that they overlap, each at most once: face_of[tag] is an index into
 * `faces`, or -1. */
void ncg_match_tags(const ncg_tag *tags, size_t tag_count, const neocog_box *faces,
                    size_t face_count, int *face_of);

#endif

/* Between an album's tables and the arrays that grouping works on. */
#ifndef NCG_ALBUM_ARRAYS_H
#define NCG_ALBUM_ARRAYS_H

#include "neocog/album/packs.h"
#include "neocog/grouping/grouping.h"

/* The faces that are present, not ignored, and have a vector, by rising number. */
typedef struct {
    ncg_pile pile;
    ncg_label *stored;        /* what the rows hold, to tell what grouping has changed */
    uint32_t first_new_group; /* the pile's `next_group` as it was loaded */
    void *memory;
    size_t memory_bytes;
    ncg_buffer rejections, births;
} ncg_arrays;

/* In a transaction. The pile's fresh faces are those that await just that. Release the arrays even
 * after a failure. */
neocog_status ncg_load_arrays(neocog_album *album, int awaited, ncg_arrays *arrays);
void ncg_release_arrays(ncg_arrays *arrays);

/* A face's index in the pile, or -1. */
ptrdiff_t ncg_index_of(const ncg_arrays *arrays, int64_t face);

/* In a transaction that writes: brings the suggestions up to date with all that is marked. */
void ncg_update_suggestions(neocog_album *album);

/* Outside a transaction: groups the faces that await it, and suggests. Others may write meanwhile.
 */
neocog_status ncg_update_groups(neocog_context *context, neocog_album *album);

#endif

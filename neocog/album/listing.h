/* What the listings share. */
#ifndef NCG_ALBUM_LISTING_H
#define NCG_ALBUM_LISTING_H

#include "neocog/album/album.h"

/* Unless this fails, call ncg_sql_end(). */
neocog_status ncg_begin_listing(neocog_context *context, neocog_album *album, bool has_callback);
/* Ends the rows, with NEOCOG_CANCELLED, if a callback has asked for that. */
void ncg_stop_if(neocog_album *album, int asked);

/* For LIMIT and OFFSET. */
static inline ncg_sql_value ncg_limit_of(neocog_album_range range)
{
    return ncg_integer(range.limit > 0 && range.limit < INT32_MAX ? (int64_t)range.limit : -1);
}

static inline ncg_sql_value ncg_offset_of(neocog_album_range range)
{
    return ncg_integer((int64_t)NCG_MIN(range.offset, INT32_MAX));
}

/* Joins `photos` to the first file of each, or to all. A file in a missing folder is left out if
 * the photo is elsewhere too, for then the folder has most likely been moved. */
static inline const char *ncg_join_files(bool copies)
{
    return copies ? "CROSS JOIN files ON files.photo = photos.id AND error IS NULL AND (NOT away "
                    "OR (SELECT away FROM files WHERE id = photos.file))"
                  : "CROSS JOIN files ON files.id = photos.file";
}

#endif

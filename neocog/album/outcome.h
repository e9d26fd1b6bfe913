/* What reading one file gave, as a run of bytes that holds no pointers. Outcomes wait in a buffer
 * for the next transaction, and go from other processes to the first. */
#ifndef NCG_ALBUM_OUTCOME_H
#define NCG_ALBUM_OUTCOME_H

#include "neocog/album/inventory.h"

/* Members that end in `_at` count bytes from the outcome's beginning. */
typedef struct {
    neocog_box box;
    float quality;
    double start, end, time;
    size_t vector_at, thumbnail_at, thumbnail_size;
} ncg_outcome_face;

typedef struct {
    neocog_box box;
    size_t name_at;
} ncg_outcome_tag;

typedef enum {
    NCG_DECODED,   /* it has faces and tags */
    NCG_TAGS_READ, /* it has only tags */
    NCG_FAILED,    /* it has an error */
    NCG_SHARE_DONE /* no file's: another process has ended its share, perhaps with an error */
} ncg_outcome_kind;

typedef struct {
    size_t bytes; /* in all; a multiple of 8 */
    ncg_outcome_kind kind;
    neocog_status status;
    size_t error_at;
    size_t file; /* its index in the first process's inventory */

    ncg_content_hash hash;
    int width, height;
    bool is_video;
    char taken[NCG_DATE_BYTES]; /* "" if the file does not say */
    size_t features;
    size_t face_count, faces_at;
    size_t tag_count, tags_at;
} ncg_outcome;

static inline const void *ncg_part_of(const ncg_outcome *outcome, size_t at)
{
    return (const char *)outcome + at;
}

/* These add an outcome to a buffer, whose `failed` tells of a lack of memory. */
void ncg_add_decoded(neocog_context *context, ncg_buffer *outcomes, size_t index,
                     const ncg_album_file *file, const neocog_result *result);
void ncg_add_tags_read(neocog_context *context, ncg_buffer *outcomes, size_t index,
                       const char *path, int width, int height);
void ncg_add_ending(ncg_buffer *outcomes, ncg_outcome_kind kind, size_t index, neocog_status status,
                    const char *error);

/* ---- Storing them, in a transaction that writes */

/* Stores a photo and its faces (store.c), and returns its number. */
int64_t ncg_store_decoded(neocog_album *album, ncg_album_file *file, const ncg_outcome *outcome);

/* Adds a face that was found, and returns its number. `taken` is from ncg_date_number(). */
int64_t ncg_insert_face(neocog_album *album, int64_t photo, int64_t taken,
                        const ncg_outcome_face *face, bool in_video);
/* Either may be NULL. */
void ncg_store_face_data(neocog_album *album, int64_t face, ncg_sql_value vector,
                         ncg_sql_value thumbnail);

/* Takes a photo's names from its tags (tagged.c), and returns how many were new. If `may_wait` and
 * a tag marks a face that was not found, it instead asks for the photo to be decoded again. */
size_t ncg_store_tags(neocog_album *album, int64_t photo, ncg_album_file *file,
                      const ncg_outcome *outcome, bool may_wait);

#endif

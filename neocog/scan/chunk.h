/* A few inputs in a row, which one thread crops. */
#ifndef NCG_SCAN_CHUNK_H
#define NCG_SCAN_CHUNK_H

#include "neocog/face/cropper.h"
#include "neocog/scan/feed.h"

enum { NCG_CHUNK_ITEMS = 32 };

typedef struct {
    ncg_input input; /* its entry takes the picture's own failure too */
    int width, height;
    const char *warning; /* NULL, or why the picture's result is in doubt; it names the picture */
    int min_face;        /* as the cropper has it */
    size_t first_face, face_count; /* in the chunk's cuttings */
} ncg_item;

/* Start from all zeros; the memory is used again. */
typedef struct {
    ncg_item items[NCG_CHUNK_ITEMS];
    size_t count;
    ncg_cuttings cuttings;
    const uint8_t *crops; /* where the cuttings' crops are, once the chunk is done */
    size_t crop_bytes;
    ncg_buffer vectors; /* floats for each face, if there is an embedder */
    size_t vector_length;
    ncg_buffer copies;  /* the inputs' text and frames */
    ncg_arena messages; /* the items' errors and warnings */
    /* What ends the whole call, after the items before it; the message is NULL for memory. */
    neocog_status status;
    const char *error;
} ncg_chunk;

static inline const ncg_found *ncg_chunk_face(const ncg_chunk *chunk, size_t face)
{
    return (const ncg_found *)chunk->cuttings.faces.data + face;
}

static inline const uint8_t *ncg_chunk_crop_at(const ncg_chunk *chunk, size_t face)
{
    return chunk->crops + face * chunk->crop_bytes;
}

/* NULL without an embedder. */
static inline const float *ncg_chunk_vector(const ncg_chunk *chunk, size_t face)
{
    size_t length = chunk->vector_length;
    return length > 0 ? (const float *)chunk->vectors.data + face * length : NULL;
}

/* Fills vectors[count][length]. It runs on many threads at once, each with a context of its own. */
typedef struct {
    neocog_status (*run)(neocog_context *context, const void *network, const uint8_t *pictures,
                         size_t count, float *vectors);
    const void *network;
    size_t length;
} ncg_embedder;

/* One share of several; all zeros takes everything. */
typedef struct {
    size_t share, shares;
} ncg_share;

static inline bool ncg_in_share(ncg_share share, size_t index)
{
    return share.shares < 2 || index / NEOCOG_SHARE_RUN % share.shares == share.share;
}

/* Replaces the chunk's items with up to `wanted` inputs. False if nothing can follow them. */
bool ncg_chunk_fill(ncg_chunk *chunk, ncg_feed *feed, ncg_share share, size_t wanted);
/* Crops item `index`, after those before it. */
void ncg_chunk_crop(ncg_chunk *chunk, size_t index, ncg_cropper *cropper, int device);
/* Gives the cropped faces their vectors, all in one batch or else a picture's at a time. The last
 * bits of a vector depend on its batch, and the size of a chunk on timing. */
void ncg_chunk_embed(ncg_chunk *chunk, const ncg_embedder *embedder, bool one_batch,
                     neocog_context *context);
/* Passes the items' warnings on. Only the thread that owns the context may call this. */
void ncg_chunks_warn(const ncg_chunk *chunks, size_t count, neocog_context *context);
/* Likewise. Tells of the first picture in which small faces may have been missed for its size, and
 * returns whether there was one. */
bool ncg_chunk_note_min_face(const ncg_chunk *chunk, const ncg_crop_rule *rule,
                             neocog_context *context);
void ncg_chunk_release(ncg_chunk *chunk);

#endif

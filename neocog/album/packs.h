/* Every answer needs every vector, and SQLite gives a few large rows far sooner than many small
 * ones. So the table `packs` holds a copy of the vectors, and of what else about a face no answer
 * changes. Pack n is for the faces from n·NCG_PACK_FACES on. Triggers delete one that is out of
 * date. */
#ifndef NCG_ALBUM_PACKS_H
#define NCG_ALBUM_PACKS_H

#include "neocog/album/album.h"

enum { NCG_PACK_FACES = 128 }; /* as in schema.sql */

/* A pack is, for each face that has a vector and by rising number, this and then the vector. */
typedef struct {
    uint32_t id, photo;
    int32_t day;
    float quality, start, end;
} ncg_packed_face;

/* Reads the packs from the first on. Set the first two members, and zero the rest. */
typedef struct {
    neocog_album *album;
    size_t features;
    ncg_query stored;
    ncg_buffer made;
    bool begun, has_row;
    int64_t end; /* the first face of the pack after that at hand */
    const uint8_t *next, *last;
} ncg_pack_reader;

/* Gives a face's vector, which may not be aligned, or NULL if it has none. Ask by rising number. */
const void *ncg_read_packed(ncg_pack_reader *reader, int64_t id, ncg_packed_face *face);
void ncg_end_packs(ncg_pack_reader *reader);

/* In a transaction that writes: makes those that are missing. */
void ncg_update_packs(neocog_album *album);

#endif

/* Every answer needs every face, and SQLite gives a few large rows far sooner than many small ones.
 * So two tables hold packed copies. Triggers delete or empty a pack that is out of date, and a
 * reader then makes it from the rows.
 *
 *     vector_packs   the vectors, and what else no answer changes, by the faces' numbers
 *     label_packs    what answers do change, by the rows' places: a pack for each group */
#ifndef NCG_ALBUM_PACKS_H
#define NCG_ALBUM_PACKS_H

#include "neocog/album/album.h"

enum { NCG_PACK_FACES = 128 }; /* as in schema.sql */

/* A vector pack is, for each face that has a vector and by rising number, this and then the vector.
 */
typedef struct {
    uint32_t id, photo;
    int32_t day;
    float quality, start, end;
} ncg_packed_face;

/* Reads the vector packs from the first on. Set the first two members, and zero the rest. */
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

/* A label pack is an array of these, for the faces that are present and not set aside. */
typedef struct {
    uint32_t id, group, person;
    float score;
    uint8_t fresh, confirmed, repeat, unused;
} ncg_label;

/* Puts each at the index that is its number, and leaves the rest of the array alone. */
void ncg_load_labels(neocog_album *album, ncg_label *labels, size_t numbers);

/* In a transaction that writes: stores the packs that are missing. */
void ncg_update_packs(neocog_album *album);

#endif

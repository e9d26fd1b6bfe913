/* Faces in memory, each with a person's name: a Neocognitron's crops; whole pictures, as the
 * cropping's frame has them; or a face network's vectors and a small portrait of each. */
#ifndef NCG_FACE_FACES_H
#define NCG_FACE_FACES_H

#include "base/memory.h"
#include "neocog/dataset/name.h"
#include "neocog/face/cropping.h"
#include "neocog/face/face_network.h"

enum { NCG_MAX_PEOPLE = 20000, NCG_MAX_PICTURES = 500000 };

struct neocog_faces {
    ncg_cropping cropping;
    size_t failures;
    ncg_face_network *network; /* held; NULL for crops */

    size_t count;
    int32_t people;
    ncg_buffer pixels;
    ncg_buffer ends; /* for each picture of its own width, the size_t offset past its pixels */
    ncg_buffer vectors, ids, qualities; /* float[features], uint32_t and float; empty for crops */
    ncg_buffer persons;                 /* int32_t for each crop */
    ncg_buffer sources;                 /* for each crop, a size_t offset into `text` */
    ncg_buffer names;                   /* for each person, the same */
    ncg_buffer text;
    int32_t *slots; /* a hash table of people, from 1 */
    size_t slot_count;
};

static inline const uint8_t *ncg_faces_crop(const neocog_faces *faces, size_t index)
{
    return faces->pixels.data + index * NEOCOG_CROP_BYTES;
}

/* One face of a set. A crop has only pixels. */
typedef struct {
    const uint8_t *pixels;
    const float *vector;
    uint32_t id; /* the checksum of its aligned picture */
    float quality;
    int width; /* in a set whose pictures have their own */
} ncg_sample;

static inline bool ncg_faces_are_whole(const neocog_faces *faces)
{
    return faces->cropping.frame.whole;
}

/* Whether each picture has a width of its own. */
static inline bool ncg_faces_vary(const neocog_faces *faces)
{
    return ncg_frame_header(&faces->cropping.frame) > 0;
}

/* The size of the set's pictures, without their pixels. The width is 0 if they vary. */
neocog_picture ncg_faces_shape(const neocog_faces *faces);
size_t ncg_faces_picture_bytes(const neocog_faces *faces);

neocog_vectors ncg_faces_vectors(const neocog_faces *faces);

/* Any face's picture as a crop, to show it; black if none is kept. False without memory. */
bool ncg_faces_as_crop(const neocog_faces *faces, size_t index, uint8_t crop[NEOCOG_CROP_BYTES]);

/* Whether two faces, of sets for one network, are the very same picture. */
bool ncg_faces_same(const neocog_faces *faces, size_t index, const neocog_faces *other,
                    size_t other_index);

/* Whose a crop is. */
static inline const char *ncg_faces_name_at(const neocog_faces *faces, size_t index)
{
    return neocog_faces_name(faces, neocog_faces_person(faces, index));
}

/* What messages call a crop. */
static inline const char *ncg_faces_mention(const neocog_faces *faces, size_t index)
{
    const char *source = neocog_faces_source(faces, index);
    return source[0] ? source : "a crop";
}

/* How many crops each person has; NULL without memory. */
const size_t *ncg_faces_counts(const neocog_faces *faces, ncg_arena *arena);

/* A crop's checksum, by which users name it; 0 past the end. */
uint32_t ncg_faces_id(const neocog_faces *faces, size_t index);

/* The person of that name, or failing that of another spelling of it; else NEOCOG_NOBODY. */
int32_t ncg_faces_find(const neocog_faces *faces, const char *name);
/* Of just that spelling: a stored model may hold two people who differ in nothing else. */
int32_t ncg_faces_find_exact(const neocog_faces *faces, const char *name);
/* The same, added if need be: a model can know a person and hold no picture of them. */
neocog_status ncg_faces_enter(neocog_faces *faces, const char *name, int32_t *person,
                              ncg_error *error);
neocog_status ncg_faces_append(neocog_faces *faces, const uint8_t *crop, int32_t person,
                               const char *source, ncg_error *error);

neocog_status ncg_faces_append_sample(neocog_faces *faces, const ncg_sample *sample, int32_t person,
                                      const char *source, ncg_error *error);
/* Under a name as a user gave it. */
neocog_status ncg_faces_add_sample(neocog_context *context, neocog_faces *faces,
                                   const ncg_sample *sample, const char *person,
                                   const char *source);
/* The same from an aligned picture and its vector, to a set that has its face network. */
neocog_status ncg_faces_add_aligned(neocog_context *context, neocog_faces *faces,
                                    neocog_picture aligned, const float *vector, float quality,
                                    const char *person, const char *source);

/* Leaves only the faces marked in `kept`, in their order. Everyone must keep one, and the pictures
 * must not vary. */
void ncg_faces_filter(neocog_faces *faces, const bool *kept);

/* Adds one of another set's crops under the same name. Of its source only the file's name is kept:
 * a model is not to depend on, or tell, where its pictures lay. */
neocog_status ncg_faces_keep(neocog_faces *faces, const neocog_faces *other, size_t index,
                             ncg_error *error);

#endif

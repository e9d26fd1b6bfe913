/* From the faces that a scan has found to those that it reports: their names and their candidates,
 * a batch at a time. */
#ifndef NCG_SCAN_NAMING_H
#define NCG_SCAN_NAMING_H

#include "neocog/face/face_network.h"
#include "neocog/scan/chunk.h"

/* Set the members down to the gap, and zero the rest. */
typedef struct {
    neocog_context *context;
    const neocog_model *model;       /* NULL: the faces are only found */
    const ncg_face_network *network; /* for which they are aligned, or NULL */
    ncg_frame frame;
    neocog_match_options match;
    bool with_features; /* vectors from a Neocognitron too, and from a network with no model */
    bool streaming;     /* each frame's answer is wanted at once */

    /* For the batch at hand. */
    bool for_tracks; /* it has frames of a video, whose faces need vectors in any case */
    ncg_buffer crops, vectors, qualities, people, candidates, faces, pointers;
    size_t taken; /* of its faces, by ncg_named_faces() */
} ncg_namer;

/* What the scan's workers are to run on each aligned face; all zeros for nothing. */
ncg_embedder ncg_naming_embedder(const ncg_namer *namer);

/* Each of these begins a batch. `remaining` is about how many pictures there are from these on. */
neocog_status ncg_name_chunks(ncg_namer *namer, const ncg_chunk *chunks, size_t count,
                              size_t remaining);
neocog_status ncg_name_crops(ncg_namer *namer, neocog_crops crops, size_t remaining);

/* One picture's faces as they were cut, in three arrays of `count`. */
typedef struct {
    size_t count;
    const ncg_found *found;
    const uint8_t *pictures;
    const float *vectors; /* from the embedder, if there is one */
    bool in_video;
} ncg_cut_faces;

/* Sets the result's faces from the batch's next picture. They last until the next call. */
neocog_status ncg_named_faces(ncg_namer *namer, ncg_cut_faces cut, neocog_result *result);

/* Points the face to those of `top` candidates that are somebody. */
void ncg_give_candidates(neocog_face *face, const neocog_candidate *candidates, int top);

void ncg_namer_release(ncg_namer *namer);

#endif

/* From one picture to the crops of its faces. */
#ifndef NCG_FACE_CROPPER_H
#define NCG_FACE_CROPPER_H

#include "neocog/face/rule.h"
#include "neocog/picture/load.h"

/* One thread's means of cropping. */
typedef struct {
    ncg_crop_rule *rule;
    neocog_context *context; /* the thread's own; NULL will do if no picture is searched */
    ncg_loader loader;       /* which has the size of the last picture */
    ncg_detector detector;
    bool loading_again;
    bool detector_missing; /* the last failure is the whole call's, not its picture's */
    int min_face; /* the least that was looked for in the last picture; 0 unless it was searched
                     thoroughly */
} ncg_cropper;

#define NCG_CROPPER_INIT(shared_rule, own_context)                                                 \
    ((ncg_cropper){(shared_rule), .context = (own_context)})

typedef struct {
    neocog_box box; /* empty for an alternative crop of the face before */
    float points[NCG_POINTS]
                [2];  /* in the upright picture; estimated where the detector gives none */
    float confidence; /* 0 to 1; 1 for a picture taken whole or a caller's box */
    float quality;    /* 0 to 1 */
} ncg_found;

/* Faces so far, in two arrays of one length. */
typedef struct {
    ncg_buffer faces; /* ncg_found */
    ncg_buffer crops; /* ncg_frame_bytes() each */
} ncg_cuttings;

static inline size_t ncg_cuttings_count(const ncg_cuttings *cuttings)
{
    return cuttings->faces.size / sizeof(ncg_found);
}

/* Adds a picture's faces, the largest first; none if it fails. The message does not name it. */
neocog_status ncg_crop(ncg_cropper *cropper, const ncg_source *source, ncg_cuttings *cuttings,
                       ncg_error *error);
void ncg_cropper_release(ncg_cropper *cropper);

#endif

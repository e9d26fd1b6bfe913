/* From one picture to the crops of its faces. */
#ifndef NCG_FACE_CROPPER_H
#define NCG_FACE_CROPPER_H

#include "neocog/face/rule.h"
#include "neocog/picture/load.h"

/* One thread's means of cropping. */
typedef struct {
    ncg_crop_rule *rule;
    ncg_loader loader; /* which has the size of the last picture */
    ncg_detector detector;
    bool detector_missing; /* the last failure is the whole call's, not its picture's */
} ncg_cropper;

#define NCG_CROPPER_INIT(shared_rule) ((ncg_cropper){.rule = (shared_rule)})

/* Faces so far, in two arrays of one length. An empty box marks an alternative crop of the face
 * before. */
typedef struct {
    ncg_buffer boxes; /* neocog_box */
    ncg_buffer crops;
} ncg_cuttings;

static inline size_t ncg_cuttings_count(const ncg_cuttings *cuttings)
{
    return cuttings->boxes.size / sizeof(neocog_box);
}

/* Adds a picture's faces, the largest first; none if it fails. The message does not name it. */
neocog_status ncg_crop(ncg_cropper *cropper, const ncg_source *source, ncg_cuttings *cuttings,
                       ncg_error *error);
void ncg_cropper_release(ncg_cropper *cropper);

#endif

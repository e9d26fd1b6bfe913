/* Cutting a face out of a cropper's picture, as its frame asks. Each of these adds to `cuttings`.
 */
#ifndef NCG_FACE_CUT_H
#define NCG_FACE_CUT_H

#include "neocog/face/cropper.h"

/* A face that the detector found. `framing` is a Neocognitron's crop within the face's square. */
neocog_status ncg_cut_face(ncg_cropper *cropper, const ncg_sighting *face, ncg_region framing,
                           ncg_cuttings *cuttings, ncg_error *error);

/* A part of the loaded picture that is known to be a face, to be reported as `box`. If the frame
 * has points, an open detector looks for them there. */
neocog_status ncg_cut_box(ncg_cropper *cropper, neocog_box box, neocog_box part,
                          ncg_cuttings *cuttings, ncg_error *error);

#endif

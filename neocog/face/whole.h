/* Pictures that a network takes whole, only scaled. */
#ifndef NCG_FACE_WHOLE_H
#define NCG_FACE_WHOLE_H

#include "neocog/face/cropper.h"

/* As ncg_cut_box(), for a frame that is `whole`. */
neocog_status ncg_cut_whole(ncg_cropper *cropper, neocog_box box, neocog_box part,
                            ncg_cuttings *cuttings, ncg_error *error);

#endif

/* Faces that a search missed, where a file's tags say that they are. */
#ifndef NCG_FACE_TAGGED_H
#define NCG_FACE_TAGGED_H

#include "neocog/face/detector.h"
#include "neocog/picture/load.h"

/* Adds them to the detector's sightings of the loader's picture, which stay the largest first. */
neocog_status ncg_find_tagged_faces(ncg_detector *detector, const ncg_loader *loader,
                                    const ncg_source *source, ncg_error *error);

#endif

/* Finding every face of a picture, in whatever way a model was trained to. */
#ifndef NCG_FACE_SEARCH_H
#define NCG_FACE_SEARCH_H

#include "neocog/face/detector.h"

/* No detector finds a face of fewer pixels. */
enum { NCG_LEAST_FACE = 20 };

/* Leaves each face that is about `min_face` wide or more in the detector's `sightings`, the largest
 * first. `revision` is one of NCG_SEARCH_PLAIN and those after it. */
neocog_status ncg_find_faces(ncg_detector *detector, const ncg_picture *picture, double min_face,
                             int revision, ncg_error *error);

/* About how much memory that takes. */
size_t ncg_search_bytes(const ncg_detector *detector, const ncg_picture *picture, double min_face,
                        int revision);

/* Gives the face that about fills a square its points, or its weight 0 if none is seen there. */
neocog_status ncg_look_closely(ncg_detector *detector, const ncg_picture *picture,
                               ncg_sighting *sighting, ncg_error *error);

/* How sure the detector is of a face that it has found, from 0 to 1. */
double ncg_confidence(const ncg_detector *detector, const ncg_sighting *face);

#endif

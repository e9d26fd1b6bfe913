/* How far a face can be trusted to show who it is. */
#ifndef NCG_FACE_QUALITY_H
#define NCG_FACE_QUALITY_H

#include "neocog/face/points.h"

/* From 0 to 1. `points` are in the picture's pixels, and `confidence` is the detector's. */
double ncg_quality(const ncg_picture *picture, const ncg_points *points, double confidence);
/* The pixels that it reads. */
neocog_box ncg_quality_box(const ncg_picture *picture, const ncg_points *points);

#endif

/* Sweeping a picture of any size in tiles of a few sizes. */
#ifndef NCG_FACE_TILES_H
#define NCG_FACE_TILES_H

#include "neocog/face/method.h"

typedef struct {
    double scale;
    int turn; /* how many quarters the picture's top is turned clockwise from up */
    ncg_attempt attempt;
} ncg_tiling;

/* Adds sightings for faces from the detector's least, at that scale, to the picture's size. */
neocog_status ncg_sweep_tiles(ncg_detector *detector, const ncg_picture *picture, ncg_tiling tiling,
                              ncg_error *error);

/* Its pixels. */
int ncg_largest_tile(const ncg_method *method);

#endif

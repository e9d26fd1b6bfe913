/* The two steps in which a kind of detector works, and what the kinds share. */
#ifndef NCG_FACE_METHOD_H
#define NCG_FACE_METHOD_H

#include "neocog/face/detector.h"

typedef struct {
    /* Adds a sighting for whatever may be a face, in the picture at `scale` of its size. It is
     * called with attempt 0, 1, ..., and what it adds is confirmed after each. */
    neocog_status (*sweep)(ncg_detector *detector, const ncg_picture *picture, double scale,
                           int attempt, ncg_error *error);
    int attempts;
    int pixel_bytes; /* that OpenCV needs for a sweep */
    /* Looks closely at a sighting, and gives it its pose and its weight. */
    neocog_status (*confirm)(ncg_detector *detector, const ncg_picture *picture,
                             ncg_sighting *sighting, ncg_error *error);
} ncg_method;

extern const ncg_method ncg_cascade_method, ncg_yunet_method;

/* Leaves the picture in `reduced`, which it may be itself, at `scale` of its size. */
neocog_status ncg_reduce_for_sweep(ncg_detector *detector, const ncg_picture *picture, double scale,
                                   ncg_error *error);

/* A look at a region of a picture, resampled to the search's width and height. */
typedef struct {
    ncg_region region;
    ncg_search search;
    const ncg_hit *hits;
    size_t count;
} ncg_look;

/* Fills `hits` and `count`, which are good until the next look. */
neocog_status ncg_take_look(ncg_detector *detector, const ncg_picture *picture, ncg_look *look,
                            ncg_error *error);

/* A region in the look's pixels, in those of the picture. */
ncg_region ncg_look_to_picture(const ncg_look *look, ncg_region region);

/* Whether two squares are so alike that they are the same face. */
bool ncg_same_face(ncg_region first, ncg_region second);

/* Moves a sighting to the weighted mean of itself and a region. */
void ncg_blend(ncg_sighting *sighting, ncg_region region, double weight);

/* Blends the region into the sighting of the same face, or else adds it. */
void ncg_add_sighting(ncg_detector *detector, ncg_region region, double weight);

#endif

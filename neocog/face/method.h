/* The two steps in which a kind of detector works, and what the kinds share. */
#ifndef NCG_FACE_METHOD_H
#define NCG_FACE_METHOD_H

#include "neocog/face/detector.h"

/* A method that finds tilted faces at no further cost treats these alike. */
typedef enum {
    NCG_FIRST_SWEEP,   /* upright faces, and such tilted ones as are cheap to find */
    NCG_TILTED_SWEEP,  /* the other tilted ones */
    NCG_QUICK_SWEEP,   /* upright faces only */
    NCG_CLOSE_UP_SWEEP /* those of at least one and a half times the least size */
} ncg_attempt;

typedef struct ncg_method {
    /* Adds a sighting for whatever may be a face, in the picture at `scale` of its size. */
    neocog_status (*sweep)(ncg_detector *detector, const ncg_picture *picture, double scale,
                           ncg_attempt attempt, ncg_error *error);
    /* In place of that, for a method that draws views itself, wherever their source lies. */
    neocog_status (*sweep_view)(ncg_detector *detector, const ncg_view *view, ncg_error *error);
    /* Looks closely at a sighting, and gives it its pose and its weight. */
    neocog_status (*confirm)(ncg_detector *detector, const ncg_picture *picture,
                             ncg_sighting *sighting, ncg_error *error);
    const ncg_size *tiles; /* the smallest first, each also on its side, and ended by zeros */
    bool pads_tiles;       /* to one of those sizes, so a smaller tile saves no time */
    double least_distance; /* between two faces' centres, in sides of the larger */
    int most_face;         /* that a sweep finds; 0 for any */
    bool misses_tilted;    /* NCG_TILTED_SWEEP finds more */
    double half_sure; /* the weight of a face that is as likely as not; 0 if weights run to 1 */
    int pixel_bytes;  /* that OpenCV needs for a sweep */
} ncg_method;

extern const ncg_method ncg_cascade_method, ncg_yunet_method, ncg_yunet_2022_method;

/* Sweeps a view that shows that region of the picture. */
neocog_status ncg_sweep_view(ncg_detector *detector, const ncg_view *view, ncg_region region,
                             ncg_attempt attempt, ncg_error *error);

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

/* For a region of what is being swept: blends it into the sighting of the same face, or else adds
 * it. */
void ncg_add_sighting(ncg_detector *detector, ncg_region region, double weight);

#endif

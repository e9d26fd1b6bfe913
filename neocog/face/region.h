/* Turned rectangles in a picture, and cutting them out. Pixel (x, y) covers [x, x+1) × [y, y+1). */
#ifndef NCG_FACE_REGION_H
#define NCG_FACE_REGION_H

#include "neocog/picture/view.h"

typedef struct {
    double x, y; /* the centre */
    double width, height;
    double angle; /* in radians, clockwise as it is seen */
} ncg_region;

/* A region that is given in `outer`'s own terms (from its centre, along its axes, and in units of
 * its width), in the picture's. */
ncg_region ncg_region_from(ncg_region outer, ncg_region inner);
/* The reverse. */
ncg_region ncg_region_within(ncg_region outer, ncg_region region);

/* The region as a picture of that size, and of the region's shape. */
ncg_view ncg_view_of_region(const ncg_picture *source, ncg_region region, ncg_size size);
/* For a view of that size: the `outer` that takes its pixels to the picture's. */
ncg_region ncg_placement(ncg_region region, ncg_size view);

/* The pixels that the region touches, with a margin; one at least. */
neocog_box ncg_bounds_of(ncg_region region, double margin, const ncg_picture *source);

/* Fills grey `target` with a region of grey `source`, whose edge is repeated. */
void ncg_cut_region(const ncg_picture *source, ncg_region region, ncg_picture *target);

#endif

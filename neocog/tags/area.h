/* Where a tag is: a part of the picture as it is stored, before its orientation turns it upright.
 */
#ifndef NCG_TAGS_AREA_H
#define NCG_TAGS_AREA_H

#include "neocog/picture/box.h"
#include "neocog/picture/picture.h"

/* In shares of the width and the height. */
typedef struct {
    double left, top, right, bottom;
} ncg_area;

typedef struct {
    ncg_size upright;
    int orientation; /* EXIF's 1 to 8, as the decoder applies it */
} ncg_geometry;

ncg_size ncg_stored_size(ncg_geometry geometry);

/* Cut to the picture; all zeros if nothing is left of it. */
neocog_box ncg_box_of_area(ncg_area area, ncg_geometry geometry);
ncg_area ncg_area_of_box(neocog_box box, ncg_geometry geometry);

#endif

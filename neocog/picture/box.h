/* How much two boxes have in common. */
#ifndef NCG_PICTURE_BOX_H
#define NCG_PICTURE_BOX_H

#include <math.h>
#include <stdbool.h>

#include "neocog/neocog.h"

static inline double ncg_shared_area(neocog_box a, neocog_box b)
{
    double width = fmin((double)a.x + a.width, (double)b.x + b.width) - fmax(a.x, b.x);
    double height = fmin((double)a.y + a.height, (double)b.y + b.height) - fmax(a.y, b.y);
    return fmax(width, 0) * fmax(height, 0);
}

/* Their intersection over their union, from 0 to 1. */
static inline double ncg_box_overlap(neocog_box a, neocog_box b)
{
    double shared = ncg_shared_area(a, b);
    return shared > 0 ? shared / ((double)a.width * a.height + (double)b.width * b.height - shared)
                      : 0;
}

/* Whether two programs' boxes may be of one face. Some draw a box close around the features, and
 * some around the whole head. So half of the smaller box must lie in the larger, which may have
 * several times its area. */
static inline bool ncg_same_place(neocog_box first, neocog_box second)
{
    double smaller = fmin((double)first.width * first.height, (double)second.width * second.height);
    return ncg_box_overlap(first, second) > 0.1 && ncg_shared_area(first, second) >= smaller / 2;
}

#endif

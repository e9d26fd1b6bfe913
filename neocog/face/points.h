/* A face's five points, and the regions that they determine. */
#ifndef NCG_FACE_POINTS_H
#define NCG_FACE_POINTS_H

#include "neocog/face/cropping.h"
#include "neocog/face/region.h"

/* x and y of each, in the same terms as a region's centre. */
typedef struct {
    double at[NCG_POINTS][2];
} ncg_points;

/* Where the points usually lie in a face's square. */
ncg_points ncg_usual_points(ncg_region face);
/* The square whose usual points lie nearest to these. */
ncg_region ncg_square_of(const ncg_points *points);
/* How far the head is turned aside: the nose's distance from the middle, in sides of that square.
 */
double ncg_yaw_of(const ncg_points *points);
/* The region of the picture that brings the points nearest to those of the frame. */
ncg_region ncg_frame_region(const ncg_frame *frame, const ncg_points *points);

/* As ncg_region_from() and ncg_region_within(). */
ncg_points ncg_points_from(ncg_region outer, const ncg_points *inner);
ncg_points ncg_points_within(ncg_region outer, const ncg_points *points);

#endif

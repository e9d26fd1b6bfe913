/* A view is a part of a picture, scaled and turned: a tile to search, a close look, an aligned
 * face. It is only a description, which the CPU or the GPU then draws.
 *
 * A box of the source is first averaged down to `shrunk`, so that fine detail does not alias. Pixel
 * (x, y) of the view is then sampled from that, bilinearly, at first + x · across + y · down. What
 * lies outside is grey: detectors find a face that the edge cuts far more often against grey than
 * against streaks of the edge's own pixels. */
#ifndef NCG_PICTURE_VIEW_H
#define NCG_PICTURE_VIEW_H

#include "neocog/picture/picture.h"

typedef struct {
    const ncg_picture *source;
    neocog_box box;
    ncg_size shrunk, size;
    double first[2], across[2], down[2]; /* x and y, with pixels at whole numbers */
    int orientation; /* not 0 if the view is just `shrunk`, set upright from this EXIF orientation
                      */
} ncg_view;

/* The box, averaged down to `shrunk` and set upright. */
ncg_view ncg_view_of_box(const ncg_picture *source, neocog_box box, ncg_size shrunk,
                         int orientation);
/* The picture as it is. */
ncg_view ncg_whole_view(const ncg_picture *source);

/* One thread's memory for drawing. Start from all zeros. */
typedef struct {
    ncg_picture shrunk;
    ncg_buffer scratch;
} ncg_warper;

/* Fills `target`, which has the view's size and its own channels already. For the view of a box it
 * must own its pixels, and gets the source's channels. False without memory. */
bool ncg_draw_view(ncg_warper *warper, const ncg_view *view, ncg_picture *target);
void ncg_warper_release(ncg_warper *warper);

#endif

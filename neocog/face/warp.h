/* Cutting a turned region out of a picture, in grey or colour. */
#ifndef NCG_FACE_WARP_H
#define NCG_FACE_WARP_H

#include "neocog/face/region.h"

/* One thread's memory for it. Start from all zeros. */
typedef struct {
    ncg_picture shrunk;
    ncg_buffer scratch;
} ncg_warper;

/* Fills `target`, which has its shape and channels already, with a region of that shape. What
 * lies outside the source is grey. A region that has more pixels than the target is averaged down
 * first, so that fine detail does not alias. False without memory. */
bool ncg_warp_region(ncg_warper *warper, const ncg_picture *source, ncg_region region,
                     ncg_picture *target);
void ncg_warper_release(ncg_warper *warper);

#endif

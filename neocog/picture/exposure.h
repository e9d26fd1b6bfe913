/* Making up for too little light. */
#ifndef NCG_PICTURE_EXPOSURE_H
#define NCG_PICTURE_EXPOSURE_H

#include "neocog/picture/view.h"

/* If even the picture's highlights are dark, multiplies its pixels so that they are bright. */
void ncg_brighten(ncg_picture *picture);

/* Darkness is judged on a grid of the picture's pixels, of at most this many a side. */
enum { NCG_EXPOSURE_SIDE = 128 };
ncg_view ncg_exposure_grid(const ncg_picture *picture);
bool ncg_is_dark(const ncg_picture *picture);

#endif

/* Resizing with the filters that networks are trained with. */
#ifndef NCG_PICTURE_RESAMPLE_H
#define NCG_PICTURE_RESAMPLE_H

#include "neocog/picture/picture.h"

typedef enum { NCG_BILINEAR, NCG_BICUBIC } ncg_resampling_filter;

/* A picture is resized to `width` by `height`, and the part from (left, top) on is kept. */
typedef struct {
    ncg_resampling_filter filter;
    double width, height, left, top; /* whole numbers, which a thin picture takes past an int */
} ncg_resizing;

/* Fills `target`, which has its shape and the source's channels. False without memory. */
bool ncg_resample(const ncg_picture *source, ncg_resizing resizing, ncg_picture *target);

#endif

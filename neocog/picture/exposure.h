/* Making up for too little light. */
#ifndef NCG_PICTURE_EXPOSURE_H
#define NCG_PICTURE_EXPOSURE_H

#include "neocog/picture/picture.h"

/* If even the picture's highlights are dark, multiplies its pixels so that they are bright. */
void ncg_brighten(ncg_picture *picture);

#endif

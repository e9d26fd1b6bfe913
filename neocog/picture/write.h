#ifndef NCG_PICTURE_WRITE_H
#define NCG_PICTURE_WRITE_H

#include "neocog/picture/picture.h"

/* As a JPEG if the name ends in .jpg or .jpeg, and otherwise as a PNG. */
neocog_status ncg_write_picture(neocog_context *context, const ncg_picture *picture,
                                const char *path);

#endif

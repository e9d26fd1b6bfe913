#ifndef NCG_PICTURE_WRITE_H
#define NCG_PICTURE_WRITE_H

#include "neocog/picture/picture.h"

/* As a JPEG if the name ends in .jpg or .jpeg, and otherwise as a PNG. */
neocog_status ncg_write_picture(neocog_context *context, const ncg_picture *picture,
                                const char *path);

/* Adds a picture to the buffer as a JPEG file's bytes. False without memory. */
bool ncg_add_jpeg(ncg_buffer *buffer, const ncg_picture *picture, int quality);

#endif

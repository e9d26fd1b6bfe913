#ifndef NCG_ALBUM_PICTURES_H
#define NCG_ALBUM_PICTURES_H

#include "neocog/picture/picture.h"

/* Adds a small JPEG of the square in the middle of a box, whose side is `span` times the box's
 * shorter one, as far as the picture allows. False without memory. */
bool ncg_add_thumbnail(ncg_buffer *jpeg, const ncg_picture *picture, neocog_box box, double span);

#endif

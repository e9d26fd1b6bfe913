/* Making a picture smaller, quickly. */
#ifndef NCG_PICTURE_SHRINK_H
#define NCG_PICTURE_SHRINK_H

#include "neocog/picture/picture.h"

/* As ncg_resize(), but several times as fast and within a level or two of its result. `target` has
 * its shape already, and the source's channels. False without memory. */
bool ncg_shrink(ncg_buffer *scratch, const ncg_picture *source, neocog_box box,
                ncg_picture *target);

#endif

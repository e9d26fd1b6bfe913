#ifndef NCG_PICTURE_EXIF_H
#define NCG_PICTURE_EXIF_H

#include <stddef.h>
#include <stdint.h>

/* The orientation (1 to 8) in an EXIF block, with or without JPEG's "Exif\0\0" before it. 0 if the
 * block has none, or is not EXIF. */
int ncg_exif_orientation(const uint8_t *bytes, size_t size);

#endif

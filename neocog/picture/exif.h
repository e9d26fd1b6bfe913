/* What a picture's metadata says: EXIF, which has the structure of a TIFF file, and XMP. */
#ifndef NCG_PICTURE_EXIF_H
#define NCG_PICTURE_EXIF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The orientation (1 to 8) in an EXIF block, with or without JPEG's "Exif\0\0" before it. 0 if the
 * block has none, or is not EXIF. */
int ncg_exif_orientation(const uint8_t *bytes, size_t size);

/* The same from bytes that hold an XMP packet. It counts only where nothing else gives one. */
int ncg_xmp_orientation(const uint8_t *bytes, size_t size);

/* Whether a TIFF file holds the data of a camera's sensor, as DNG, NEF, ARW and others do. */
bool ncg_tiff_is_raw(const uint8_t *bytes, size_t size);

#endif

/* Grey and RGB TIFF pictures, read sample by sample. libtiff's own conversion to RGBA takes signed
 * samples for unsigned, refuses floating point, and misplaces the rows of some tiles. */
#ifndef NCG_PICTURE_FORMATS_MODULES_TIFF_SAMPLES_H
#define NCG_PICTURE_FORMATS_MODULES_TIFF_SAMPLES_H

#include <tiffio.h>

#include "neocog/picture/decoder.h"

/* Whether the current directory is grey or RGB, with 8 bits a sample or more. */
bool ncg_tiff_has_plain_samples(TIFF *tiff);

/* Gives such a directory's rows to a sink that has been started. `band` is the height of a strip or
 * a tile, and `cause` is where libtiff's last error is kept. */
neocog_status ncg_tiff_read_samples(TIFF *tiff, uint32_t band, const char *cause, ncg_sink *sink);

#endif

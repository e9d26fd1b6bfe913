/* What this build can do with pictures. */
#ifndef NCG_PARTS_PICTURES_H
#define NCG_PARTS_PICTURES_H

#include "neocog/neocog.h"

/* Reports the parts of kind "format", "detector" or "library"; NULL for all three. */
void ncg_list_picture_parts(const char *kind, neocog_part_fn callback, void *user);

#endif

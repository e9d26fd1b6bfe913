/* Picasa's faces, which it keeps in a file in each folder. */
#ifndef NCG_TAGS_PICASA_H
#define NCG_TAGS_PICASA_H

#include <limits.h>

#include "neocog/tags/area.h"

enum { NCG_PICASA_NAMES = 2 };

/* Of the file beside a photo, in one of its spellings. False if that is too long. */
bool ncg_picasa_path(const char *photo, int spelling, char path[PATH_MAX]);

/* Calls back for each named face of the photo in that file's text. */
typedef void (*ncg_picasa_fn)(void *user, const char *name, ncg_area area);
void ncg_read_picasa(const char *text, const char *photo, ncg_picasa_fn callback, void *user);

#endif

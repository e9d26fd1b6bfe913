/* The metadata inside a picture's file, found without reading its pixels. */
#ifndef NCG_TAGS_EMBEDDED_H
#define NCG_TAGS_EMBEDDED_H

#include "neocog/tags/tags.h"

enum { NCG_MAX_XMP_BYTES = 16 << 20 };

typedef struct {
    ncg_buffer xmp;             /* packets, each followed by a NUL */
    int orientation;            /* that its decoder applies; 0 if only decoding would tell */
    char taken[NCG_DATE_BYTES]; /* by EXIF, or "" */
} ncg_embedded;

/* What is damaged or missing is left out. Release `xmp` afterwards. */
void ncg_read_embedded(const char *photo, ncg_embedded *embedded);

/* The orientation in any case. It may decode the picture. */
neocog_status ncg_find_orientation(const char *photo, ncg_embedded *embedded, ncg_error *error);

/* Takes a date as EXIF, XMP or a video writes it, if it is one. It may stop after any part. */
bool ncg_take_date(const char *text, size_t size, char date[NCG_DATE_BYTES]);

#endif

/* The picture formats, told apart by their first bytes. */
#ifndef NCG_PICTURE_FORMATS_H
#define NCG_PICTURE_FORMATS_H

#include "neocog/picture/decoder.h"

typedef struct {
    const char *name;
    bool (*matches)(const uint8_t *head, size_t size);
    ncg_decoder *decode; /* NULL if it is in a module */
    const char *module;
    const char *library, *package;
} ncg_format;

extern const ncg_format ncg_formats[];
extern const size_t ncg_format_count;

/* NULL for what is not a picture. A short head may take camera raw for TIFF. */
const ncg_format *ncg_find_format(const uint8_t *head, size_t size);

/* Decodes a whole file, of whatever format, and loads a module if it needs one. The message gives
 * the cause and the remedy. */
neocog_status ncg_decode(const uint8_t *bytes, size_t size, ncg_sink *sink);

/* Whether this build, with the libraries that are here, reads the format. */
neocog_status ncg_check_format(const ncg_format *format, ncg_error *error);

#endif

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

/* NULL for what is not a picture. */
const ncg_format *ncg_find_format(const uint8_t *head, size_t size);

/* Loads the format's module if it has one. */
neocog_status ncg_format_decoder(const ncg_format *format, ncg_decoder **decode, ncg_error *error);

#endif

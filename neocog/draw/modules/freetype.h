/* What the FreeType module offers: single glyphs. */
#ifndef NCG_DRAW_MODULES_FREETYPE_H
#define NCG_DRAW_MODULES_FREETYPE_H

#include <stdbool.h>

#include "base/module.h"

enum { NCG_FREETYPE_VERSION = 1 };

typedef struct ncg_font ncg_font; /* for one thread at a time */

/* It is good until the font's next. */
typedef struct {
    const uint8_t *coverage;
    int width, height, stride;
    int left, top; /* of the bitmap, rightwards and upwards from the pen */
    int advance;
} ncg_glyph;

typedef struct {
    ncg_module module;
    ncg_font *(*open)(const char *path); /* NULL unless it is a font that scales */
    /* False if the font lacks the character. `size` is the em in pixels. */
    bool (*render)(ncg_font *font, uint32_t code, int size, ncg_glyph *glyph);
    void (*close)(ncg_font *font);
} ncg_freetype;

#endif

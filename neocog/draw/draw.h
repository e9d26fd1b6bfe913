/* Boxes and text on an RGB picture. Whatever falls outside it is left out. */
#ifndef NCG_DRAW_DRAW_H
#define NCG_DRAW_DRAW_H

#include <glob.h>

#include "neocog/draw/modules/freetype.h"
#include "neocog/picture/picture.h"

typedef struct {
    uint8_t red, green, blue;
} ncg_colour;

/* One pixel, which must lie inside. `coverage` is from 0 to 255. */
void ncg_blend_pixel(ncg_picture *picture, int x, int y, ncg_colour colour, int coverage);
void ncg_fill(ncg_picture *picture, neocog_box box, ncg_colour colour);
/* The edge of a box, `line` pixels thick. */
void ncg_draw_frame(ncg_picture *picture, neocog_box box, int line, ncg_colour colour);

/* A font, and the system's others for the characters that it lacks. Start from all zeros. */
typedef struct {
    const ncg_freetype *freetype;
    ncg_font *font, *spare;
    glob_t files;
    const char *path; /* of `font` */
} ncg_pen;

/* Release it also after a failure. */
neocog_status ncg_pen_open(ncg_pen *pen, ncg_error *error);
void ncg_pen_release(ncg_pen *pen);

typedef struct {
    int x, baseline;
    int size; /* the em, in pixels */
    int room; /* the width at which it is cut off */
    ncg_colour colour;
} ncg_text_place;

/* Draws UTF-8 text and returns its width. With no picture it only measures. */
int ncg_draw_text(ncg_pen *pen, ncg_picture *picture, const char *text, ncg_text_place place);

#endif

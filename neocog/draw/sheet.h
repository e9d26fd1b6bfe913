/* A page of titled panels, each a grid of small maps of numbers, or rows of pictures. */
#ifndef NCG_DRAW_SHEET_H
#define NCG_DRAW_SHEET_H

#include <stdbool.h>

#include "base/error.h"
#include "neocog/draw/draw.h"

enum { NCG_TITLE_BYTES = 256 };

static const ncg_colour NCG_PAPER = {228, 230, 226};

/* Values that are never negative run from black to white; others from blue through white to red. */
typedef struct {
    char title[NCG_TITLE_BYTES];
    int count, width, height;
    const float *values;   /* [count][height][width] */
    const char **captions; /* for each map; NULL, here or there, gives its number */
    bool own_scales;       /* each map to its own largest value, not to the panel's */
    ncg_picture *pictures; /* [count], in RGB: in place of maps, with a caption each */
    const char *legend;    /* of the pictures */
} ncg_panel;

neocog_status ncg_write_sheet(neocog_context *context, const char *heading, const ncg_panel *panels,
                              int count, const char *path);

#endif

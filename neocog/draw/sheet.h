/* A page of titled panels, each a grid of small maps of numbers. */
#ifndef NCG_DRAW_SHEET_H
#define NCG_DRAW_SHEET_H

#include <stdbool.h>

#include "base/error.h"
#include "neocog/neocog.h"

enum { NCG_TITLE_BYTES = 256 };

/* Values that are never negative run from black to white; others from blue through white to red. */
typedef struct {
    char title[NCG_TITLE_BYTES];
    int count, width, height;
    const float *values;         /* [count][height][width] */
    const char *const *captions; /* for each map; NULL, here or there, gives its number */
    bool own_scales;             /* each map to its own largest value, not to the panel's */
} ncg_panel;

neocog_status ncg_write_sheet(neocog_context *context, const char *heading, const ncg_panel *panels,
                              int count, const char *path);

#endif

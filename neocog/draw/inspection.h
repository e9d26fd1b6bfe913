/* What the parts of `inspect` share: the panels of a sheet in the making. */
#ifndef NCG_DRAW_INSPECTION_H
#define NCG_DRAW_INSPECTION_H

#include "neocog/draw/responses.h"
#include "neocog/draw/sheet.h"

enum { NCG_MAX_PANELS = 96 };

typedef struct {
    neocog_context *context;
    const neocog_model *model;
    const ncg_hierarchy *hierarchy;
    ncg_arena arena; /* holds all that the panels point to */
    ncg_panel *panels;
    int count;
} ncg_inspection;

/* An empty panel with that title. */
ncg_panel *ncg_add_panel(ncg_inspection *self, const char *format, ...) NCG_PRINTF(2, 3);

/* The name of the class or person that a filter's plane stands for; else NULL. */
const char *ncg_plane_name(const ncg_inspection *self, int level, int plane);

/* Each plane of a learned filter as a card: its weights projected back to the input, and the
 * windows of the training pictures that excite it most. */
neocog_status ncg_show_preferences(ncg_inspection *sheet, int level);

/* Whether the read-out weighs each plane's best match anywhere in the picture, as HMAX's does. */
bool ncg_has_matches(const neocog_model *model);
/* For each class, the planes that speak most for it, and where they match: in its own training
 * pictures, or in `picture` if that is not NULL. */
neocog_status ncg_show_matches(ncg_inspection *sheet, const neocog_picture *picture);

#endif

/* A card shows what a plane prefers: its pattern, and then the windows that excite it most. */
#ifndef NCG_DRAW_CARDS_H
#define NCG_DRAW_CARDS_H

#include "neocog/draw/inspection.h"

enum { NCG_STUDY_PLANES = 64, NCG_STUDY_PICTURES = 200 };

/* Some planes of a filter, and the best cell of each in some pictures. */
typedef struct {
    ncg_inspection *sheet;
    int level, count;
    int planes[NCG_STUDY_PLANES];
    size_t picture_count;
    neocog_picture pictures[NCG_STUDY_PICTURES];
    int32_t classes[NCG_STUDY_PICTURES];

    ncg_pattern *patterns; /* [count] */
    ncg_best_cell *best;   /* [picture][count] */
} ncg_study;

/* Takes its pictures from all over the model's. */
void ncg_study_training_pictures(ncg_study *self);
/* Finds the patterns and the best cells. */
neocog_status ncg_study_run(ncg_study *self);

/* Makes a panel one for so many pictures. */
ncg_panel *ncg_make_room(ncg_inspection *sheet, ncg_panel *panel, int count, const char *legend);
void ncg_add_picture(ncg_panel *panel, ncg_picture picture, const char *caption);
/* `plane` is a place among the study's. `bar` is a colour to draw under the card, or NULL. */
void ncg_add_card(const ncg_study *self, ncg_panel *panel, int plane, const ncg_colour *bar);

/* Without memory it has no size, and drawing on it does nothing. */
ncg_picture ncg_new_canvas(ncg_inspection *sheet, int width, int height);
/* Enlarges or shrinks a part of a picture to fill a place on the canvas. */
void ncg_draw_part(ncg_picture *canvas, neocog_box place, neocog_picture picture, neocog_box part);

#endif

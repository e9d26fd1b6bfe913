/* How a few planes of one level answer to a picture, on whichever engine runs the model. */
#ifndef NCG_DRAW_RESPONSES_H
#define NCG_DRAW_RESPONSES_H

#include "neocog/draw/projection.h"
#include "neocog/model/model.h"
#include "neocog/model/probe.h"

typedef struct {
    neocog_context *context;
    const neocog_model *model;
    int level;
    ncg_hierarchy *hierarchy; /* a copy; on the graph, a learned filter keeps only those planes */
    ncg_plane_place *places;  /* where each of them lies in it */
    ncg_probe probe;
    ncg_arena arena;

    /* Of the last picture. */
    int width;
    ncg_map maps[NCG_MAX_MAPS];
    ncg_buffer cells;
} ncg_responses;

/* `planes` are those of a filter; for all of any level's, give NULL. Close it after a failure too.
 */
neocog_status ncg_responses_open(ncg_responses *responses, neocog_context *context,
                                 const neocog_model *model, int level, const int *planes,
                                 int count);
void ncg_responses_close(ncg_responses *responses);

neocog_status ncg_responses_run(ncg_responses *responses, neocog_picture picture);

/* The cells of one of the maps, as [plane][row][column]. */
const float *ncg_response_map(const ncg_responses *responses, int map);

/* A plane's best cell in a picture: its largest, or its least if the cells are distances. */
typedef struct {
    float strength; /* the larger the better; −∞ if the plane is silent */
    neocog_box field;
} ncg_best_cell;

/* `chosen` is a place among the planes that were given. */
ncg_best_cell ncg_find_best_cell(const ncg_responses *responses, int chosen);

#endif

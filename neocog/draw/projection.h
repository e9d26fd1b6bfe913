/* From a deep cell back to the picture: where it looks, and what its weights look for. */
#ifndef NCG_DRAW_PROJECTION_H
#define NCG_DRAW_PROJECTION_H

#include "neocog/context/context.h"
#include "neocog/network/hierarchy.h"

/* A plane of a filter at one of its scales, as a bank and a place in it. */
typedef struct {
    int group, index;
    const ncg_s_bank *bank;
} ncg_plane_place;

ncg_plane_place ncg_find_plane(const ncg_level *level, int scale, int plane);

typedef struct {
    int level, scale, group, row, column;
} ncg_cell;

/* The part of a picture of that width that a cell's weights cover, if each C-cell below stands for
 * the middle of its window. It may reach past the picture. */
neocog_box ncg_cell_field(const ncg_hierarchy *hierarchy, int width, ncg_cell cell);

/* A signed picture, [channel][row][column]. */
typedef struct {
    int channels, height, width;
    float *values;
} ncg_pattern;

/* The patterns of some planes of a filter, for a picture of that width. They lie in `arena`. */
neocog_status ncg_project(neocog_context *context, const ncg_hierarchy *hierarchy, int level,
                          int width, const int *planes, int count, ncg_pattern *patterns,
                          ncg_arena *arena);

#endif

/* The learning rules. Only competition with `labels = yes` sees a label. */
#ifndef NCG_TRAIN_LEARNERS_H
#define NCG_TRAIN_LEARNERS_H

#include "base/random.h"
#include "neocog/context/context.h"
#include "neocog/face/faces.h"
#include "neocog/network/network.h"

/* Fills the weights of a filter by its rule. The levels below have learned. */
neocog_status ncg_learn_level(neocog_context *context, ncg_network *network, int level,
                              const neocog_faces *pictures, ncg_random *random);

neocog_status ncg_learn_mix(neocog_context *context, ncg_network *network, neocog_crops crops,
                            ncg_random *random);

/* The rest is for the rules. */

/* One filter's turn to learn. */
typedef struct {
    neocog_context *context;
    ncg_network *network;
    ncg_level *level;
    const neocog_faces *pictures;
    ncg_random *random;
} ncg_lesson;

neocog_status ncg_imprint(neocog_context *context, ncg_hierarchy *hierarchy, int level,
                          const neocog_faces *pictures, ncg_random *random);

/* Each leaves in `used` how many planes have learned. */
neocog_status ncg_learn_seed_cells(const ncg_lesson *lesson, int *used);
neocog_status ncg_learn_by_competition(const ncg_lesson *lesson, int *used);

/* A map of the level below, as [row][column][plane] inside a border that holds any window. */
typedef struct {
    float *cells; /* the first of the border */
    int height, width, border;
    int row_stride;    /* in floats */
    int rows, columns; /* of the filter's own cells over it */
    int32_t person;
} ncg_input_map;

/* What a filter learns from: each scale of some of the pictures, which are in random order. */
typedef struct {
    const ncg_level *level;
    ncg_spacing windows;
    int planes;
    size_t count;
    ncg_input_map *maps;
    ncg_arena arena; /* release it, also after a failure */
} ncg_inputs;

/* Runs at most `most` pictures through the levels below. */
neocog_status ncg_inputs_gather(const ncg_lesson *lesson, size_t most, ncg_inputs *inputs);

/* Where the cell at that row and column of plane 0 lies among a map's. */
static inline int ncg_inputs_offset(const ncg_inputs *inputs, const ncg_input_map *map, int row,
                                    int column)
{
    return (row + map->border) * map->row_stride + (column + map->border) * inputs->planes;
}

/* Where the window of one of the filter's own cells begins. */
int ncg_inputs_window(const ncg_inputs *inputs, const ncg_input_map *map, int row, int column);

/* Stores one plane's weights from [row][column][input plane], `stride` apart, in the bank's order.
 */
void ncg_store_plane(const ncg_level *level, int plane, const float *weights, size_t stride);

/* The refusal of a set that gives a filter nothing to learn. */
neocog_status ncg_fail_silent(const ncg_lesson *lesson);

#endif

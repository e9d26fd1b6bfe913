/* The learning rules. None of them sees a label. */
#ifndef NCG_TRAIN_LEARNERS_H
#define NCG_TRAIN_LEARNERS_H

#include "base/random.h"
#include "neocog/context/context.h"
#include "neocog/network/network.h"

/* What a stage learns from: the layer before it, for faces in random order. Each face's cells are
 * [row][column][plane], inside a border of zeros that holds any window. */
typedef struct {
    size_t count;
    int planes;
    int border, width; /* the width includes both borders */
    size_t face_cells;
    float *cells;
    ncg_arena arena;
} ncg_inputs;

/* Runs at most `most` of the crops through the stages before `stage`, which have learned. */
neocog_status ncg_inputs_gather(neocog_context *context, const ncg_network *network, int stage,
                                neocog_crops crops, size_t most, ncg_random *random,
                                ncg_inputs *inputs);

/* Where the cell at that row and column of plane 0 lies among a face's. */
static inline int ncg_inputs_offset(const ncg_inputs *inputs, int row, int column)
{
    return ((row + inputs->border) * inputs->width + column + inputs->border) * inputs->planes;
}

/* Stores one plane's weights from [row][column][input plane], `stride` apart, in the plan's order.
 */
void ncg_store_plane(const ncg_network *network, int stage, int plane, const float *weights,
                     size_t stride);

neocog_status ncg_learn_seed_cells(neocog_context *context, ncg_network *network, int stage,
                                   neocog_crops crops, ncg_random *random);
neocog_status ncg_learn_whitened_windows(neocog_context *context, ncg_network *network, int stage,
                                         neocog_crops crops, ncg_random *random);
neocog_status ncg_learn_mix(neocog_context *context, ncg_network *network, neocog_crops crops,
                            ncg_random *random);

/* The refusal of a set that gives a stage nothing to learn. */
neocog_status ncg_fail_silent(neocog_context *context, int stage);

#endif

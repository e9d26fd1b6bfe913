/* Runs warps of portraits through the network, a batch at a time. */
#ifndef NCG_GALLERY_BATCH_H
#define NCG_GALLERY_BATCH_H

#include "neocog/gallery/statistics.h"
#include "neocog/gallery/views.h"

typedef struct {
    neocog_context *context;
    ncg_extractor *extractor;
    ncg_warps warps;
    size_t capacity; /* portraits in a batch */
    const ncg_portrait *portraits;
    uint8_t *crops;
    ncg_matrix features;
} ncg_batch;

/* Test the arena's `failed`. */
ncg_batch ncg_make_batch(neocog_context *context, const neocog_model *model,
                         ncg_extractor *extractor, ncg_warps warps, ncg_arena *arena);

/* Fills `features` with a row for each warp of each of at most `capacity` portraits. */
neocog_status ncg_run_batch(ncg_batch *batch, const ncg_portrait *portraits, size_t count);

/* sum += share · the mean over the warps of the batch's portrait `index`. */
void ncg_add_batch_mean(const ncg_batch *batch, size_t index, float share, float *sum);

#endif

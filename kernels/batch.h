/* The types that pass unchanged between the library's callers and the kernels. neocog.h repeats the
 * guarded block so that it can be installed alone, and scripts/layers.py checks that they agree. */
#ifndef NCG_KERNELS_BATCH_H
#define NCG_KERNELS_BATCH_H

#include <stddef.h>
#include <stdint.h>

#define NEOCOG_SIDE 57
#define NEOCOG_CROP_BYTES 3249
#define NEOCOG_NOBODY (-1)

#ifndef NEOCOG_HAS_BATCH_TYPES
#define NEOCOG_HAS_BATCH_TYPES
typedef enum neocog_memory {
    NEOCOG_MEMORY_HOST = 0,
    NEOCOG_MEMORY_PINNED = 1, /* host memory that the GPU reads while it computes */
    NEOCOG_MEMORY_DEVICE = 2  /* on the context's GPU */
} neocog_memory;

/* `count` crops, one after another. */
typedef struct neocog_crops {
    const uint8_t *pixels;
    size_t count;
    neocog_memory memory;
} neocog_crops;

/* Someone whom a face may show. */
typedef struct neocog_candidate {
    int32_t person; /* NEOCOG_NOBODY where the model has too few people */
    float score;
} neocog_candidate;

/* What a batch cost in one stage of a Neocognitron. */
typedef struct neocog_stage_cost {
    size_t size;
    double seconds;       /* for the whole batch; by CUDA events on a GPU */
    double operations;    /* multiplications and additions for one face that reach the scores */
    size_t bytes;         /* memory that the back end holds for the stage */
    int block_x, block_y; /* cuda-chapter: connections by cells in a block; else 0 */
    int blocks;
    double saved; /* how many of `operations` the back end avoids, by transforms and folding */
} neocog_stage_cost;
#endif

#endif

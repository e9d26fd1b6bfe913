/* A program: the steps that take one face from its crop to one layer of a plan.
 *
 * A step consists of units, mostly rows, that may run in any order and on any threads. The program
 * itself is read-only. What it computes lies in two blocks that the caller provides: a face's, with
 * the layers, and a thread's, which holds nothing from one call of a step to the next. */
#ifndef NCG_KERNELS_NEOCOGNITRON_CPU_PROGRAM_H
#define NCG_KERNELS_NEOCOGNITRON_CPU_PROGRAM_H

#include "base/memory.h"
#include "kernels/neocognitron/cpu/isa.h"

/* Where a layer lies in the face's block, as [row][column][plane]. The block starts as zeros, and
 * the margins that windows reach into stay so. */
typedef struct {
    ptrdiff_t origin; /* of cell (0, 0), which need not be held */
    int row_stride;
    int pitch;     /* from cell to cell: 1, or the planes in whole vectors */
    ncg_span span; /* the cells that are computed */
} ncg_grid;

static inline ptrdiff_t ncg_grid_at(const ncg_grid *grid, int row, int column)
{
    return grid->origin + (ptrdiff_t)row * grid->row_stride + (ptrdiff_t)column * grid->pitch;
}

/* A layer, and for one that a filter reads, Σ x² over its planes. */
typedef struct {
    ncg_grid cells, energy;
    bool has_energy;
} ncg_held_layer;

typedef struct {
    const ncg_cpu_isa *isa;
    const uint8_t *crop;
    float *face, *spare;
} ncg_workspace;

typedef void (*ncg_step_function)(const void *setup, const ncg_workspace *work, ncg_span units);

typedef struct {
    ncg_step_function run;
    const void *setup;
    int units;
    int stage;
    /* If not 0, the step's weights outgrow the cache, and several faces should go through this
     * many units before the next. */
    int units_in_cache;
} ncg_cpu_step;

enum { NCG_MAX_STEPS = 4 + 6 * NCG_MAX_STAGES };

typedef struct {
    const ncg_plan *plan;
    const ncg_cpu_isa *isa;
    int target;
    bool general;
    ncg_span needed[NCG_MAX_LAYERS];
    ncg_held_layer layers[NCG_MAX_LAYERS];
    ncg_cpu_step steps[NCG_MAX_STEPS];
    int step_count;
    size_t face_floats, spare_floats;
    size_t stage_bytes[NCG_MAX_STAGES + 1]; /* weights and one face's layers */
    double stage_saved[NCG_MAX_STAGES + 1]; /* operations, against the direct sums */
    int stage;                              /* the one being built */
    ncg_arena arena;
} ncg_program;

/* False without memory. Either way, release the arena afterwards. */
bool ncg_program_build(ncg_program *program, const ncg_plan *plan, const ncg_settings *settings,
                       int target);

/* Which kernels a program to the last layer would use, in a few words. */
void ncg_program_describe(const ncg_plan *plan, const ncg_settings *settings, char *text,
                          size_t size);

/* Copies the target layer from a face's block to cells[plane][row][column]. */
void ncg_program_result(const ncg_program *program, const float *face, float *cells);

/* ---- For the files that add steps. After an allocation fails, they just return. ---- */

ncg_cpu_step *ncg_program_add(ncg_program *program, ncg_step_function run, const void *setup,
                              int units);
/* Records that a fused kernel does `operations` for each plane of a layer, in place of the sums
 * over its windows. */
void ncg_program_count(ncg_program *program, int layer, double operations);
/* Zeroed constants. */
float *ncg_program_floats(ncg_program *program, size_t count);
/* Room in the face's block, by its offset; and in the thread's, from its start. */
ptrdiff_t ncg_program_reserve(ncg_program *program, size_t floats);
void ncg_program_spare(ncg_program *program, size_t floats);
/* Gives a layer its place. */
const ncg_held_layer *ncg_program_hold(ncg_program *program, int layer);

/* To be called for each row of a layer once it is complete. */
void ncg_finish_row(const ncg_held_layer *layer, const ncg_workspace *work, int row);

void ncg_add_input(ncg_program *program);
void ncg_add_contrast(ncg_program *program, int layer);
void ncg_add_inhibition(ncg_program *program, int layer);
void ncg_add_filter(ncg_program *program, int layer);
void ncg_add_pool(ncg_program *program, int layer);
void ncg_add_linear_filter(ncg_program *program, int layer);

/* The fused kernels. Each says whether it suits the filter at `layer`; bands also make its pool. */
bool ncg_bands_suit(const ncg_plan *plan, int layer, int target);
void ncg_add_bands(ncg_program *program, int layer);
bool ncg_fourier_suits(const ncg_plan *plan, int layer, ncg_span cells);
void ncg_add_fourier(ncg_program *program, int layer);

#endif

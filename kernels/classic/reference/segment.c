/* The segmenting cells, all of them in every step. */
#include "kernels/classic/segment.h"

#include "base/memory.h"

// NOLINTBEGIN(bugprone-macro-parentheses): it declares the cell
#define FOR_CELLS(grid, cell)                                                                      \
    for (int row = 0; row < (grid).height; row++)                                                  \
        for (int cell = ncg_row_cell(grid, row); (cell) < ncg_row_cell(grid, row) + (grid).width;  \
             (cell)++)
// NOLINTEND(bugprone-macro-parentheses)

static void couple(const ncg_segment_job *job, float *other, uint64_t *weights)
{
    ncg_cell_grid grid = job->grid;
    float *levels = job->levels;
    for (int round = 0; round < NCG_SMOOTHING_ROUNDS; round++) {
        FOR_CELLS (grid, cell) {
            ncg_smooth_cell(grid, grid.planes, levels, job->smoothing_reach[round], cell, other);
        }
        float *smoother = other;
        other = levels;
        levels = smoother;
    }
    FOR_CELLS (grid, cell) {
        weights[cell] = ncg_cell_weights(grid, grid.planes, levels, job->coupling_reach, cell);
    }
}

/* The inhibitor lets go. False if no leader is left. */
static bool start_burst(const ncg_segment_job *job, const uint64_t *weights, int *potentials,
                        int32_t step)
{
    uint64_t greatest = 0;
    FOR_CELLS (job->grid, cell) {
        potentials[cell] = 0;
        if (!job->fired_at[cell] && ncg_is_leader(job->grid, weights, cell)) {
            greatest = NCG_MAX(greatest, ncg_drive(job->seed, cell));
        }
    }
    if (greatest > 0) {
        job->fired_at[(uint32_t)greatest] = step;
    }
    return greatest > 0;
}

/* Returns whether any cell fired. */
static bool integrate(const ncg_segment_job *job, const uint64_t *weights, int *potentials,
                      int32_t step)
{
    bool any = false;
    FOR_CELLS (job->grid, cell) {
        potentials[cell] /= 2;
        for (int k = 0; k < NCG_NEIGHBOURS; k++) {
            bool excites = job->fired_at[ncg_neighbour(job->grid, cell, k)] == step - 1;
            potentials[cell] += excites ? ncg_weight(weights[cell], k) : 0;
        }
        if (!job->fired_at[cell] && potentials[cell] >= NCG_CELL_THRESHOLD) {
            job->fired_at[cell] = step;
            any = true;
        }
    }
    return any;
}

static neocog_status segment(const ncg_segment_job *job, const ncg_settings *settings,
                             ncg_error *error)
{
    (void)settings;
    size_t cells = (size_t)job->grid.cells;
    ncg_arena arena = {0};
    float *other = ncg_arena_copy(&arena, job->levels, cells * job->grid.planes, sizeof(float));
    uint64_t *weights = NCG_TAKE(&arena, uint64_t, cells);
    int *potentials = NCG_TAKE(&arena, int, cells);
    neocog_status status = arena.failed ? ncg_fail_memory(error) : NEOCOG_OK;
    if (status == NEOCOG_OK) {
        couple(job, other, weights);
        for (int32_t step = 1; start_burst(job, weights, potentials, step); step++) {
            while (integrate(job, weights, potentials, ++step)) {
            }
        }
    }
    ncg_arena_release(&arena);
    return status;
}

ncg_segmenter *const ncg_segment_reference = segment;

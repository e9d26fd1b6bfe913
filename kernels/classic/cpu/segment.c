/* The segmenting cells on the CPU. Threads share the rows for smoothing and coupling. The bursts go
 * spike by spike: only the neighbours of a cell that has fired are touched. */
#include "base/memory.h"
#include "kernels/classic/cpu/spiking_loops.h"

enum { ROWS_IN_TASK = 32 };

typedef struct {
    const ncg_segment_job *job;
    const ncg_spiking_loops *loops;
    int round;
    float *levels, *other;
    uint64_t *weights;
    ncg_charge *charges;
    int32_t *queue;   /* the cells of a burst, as they fire */
    uint64_t *drives; /* of the leaders that may not have fired */
    size_t leaders;
} network;

/* After the last round of smoothing, it couples them. */
static void prepare_rows(void *shared, size_t task, int worker)
{
    (void)worker;
    const network *self = shared;
    const ncg_segment_job *job = self->job;
    int first = (int)task * ROWS_IN_TASK;
    for (int row = first; row < NCG_MIN(first + ROWS_IN_TASK, job->grid.height); row++) {
        int cell = ncg_row_cell(job->grid, row);
        if (self->round < NCG_SMOOTHING_ROUNDS) {
            self->loops->smooth(job->grid, self->levels, job->smoothing_reach[self->round], cell,
                                self->other);
        } else {
            self->loops->couple(job->grid, self->levels, job->coupling_reach, cell, self->weights);
        }
    }
}

static void list_leaders(network *self)
{
    ncg_cell_grid grid = self->job->grid;
    for (int cell = ncg_row_cell(grid, 0); cell < grid.cells - grid.stride - 1; cell++) {
        if (ncg_is_leader(grid, self->weights, cell)) {
            self->drives[self->leaders++] = ncg_drive(self->job->seed, cell);
        }
    }
}

/* Its drive, or 0. Those that have fired leave the list. */
static uint64_t next_leader(network *self)
{
    uint64_t greatest = 0;
    size_t kept = 0;
    for (size_t i = 0; i < self->leaders; i++) {
        uint64_t drive = self->drives[i];
        if (!self->job->fired_at[(uint32_t)drive]) {
            greatest = NCG_MAX(greatest, drive);
            self->drives[kept++] = drive;
        }
    }
    self->leaders = kept;
    return greatest;
}

/* Returns the last step in which a cell fired. */
static int32_t spread(const network *self, int leader, int32_t burst)
{
    ncg_cell_grid grid = self->job->grid;
    int32_t *fired_at = self->job->fired_at;
    int32_t *end = self->queue;
    fired_at[ *end++ = leader] = burst;
    for (const int32_t *next = self->queue; next < end; next++) {
        int cell = *next;
        int32_t step = fired_at[cell] + 1;
        uint64_t weights = self->weights[cell];
        NCG_EACH_NEIGHBOUR (k) {
            int other = ncg_neighbour(grid, cell, k);
            int weight = ncg_weight(weights, k);
            if (!fired_at[other] && (weight >= NCG_CELL_THRESHOLD ||
                                     ncg_excite(&self->charges[other], weight, step, burst))) {
                fired_at[other] = step;
                *end++ = other;
            }
        }
    }
    return fired_at[end[-1]];
}

static void run(network *self, ncg_threads *threads)
{
    size_t tasks = (size_t)(self->job->grid.height + ROWS_IN_TASK - 1) / ROWS_IN_TASK;
    for (; self->round <= NCG_SMOOTHING_ROUNDS; self->round++) {
        ncg_parallel(threads, tasks, prepare_rows, self);
        float *smoother = self->other;
        self->other = self->levels;
        self->levels = smoother;
    }
    list_leaders(self);
    int32_t step = 1;
    for (uint64_t drive; (drive = next_leader(self)) > 0;) {
        step = spread(self, (int)(uint32_t)drive, step) + 2;
    }
}

static neocog_status segment(const ncg_segment_job *job, const ncg_settings *settings,
                             ncg_error *error)
{
    size_t cells = (size_t)job->grid.cells;
    ncg_arena arena = {0};
    network self = {job, NCG_LOOPS_FOR(ncg_spiking_loops, settings->isa), .levels = job->levels};
    self.other = ncg_arena_copy(&arena, job->levels, cells * job->grid.planes, sizeof(float));
    self.weights = NCG_TAKE(&arena, uint64_t, cells);
    self.charges = NCG_TAKE(&arena, ncg_charge, cells);
    self.queue = NCG_TAKE(&arena, int32_t, cells);
    self.drives = NCG_TAKE(&arena, uint64_t, cells);
    neocog_status status = arena.failed ? ncg_fail_memory(error) : NEOCOG_OK;
    if (status == NEOCOG_OK) {
        run(&self, settings->threads);
    }
    ncg_arena_release(&arena);
    return status;
}

ncg_segmenter *const ncg_segment_cpu = segment;

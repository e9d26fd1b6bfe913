#include "kernels/cpu/runner.h"

#include "neocog/base/clock.h"

/* Each on cache lines of its own. */
typedef struct ncg_worker {
    _Alignas(64) float *face; /* NULL until the thread first needs it */
    float *spare;
    double seconds[NCG_MAX_STAGES + 1];
} worker;

typedef struct {
    const ncg_runner *runner;
    const uint8_t *crops;
    float *cells;
    size_t stride;
    bool timed;
    /* While one face is shared: */
    size_t face;
    const ncg_step *step;
    int parts;
} batch;

bool ncg_runner_prepare(ncg_runner *runner, const ncg_plan *plan, const ncg_settings *settings,
                        int target)
{
    ncg_runner_release(runner);
    runner->threads = settings->threads;
    if (ncg_program_build(&runner->program, plan, settings, target)) {
        runner->workers =
            NCG_TAKE(&runner->program.arena, worker, ncg_threads_count(runner->threads));
    }
    return runner->workers != NULL;
}

void ncg_runner_release(ncg_runner *runner)
{
    ncg_arena_release(&runner->program.arena);
    runner->workers = NULL;
}

/* Any thread may take a part, but only when faces run side by side does each hold one. */
static bool equip(ncg_runner *runner, bool side_by_side)
{
    ncg_program *program = &runner->program;
    for (int i = 0; i < ncg_threads_count(runner->threads); i++) {
        worker *w = &runner->workers[i];
        if (!w->spare) {
            w->spare = NCG_TAKE(&program->arena, float, program->spare_floats);
        }
        bool holds = i == 0 || side_by_side;
        if (holds && !w->face) {
            w->face = NCG_TAKE(&program->arena, float, program->face_floats);
        }
        if (!w->spare || (holds && !w->face)) {
            return false;
        }
    }
    return true;
}

static ncg_workspace workspace(const batch *b, size_t face, int holder, int thread)
{
    const ncg_runner *runner = b->runner;
    return (ncg_workspace){runner->program.isa, b->crops + face * NEOCOG_CROP_BYTES,
                           runner->workers[holder].face, runner->workers[thread].spare};
}

static void run_part(void *shared, size_t part, int thread)
{
    const batch *b = shared;
    int first = b->step->units * (int)part / b->parts;
    int end = b->step->units * ((int)part + 1) / b->parts;
    ncg_workspace work = workspace(b, b->face, 0, thread);
    b->step->run(b->step->setup, &work, (ncg_span){first, end - first});
}

static void run_steps(batch *b, size_t face, int thread, int sharers)
{
    const ncg_program *program = &b->runner->program;
    ncg_workspace work = workspace(b, face, thread, thread);
    for (const ncg_step *step = program->steps; step < program->steps + program->step_count;
         step++) {
        double began = b->timed ? ncg_seconds() : 0;
        if (sharers > 1) {
            b->face = face;
            b->step = step;
            b->parts = NCG_MIN(sharers, step->units);
            ncg_parallel(b->runner->threads, b->parts, run_part, b);
        } else {
            step->run(step->setup, &work, (ncg_span){0, step->units});
        }
        if (b->timed) {
            b->runner->workers[thread].seconds[step->stage] += ncg_seconds() - began;
        }
    }
    ncg_program_result(program, work.face, b->cells + face * b->stride);
}

static void run_face(void *shared, size_t face, int thread)
{
    run_steps(shared, face, thread, 1);
}

/* Shares the time that passed among the stages, as the threads' own time was shared. */
static void account(ncg_runner *runner, double elapsed, neocog_stage_cost *costs)
{
    const ncg_program *program = &runner->program;
    double seconds[NCG_MAX_STAGES + 1] = {0};
    double total = 0;
    for (int i = 0; i < ncg_threads_count(runner->threads); i++) {
        for (int stage = 1; stage <= program->stage; stage++) {
            seconds[stage] += runner->workers[i].seconds[stage];
            total += runner->workers[i].seconds[stage];
            runner->workers[i].seconds[stage] = 0;
        }
    }
    for (int stage = 1; stage <= program->stage; stage++) {
        costs[stage - 1].seconds += total > 0 ? elapsed * seconds[stage] / total : 0;
        costs[stage - 1].bytes = program->stage_bytes[stage];
    }
}

bool ncg_runner_run(ncg_runner *runner, const uint8_t *crops, size_t count, float *cells,
                    size_t stride, neocog_stage_cost *costs)
{
    /* Sharing gains less than the threads' number, so it pays only for very few faces. */
    int threads = ncg_threads_count(runner->threads);
    bool side_by_side = count > 2 || (count == 2 && threads < 4);
    if (!equip(runner, side_by_side)) {
        return false;
    }
    batch b = {runner, crops, cells, stride, costs != NULL, 0, NULL, 0};
    double began = ncg_seconds();
    if (side_by_side) {
        ncg_parallel(runner->threads, count, run_face, &b);
    } else {
        for (size_t face = 0; face < count; face++) {
            run_steps(&b, face, 0, threads);
        }
    }
    if (costs) {
        account(runner, ncg_seconds() - began, costs);
    }
    return true;
}

#include "kernels/neocognitron/cpu/runner.h"

#include "base/clock.h"
#include "kernels/neocognitron/cpu/affinity.h"

/* Faces that share one reading of large weights. More would crowd the cache with their layers. */
enum { MOST_TOGETHER = 4 };

/* Each on cache lines of its own. Its memory is taken when it is first needed. */
typedef struct ncg_worker {
    _Alignas(64) float *faces[MOST_TOGETHER];
    float *spare;
    double seconds[NCG_MAX_STAGES + 1];
} worker;

typedef struct {
    const ncg_cpu_runner *runner;
    const uint8_t *crops;
    size_t count;
    float *cells;
    size_t stride;
    bool timed;
    size_t together; /* the faces that a thread takes at once */
} batch;

typedef struct {
    const batch *whole;
    size_t face;
    const ncg_cpu_step *step;
    int parts;
} shared_step;

bool ncg_cpu_runner_prepare(ncg_cpu_runner *runner, const ncg_plan *plan,
                            const ncg_settings *settings, int target)
{
    ncg_cpu_runner_release(runner);
    runner->threads = settings->threads;
    if (ncg_program_build(&runner->program, plan, settings, target)) {
        runner->workers =
            NCG_TAKE(&runner->program.arena, worker, ncg_threads_count(runner->threads));
    }
    return runner->workers != NULL;
}

void ncg_cpu_runner_release(ncg_cpu_runner *runner)
{
    ncg_arena_release(&runner->program.arena);
    runner->workers = NULL;
}

static bool take_once(ncg_arena *arena, float **block, size_t floats)
{
    if (!*block) {
        *block = NCG_TAKE(arena, float, floats);
    }
    return *block != NULL;
}

/* Every thread gets its own block, and the first `holders` get blocks for `faces` faces. */
static bool equip(ncg_cpu_runner *runner, int holders, size_t faces)
{
    ncg_program *program = &runner->program;
    bool ready = true;
    for (int i = 0; ready && i < ncg_threads_count(runner->threads); i++) {
        worker *w = &runner->workers[i];
        ready = take_once(&program->arena, &w->spare, program->spare_floats);
        for (size_t face = 0; ready && i < holders && face < faces; face++) {
            ready = take_once(&program->arena, &w->faces[face], program->face_floats);
        }
    }
    return ready;
}

static void run_units(const batch *b, const ncg_cpu_step *step, ncg_span units, size_t face,
                      float *block, int thread)
{
    worker *w = &b->runner->workers[thread];
    ncg_workspace work = {b->runner->program.isa, b->crops + face * NEOCOG_CROP_BYTES, block,
                          w->spare};
    double began = b->timed ? ncg_seconds() : 0;
    step->run(step->setup, &work, units);
    if (b->timed) {
        w->seconds[step->stage] += ncg_seconds() - began;
    }
}

/* Going back and forth, a lone face begins with the weights that the last left in the cache. */
static void run_part(void *shared, size_t part, int thread)
{
    const shared_step *s = shared;
    int first = s->step->units * (int)part / s->parts;
    int end = s->step->units * ((int)part + 1) / s->parts;
    const ncg_cpu_runner *runner = s->whole->runner;
    int piece = runner->backwards ? s->step->units_in_cache : 0;
    while (end > first) {
        int from = piece > 0 ? NCG_MAX((end - 1) / piece * piece, first) : first;
        run_units(s->whole, s->step, (ncg_span){from, end - from}, s->face,
                  runner->workers[0].faces[0], thread);
        end = from;
    }
}

static void share_face(const batch *b, size_t face)
{
    const ncg_cpu_runner *runner = b->runner;
    const ncg_program *program = &runner->program;
    for (int i = 0; i < program->step_count; i++) {
        const ncg_cpu_step *step = &program->steps[i];
        shared_step s = {b, face, step, NCG_MIN(ncg_threads_count(runner->threads), step->units)};
        ncg_parallel_with_affinity(runner->threads, s.parts, run_part, &s);
    }
    ncg_program_result(program, runner->workers[0].faces[0], b->cells + face * b->stride);
}

/* Each face goes alone as far as the next step with large weights, and then all go through that. */
static void run_faces(void *shared, size_t task, int thread)
{
    const batch *b = shared;
    const ncg_program *program = &b->runner->program;
    float *const *blocks = b->runner->workers[thread].faces;
    size_t first = task * b->together;
    size_t count = NCG_MIN(b->together, b->count - first);
    const ncg_cpu_step *end = program->steps + program->step_count;
    for (const ncg_cpu_step *from = program->steps, *large = from; from < end; from = ++large) {
        while (large < end && large->units_in_cache == 0) {
            large++;
        }
        for (size_t i = 0; i < count; i++) {
            for (const ncg_cpu_step *step = from; step < large; step++) {
                run_units(b, step, (ncg_span){0, step->units}, first + i, blocks[i], thread);
            }
        }
        for (int unit = 0; large < end && unit < large->units; unit += large->units_in_cache) {
            ncg_span units = {unit, NCG_MIN(large->units_in_cache, large->units - unit)};
            for (size_t i = 0; i < count; i++) {
                run_units(b, large, units, first + i, blocks[i], thread);
            }
        }
    }
    for (size_t i = 0; i < count; i++) {
        ncg_program_result(program, blocks[i], b->cells + (first + i) * b->stride);
    }
}

static size_t faces_together(const ncg_program *program, size_t each)
{
    for (int i = 0; i < program->step_count; i++) {
        if (program->steps[i].units_in_cache > 0) {
            return NCG_MAX(NCG_MIN(each / 2, MOST_TOGETHER), 1);
        }
    }
    return 1;
}

/* Shares the time that passed among the stages, as the threads' own time was shared. */
static void account(ncg_cpu_runner *runner, double elapsed, neocog_stage_cost *costs)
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
        costs[stage - 1].saved = program->stage_saved[stage];
    }
}

bool ncg_cpu_runner_run(ncg_cpu_runner *runner, const uint8_t *crops, size_t count, float *cells,
                        size_t stride, neocog_stage_cost *costs)
{
    /* Sharing gains less than the threads' number, so it pays only for very few faces. */
    int threads = ncg_threads_count(runner->threads);
    bool side_by_side = count > 2 || (count == 2 && threads < 4);
    batch b = {runner,
               crops,
               count,
               cells,
               stride,
               costs != NULL,
               faces_together(&runner->program, count / threads)};
    if (!equip(runner, side_by_side ? threads : 1, b.together)) {
        return false;
    }
    double began = ncg_seconds();
    if (side_by_side) {
        ncg_parallel(runner->threads, (count + b.together - 1) / b.together, run_faces, &b);
    } else {
        for (size_t face = 0; face < count; face++) {
            share_face(&b, face);
            runner->backwards = !runner->backwards;
        }
    }
    if (costs) {
        account(runner, ncg_seconds() - began, costs);
    }
    return true;
}

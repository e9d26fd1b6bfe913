#include "tests/support/agreement.h"

#include <math.h>
#include <string.h>

#include "kernels/neocognitron/verdict.h"
#include "neocog/neocog.h"

enum { GUARD = 256, POISON = 0xff, TOP = 3 }; /* four poison bytes are a NaN */

typedef struct {
    const ncg_plan *plan;
    ncg_job job;
    size_t width; /* values for each face */
    float *values;
    ncg_arena arena;
} outcome;

static void *take_guarded(ncg_arena *arena, size_t bytes)
{
    uint8_t *block = ncg_arena_take(arena, bytes + 2 * GUARD, 1);
    return block ? (uint8_t *)memset(block, POISON, bytes + 2 * GUARD) + GUARD : NULL;
}

static bool guards_hold(const void *array, size_t bytes)
{
    const uint8_t *first = array;
    for (size_t i = 0; array && i < GUARD; i++) {
        if (*(first - 1 - i) != POISON || first[bytes + i] != POISON) {
            return false;
        }
    }
    return true;
}

static neocog_status run(const ncg_backend *backend, const ncg_settings *settings, outcome *out,
                         ncg_error *why)
{
    ncg_job *job = &out->job;
    size_t count = job->crops.count;
    bool scoring = job->layer == NCG_TO_SCORES;
    out->width = scoring ? (size_t)out->plan->readout.outputs
                         : ncg_layer_cells(&out->plan->layers[job->layer]);
    out->values = take_guarded(&out->arena, count * out->width * sizeof(float));
    if (scoring) {
        job->scores = out->values;
        job->top = TOP;
        job->best = take_guarded(&out->arena, count * TOP * sizeof *job->best);
        job->featureless = take_guarded(&out->arena, count);
    } else {
        job->cells = out->values;
    }
    if (out->arena.failed || !out->values) {
        return ncg_fail_memory(why);
    }
    ncg_engine *engine;
    NCG_TRY(backend->prepare(out->plan, settings, &engine, why));
    neocog_status status = backend->run(engine, job, why);
    backend->release(engine);
    return status;
}

/* Everything was written, nothing else was, and the verdicts follow from the scores. */
static neocog_status check_whole(const outcome *out, ncg_error *why)
{
    const ncg_job *job = &out->job;
    size_t count = job->crops.count;
    if (!guards_hold(out->values, count * out->width * sizeof(float)) ||
        !guards_hold(job->best, count * TOP * sizeof *job->best) ||
        !guards_hold(job->featureless, count)) {
        return ncg_fail(why, NEOCOG_ERROR_BACKEND, "it wrote outside an output");
    }
    for (size_t i = 0; i < count * out->width; i++) {
        if (!isfinite(out->values[i])) {
            return ncg_fail(why, NEOCOG_ERROR_BACKEND, "face %zu, value %zu is unwritten or NaN",
                            i / out->width, i % out->width);
        }
    }
    for (size_t face = 0; job->best && job->featureless && face < count; face++) {
        neocog_candidate best[TOP];
        ncg_best_candidates(out->values + face * out->width, (int)out->width, TOP, best);
        for (size_t i = 0; i < TOP; i++) {
            const neocog_candidate *given = &job->best[face * TOP + i];
            if (given->person != best[i].person || given->score != best[i].score) {
                return ncg_fail(why, NEOCOG_ERROR_BACKEND, "face %zu, candidate %zu is %d, not %d",
                                face, i, given->person, best[i].person);
            }
        }
        if (job->featureless[face] !=
            ncg_featureless(job->crops.pixels + face * NEOCOG_CROP_BYTES)) {
            return ncg_fail(why, NEOCOG_ERROR_BACKEND, "face %zu: wrong featureless flag", face);
        }
    }
    return NEOCOG_OK;
}

static size_t spread(size_t i, size_t compared, size_t count)
{
    return compared == 1 ? count - 1 : i * (count - 1) / (compared - 1);
}

static neocog_status compare(const outcome *tested, const outcome *oracle, float tolerance,
                             ncg_error *why)
{
    size_t compared = oracle->job.crops.count;
    float largest = 0;
    for (size_t i = 0; i < compared * oracle->width; i++) {
        largest = fmaxf(largest, fabsf(oracle->values[i]));
    }
    if (largest == 0) {
        return ncg_fail(why, NEOCOG_ERROR_DATA, "the reference is silent, which proves nothing");
    }
    for (size_t i = 0; i < compared; i++) {
        size_t face = spread(i, compared, tested->job.crops.count);
        for (size_t k = 0; k < oracle->width; k++) {
            float given = tested->values[face * oracle->width + k];
            float expected = oracle->values[i * oracle->width + k];
            if (fabsf(given - expected) > tolerance * largest) {
                return ncg_fail(why, NEOCOG_ERROR_BACKEND,
                                "face %zu, value %zu is %.8g, not %.8g (the largest is %g)", face,
                                k, given, expected, largest);
            }
        }
    }
    return NEOCOG_OK;
}

static neocog_status hold_to_reference(const outcome *tested, outcome *oracle, size_t compared,
                                       float tolerance, ncg_error *why)
{
    NCG_TRY(check_whole(tested, why));
    neocog_crops all = tested->job.crops;
    uint8_t *chosen = ncg_arena_take(&oracle->arena, compared, NEOCOG_CROP_BYTES);
    if (!chosen) {
        return ncg_fail_memory(why);
    }
    for (size_t i = 0; i < compared; i++) {
        memcpy(chosen + i * NEOCOG_CROP_BYTES,
               all.pixels + spread(i, compared, all.count) * NEOCOG_CROP_BYTES, NEOCOG_CROP_BYTES);
    }
    oracle->job.crops = (neocog_crops){.pixels = chosen, .count = compared};
    NCG_TRY(run(&ncg_backend_reference, &(ncg_settings){0}, oracle, why));
    return compare(tested, oracle, tolerance, why);
}

bool agrees(const ncg_backend *backend, const ncg_settings *settings, const ncg_plan *plan,
            const uint8_t *crops, size_t count, size_t compared, int layer, float tolerance,
            ncg_error *why)
{
    outcome tested = {.plan = plan, .job = {.crops = {crops, count, 0}, .layer = layer}};
    outcome oracle = tested;
    neocog_status status = run(backend, settings, &tested, why);
    if (status == NEOCOG_OK) {
        status = hold_to_reference(&tested, &oracle, NCG_MIN(compared, count), tolerance, why);
    }
    if (status != NEOCOG_OK) {
        ncg_set_error(why, "%s, layer %d, %zu faces: %s", backend->name, layer, count, why->text);
    }
    ncg_arena_release(&tested.arena);
    ncg_arena_release(&oracle.arena);
    return status == NEOCOG_OK;
}

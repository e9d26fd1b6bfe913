/* The `cpu` back end's table. */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "kernels/neocognitron/cpu/readout.h"
#include "kernels/neocognitron/cpu/runner.h"

struct ncg_engine {
    const ncg_plan *plan;
    ncg_settings settings;
    ncg_cpu_runner to_last, to_other; /* the last layer, and the latest other one asked for */
    ncg_cpu_readout readout;
    char kernels[384];
};

static neocog_status check_isa(const ncg_settings *settings, ncg_error *error)
{
    if (ncg_cpu_isa_find(settings->isa)) {
        return NEOCOG_OK;
    }
    return ncg_fail(error, NEOCOG_ERROR_BACKEND,
                    "this processor lacks %s; leave the instruction set to be chosen at run time",
                    settings->isa == NCG_ISA_AVX512 ? "AVX-512" : "AVX2");
}

static neocog_status probe(const ncg_settings *settings, char *about, size_t size, ncg_error *error)
{
    NCG_TRY(check_isa(settings, error));
    int threads = ncg_threads_count(settings->threads);
    snprintf(about, size, "%s, %d thread%s", ncg_cpu_isa_find(settings->isa)->name, threads,
             threads == 1 ? "" : "s");
    return NEOCOG_OK;
}

static neocog_status supports(const ncg_plan *plan, ncg_error *error)
{
    (void)plan;
    (void)error;
    return NEOCOG_OK;
}

static void release(ncg_engine *engine)
{
    if (engine) {
        ncg_cpu_runner_release(&engine->to_last);
        ncg_cpu_runner_release(&engine->to_other);
        ncg_arena_release(&engine->readout.arena);
    }
    free(engine);
}

/* NULL without memory. */
static ncg_cpu_runner *runner_to(ncg_engine *engine, int layer)
{
    bool last = layer == engine->plan->layer_count - 1;
    ncg_cpu_runner *runner = last ? &engine->to_last : &engine->to_other;
    bool ready = runner->workers && runner->program.target == layer;
    return ready || ncg_cpu_runner_prepare(runner, engine->plan, &engine->settings, layer) ? runner
                                                                                           : NULL;
}

static neocog_status prepare(const ncg_plan *plan, const ncg_settings *settings,
                             ncg_engine **result, ncg_error *error)
{
    NCG_TRY(check_isa(settings, error));
    ncg_engine *engine = calloc(1, sizeof *engine);
    if (!engine) {
        return ncg_fail_memory(error);
    }
    engine->plan = plan;
    engine->settings = *settings;
    ncg_cpu_readout_start(&engine->readout, plan, settings);
    ncg_program_describe(plan, settings, engine->kernels, sizeof engine->kernels);
    *result = engine;
    return NEOCOG_OK;
}

static bool run_to_layer(ncg_engine *engine, const ncg_job *job)
{
    ncg_cpu_runner *runner = runner_to(engine, job->layer);
    return runner &&
           ncg_cpu_runner_run(runner, job->crops.pixels, job->crops.count, job->cells,
                              ncg_layer_cells(&engine->plan->layers[job->layer]), job->costs);
}

static bool run_to_scores(ncg_engine *engine, const ncg_job *job)
{
    ncg_cpu_readout *readout = &engine->readout;
    ncg_cpu_runner *runner = runner_to(engine, engine->plan->layer_count - 1);
    if (!runner || !ncg_cpu_readout_reserve(readout, NCG_MIN(job->crops.count, readout->group))) {
        return false;
    }
    for (size_t first = 0; first < job->crops.count; first += readout->group) {
        size_t count = NCG_MIN(readout->group, job->crops.count - first);
        if (!ncg_cpu_runner_run(runner, job->crops.pixels + first * NEOCOG_CROP_BYTES, count,
                                readout->features, readout->stride, job->costs)) {
            return false;
        }
        double began = ncg_seconds();
        ncg_cpu_readout_run(readout, job, first, count);
        if (job->costs) {
            neocog_stage_cost *cost = &job->costs[ncg_plan_last(engine->plan)->stage];
            cost->seconds += ncg_seconds() - began;
            cost->bytes = readout->bytes;
        }
    }
    return true;
}

static neocog_status run(ncg_engine *engine, const ncg_job *job, ncg_error *error)
{
    bool done = (job->layer == NCG_TO_SCORES ? run_to_scores : run_to_layer)(engine, job);
    return done ? NEOCOG_OK : ncg_fail_memory(error);
}

static const char *kernels(const ncg_engine *engine)
{
    return engine->kernels;
}

const ncg_backend ncg_backend_cpu = {"cpu", probe, supports, prepare, run, kernels, release};

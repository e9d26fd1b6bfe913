/* Making a schedule ready for the CPU. See engine.h for how it then runs. */
#include <stdlib.h>

#include "kernels/graph/cpu/engine.h"
#include "kernels/graph/cpu/filter.h"
#include "kernels/graph/passes/buffers.h"

static void carry(ncg_cpu_graph *engine, const bool *early, const ncg_tensor *tensor)
{
    int id = tensor->storage->id;
    if (early[id] && engine->carried[id] == NCG_NOT_CARRIED) {
        engine->carried[id] = engine->carried_floats;
        engine->carried_floats +=
            ncg_round_up(ncg_tensor_size(tensor->storage), NCG_BUFFER_ALIGNMENT);
    }
}

static bool place_carried(ncg_cpu_graph *engine)
{
    const ncg_schedule *schedule = engine->schedule;
    bool *early = NCG_TAKE(&engine->pages.arena, bool, schedule->tensor_count);
    engine->carried = NCG_TAKE(&engine->pages.arena, size_t, schedule->tensor_count);
    if (engine->pages.arena.failed) {
        return false;
    }
    for (int id = 0; id < schedule->tensor_count; id++) {
        engine->carried[id] = NCG_NOT_CARRIED;
    }
    for (int s = 0; s < schedule->step_count; s++) {
        const ncg_step *step = schedule->steps[s];
        early[step->output->id] = s < engine->late.first;
        for (int i = 0; s >= engine->late.first && i < step->input_count; i++) {
            carry(engine, early, step->inputs[i]);
        }
    }
    for (int i = 0; ncg_has_late_stage(engine) && i < schedule->output_count; i++) {
        carry(engine, early, schedule->outputs[i]);
    }
    return true;
}

static bool plan_stages(ncg_cpu_graph *engine, bool general)
{
    const ncg_schedule *schedule = engine->schedule;
    ncg_arena *arena = &engine->pages.arena;
    int cut = ncg_first_heavy_step(schedule);
    int threads = general ? 0 : ncg_engine_threads(engine);
    for (int i = 0; i < schedule->input_count; i++) {
        engine->input_floats += (size_t)ncg_tensor_size(schedule->inputs[i]);
    }
    return ncg_plan_stage(schedule, engine->layers, 0, cut, !general, &engine->early_alone,
                          arena) &&
           ncg_plan_stage(schedule, engine->layers, 0, cut, threads, &engine->early_shared,
                          arena) &&
           ncg_plan_stage(schedule, engine->layers, cut, schedule->step_count, threads,
                          &engine->late, arena) &&
           place_carried(engine);
}

static bool equip_threads(ncg_cpu_graph *engine)
{
    ncg_arena *arena = &engine->pages.arena;
    size_t bytes = NCG_MAX(engine->early_alone.scratch_bytes, engine->early_shared.scratch_bytes);
    bytes = NCG_MAX(bytes, engine->late.scratch_bytes);
    engine->team.scratch_bytes = (bytes / 4096 + 1) * 4096;
    engine->team.scratch = (char *)ncg_pages_take(
        &engine->pages, engine->team.scratch_bytes / sizeof(float) * ncg_engine_threads(engine));
    engine->workers = NCG_TAKE(arena, ncg_cpu_worker, ncg_engine_threads(engine));
    for (int t = 0; engine->workers && t < ncg_engine_threads(engine); t++) {
        engine->workers[t] =
            (ncg_cpu_worker){NCG_TAKE(arena, float *, engine->schedule->tensor_count),
                             NCG_TAKE(arena, ncg_step_time, engine->schedule->step_count)};
    }
    return !arena->failed;
}

static bool prepare_layers(ncg_cpu_graph *engine, bool general)
{
    const ncg_schedule *schedule = engine->schedule;
    ncg_layer_setup setup = {engine->loops, &engine->pages.arena, general, schedule->graph};
    engine->layers = NCG_TAKE(&engine->pages.arena, ncg_cpu_layer, schedule->step_count);
    for (int s = 0; !engine->pages.arena.failed && s < schedule->step_count; s++) {
        ncg_prepare_layer(&engine->layers[s], schedule->steps[s], &setup);
        if (s > 0 && !general) {
            ncg_join_correlations(&engine->layers[s - 1], &engine->layers[s]);
        }
        engine->operations += ncg_step_operations(schedule->steps[s]);
        engine->weight_floats += (size_t)ncg_count_weights(schedule->steps[s]);
    }
    return !engine->pages.arena.failed;
}

static const ncg_graph_loops *loops_for(ncg_isa isa)
{
#if defined(__x86_64__)
    if (isa != NCG_ISA_PORTABLE) {
        return isa == NCG_ISA_AVX512 ? &ncg_graph_avx512 : &ncg_graph_avx2;
    }
#endif
    (void)isa;
    return &ncg_graph_portable;
}

/* False without memory. */
static bool pack_kernels(ncg_cpu_graph *engine)
{
    if (!engine->packed) {
        ncg_pages_release(&engine->weight_pages); /* of an attempt that failed */
        engine->packed = ncg_pack_weights(engine->schedule, engine->layers, true, &engine->team,
                                          &engine->weight_pages);
    }
    return engine->packed;
}

static void lend_weights(ncg_graph_engine *lender, ncg_graph_engine *borrower)
{
    ncg_cpu_graph *from = (ncg_cpu_graph *)lender;
    ncg_cpu_graph *to = (ncg_cpu_graph *)borrower;
    to->packed = pack_kernels(from);
    for (int s = 0; to->packed && s < to->schedule->step_count; s++) {
        to->layers[s].weights = from->layers[s].weights;
        to->layers[s].transformed = from->layers[s].transformed;
    }
}

static neocog_status run(ncg_graph_engine *opaque, const ncg_graph_job *job, ncg_error *error)
{
    ncg_cpu_graph *engine = (ncg_cpu_graph *)opaque;
    if ((engine->has_run || job->count > 1 || job->times) && !pack_kernels(engine)) {
        return ncg_fail_memory(error);
    }
    engine->has_run = true;
    return ncg_run_rounds(engine, job) ? NEOCOG_OK : ncg_fail_memory(error);
}

static void release(ncg_graph_engine *opaque)
{
    ncg_cpu_graph *engine = (ncg_cpu_graph *)opaque;
    ncg_pages_release(&engine->pages);
    ncg_pages_release(&engine->weight_pages);
    ncg_pages_release(&engine->tensor_pages);
    free(engine);
}

static neocog_status prepare(const ncg_schedule *schedule, const ncg_settings *settings,
                             ncg_graph_engine **result, ncg_error *error)
{
    ncg_isa isa = ncg_isa_resolve(settings->isa);
    *result = NULL;
    if (!ncg_isa_available(isa)) {
        return ncg_fail(
            error, NEOCOG_ERROR_BACKEND,
            "this processor lacks that instruction set; leave it to be chosen at run time");
    }
    ncg_cpu_graph *engine = calloc(1, sizeof *engine);
    if (!engine) {
        return ncg_fail_memory(error);
    }
    engine->schedule = schedule;
    engine->loops = loops_for(isa);
    engine->team.threads = settings->threads;
    if (!prepare_layers(engine, settings->general) || !plan_stages(engine, settings->general) ||
        !equip_threads(engine) ||
        !ncg_pack_weights(schedule, engine->layers, false, &engine->team, &engine->pages)) {
        release((ncg_graph_engine *)engine);
        return ncg_fail_memory(error);
    }

    *result = (ncg_graph_engine *)engine;
    return NEOCOG_OK;
}

const ncg_graph_backend ncg_graph_cpu = {.name = "cpu",
                                         .channels_last = true,
                                         .prepare = prepare,
                                         .run = run,
                                         .release = release,
                                         .lend_weights = lend_weights};

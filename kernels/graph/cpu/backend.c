/* The tuned CPU back end for graphs. It runs a batch in rounds, and a round in two stages.
 *
 * Early layers have large tensors and few weights. They take a group of items at a time, small
 * enough to stay in the cache. If there are items for all, each thread takes groups of its own and
 * never waits for another; otherwise the threads share each layer.
 *
 * Late layers have many weights and small tensors. They take the whole round at once, so that the
 * weights are read once for all its items, and the threads share each layer. The tensors that are
 * carried from the one stage to the other have places of their own. */
#include "kernels/graph/backend.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "kernels/graph/cpu/elementwise.h"
#include "kernels/graph/cpu/filter.h"
#include "kernels/graph/cpu/stage.h"
#include "kernels/graph/passes/buffers.h"

enum {
    GROUP_FLOATS = 1 << 16, /* of tensors, for each thread */
    MOST_GROUP_ITEMS = 48,
    MOST_OWN_FLOATS = 1 << 21, /* in an item that a thread runs alone */
    ROUND_FLOATS = 1 << 24,
    MOST_ROUND_ITEMS = 1 << 16 /* where there are no late layers */
};

static const size_t NOT_CARRIED = SIZE_MAX;

/* What one thread needs to run a stage. */
typedef struct {
    float **storages;     /* by tensor */
    ncg_step_time *times; /* by step */
} lane;

struct ncg_graph_engine {
    const ncg_schedule *schedule;
    const ncg_graph_loops *loops;
    ncg_team team;
    ncg_cpu_layer *layers;
    ncg_cpu_stage early_alone, early_shared, late;
    size_t *carried; /* by tensor: its place, or NOT_CARRIED */
    size_t carried_floats, input_floats;
    lane *lanes;
    ncg_pages pages;

    /* The carried tensors of a round, and then the others. It grows to what a job needs. */
    float *tensors;
    size_t tensor_floats;
    ncg_pages tensor_pages;
};

/* Some items of a job on their way through both stages. */
typedef struct {
    ncg_graph_engine *engine;
    const ncg_graph_job *job;
    size_t first;
    int items;
    int own_items, own_groups; /* the first items, which threads run alone */
} batch_round;

static int threads_of(const ncg_graph_engine *engine)
{
    return ncg_threads_count(engine->team.threads);
}

static bool has_late_stage(const ncg_graph_engine *engine)
{
    return engine->late.first < engine->late.end;
}

static void locate_tensors(const batch_round *round, const ncg_cpu_stage *stage, ncg_share items,
                           float *memory, float **storages)
{
    const ncg_graph_engine *engine = round->engine;
    const ncg_schedule *schedule = engine->schedule;
    for (int i = 0; i < schedule->input_count; i++) {
        const ncg_tensor *input = schedule->inputs[i];
        storages[input->id] =
            (float *)round->job->inputs[i] + (round->first + items.first) * ncg_tensor_size(input);
    }
    for (int s = 0; s < stage->end; s++) {
        const ncg_tensor *output = schedule->steps[s]->output;
        size_t carried = engine->carried[output->id];
        if (carried != NOT_CARRIED) {
            storages[output->id] =
                engine->tensors + carried * round->items + items.first * ncg_tensor_size(output);
        } else if (s >= stage->first && !stage->fused_with_next[s]) {
            storages[output->id] = memory + stage->places[output->id] * (items.end - items.first);
        } else {
            storages[output->id] = NULL;
        }
    }
}

/* Runs a chain or a kernel, and returns the last step that it took. */
static int run_layers(const ncg_cpu_stage *stage, int s, const ncg_work *work, ncg_step_time *times)
{
    double began = times ? ncg_seconds() : 0;
    const char *kernel = NULL;
    if (stage->chains[s]) {
        ncg_chain_run(stage->chains[s], work);
    } else {
        kernel = work->layer->kernel(work);
    }
    for (const ncg_cpu_layer *layer = work->layer;; s++, layer++) {
        if (times) {
            times[s].kernel = kernel ? kernel : ncg_link_name(layer);
            times[s].fused_with_next = stage->fused_with_next[s];
            times[s].seconds += stage->fused_with_next[s] ? 0 : ncg_seconds() - began;
        }
        if (!stage->fused_with_next[s]) {
            return s;
        }
    }
}

/* `items` count from the start of the round. */
static void run_stage(const batch_round *round, const ncg_cpu_stage *stage, ncg_share items,
                      const ncg_team *team, float *memory, lane own)
{
    const ncg_graph_engine *engine = round->engine;
    const ncg_schedule *schedule = engine->schedule;
    locate_tensors(round, stage, items, memory, own.storages);
    ncg_work work = {NULL, team, (int)(items.end - items.first), own.storages, round->job->count};
    for (int s = stage->first; s < stage->end; s++) {
        work.layer = &engine->layers[s];
        s = run_layers(stage, s, &work, round->job->times ? own.times : NULL);
    }
    for (int i = 0; stage->end == schedule->step_count && i < schedule->output_count; i++) {
        const ncg_tensor *output = schedule->outputs[i];
        if (ncg_tensor_size(output) > 0) {
            ncg_export_items(&work, engine->loops, output,
                             round->job->outputs[i] +
                                 (round->first + items.first) * ncg_tensor_size(output));
        }
    }
}

/* The items in a group that so many threads share. */
static int group_items(const ncg_graph_engine *engine, const ncg_cpu_stage *stage, int threads)
{
    size_t items = (size_t)GROUP_FLOATS * threads / (stage->item_floats + engine->input_floats + 1);
    return (int)NCG_MAX(1, NCG_MIN(items, (size_t)MOST_GROUP_ITEMS * threads));
}

static size_t own_floats(const batch_round *round)
{
    int items = round->own_groups > 0 ? ncg_divide_up(round->own_items, round->own_groups) : 0;
    return round->engine->early_alone.item_floats * items;
}

static float *stage_memory(const batch_round *round)
{
    return round->engine->tensors + round->engine->carried_floats * round->items;
}

static void run_own_group(void *shared, size_t index, int worker)
{
    const batch_round *round = shared;
    const ncg_graph_engine *engine = round->engine;
    ncg_team alone = ncg_team_of_one(engine->team.scratch + worker * engine->team.scratch_bytes);
    run_stage(round, &engine->early_alone,
              ncg_share_of(round->own_items, round->own_groups, (int)index), &alone,
              stage_memory(round) + worker * own_floats(round), engine->lanes[worker]);
}

/* The threads' times overlap, so they are scaled to the time that has really passed. */
static void add_own_times(const batch_round *round, double seconds)
{
    const ncg_graph_engine *engine = round->engine;
    double total = 0;
    for (int t = 0; t < threads_of(engine); t++) {
        for (int s = 0; s < engine->early_alone.end; s++) {
            total += engine->lanes[t].times[s].seconds;
        }
    }
    for (int t = 0; t < threads_of(engine); t++) {
        for (int s = 0; s < engine->early_alone.end; s++) {
            ncg_step_time *own = &engine->lanes[t].times[s];
            if (own->kernel) {
                own->seconds =
                    round->job->times[s].seconds + (total > 0 ? own->seconds * seconds / total : 0);
                round->job->times[s] = *own;
            }
            *own = (ncg_step_time){0};
        }
    }
}

static bool reserve_tensors(ncg_graph_engine *engine, size_t floats)
{
    if (!engine->tensors || floats > engine->tensor_floats) {
        ncg_arena_release(&engine->tensor_pages.arena);
        engine->tensor_pages = (ncg_pages){0};
        engine->tensors = ncg_pages_take(&engine->tensor_pages, floats);
        engine->tensor_floats = floats;
    }
    return engine->tensors != NULL;
}

static bool run_round(batch_round *round)
{
    ncg_graph_engine *engine = round->engine;
    int threads = threads_of(engine);
    if (engine->early_alone.item_floats <= MOST_OWN_FLOATS) {
        int group = group_items(engine, &engine->early_alone, 1);
        round->own_items =
            round->items - (group == 1 || round->items < threads ? round->items % threads : 0);
        round->own_groups = NCG_MIN(round->own_items,
                                    ncg_round_up(ncg_divide_up(round->own_items, group), threads));
    }
    int group = NCG_MIN(round->items - round->own_items,
                        group_items(engine, &engine->early_shared, threads));
    size_t early = NCG_MAX(own_floats(round) * threads, engine->early_shared.item_floats * group);
    if (!reserve_tensors(engine, engine->carried_floats * round->items +
                                     NCG_MAX(early, engine->late.item_floats * round->items))) {
        return false;
    }

    double began = round->job->times ? ncg_seconds() : 0;
    ncg_parallel(engine->team.threads, (size_t)round->own_groups, run_own_group, round);
    if (round->job->times) {
        add_own_times(round, ncg_seconds() - began);
    }
    lane shared = {engine->lanes[0].storages, round->job->times};
    for (int first = round->own_items; first < round->items; first += group) {
        run_stage(round, &engine->early_shared,
                  (ncg_share){first, NCG_MIN(round->items, first + group)}, &engine->team,
                  stage_memory(round), shared);
    }
    if (has_late_stage(engine)) {
        run_stage(round, &engine->late, (ncg_share){0, round->items}, &engine->team,
                  stage_memory(round), shared);
    }
    return true;
}

static size_t round_items(const ncg_graph_engine *engine)
{
    if (!has_late_stage(engine)) {
        return MOST_ROUND_ITEMS;
    }
    size_t threads = (size_t)threads_of(engine);
    size_t items = ROUND_FLOATS / (engine->carried_floats + engine->late.item_floats +
                                   engine->input_floats / 16 + 1);
    items = NCG_MIN(items, NCG_MAX((size_t)(32), 4 * threads));
    return items > threads ? items - items % threads : NCG_MAX(items, 1);
}

static neocog_status run(ncg_graph_engine *engine, const ncg_graph_job *job, ncg_error *error)
{
    size_t most = round_items(engine);
    for (size_t first = 0; first < job->count; first += most) {
        batch_round round = {engine, job, first, (int)NCG_MIN(most, job->count - first), 0, 0};
        if (!run_round(&round)) {
            return ncg_fail_memory(error);
        }
    }
    return NEOCOG_OK;
}

static void carry(ncg_graph_engine *engine, const bool *early, const ncg_tensor *tensor)
{
    int id = tensor->storage->id;
    if (early[id] && engine->carried[id] == NOT_CARRIED) {
        engine->carried[id] = engine->carried_floats;
        engine->carried_floats +=
            ncg_round_up(ncg_tensor_size(tensor->storage), NCG_BUFFER_ALIGNMENT);
    }
}

static bool place_carried(ncg_graph_engine *engine)
{
    const ncg_schedule *schedule = engine->schedule;
    bool *early = NCG_TAKE(&engine->pages.arena, bool, schedule->tensor_count);
    engine->carried = NCG_TAKE(&engine->pages.arena, size_t, schedule->tensor_count);
    if (engine->pages.arena.failed) {
        return false;
    }
    for (int id = 0; id < schedule->tensor_count; id++) {
        engine->carried[id] = NOT_CARRIED;
    }
    for (int s = 0; s < schedule->step_count; s++) {
        const ncg_step *step = schedule->steps[s];
        early[step->output->id] = s < engine->late.first;
        for (int i = 0; s >= engine->late.first && i < step->input_count; i++) {
            carry(engine, early, step->inputs[i]);
        }
    }
    for (int i = 0; has_late_stage(engine) && i < schedule->output_count; i++) {
        carry(engine, early, schedule->outputs[i]);
    }
    return true;
}

static bool plan_stages(ncg_graph_engine *engine, bool general)
{
    const ncg_schedule *schedule = engine->schedule;
    ncg_arena *arena = &engine->pages.arena;
    int cut = ncg_first_heavy_step(schedule, engine->layers);
    int threads = general ? 0 : threads_of(engine);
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

static bool equip_threads(ncg_graph_engine *engine)
{
    ncg_arena *arena = &engine->pages.arena;
    size_t bytes = NCG_MAX(engine->early_alone.scratch_bytes, engine->early_shared.scratch_bytes);
    bytes = NCG_MAX(bytes, engine->late.scratch_bytes);
    engine->team.scratch_bytes = (bytes / 4096 + 1) * 4096;
    engine->team.scratch = (char *)ncg_pages_take(
        &engine->pages, engine->team.scratch_bytes / sizeof(float) * threads_of(engine));
    engine->lanes = NCG_TAKE(arena, lane, threads_of(engine));
    for (int t = 0; engine->lanes && t < threads_of(engine); t++) {
        engine->lanes[t] = (lane){NCG_TAKE(arena, float *, engine->schedule->tensor_count),
                                  NCG_TAKE(arena, ncg_step_time, engine->schedule->step_count)};
    }
    return !arena->failed;
}

static bool prepare_layers(ncg_graph_engine *engine, bool general)
{
    const ncg_schedule *schedule = engine->schedule;
    ncg_layer_setup setup = {engine->loops, &engine->pages, general};
    engine->layers = NCG_TAKE(&engine->pages.arena, ncg_cpu_layer, schedule->step_count);
    for (int s = 0; !engine->pages.arena.failed && s < schedule->step_count; s++) {
        ncg_prepare_layer(&engine->layers[s], schedule->steps[s], &setup);
    }
    return !engine->pages.arena.failed;
}

static const ncg_graph_loops *loops_for(const ncg_cpu_isa *isa)
{
#if defined(__x86_64__)
    if (isa != &ncg_cpu_portable) {
        return isa == &ncg_cpu_avx512 ? &ncg_graph_avx512 : &ncg_graph_avx2;
    }
#endif
    (void)isa;
    return &ncg_graph_portable;
}

static void release(ncg_graph_engine *engine)
{
    ncg_arena_release(&engine->pages.arena);
    ncg_arena_release(&engine->tensor_pages.arena);
    free(engine);
}

static neocog_status prepare(const ncg_schedule *schedule, const ncg_settings *settings,
                             ncg_graph_engine **result, ncg_error *error)
{
    const ncg_cpu_isa *isa = ncg_cpu_isa_find(settings->isa);
    *result = NULL;
    if (!isa) {
        return ncg_fail(
            error, NEOCOG_ERROR_BACKEND,
            "this processor lacks that instruction set; leave it to be chosen at run time");
    }
    ncg_graph_engine *engine = calloc(1, sizeof *engine);
    if (!engine) {
        return ncg_fail_memory(error);
    }
    engine->schedule = schedule;
    engine->loops = loops_for(isa);
    engine->team.threads = settings->threads;
    if (!prepare_layers(engine, settings->general) || !plan_stages(engine, settings->general) ||
        !equip_threads(engine)) {
        release(engine);
        return ncg_fail_memory(error);
    }
    ncg_pack_weights(schedule, engine->layers, &engine->team);
    *result = engine;
    return NEOCOG_OK;
}

const ncg_graph_backend ncg_graph_cpu = {
    .name = "cpu", .channels_last = true, .prepare = prepare, .run = run, .release = release};

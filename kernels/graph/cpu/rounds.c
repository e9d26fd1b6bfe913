/* Running a batch, as engine.h describes. */
#include "base/clock.h"
#include "kernels/graph/cpu/elementwise.h"
#include "kernels/graph/cpu/engine.h"

enum {
    GROUP_FLOATS = 1 << 16, /* of tensors, for each thread */
    MOST_GROUP_ITEMS = 48,
    MOST_OWN_FLOATS = 1 << 21, /* in an item that a thread runs alone */
    /* A round's tensors may take a third of what the weights do, between these bounds. */
    ROUND_FLOATS_A_THREAD = 1 << 20,
    MOST_ROUND_FLOATS = 1 << 24,
    USUAL_ROUND_ITEMS = 32,
    LEAST_SHARED_OPERATIONS = 1 << 20, /* in a job that other threads are woken for */
    ROUND_ITEMS_A_THREAD = 4,
    MOST_ROUND_ITEMS = 1 << 16 /* where there are no late layers */
};

/* Some items of a job on their way through both stages. */
typedef struct {
    ncg_cpu_graph *engine;
    const ncg_graph_job *job;
    size_t first;
    int items;
    int own_items, own_groups; /* the first items, which threads run alone */
    int shared_group;          /* the others are taken so many at a time */
} batch_round;

static void locate_tensors(const batch_round *round, const ncg_cpu_stage *stage, ncg_share items,
                           float *memory, float **storages)
{
    const ncg_cpu_graph *engine = round->engine;
    const ncg_schedule *schedule = engine->schedule;
    for (int i = 0; i < schedule->input_count; i++) {
        const ncg_tensor *input = schedule->inputs[i];
        storages[input->id] =
            (float *)round->job->inputs[i] + (round->first + items.first) * ncg_tensor_size(input);
    }
    for (int s = 0; s < stage->end; s++) {
        const ncg_tensor *output = schedule->steps[s]->output;
        size_t carried = engine->carried[output->id];
        if (carried != NCG_NOT_CARRIED) {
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
                      const ncg_team *team, float *memory, ncg_cpu_worker own)
{
    const ncg_cpu_graph *engine = round->engine;
    const ncg_schedule *schedule = engine->schedule;
    locate_tensors(round, stage, items, memory, own.storages);
    ncg_work work = {
        NULL,          team, (int)(items.end - items.first), own.storages, round->job->count,
        engine->packed};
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
static int group_items(const ncg_cpu_graph *engine, const ncg_cpu_stage *stage, int threads)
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
    const ncg_cpu_graph *engine = round->engine;
    ncg_team alone = ncg_team_of_one(engine->team.scratch + worker * engine->team.scratch_bytes);
    run_stage(round, &engine->early_alone,
              ncg_share_of(round->own_items, round->own_groups, (int)index), &alone,
              stage_memory(round) + worker * own_floats(round), engine->workers[worker]);
}

/* The threads' times overlap, so they are scaled to the time that has really passed. */
static void add_own_times(const batch_round *round, double seconds)
{
    const ncg_cpu_graph *engine = round->engine;
    double total = 0;
    for (int t = 0; t < ncg_engine_threads(engine); t++) {
        for (int s = 0; s < engine->early_alone.end; s++) {
            total += engine->workers[t].times[s].seconds;
        }
    }
    for (int t = 0; t < ncg_engine_threads(engine); t++) {
        for (int s = 0; s < engine->early_alone.end; s++) {
            ncg_step_time *own = &engine->workers[t].times[s];
            if (own->kernel) {
                own->seconds =
                    round->job->times[s].seconds + (total > 0 ? own->seconds * seconds / total : 0);
                round->job->times[s] = *own;
            }
            *own = (ncg_step_time){0};
        }
    }
}

static bool reserve_tensors(ncg_cpu_graph *engine, size_t floats)
{
    if (!engine->tensors || floats > engine->tensor_floats) {
        ncg_pages_release(&engine->tensor_pages);
        engine->tensors = ncg_pages_take(&engine->tensor_pages, floats);
        engine->tensor_floats = floats;
    }
    return engine->tensors != NULL;
}

static bool is_slight(const batch_round *round)
{
    return round->engine->operations * round->items < LEAST_SHARED_OPERATIONS;
}

/* Light items are all given to single threads, since the shares may then differ by one. */
static void choose_own_items(batch_round *round)
{
    const ncg_cpu_graph *engine = round->engine;
    int threads = ncg_engine_threads(engine);
    if (is_slight(round)) {
        round->own_items = round->items;
        round->own_groups = 1;
    } else if (engine->early_alone.item_floats <= MOST_OWN_FLOATS) {
        int group = group_items(engine, &engine->early_alone, 1);
        bool all = group > 1 && round->items >= threads;
        round->own_items = round->items - (all ? 0 : round->items % threads);
        int groups = ncg_round_up(ncg_divide_up(round->own_items, group), threads);
        round->own_groups = NCG_MIN(round->own_items, groups);
    }
}

static void run_shared_stages(const ncg_team *team, const void *shared)
{
    const batch_round *round = shared;
    const ncg_cpu_graph *engine = round->engine;
    ncg_cpu_worker own = {engine->workers[0].storages, round->job->times};
    for (int first = round->own_items; first < round->items; first += round->shared_group) {
        ncg_share items = {first, NCG_MIN(round->items, first + round->shared_group)};
        run_stage(round, &engine->early_shared, items, team, stage_memory(round), own);
    }
    if (ncg_has_late_stage(engine)) {
        run_stage(round, &engine->late, (ncg_share){0, round->items}, team, stage_memory(round),
                  own);
    }
}

static bool run_round(batch_round *round)
{
    ncg_cpu_graph *engine = round->engine;
    int threads = ncg_engine_threads(engine);
    choose_own_items(round);
    round->shared_group = NCG_MIN(round->items - round->own_items,
                                  group_items(engine, &engine->early_shared, threads));
    size_t floats = NCG_MAX(own_floats(round) * threads,
                            engine->early_shared.item_floats * round->shared_group);
    floats = NCG_MAX(floats, engine->late.item_floats * round->items);
    if (!reserve_tensors(engine, engine->carried_floats * round->items + floats)) {
        return false;
    }
    double began = round->job->times ? ncg_seconds() : 0;
    ncg_parallel(engine->team.threads, (size_t)round->own_groups, run_own_group, round);
    if (round->job->times) {
        add_own_times(round, ncg_seconds() - began);
    }
    if (round->own_items < round->items || ncg_has_late_stage(engine)) {
        ncg_team alone = ncg_team_of_one(engine->team.scratch);
        ncg_team_gather(is_slight(round) ? &alone : &engine->team, run_shared_stages, round);
    }
    return true;
}

static size_t round_items(const ncg_cpu_graph *engine)
{
    if (!ncg_has_late_stage(engine)) {
        return MOST_ROUND_ITEMS;
    }
    size_t threads = (size_t)ncg_engine_threads(engine);
    size_t floats = NCG_MIN(MOST_ROUND_FLOATS,
                            NCG_MAX(ROUND_FLOATS_A_THREAD * threads, engine->weight_floats / 3));
    size_t items = floats / (engine->carried_floats + engine->late.item_floats + 1);
    /* The kernels' offsets from item to item are ints. */
    items = NCG_MIN(items, NCG_MAX_ELEMENTS / (engine->input_floats + 1));
    items = NCG_MIN(items, NCG_MAX(USUAL_ROUND_ITEMS, ROUND_ITEMS_A_THREAD * threads));
    return items > threads ? items - items % threads : NCG_MAX(items, 1);
}

bool ncg_run_rounds(ncg_cpu_graph *engine, const ncg_graph_job *job)
{
    size_t most = round_items(engine);
    for (size_t first = 0; first < job->count; first += most) {
        batch_round round = {engine, job, first, (int)NCG_MIN(most, job->count - first), 0, 0, 0};
        if (!run_round(&round)) {
            return false;
        }
    }
    return true;
}

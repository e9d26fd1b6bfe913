#include "kernels/graph/cpu/stage.h"

#include "kernels/graph/passes/buffers.h"

enum { HEAVY_WEIGHTS = 1 << 16, HEAVY_CELLS = 200 };

int ncg_count_weights(const ncg_step *step)
{
    const ncg_conv *f = &step->filter;
    bool has = step->kind == NCG_CONV || step->kind == NCG_DENSE;
    return has ? f->outputs * f->inputs * f->rows.size * f->columns.size : 0;
}

int ncg_first_heavy_step(const ncg_schedule *schedule)
{
    for (int s = 0; s < schedule->step_count; s++) {
        const ncg_step *step = schedule->steps[s];
        if (ncg_count_weights(step) > HEAVY_WEIGHTS &&
            ncg_tensor_size(step->output) / step->filter.outputs <= HEAVY_CELLS) {
            return s;
        }
    }
    return schedule->step_count;
}

/* Sets starts[e − first] to where the chain that ends before step e should start, in the cheapest
 * way to run the steps before e. */
static void choose_chains(const ncg_cpu_layer *layers, int first, int end, int threads, int *starts,
                          double *costs)
{
    for (int e = first + 1; e <= end; e++) {
        starts[e - first] = e - 1;
        costs[e - first] = layers[e - 1].kernel || threads == 0 ? costs[e - 1 - first] : INFINITY;
        for (int s = e - 1;
             threads > 0 && s >= NCG_MAX(first, e - NCG_MAX_CHAIN) && !layers[s].kernel; s--) {
            if (s < e - 1 && !ncg_feeds_only(layers[s].step, layers[s + 1].step)) {
                break;
            }
            double cost = costs[s - first] + ncg_chain_cost(layers + s, e - s, threads);
            if (cost < costs[e - first]) {
                costs[e - first] = cost;
                starts[e - first] = s;
            }
        }
    }
}

bool ncg_plan_stage(const ncg_schedule *schedule, const ncg_cpu_layer *layers, int first, int end,
                    int threads, ncg_cpu_stage *stage, ncg_arena *arena)
{
    *stage = (ncg_cpu_stage){.first = first,
                             .end = end,
                             .fused_with_next = NCG_TAKE(arena, bool, schedule->step_count),
                             .chains = NCG_TAKE(arena, ncg_chain *, schedule->step_count),
                             .places = NCG_TAKE(arena, size_t, schedule->tensor_count)};
    int *starts = NCG_TAKE(arena, int, end - first + 1);
    double *costs = NCG_TAKE(arena, double, end - first + 1);
    if (arena->failed) {
        return false;
    }
    choose_chains(layers, first, end, threads, starts, costs);
    for (int e = end; e > first; e = starts[e - first]) {
        int s = starts[e - first];
        size_t bytes = layers[s].scratch_bytes;
        if (!layers[s].kernel) {
            stage->chains[s] = ncg_chain_new(layers + s, e - s, arena);
            bytes = stage->chains[s] ? ncg_chain_scratch_bytes(stage->chains[s]) : 0;
        }
        stage->scratch_bytes = NCG_MAX(stage->scratch_bytes, bytes);
        for (; s < e - 1; s++) {
            stage->fused_with_next[s] = true;
        }
    }
    ncg_schedule part = *schedule;
    part.steps += first;
    part.step_count = end - first;
    return !arena->failed && ncg_place_buffers(&part, stage->fused_with_next + first, stage->places,
                                               &stage->item_floats);
}

#include "kernels/graph/cpu/division.h"

#include "base/memory.h"

int ncg_count_tasks(const ncg_team *team, ptrdiff_t units, double cost)
{
    double most = (double)NCG_MIN(units, ncg_threads_count(team->threads));
    return (int)NCG_MAX(1, NCG_MIN(most, cost / NCG_FORK_COST));
}

static double time_of(const ncg_product_costs *costs, ncg_division division, int threads)
{
    int tasks = division.blocks * division.parts;
    double units = ncg_divide_up(costs->units, division.blocks);
    double strips = ncg_divide_up(costs->strips, division.parts);
    double task =
        units * costs->unit_cost + strips * (costs->strip_cost + units * costs->pair_cost);
    return ncg_divide_up(tasks, threads) * task + (tasks > 1 && threads > 1 ? NCG_FORK_COST : 0);
}

/* For each number of parts it tries as many blocks as keep every thread busy to the end. */
ncg_division ncg_divide(const ncg_team *team, const ncg_product_costs *costs)
{
    int threads = ncg_threads_count(team->threads);
    int fewest_blocks = ncg_divide_up(costs->units, costs->most_units);
    ncg_division best = {fewest_blocks, 1};
    double least = time_of(costs, best, threads);
    for (int parts = 1; threads > 1 && parts <= NCG_MIN(costs->strips, threads); parts++) {
        int turns = ncg_divide_up((ptrdiff_t)fewest_blocks * parts, threads);
        ncg_division division = {NCG_MIN(costs->units, turns * threads / parts), parts};
        double time = time_of(costs, division, threads);
        if (time < least) {
            best = division;
            least = time;
        }
    }
    return best;
}

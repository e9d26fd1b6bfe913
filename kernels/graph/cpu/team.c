#include "kernels/graph/cpu/team.h"

#include <stdatomic.h>

#include "base/memory.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

enum { MOST_RESERVED_TASKS = 256 };

typedef struct {
    const ncg_team *team;
    int count;
    ncg_team_task *task;
    const void *shared;
    atomic_bool taken[MOST_RESERVED_TASKS];
} task_list;

/* Each thread starts on its own run of the tasks, and only then helps with the others. So it tends
 * to get the rows that it made in the last layer, and the weights that it had for the last picture.
 */
static int claim(task_list *list, int worker)
{
    int index =
        (int)ncg_share_of(list->count, ncg_threads_count(list->team->threads), worker).first;
    while (atomic_load(&list->taken[index]) || atomic_exchange(&list->taken[index], true)) {
        index = (index + 1) % list->count;
    }
    return index;
}

static void run_task(void *shared, size_t turn, int worker)
{
    task_list *list = shared;
    bool reserved = list->team->threads && list->count <= MOST_RESERVED_TASKS;
    int index = reserved ? claim(list, worker) : (int)turn;
#if defined(__x86_64__)
    enum { FLUSH_TO_ZERO = 0x8000, DENORMALS_ARE_ZERO = 0x40 };
    unsigned mode = _mm_getcsr();
    unsigned wanted = mode | FLUSH_TO_ZERO | DENORMALS_ARE_ZERO;
    if (mode != wanted) {
        _mm_setcsr(wanted);
    }
#endif
    list->task(list->shared, index, list->team->scratch + worker * list->team->scratch_bytes);
#if defined(__x86_64__)
    if (mode != wanted) {
        _mm_setcsr(mode);
    }
#endif
}

void ncg_team_run(const ncg_team *team, int count, ncg_team_task *task, const void *shared)
{
    task_list list = {.team = team, .count = count, .task = task, .shared = shared};
    ncg_parallel(team->threads, (size_t)count, run_task, &list);
}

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

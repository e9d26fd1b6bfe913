/* The threads that share a kernel's work, each with scratch memory of its own. Costs are rough
 * counts of clock cycles; they decide only how work is divided, and never a result. */
#ifndef NCG_KERNELS_GRAPH_CPU_TEAM_H
#define NCG_KERNELS_GRAPH_CPU_TEAM_H

#include <stddef.h>

#include "base/threads.h"

/* What it costs to set other threads to work and to wait for them. */
enum { NCG_FORK_COST = 10000 };

typedef struct {
    ncg_threads *threads; /* NULL: the calling thread alone */
    char *scratch;        /* [thread][scratch_bytes] */
    size_t scratch_bytes;
} ncg_team;

typedef void ncg_team_task(const void *shared, int index, void *scratch);

/* Runs task(shared, i, scratch) for every i below `count`, and waits. In a task, numbers too small
 * for a float's full precision count as zero, since x86 takes a hundred times longer over them. */
void ncg_team_run(const ncg_team *team, int count, ncg_team_task *task, const void *shared);

/* The team of one that a task's thread makes. */
static inline ncg_team ncg_team_of_one(void *scratch)
{
    return (ncg_team){.scratch = scratch};
}

typedef struct {
    ptrdiff_t first, end;
} ncg_share;

/* Share `index` of `total` things in `count` nearly equal shares. */
static inline ncg_share ncg_share_of(ptrdiff_t total, int count, int index)
{
    return (ncg_share){total * index / count, total * (index + 1) / count};
}

/* How many tasks to make of `units` equal things that together have this cost. */
int ncg_count_tasks(const ncg_team *team, ptrdiff_t units, double cost);

/* A product of `units`, such as rows of cells, with strips of weights. A task takes a block of
 * units and a part of the strips. */
typedef struct {
    int units, most_units; /* in all, and in a block */
    int strips;
    double unit_cost;  /* to make a unit ready, in each task that uses it */
    double strip_cost; /* likewise */
    double pair_cost;  /* to multiply a unit and a strip */
} ncg_product_costs;

/* Task i takes the block i / parts and the part i % parts. */
typedef struct {
    int blocks, parts;
} ncg_division;

ncg_division ncg_divide(const ncg_team *team, const ncg_product_costs *costs);

static inline int ncg_divide_up(ptrdiff_t value, ptrdiff_t step)
{
    return (int)((value + step - 1) / step);
}

#endif

/* Dividing a kernel's work into tasks. Costs are rough counts of clock cycles; they decide only how
 * work is divided, and never a result. */
#ifndef NCG_KERNELS_GRAPH_CPU_DIVISION_H
#define NCG_KERNELS_GRAPH_CPU_DIVISION_H

#include "kernels/graph/cpu/team.h"

/* What it costs to hand tasks to other threads and to wait for them. */
enum { NCG_FORK_COST = 5000 };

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

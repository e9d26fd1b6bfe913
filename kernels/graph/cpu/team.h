/* The threads that share a kernel's work, each with scratch memory of its own. */
#ifndef NCG_KERNELS_GRAPH_CPU_TEAM_H
#define NCG_KERNELS_GRAPH_CPU_TEAM_H

#include <stddef.h>

#include "base/threads.h"

typedef struct {
    ncg_threads *threads; /* NULL: the calling thread alone */
    char *scratch;        /* [thread][scratch_bytes] */
    size_t scratch_bytes;
    struct ncg_board *board; /* NULL unless the team is gathered */
} ncg_team;

typedef void ncg_team_task(const void *shared, int index, void *scratch);

/* Runs task(shared, i, scratch) for every i below `count`, and waits. In a task, numbers too small
 * for a float's full precision count as zero, since x86 takes a hundred times longer over them. */
void ncg_team_run(const ncg_team *team, int count, ncg_team_task *task, const void *shared);

/* Calls lead(gathered, shared), while the team's other threads stand by for that team's tasks. They
 * start on each within a microsecond, which the pool's own threads take several to do, and a lone
 * picture has dozens of layers that last hardly longer. */
void ncg_team_gather(const ncg_team *team,
                     void (*lead)(const ncg_team *gathered, const void *shared),
                     const void *shared);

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

#endif

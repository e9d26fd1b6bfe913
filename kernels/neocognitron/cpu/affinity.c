#include "kernels/neocognitron/cpu/affinity.h"

#include <stdatomic.h>
#include <stdbool.h>

/* More tasks than this read more than the caches hold. */
enum { MOST_TASKS = 64 };

typedef struct {
    ncg_task task;
    void *shared;
    size_t count, threads;
    atomic_bool taken[MOST_TASKS];
} board;

/* It is called once for each task, so one is always free. */
static void take_nearest(void *shared, size_t call, int thread)
{
    (void)call;
    board *b = shared;
    size_t i = b->count * thread / b->threads;
    while (atomic_exchange(&b->taken[i], true)) {
        i = (i + 1) % b->count;
    }
    b->task(b->shared, i, thread);
}

void ncg_parallel_with_affinity(ncg_threads *threads, size_t count, ncg_task task, void *shared)
{
    if (count > MOST_TASKS || ncg_threads_count(threads) == 1) {
        ncg_parallel(threads, count, task, shared);
        return;
    }
    board b = {
        .task = task, .shared = shared, .count = count, .threads = ncg_threads_count(threads)};
    ncg_parallel(threads, count, take_nearest, &b);
}

/* Tasks that go to the same threads from one call to the next, whose caches still hold what the
 * tasks read. */
#ifndef NCG_KERNELS_NEOCOGNITRON_CPU_AFFINITY_H
#define NCG_KERNELS_NEOCOGNITRON_CPU_AFFINITY_H

#include "base/threads.h"

/* As ncg_parallel(). Each thread begins with its own share, and then helps the others. */
void ncg_parallel_with_affinity(ncg_threads *threads, size_t count, ncg_task task, void *shared);

#endif

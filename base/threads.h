/* A pool of worker threads that start on first use. */
#ifndef NCG_BASE_THREADS_H
#define NCG_BASE_THREADS_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { NCG_MAX_THREADS = 256 };

typedef struct ncg_threads ncg_threads;

/* `worker` is below ncg_threads_count(), and no two tasks run at once with the same. */
typedef void (*ncg_task)(void *shared, size_t index, int worker);

/* The processors that this process may use. */
int ncg_processors(void);

/* One thread outside any pool, for the caller to join. */
bool ncg_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

/* `count` includes the calling thread; 0 means ncg_processors(). NULL only without memory. */
ncg_threads *ncg_threads_new(int count);
void ncg_threads_free(ncg_threads *threads);
int ncg_threads_count(const ncg_threads *threads); /* 1 for NULL */

/* Runs task(shared, i, worker) for every i below `count` and waits. The caller is worker 0. Where
 * threads cannot be had (NULL, none could start, or after fork) the caller does it all. One call at
 * a time: a task may not call this on the same pool. */
void ncg_parallel(ncg_threads *threads, size_t count, ncg_task task, void *shared);

#ifdef __cplusplus
}
#endif
#endif

/* Gathers many threads' orders into batches, with no thread or timer of its own.
 *
 * There are a few runners, such as decoders. A thread that finds one idle does its order on it at
 * once. The others wait in a queue, and when a runner comes free, the first of them does as many
 * orders on it as fit. So batches grow just when the runners are the slower side. */
#ifndef NCG_BASE_BATCHER_H
#define NCG_BASE_BATCHER_H

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stddef.h>

enum { NCG_MOST_RUNNERS = 8 };

/* The first member of what a caller wants done. Set `weight` alone. */
typedef struct ncg_order {
    size_t weight;
    struct ncg_order *next; /* in the queue, and then in its batch */
    int runner;             /* on which its thread is to run a batch; -1 if another has done it */
    sem_t woken;
} ncg_order;

typedef struct {
    pthread_mutex_t mutex;
    size_t room[NCG_MOST_RUNNERS]; /* the weight that a runner takes; 0 past the last runner */
    bool busy[NCG_MOST_RUNNERS];
    ncg_order *first, *last;
} ncg_batcher;

/* Does a list of orders: one at least, however heavy. */
typedef void ncg_batch_fn(void *shared, int runner, ncg_order *batch);

/* Returns when the order is done, by this thread or another. All give the same `run` and `shared`.
 */
void ncg_batcher_serve(ncg_batcher *batcher, ncg_order *order, ncg_batch_fn *run, void *shared);

#endif

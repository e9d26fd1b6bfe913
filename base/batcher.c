#include "base/batcher.h"

/* These two are called with the mutex. */
static int take_idle_runner(ncg_batcher *batcher)
{
    for (int runner = 0; runner < NCG_MOST_RUNNERS && batcher->room[runner] > 0; runner++) {
        if (!batcher->busy[runner]) {
            batcher->busy[runner] = true;
            return runner;
        }
    }
    return -1;
}

/* NULL if nobody waits, and then the runner is idle. */
static ncg_order *take_batch(ncg_batcher *batcher, int runner)
{
    ncg_order *batch = batcher->first;
    batcher->busy[runner] = batch != NULL;
    if (!batch) {
        return NULL;
    }
    ncg_order *last = batch;
    size_t weight = batch->weight;
    while (last->next && (weight += last->next->weight) <= batcher->room[runner]) {
        last = last->next;
    }
    batcher->first = last->next;
    last->next = NULL;
    batch->runner = runner;
    return batch;
}

static void wait_in_queue(ncg_batcher *batcher, ncg_order *order)
{
    sem_init(&order->woken, 0, 0);
    *(batcher->first ? &batcher->last->next : &batcher->first) = order;
    batcher->last = order;
    pthread_mutex_unlock(&batcher->mutex);
    while (sem_wait(&order->woken) != 0) {
    }
    sem_destroy(&order->woken);
}

void ncg_batcher_serve(ncg_batcher *batcher, ncg_order *order, ncg_batch_fn *run, void *shared)
{
    pthread_mutex_lock(&batcher->mutex);
    order->next = NULL;
    order->runner = take_idle_runner(batcher);
    if (order->runner < 0) {
        wait_in_queue(batcher, order);
    } else {
        pthread_mutex_unlock(&batcher->mutex);
    }
    if (order->runner < 0) {
        return;
    }
    run(shared, order->runner, order);

    /* The next batch is woken first, so that the runner stands still no longer than it must. */
    pthread_mutex_lock(&batcher->mutex);
    ncg_order *next_batch = take_batch(batcher, order->runner);
    pthread_mutex_unlock(&batcher->mutex);
    if (next_batch) {
        sem_post(&next_batch->woken);
    }
    for (ncg_order *done = order->next; done;) {
        ncg_order *next = done->next;
        sem_post(&done->woken);
        done = next;
    }
}

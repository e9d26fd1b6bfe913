/* One face takes less time than waking a sleeping thread does, so workers and the caller poll for a
 * moment before they sleep. A worker that is slow to wake is not waited for: it finds the round
 * closed. */
#include "base/threads.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"

enum { STACK_BYTES = 2 << 20, CLOSED = 1 << 30 };
static const double POLL_SECONDS = 200e-6;

typedef struct {
    ncg_threads *pool;
    pthread_t thread;
    int index;
} worker;

struct ncg_threads {
    int count;
    int running; /* workers started, the caller aside */
    pid_t owner; /* the process that they run in; 0 before the first use */
    pthread_mutex_t mutex;
    pthread_cond_t wake, done;
    atomic_uint round;
    atomic_int inside; /* workers in the round, plus CLOSED once no more may enter */
    atomic_bool stopping;
    atomic_size_t next;
    size_t tasks;
    ncg_task task;
    void *shared;
    worker workers[];
};

int ncg_processors(void)
{
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    if (count < 1) {
        return 1;
    }
    return count > NCG_MAX_THREADS ? NCG_MAX_THREADS : (int)count;
}

static void take_tasks(ncg_threads *pool, int index)
{
    for (size_t i; (i = atomic_fetch_add(&pool->next, 1)) < pool->tasks;) {
        pool->task(pool->shared, i, index);
    }
}

static bool has_news(ncg_threads *pool, unsigned seen)
{
    return atomic_load(&pool->round) != seen;
}

static bool is_empty(ncg_threads *pool, unsigned unused)
{
    (void)unused;
    return atomic_load(&pool->inside) == CLOSED;
}

static void await(ncg_threads *pool, pthread_cond_t *signal, bool (*ready)(ncg_threads *, unsigned),
                  unsigned argument)
{
    for (double until = ncg_seconds() + POLL_SECONDS; ncg_seconds() < until; sched_yield()) {
        if (ready(pool, argument)) {
            return;
        }
    }
    pthread_mutex_lock(&pool->mutex);
    while (!ready(pool, argument)) {
        pthread_cond_wait(signal, &pool->mutex);
    }
    pthread_mutex_unlock(&pool->mutex);
}

static void announce(ncg_threads *pool, pthread_cond_t *signal)
{
    pthread_mutex_lock(&pool->mutex);
    pthread_cond_broadcast(signal);
    pthread_mutex_unlock(&pool->mutex);
}

static bool enter(ncg_threads *pool)
{
    int inside = atomic_load(&pool->inside);
    while (inside < CLOSED) {
        if (atomic_compare_exchange_weak(&pool->inside, &inside, inside + 1)) {
            return true;
        }
    }
    return false;
}

static void *work(void *argument)
{
    worker *self = argument;
    ncg_threads *pool = self->pool;
    for (unsigned seen = 0;;) {
        await(pool, &pool->wake, has_news, seen);
        seen = atomic_load(&pool->round);
        if (atomic_load(&pool->stopping)) {
            return NULL;
        }
        if (enter(pool)) {
            take_tasks(pool, self->index);
            if (atomic_fetch_sub(&pool->inside, 1) == CLOSED + 1) {
                announce(pool, &pool->done);
            }
        }
    }
}

/* Signals are the application's business, so our threads block them all. */
bool ncg_thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) {
        return false;
    }
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(thread, &attributes, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

static void start(ncg_threads *pool)
{
    pool->owner = getpid();
    for (; pool->running < pool->count - 1; pool->running++) {
        worker *next = &pool->workers[pool->running];
        next->pool = pool;
        next->index = pool->running + 1;
        if (!ncg_thread_start(&next->thread, work, next)) {
            break;
        }
    }
}

ncg_threads *ncg_threads_new(int count)
{
    count = count > 0 ? count : ncg_processors();
    ncg_threads *pool = calloc(1, sizeof *pool + (size_t)count * sizeof(worker));
    if (pool) {
        pool->count = count;
        atomic_init(&pool->inside, CLOSED);
        pthread_mutex_init(&pool->mutex, NULL);
        pthread_cond_init(&pool->wake, NULL);
        pthread_cond_init(&pool->done, NULL);
    }
    return pool;
}

void ncg_threads_free(ncg_threads *threads)
{
    if (threads && threads->owner == getpid()) {
        atomic_store(&threads->stopping, true);
        atomic_fetch_add(&threads->round, 1);
        announce(threads, &threads->wake);
        for (int i = 0; i < threads->running; i++) {
            pthread_join(threads->workers[i].thread, NULL);
        }
        pthread_cond_destroy(&threads->wake);
        pthread_cond_destroy(&threads->done);
        pthread_mutex_destroy(&threads->mutex);
    }
    free(threads);
}

int ncg_threads_count(const ncg_threads *threads)
{
    return threads ? threads->count : 1;
}

void ncg_parallel(ncg_threads *threads, size_t count, ncg_task task, void *shared)
{
    bool alone = count < 2 || ncg_threads_count(threads) == 1;
    if (!alone && threads->owner == 0) {
        start(threads);
    }
    if (alone || threads->owner != getpid()) {
        for (size_t i = 0; i < count; i++) {
            task(shared, i, 0);
        }
        return;
    }
    threads->tasks = count;
    threads->task = task;
    threads->shared = shared;
    atomic_store(&threads->next, 0);
    atomic_store(&threads->inside, 0);
    atomic_fetch_add(&threads->round, 1);
    announce(threads, &threads->wake);
    take_tasks(threads, 0);
    atomic_fetch_add(&threads->inside, CLOSED);
    await(threads, &threads->done, is_empty, 0);
}

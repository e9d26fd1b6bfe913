/* The chunks form a ring. A worker fills the next free one from the feed and crops it; the calling
 * thread takes all that are done at the ring's head as one batch. So reading, cropping and
 * recognising overlap, batches grow just when the network is the slower side, and the ring bounds
 * the memory.
 *
 * The workers are not the context's pool, which the cpu back end needs meanwhile. */
#include "neocog/scan/pipeline.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "neocog/base/clock.h"
#include "neocog/context.h"
#include "neocog/scan/survey.h"

enum { CHUNKS_PER_THREAD = 8, MAX_CHUNKS = 2 * NCG_MAX_THREADS, PROGRESS_MILLISECONDS = 100 };
/* Chunks grow until they take about this long: crops come by the dozen, and photos singly. */
static const double CHUNK_SECONDS = 2e-3;

typedef struct {
    neocog_context *context;
    const ncg_pipeline_job *job;
    ncg_feed *feed;
    ncg_crop_rule rule;
    size_t delivered;

    pthread_mutex_t feeding; /* held while a chunk is filled, and taken before `mutex` */
    pthread_mutex_t mutex;
    pthread_cond_t room, ready;
    ncg_chunk *chunks;
    bool done[MAX_CHUNKS];
    size_t capacity;
    size_t head, tail; /* chunks consumed, and begun */
    size_t end;        /* the number of chunks, once the feed has ended */
    atomic_size_t total;
    atomic_bool stopping;
} pipeline;

typedef struct {
    pipeline *line;
    ncg_cropper cropper;
    size_t wanted;
} worker;

/* NULL if there is no more to do. */
static ncg_chunk *take_chunk(pipeline *line, size_t wanted)
{
    pthread_mutex_lock(&line->feeding);
    pthread_mutex_lock(&line->mutex);
    while (line->tail < line->end && !line->stopping && line->tail == line->head + line->capacity) {
        pthread_cond_wait(&line->room, &line->mutex);
    }
    bool more = line->tail < line->end && !line->stopping;
    ncg_chunk *chunk = more ? &line->chunks[line->tail++ % line->capacity] : NULL;
    pthread_mutex_unlock(&line->mutex);
    if (chunk && !ncg_chunk_fill(chunk, line->feed, line->job->share, wanted)) {
        pthread_mutex_lock(&line->mutex);
        line->end = line->tail;
        pthread_mutex_unlock(&line->mutex);
    }
    line->total = line->feed->total;
    pthread_mutex_unlock(&line->feeding);
    return chunk;
}

static bool work_once(worker *self)
{
    pipeline *line = self->line;
    ncg_chunk *chunk = take_chunk(line, self->wanted);
    if (!chunk) {
        return false;
    }
    double start = ncg_seconds();
    for (size_t i = 0; i < chunk->count && !line->stopping; i++) {
        ncg_chunk_crop(chunk, i, &self->cropper, line->context->settings.device);
    }
    bool quick = ncg_seconds() - start < CHUNK_SECONDS && line->feed->per_thread == 0;
    self->wanted = quick ? NCG_MIN(2 * self->wanted, NCG_CHUNK_ITEMS) : (self->wanted + 1) / 2;

    pthread_mutex_lock(&line->mutex);
    line->done[chunk - line->chunks] = true;
    if (chunk == &line->chunks[line->head % line->capacity]) {
        pthread_cond_signal(&line->ready);
    }
    pthread_mutex_unlock(&line->mutex);
    return true;
}

static void *work(void *line)
{
    worker self = {line, NCG_CROPPER_INIT(&((pipeline *)line)->rule), 1};
    while (work_once(&self)) {
    }
    ncg_cropper_release(&self.cropper);
    return NULL;
}

/* The chunks that are done from the head on, after a short wait for the first. Half the ring at
 * most, so that the workers have the other half, and none past a failure of the call. */
static size_t await_batch(pipeline *line)
{
    size_t first = line->head % line->capacity;
    size_t last = NCG_MIN(first + (line->capacity + 1) / 2, line->capacity);
    struct timespec until = ncg_deadline(PROGRESS_MILLISECONDS);
    pthread_mutex_lock(&line->mutex);
    while (!line->done[first] && pthread_cond_timedwait(&line->ready, &line->mutex, &until) == 0) {
    }
    size_t next = first;
    while (next < last && line->done[next] && line->chunks[next++].status == NEOCOG_OK) {
    }
    pthread_mutex_unlock(&line->mutex);
    return next - first;
}

/* Returns whether more are to come. */
static bool free_batch(pipeline *line, size_t count)
{
    pthread_mutex_lock(&line->mutex);
    for (; count > 0; count--) {
        line->done[line->head++ % line->capacity] = false;
    }
    bool more = line->head < line->end;
    pthread_cond_signal(&line->room);
    pthread_mutex_unlock(&line->mutex);
    return more;
}

static size_t own_total(const pipeline *line)
{
    size_t total = line->total / NCG_MAX(line->job->share.shares, 1);
    return total > 0 ? NCG_MAX(total, line->delivered) : 0;
}

static neocog_status consume_batch(pipeline *line, size_t count)
{
    const ncg_chunk *chunks = &line->chunks[line->head % line->capacity];
    size_t total = own_total(line);
    NCG_TRY(
        line->job->consume(line->job->user, chunks, count, total ? total - line->delivered : 0));
    for (size_t i = 0; i < count; i++) {
        line->delivered += chunks[i].count;
    }
    const ncg_chunk *last = &chunks[count - 1];
    if (last->status != NEOCOG_OK) {
        ncg_error *error = &line->context->error;
        return last->error ? ncg_fail(error, last->status, "%s", last->error)
                           : ncg_fail_memory(error);
    }
    return NEOCOG_OK;
}

/* `helper` is NULL if there are workers; else the calling thread crops too. */
static neocog_status consume_all(pipeline *line, worker *helper)
{
    for (bool more = true; more;) {
        if (helper) {
            work_once(helper);
        }
        size_t count = await_batch(line);
        if (count > 0) {
            NCG_TRY(consume_batch(line, count));
        }
        more = free_batch(line, count);
        NCG_TRY(ncg_progress(line->context, line->job->task, line->delivered,
                             more ? own_total(line) : line->delivered));
    }
    return NEOCOG_OK;
}

static neocog_status run_threads(pipeline *line, size_t threads)
{
    pthread_t workers[NCG_MAX_THREADS];
    size_t running = 0;
    while (threads > 1 && running < threads && ncg_thread_start(&workers[running], work, line)) {
        running++;
    }
    worker helper = {line, NCG_CROPPER_INIT(&line->rule), 1};
    neocog_status status = consume_all(line, running == 0 ? &helper : NULL);
    ncg_cropper_release(&helper.cropper);

    pthread_mutex_lock(&line->mutex);
    line->stopping = true;
    pthread_cond_signal(&line->room);
    pthread_mutex_unlock(&line->mutex);
    while (running > 0) {
        pthread_join(workers[--running], NULL);
    }
    return status;
}

static neocog_status run_ring(pipeline *line, const ncg_preview *preview)
{
    size_t threads = (size_t)ncg_threads_count(line->context->settings.threads);
    threads = NCG_MIN(threads, preview->rest ? NCG_MAX_THREADS : NCG_MAX(preview->count, 1));
    size_t per_thread = line->feed->per_thread ? (size_t)line->feed->per_thread : CHUNKS_PER_THREAD;
    line->capacity = NCG_MIN(threads * per_thread, MAX_CHUNKS);
    line->chunks = calloc(line->capacity, sizeof *line->chunks);
    if (!line->chunks) {
        return ncg_fail_memory(&line->context->error);
    }
    neocog_status status = run_threads(line, threads);
    for (size_t i = 0; i < line->capacity; i++) {
        ncg_chunk_release(&line->chunks[i]);
    }
    free(line->chunks);
    return status;
}

neocog_status ncg_run_pipeline(neocog_context *context, const ncg_pipeline_job *job)
{
    ncg_preview preview;
    pipeline line = {.context = context,
                     .job = job,
                     .feed = &preview.feed,
                     .rule = NCG_CROP_RULE_INIT,
                     .feeding = PTHREAD_MUTEX_INITIALIZER,
                     .mutex = PTHREAD_MUTEX_INITIALIZER,
                     .room = PTHREAD_COND_INITIALIZER,
                     .ready = PTHREAD_COND_INITIALIZER,
                     .end = SIZE_MAX};
    line.rule.alternatives = job->alternatives;
    neocog_status status = ncg_preview_feed(&preview, job->feed, &context->error);
    if (status == NEOCOG_OK) {
        status = ncg_choose_rule(context, &job->read, &preview, &line.rule, job->cropping);
    }
    if (status == NEOCOG_OK) {
        status = run_ring(&line, &preview);
    }
    ncg_arena_release(&preview.arena);
    return status;
}

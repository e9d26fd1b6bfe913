/* The chunks form a ring. Workers fill the free ones from the feed, one at a time, and crop them,
 * and run a pretrained network on the crops; the calling thread takes all that are done at the
 * ring's head as one batch. So reading, cropping and recognising overlap, batches grow just when
 * the network is the slower side, and the ring bounds the memory.
 *
 * The workers are not the context's pool, which the cpu back end needs meanwhile. */
#include "neocog/scan/pipeline.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "neocog/context/context.h"
#include "neocog/scan/choose_rule.h"
#include "neocog/scan/worker.h"

enum { CHUNKS_PER_THREAD = 6, MAX_CHUNKS = 2 * NCG_MAX_THREADS, PROGRESS_MILLISECONDS = 100 };
/* Chunks grow until they take about this long: crops come by the dozen, and photos singly. */
static const double CHUNK_SECONDS = 10e-3;

typedef struct {
    neocog_context *context;
    const ncg_pipeline_job *job;
    ncg_feed *feed;
    ncg_crop_rule rule;
    ncg_team team;
    size_t delivered;
    bool told_of_min_face;

    ncg_chunk *chunks;
    uint8_t *shelves; /* for each chunk, room for a crop of each item */
    size_t capacity;
    size_t backlog; /* how many chunks to keep filled ahead of the workers */
    atomic_size_t total;
    atomic_bool stopping;

    pthread_mutex_t mutex;
    pthread_cond_t work, ready;
    size_t head, taken, filled; /* the chunks so far that were consumed, begun and filled */
    bool filling, ended;
    bool done[MAX_CHUNKS];
} pipeline;

typedef struct {
    pipeline *line;
    ncg_worker tools;
    size_t wanted;
    pthread_t thread;
} worker;

/* Called with the mutex, which it lets go meanwhile. */
static void fill_chunk(pipeline *line, size_t wanted)
{
    ncg_chunk *chunk = &line->chunks[line->filled % line->capacity];
    line->filling = true;
    pthread_mutex_unlock(&line->mutex);
    bool more = ncg_chunk_fill(chunk, line->feed, line->job->share, wanted);
    line->total = line->feed->total;
    pthread_mutex_lock(&line->mutex);
    line->filling = false;
    line->filled++;
    line->ended = !more;
    (more ? pthread_cond_signal : pthread_cond_broadcast)(&line->work);
}

/* NULL if there is no more to do. The backlog keeps the others busy while one lists a folder. */
static ncg_chunk *take_chunk(pipeline *line, size_t wanted)
{
    ncg_chunk *chunk = NULL;
    pthread_mutex_lock(&line->mutex);
    while (!chunk && !line->stopping && !(line->ended && line->taken == line->filled)) {
        if (!line->filling && !line->ended && line->filled < line->head + line->capacity &&
            line->filled < line->taken + line->backlog) {
            fill_chunk(line, wanted);
        } else if (line->taken < line->filled) {
            chunk = &line->chunks[line->taken++ % line->capacity];
        } else {
            pthread_cond_wait(&line->work, &line->mutex);
        }
    }
    pthread_mutex_unlock(&line->mutex);
    return chunk;
}

static bool work_once(worker *self)
{
    pipeline *line = self->line;
    ncg_chunk *chunk = take_chunk(line, self->wanted);
    if (!chunk) {
        return false;
    }
    size_t count = chunk->count;
    double start = ncg_seconds();
    uint8_t *shelf = line->shelves + (chunk - line->chunks) * NCG_SHELF_BYTES;
    ncg_worker_do(&self->tools, chunk, &line->job->embedder, shelf, &line->stopping);
    double fitting = CHUNK_SECONDS * (double)count / (ncg_seconds() - start);
    if (line->feed->per_thread == 0) {
        self->wanted = (size_t)fmax(fmin(fitting, NCG_MIN(2 * self->wanted, NCG_CHUNK_ITEMS)), 1);
    }
    pthread_mutex_lock(&line->mutex);
    line->done[chunk - line->chunks] = true;
    if (chunk == &line->chunks[line->head % line->capacity]) {
        pthread_cond_signal(&line->ready);
    }
    pthread_mutex_unlock(&line->mutex);
    return true;
}

/* False without memory. */
static bool equip_worker(pipeline *line, worker *self)
{
    *self = (worker){line, .wanted = 1};
    return ncg_worker_start(&self->tools, &line->rule, &line->team, line->context);
}

static void *work(void *self)
{
    while (work_once(self)) {
    }
    ncg_worker_release(&((worker *)self)->tools);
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
    bool more = !line->ended || line->head < line->filled;
    pthread_cond_signal(&line->work);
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
    ncg_chunks_warn(chunks, count, line->context);
    for (size_t i = 0; i < count && !line->told_of_min_face; i++) {
        line->told_of_min_face = ncg_chunk_note_min_face(&chunks[i], &line->rule, line->context);
    }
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

static neocog_status work_alone(pipeline *line)
{
    worker helper;
    neocog_status status = equip_worker(line, &helper) ? consume_all(line, &helper)
                                                       : ncg_fail_memory(&line->context->error);
    ncg_worker_release(&helper.tools);
    return status;
}

static neocog_status run_threads(pipeline *line, size_t threads)
{
    worker *workers = threads > 1 ? calloc(threads, sizeof *workers) : NULL;
    size_t running = 0;
    for (; workers && running < threads; running++) {
        worker *next = &workers[running];
        if (!equip_worker(line, next) || !ncg_thread_start(&next->thread, work, next)) {
            ncg_worker_release(&next->tools);
            break;
        }
    }
    neocog_status status = running > 0 ? consume_all(line, NULL) : work_alone(line);

    pthread_mutex_lock(&line->mutex);
    line->stopping = true;
    pthread_cond_broadcast(&line->work);
    pthread_mutex_unlock(&line->mutex);
    while (running > 0) {
        pthread_join(workers[--running].thread, NULL);
    }
    free(workers);
    return status;
}

static neocog_status run_ring(pipeline *line)
{
    size_t threads = line->team.workers;
    size_t per_thread = line->feed->per_thread ? (size_t)line->feed->per_thread : CHUNKS_PER_THREAD;
    line->capacity = NCG_MIN(threads * per_thread, MAX_CHUNKS);
    line->backlog = line->feed->per_thread ? 1 : threads + threads / 2;
    line->rule.budget.limit *=
        NCG_MAX(NCG_MIN(line->team.threads, (size_t)line->context->processors) / 2, 1);
    line->chunks = calloc(line->capacity, sizeof *line->chunks);
    line->shelves = malloc(line->capacity * NCG_SHELF_BYTES);
    neocog_status status = line->chunks && line->shelves ? run_threads(line, threads)
                                                         : ncg_fail_memory(&line->context->error);
    for (size_t i = 0; line->chunks && i < line->capacity; i++) {
        ncg_chunk_release(&line->chunks[i]);
    }
    free(line->shelves);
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
                     .mutex = PTHREAD_MUTEX_INITIALIZER,
                     .work = PTHREAD_COND_INITIALIZER,
                     .ready = PTHREAD_COND_INITIALIZER};
    line.rule.alternatives = job->alternatives;
    neocog_status status = ncg_preview_feed(&preview, job->feed, &context->error);
    if (status == NEOCOG_OK) {
        status =
            ncg_choose_rule(context, &job->read, job->wanted, &preview, &line.rule, job->cropping);
    }
    if (status == NEOCOG_OK) {
        status = ncg_team_form(&line.team, context, &line.rule, &preview, job->share.shares);
    }
    if (line.team.crew && job->embedder.run) {
        context->backend_used = ncg_crew_backend(line.team.crew);
    }
    if (status == NEOCOG_OK) {
        status = run_ring(&line);
    }
    ncg_team_release(&line.team);
    ncg_rule_release(&line.rule);
    ncg_arena_release(&preview.arena);
    return status;
}

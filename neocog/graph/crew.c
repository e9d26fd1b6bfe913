/* The crew has a context of its own, the lead, which holds what the members share.
 *
 * Batches need no thread and no timer. A member queues its job, and if the lead is free, runs it
 * with all the others of that graph and shape. So batches grow just when the GPU is the slower
 * side. */
#include "neocog/graph/crew.h"

#include <stdlib.h>

#include "neocog/graph/prepared.h"

/* Fewer weights than this are not worth sharing. */
enum { LEAST_SHARED_BYTES = 1 << 20 };

typedef struct order {
    struct order *next;
    const ncg_prepared *prepared;
    const ncg_graph_job *job;
    ncg_error *error;
    neocog_status status;
    bool done;
} order;

struct ncg_crew {
    neocog_context *lead;
    bool batches;
    pthread_mutex_t mutex;
    int lent; /* networks, which the lead must therefore keep */

    pthread_cond_t finished;
    order *queue;
    bool running;
    ncg_buffer staging; /* a batch's inputs and outputs */
};

bool ncg_crew_wants_gpu(const neocog_context *settings)
{
    return settings->backend == &ncg_backend_cuda;
}

/* Of one thread, and never `auto`: no result may depend on which member got the job. */
static neocog_context *context_like(const neocog_context *other)
{
    neocog_context *context = neocog_context_new();
    if (!context || neocog_set(context, "threads", "1") != NEOCOG_OK) {
        neocog_context_free(context);
        return NULL;
    }
    ncg_threads *own = context->settings.threads;
    context->settings = other->settings;
    context->settings.threads = own;
    bool runs_graphs = other->backend == &ncg_backend_reference || ncg_crew_wants_gpu(other);
    context->backend = runs_graphs ? other->backend : &ncg_backend_cpu;
    return context;
}

ncg_crew *ncg_crew_new(const neocog_context *settings, bool batches)
{
    ncg_crew *crew = malloc(sizeof *crew);
    neocog_context *lead = context_like(settings);
    if (!crew || !lead) {
        neocog_context_free(lead);
        free(crew);
        return NULL;
    }
    *crew =
        (ncg_crew){lead, batches, PTHREAD_MUTEX_INITIALIZER, .finished = PTHREAD_COND_INITIALIZER};
    return crew;
}

void ncg_crew_free(ncg_crew *crew)
{
    if (crew) {
        neocog_context_free(crew->lead);
        ncg_buffer_release(&crew->staging);
        free(crew);
    }
}

const char *ncg_crew_backend(const ncg_crew *crew)
{
    return crew->lead->backend->name;
}

/* If that fails, the member packs weights of its own. */
static void borrow_weights(ncg_crew *crew, ncg_prepared *own, const ncg_graph_job *job)
{
    pthread_mutex_lock(&crew->mutex);
    ncg_prepared *lender = ncg_find_prepared(crew->lead, own->graph, &own->request);
    if (!lender && crew->lent < NCG_KEPT_GRAPHS &&
        ncg_prepare(crew->lead, own->graph, &own->request, &lender) == NEOCOG_OK) {
        crew->lent++;
    }
    if (lender && ncg_prepared_start(crew->lead, lender, job) == NEOCOG_OK) {
        own->backend->lend_weights(lender->engine, own->engine);
    }
    pthread_mutex_unlock(&crew->mutex);
}

static neocog_status run_alone(neocog_context *context, void *prepared, const void *job)
{
    ncg_prepared *own = prepared;
    if (!own->engine) {
        NCG_TRY(ncg_prepared_start(context, own, job));
        if (own->backend->lend_weights && own->schedule->given_bytes >= LEAST_SHARED_BYTES) {
            borrow_weights(context->crew, own, job);
        }
    }
    return own->backend->run(own->engine, job, &context->error);
}

/* Takes the orders that can run with this one, and itself, out of the queue. */
static order *take_batch(ncg_crew *crew, const order *own)
{
    order *batch = NULL;
    for (order **link = &crew->queue; *link;) {
        order *next = *link;
        if (ncg_is_prepared_for(next->prepared, own->prepared->graph, &own->prepared->request)) {
            *link = next->next;
            next->next = batch;
            batch = next;
        } else {
            link = &next->next;
        }
    }
    return batch;
}

static size_t item_floats(const ncg_schedule *schedule, int port)
{
    int inputs = schedule->input_count;
    return (size_t)ncg_tensor_size(port < inputs ? schedule->inputs[port]
                                                 : schedule->outputs[port - inputs]);
}

/* Ports are the inputs and then the outputs. Copies one from the orders, or to them. */
static void copy_port(const order *batch, int port, float *joined)
{
    const ncg_schedule *schedule = batch->prepared->schedule;
    for (const order *each = batch; each; each = each->next) {
        size_t floats = each->job->count * item_floats(schedule, port);
        if (port < schedule->input_count) {
            memcpy(joined, each->job->inputs[port], floats * sizeof(float));
        } else {
            memcpy(each->job->outputs[port - schedule->input_count], joined,
                   floats * sizeof(float));
        }
        joined += floats;
    }
}

static neocog_status run_batch(ncg_crew *crew, const order *batch)
{
    ncg_prepared *prepared;
    NCG_TRY(ncg_prepare(crew->lead, batch->prepared->graph, &batch->prepared->request, &prepared));
    if (!batch->next) {
        return ncg_prepared_run(crew->lead, prepared, batch->job);
    }
    const ncg_schedule *schedule = batch->prepared->schedule;
    int ports = schedule->input_count + schedule->output_count;
    float *arrays[2 * NCG_MAX_GRAPH_PORTS];
    ncg_graph_job job = {.inputs = (const float *const *)arrays,
                         .outputs = arrays + schedule->input_count};
    size_t floats = 0;
    for (const order *each = batch; each; each = each->next) {
        job.count += each->job->count;
    }
    for (int port = 0; port < ports; port++) {
        floats += job.count * item_floats(schedule, port);
    }
    crew->staging.failed = false;
    float *next = (float *)ncg_buffer_reserve(&crew->staging, floats * sizeof(float));
    if (!next) {
        return ncg_fail_memory(&crew->lead->error);
    }
    for (int port = 0; port < ports; port++) {
        arrays[port] = next;
        if (port < schedule->input_count) {
            copy_port(batch, port, next);
        }
        next += job.count * item_floats(schedule, port);
    }
    NCG_TRY(ncg_prepared_run(crew->lead, prepared, &job));
    for (int port = schedule->input_count; port < ports; port++) {
        copy_port(batch, port, arrays[port]);
    }
    return NEOCOG_OK;
}

static neocog_status run_together(neocog_context *context, void *prepared, const void *job)
{
    ncg_crew *crew = context->crew;
    pthread_mutex_lock(&crew->mutex);
    order own = {crew->queue, prepared, job, .error = &context->error};
    crew->queue = &own;
    while (crew->running && !own.done) {
        pthread_cond_wait(&crew->finished, &crew->mutex);
    }
    if (!own.done) {
        order *batch = take_batch(crew, &own);
        crew->running = true;
        pthread_mutex_unlock(&crew->mutex);
        neocog_status status = run_batch(crew, batch);
        pthread_mutex_lock(&crew->mutex);
        for (order *each = batch; each; each = each->next) {
            each->status = status;
            each->done = true;
            if (status != NEOCOG_OK) {
                *each->error = crew->lead->error;
            }
        }
        crew->running = false;
        pthread_cond_broadcast(&crew->finished);
    }
    pthread_mutex_unlock(&crew->mutex);
    return own.status;
}

neocog_context *ncg_crew_join(ncg_crew *crew)
{
    neocog_context *context = context_like(crew->lead);
    if (context) {
        context->crew = crew;
        context->run_in_crew = crew->batches ? run_together : run_alone;
    }
    return context;
}

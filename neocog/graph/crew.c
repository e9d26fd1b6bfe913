/* The crew has a context of its own, the lead, which holds what the members share. */
#include "neocog/graph/crew.h"

#include <stdlib.h>

/* Fewer weights than this are not worth sharing. */
enum { LEAST_SHARED_BYTES = 1 << 20, MOST_LANES = 2 * NCG_KEPT_GRAPHS };

struct ncg_crew {
    neocog_context *lead;
    pthread_mutex_t mutex;
    int lent; /* networks, which the lead must therefore keep */

    pthread_mutex_t lanes_mutex;
    ncg_lane lanes[MOST_LANES];
    int lane_count;
};

/* Of one thread, and never `auto`: no result may depend on which member got the job. */
static neocog_context *context_like(const neocog_context *other, const ncg_backend *backend)
{
    neocog_context *context = neocog_context_new();
    if (!context || neocog_set(context, "threads", "1") != NEOCOG_OK) {
        neocog_context_free(context);
        return NULL;
    }
    ncg_threads *own = context->settings.threads;
    context->settings = other->settings;
    context->settings.threads = own;
    context->backend = backend;
    return context;
}

ncg_crew *ncg_crew_new(const neocog_context *settings, bool on_gpu)
{
    ncg_crew *crew = malloc(sizeof *crew);
    neocog_context *lead =
        context_like(settings, on_gpu                                        ? &ncg_backend_cuda
                               : settings->backend == &ncg_backend_reference ? settings->backend
                                                                             : &ncg_backend_cpu);
    if (!crew || !lead) {
        neocog_context_free(lead);
        free(crew);
        return NULL;
    }
    *crew = (ncg_crew){lead, PTHREAD_MUTEX_INITIALIZER, .lanes_mutex = PTHREAD_MUTEX_INITIALIZER};
    return crew;
}

void ncg_crew_free(ncg_crew *crew)
{
    if (crew) {
        neocog_context_free(crew->lead);
        while (crew->lane_count > 0) {
            ncg_lane_close(&crew->lanes[--crew->lane_count]);
        }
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

static neocog_status run_in_turn(neocog_context *context, void *prepared, const void *job)
{
    ncg_crew *crew = context->crew;
    const ncg_prepared *own = prepared;
    ncg_prepared *shared;
    pthread_mutex_lock(&crew->mutex);
    neocog_status status = ncg_prepare(crew->lead, own->graph, &own->request, &shared);
    if (status == NEOCOG_OK) {
        status = ncg_prepared_run(crew->lead, shared, job);
    }
    if (status != NEOCOG_OK) {
        context->error = crew->lead->error;
    }
    pthread_mutex_unlock(&crew->mutex);
    return status;
}

neocog_context *ncg_crew_join(ncg_crew *crew)
{
    neocog_context *context = context_like(crew->lead, crew->lead->backend);
    if (context) {
        context->crew = crew;
        context->run_in_crew = context->backend == &ncg_backend_cuda ? run_in_turn : run_alone;
    }
    return context;
}

/* NULL without room for another. */
static ncg_lane *find_lane(ncg_crew *crew, const ncg_picture_network *network)
{
    pthread_mutex_lock(&crew->lanes_mutex);
    int index = 0;
    while (index < crew->lane_count && !ncg_lane_runs(&crew->lanes[index], network)) {
        index++;
    }
    if (index == crew->lane_count && index < MOST_LANES) {
        neocog_context *context = context_like(crew->lead, crew->lead->backend);
        if (context) {
            ncg_lane_open(&crew->lanes[crew->lane_count++], network, context);
        }
    }
    ncg_lane *lane = index < crew->lane_count ? &crew->lanes[index] : NULL;
    pthread_mutex_unlock(&crew->lanes_mutex);
    return lane;
}

/* `all` holds the sources of `count` views like this one, one below another. */
static neocog_status run_views(neocog_context *member, const ncg_picture_network *network,
                               const ncg_picture *all, const ncg_view *view, size_t count,
                               float *const *outputs)
{
    ncg_lane *lane = find_lane(member->crew, network);
    if (!lane) {
        return ncg_fail_memory(&member->error);
    }
    const uint8_t *pixels;
    NCG_TRY(ncg_gpu_photo_send(member->gpu_photo, all, &pixels, &member->error));
    return ncg_lane_run(lane, ncg_gpu_view_of(view, pixels), ncg_picture_bytes(view->source), count,
                        outputs, &member->error);
}

neocog_status ncg_crew_run_view(neocog_context *member, const ncg_picture_network *network,
                                const ncg_view *view, float *const *outputs)
{
    return run_views(member, network, view->source, view, 1, outputs);
}

neocog_status ncg_crew_run_pictures(neocog_context *member, const ncg_picture_network *network,
                                    const uint8_t *pictures, size_t count, float *const *outputs)
{
    if (count == 0) {
        return NEOCOG_OK;
    }
    const ncg_input_form *form = &network->form;
    ncg_picture one = {(uint8_t *)pictures, form->width, form->height, .channels = form->planes};
    ncg_picture all = one;
    all.height *= (int)count;
    ncg_view view = ncg_whole_view(&one);
    return run_views(member, network, &all, &view, count, outputs);
}

/* Threads that run the same graphs, each with a context of its own. On the CPU each runs its own
 * jobs, and all read one copy of the packed weights. On the GPU their pictures run together in
 * batches, and other jobs take turns. */
#ifndef NCG_GRAPH_CREW_H
#define NCG_GRAPH_CREW_H

#include "neocog/graph/lane.h"
#include "neocog/picture/gpu_photo.h"

typedef struct ncg_crew ncg_crew;

/* It copies the context's settings, but for the back end of one that is `on_gpu`. NULL without
 * memory. */
ncg_crew *ncg_crew_new(const neocog_context *settings, bool on_gpu);
/* After the members' contexts. */
void ncg_crew_free(ncg_crew *crew);

/* A context for one more thread, which frees it. Its jobs must be in host memory, and start through
 * ncg_prepared_run(). NULL without memory. */
neocog_context *ncg_crew_join(ncg_crew *crew);

/* The name of the back end that it runs on. */
const char *ncg_crew_backend(const ncg_crew *crew);

/* For a member that has a `gpu_photo`: runs the network on a view, and fills outputs[i][floats]. */
neocog_status ncg_crew_run_view(neocog_context *member, const ncg_picture_network *network,
                                const ncg_view *view, float *const *outputs);
/* The same for `count` pictures of the network's size, one after another. */
neocog_status ncg_crew_run_pictures(neocog_context *member, const ncg_picture_network *network,
                                    const uint8_t *pictures, size_t count, float *const *outputs);

#endif

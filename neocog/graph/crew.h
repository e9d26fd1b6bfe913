/* Threads that run the same graphs, each with a context of its own. On the CPU each runs its own
 * jobs, and all read one copy of the packed weights. On the GPU their jobs run together in batches.
 */
#ifndef NCG_GRAPH_CREW_H
#define NCG_GRAPH_CREW_H

#include "neocog/context/context.h"

typedef struct ncg_crew ncg_crew;

/* Whether a crew under that context's settings runs on the GPU. */
bool ncg_crew_wants_gpu(const neocog_context *settings);

/* It copies the context's settings. `batches`: the members' jobs run together, as a GPU needs. NULL
 * without memory. */
ncg_crew *ncg_crew_new(const neocog_context *settings, bool batches);
/* After the members' contexts. */
void ncg_crew_free(ncg_crew *crew);

/* A context for one more thread, which frees it. Its jobs must be in host memory, and start through
 * ncg_prepared_run(). NULL without memory. */
neocog_context *ncg_crew_join(ncg_crew *crew);

/* The name of the back end that it runs on. */
const char *ncg_crew_backend(const ncg_crew *crew);

#endif

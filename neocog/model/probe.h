/* A probe runs pictures through a hierarchy as far as one level, on the graph engine. The levels up
 * to that one have learned, and their weights are copied. Threads may share a probe. */
#ifndef NCG_MODEL_PROBE_H
#define NCG_MODEL_PROBE_H

#include "neocog/face/faces.h"
#include "neocog/neocog_graph.h"
#include "neocog/network/hierarchy.h"

/* The pictures that it takes. */
static inline ncg_frame ncg_hierarchy_frame(const ncg_hierarchy *hierarchy)
{
    return hierarchy->whole
               ? (ncg_frame){hierarchy->width, hierarchy->height, hierarchy->levels[0].planes,
                             .whole = true, .widest = ncg_widest(hierarchy)}
               : (ncg_frame){0};
}

typedef struct {
    const ncg_hierarchy *hierarchy; /* which outlives it */
    int level;
    neocog_graph *graph;
} ncg_probe;

neocog_status ncg_probe_open(ncg_probe *probe, const ncg_hierarchy *hierarchy, int level,
                             ncg_error *error);
/* It accepts a probe of all zeros. */
void ncg_probe_close(ncg_probe *probe);

/* The pictures have the hierarchy's height and planes, as neocog_faces_picture() gives those of a
 * set that was read for it. Each one's cells follow the last's: ncg_level_cells() for its width,
 * map after map, each [plane][row][column]. Pictures of one width run as a batch. */
neocog_status ncg_probe_run(neocog_context *context, const ncg_probe *probe,
                            const neocog_picture *pictures, size_t count, float *cells);

#endif

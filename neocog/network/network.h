/* A network: its description, read as a hierarchy with its weights, and if it fits one, its plan.
 */
#ifndef NCG_NETWORK_NETWORK_H
#define NCG_NETWORK_NETWORK_H

#include "neocog/network/hierarchy.h"

typedef struct {
    int filter;           /* the S-layer; its V-layer is before it and its C-layer after */
    float *a, *b, *theta; /* the plan's, writable; the last two only if it is divisive */
} ncg_stage;

typedef struct {
    ncg_arena arena; /* holds all that is pointed to */
    const char *text;
    const char *name;
    ncg_hierarchy hierarchy;
    ncg_readout_kind readout; /* none, for a classifier that the plan lacks */

    /* The rest is zeros unless the hierarchy is planned. The two share their weights. */
    ncg_plan plan;
    int stage_count;
    ncg_stage stages[NCG_MAX_STAGES];
    float *mix; /* the plan's, writable; NULL without that layer */
    float mix_ridge;
} ncg_network;

static inline bool ncg_runs_on_graph(const ncg_network *network)
{
    return network->hierarchy.level_count > 0 && !network->hierarchy.planned;
}

/* Adds the text of a built-in description, or of a file, to an empty buffer. */
neocog_status ncg_read_description(const char *name, ncg_buffer *text, ncg_error *error);

/* Compiles a description. The weights start at zero, each θ at ½, and the plan has no read-out.
 * `origin` names the text in messages. After a failure there is nothing to release. */
neocog_status ncg_network_compile(ncg_network *network, const char *text, const char *origin,
                                  ncg_error *error);
/* The same for a built-in network's name or a file's path. */
neocog_status ncg_network_load(ncg_network *network, const char *name, ncg_error *error);
/* The same for the chapter's network with other numbers of planes in its three stages. */
enum { NCG_CHAPTER_STAGES = 3 };
neocog_status ncg_network_chapter(ncg_network *network, const int planes[NCG_CHAPTER_STAGES],
                                  const char *origin, ncg_error *error);
/* With the weights, without the read-out. */
neocog_status ncg_network_copy(ncg_network *copy, const ncg_network *network, ncg_error *error);
/* Sets to zero the weights of a plane of the last stage, so that it never answers. */
void ncg_network_clear_plane(ncg_network *network, int plane);
void ncg_network_release(ncg_network *network);

static inline const ncg_layer *ncg_stage_filter(const ncg_network *network, int stage)
{
    return &network->plan.layers[network->stages[stage].filter];
}

/* How many numbers are in a filter's `a`. */
static inline size_t ncg_layer_weights(const ncg_plan *plan, const ncg_layer *layer)
{
    return (size_t)layer->planes * ncg_plan_connections(plan, layer);
}

/* A planned network's learned arrays in a fixed order: each stage's a, b and θ, then the mix. */
enum { NCG_MAX_WEIGHT_ARRAYS = 3 * NCG_MAX_STAGES + 1 };
int ncg_network_weights(const ncg_network *network, ncg_weights arrays[NCG_MAX_WEIGHT_ARRAYS]);

/* Refuses weights from a file that the equations cannot take: not finite, too large, a negative b,
 * or a θ not between 0 and 1. `stage` counts from 0. */
neocog_status ncg_stage_check(const ncg_network *network, int stage, const char *origin,
                              ncg_error *error);

#endif

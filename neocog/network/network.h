/* A network: its description compiled to a plan, how each part learns, and its weights. */
#ifndef NCG_NETWORK_NETWORK_H
#define NCG_NETWORK_NETWORK_H

#include "base/memory.h"
#include "kernels/neocognitron/plan.h"

enum {
    NCG_MAX_LAYER_CELLS = 1 << 20,
    NCG_MAX_WEIGHTS = 1 << 24,
    NCG_MAX_FEATURES = 1 << 15, /* in the last layer */
};

/* The chapter's rule, for divisive S-cells. */
typedef struct {
    float rate;       /* q */
    bool centre_only; /* learn from the centre column alone */
    float active;     /* the share of cells that the recognition θ leaves answering */
} ncg_seed_cells;

/* Competition among whitened windows, for subtractive S-cells. With no samples, they learn nothing
 * and keep random weights. */
typedef struct {
    int samples, rounds;
    float ridge;
} ncg_whitened_windows;

typedef struct {
    int filter;           /* the S-layer; its V-layer is before it and its C-layer after */
    float *a, *b, *theta; /* the plan's, writable; the last two only if it is divisive */
    union {
        ncg_seed_cells seed_cells;
        ncg_whitened_windows whitened_windows;
    };
} ncg_stage;

/* One of the small changes of pose under which each picture is enrolled. */
typedef struct {
    float dx, dy, zoom, angle, yaw, pitch;
} ncg_move;

enum { NCG_MAX_MOVES = 12, NCG_MAX_WHITENED_RANK = 1024 };

/* How the cosine read-out is fitted. */
typedef struct {
    int rank;     /* the most directions to whiten */
    float lambda; /* as a share of a view's mean squared distance from its person's mean */
    float ridge;  /* the smaller, the further a template turns from the other people */
    bool mirror;
    int move_count;
    ncg_move moves[NCG_MAX_MOVES];
} ncg_enrolment;

typedef struct {
    ncg_arena arena; /* holds all that is pointed to */
    const char *text;
    const char *name;
    ncg_plan plan;
    int stage_count;
    ncg_stage stages[NCG_MAX_STAGES];
    float *mix; /* the plan's, writable; NULL without that layer */
    float mix_ridge;
    ncg_readout_kind readout;
    ncg_enrolment enrolment; /* for the cosine read-out; else zeros */
} ncg_network;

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

/* The network's learned arrays in a fixed order: each stage's a, b and θ, then the mix. */
typedef struct {
    float *values;
    size_t count;
} ncg_weights;

enum { NCG_MAX_WEIGHT_ARRAYS = 3 * NCG_MAX_STAGES + 1 };
int ncg_network_weights(const ncg_network *network, ncg_weights arrays[NCG_MAX_WEIGHT_ARRAYS]);

/* Refuses weights from a file that the equations cannot take: not finite, too large, a negative b,
 * or a θ not between 0 and 1. `stage` counts from 0. */
neocog_status ncg_stage_check(const ncg_network *network, int stage, const char *origin,
                              ncg_error *error);

#endif

/* A perceptron's topology, from sizes such as 64-100-10 or from the text that docs/classic.md
 * describes. */
#ifndef NCG_CLASSIC_TOPOLOGY_H
#define NCG_CLASSIC_TOPOLOGY_H

#include "kernels/classic/mlp.h"

enum { NCG_MAX_TOPOLOGY_BYTES = 16 << 20, NCG_MAX_LAYER_NAME_BYTES = 40 };
enum { NCG_MAX_NEURONS = 65536, NCG_MAX_DELAY = 256, NCG_MAX_WEIGHTS = 1 << 26 };

/* Neurons of a layer, counted from 0. */
typedef struct {
    int layer, first, end;
} ncg_neurons;

/* What one line joins. All lines with the same layers and delay make one link. */
typedef struct {
    ncg_neurons from, to;
    int link;
} ncg_bundle;

typedef struct {
    ncg_mlp_net net;
    char names[NCG_MLP_MAX_LAYERS][NCG_MAX_LAYER_NAME_BYTES];
    const char *source; /* for messages */
    const char *text;
    ncg_bundle *bundles;
    size_t bundle_count;
    bool sparse; /* some line names neurons */
} ncg_topology;

/* `activation` is for hidden layers that name none, and may be NULL. The result lies in the arena,
 * and points to `source` and `text`. */
neocog_status ncg_topology_parse(const char *source, const char *text, const char *activation,
                                 ncg_arena *arena, ncg_topology **topology, ncg_error *error);
/* From sizes, or from a file's path. */
neocog_status ncg_topology_read(const char *given, const char *activation, ncg_arena *arena,
                                ncg_topology **topology, ncg_error *error);

/* Sets to 1 the weights that exist, among zeros. */
void ncg_topology_mask(const ncg_topology *topology, float *mask);

const char *ncg_mlp_function_name(ncg_mlp_function function);

/* ---- Between reading the lines and topology_order.c ---- */

typedef struct {
    int layers[NCG_MLP_MAX_LAYERS], links[NCG_MLP_MAX_LINKS];
} ncg_topology_lines;

/* Refuses what cannot run, puts the layers in the order of their work, and lays out the weights. */
neocog_status ncg_topology_order(ncg_topology *topology, const ncg_topology_lines *lines,
                                 ncg_error *error);

#endif

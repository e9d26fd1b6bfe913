/* From a hierarchy to a graph. Its input is a picture, [1, planes, height, width], from 0 to 1. Its
 * output is the cells of one level, map after map. */
#ifndef NCG_NETWORK_TO_GRAPH_H
#define NCG_NETWORK_TO_GRAPH_H

#include "neocog/network/hierarchy.h"
#include "neocog/network/nodes.h"

/* The graph has its own copy of the weights. A failure leaves nothing to release. */
neocog_status ncg_hierarchy_graph(const ncg_hierarchy *hierarchy, int level, int width,
                                  ncg_graph *graph, ncg_error *error);

/* The graph for the widest picture serves every width but those so narrow that some map is empty or
 * padded. Those need graphs of their own. */
bool ncg_is_too_narrow(const ncg_hierarchy *hierarchy, int level, int width);

/* The rest is for the files that write each kind of level. */

/* A map, and the value that holds its cells. */
typedef struct {
    int value;
    ncg_map map;
} ncg_cells;

/* Each sets the value of every one of `own` that has cells, from the maps of the level below. */
void ncg_graph_add_filter(ncg_nodes *self, const ncg_level *level, const ncg_cells *below,
                          ncg_cells *own);
void ncg_graph_add_pool(ncg_nodes *self, const ncg_level *level, const ncg_cells *below,
                        ncg_cells *own);

/* A filter of distances and the pool of their least, in one node that stores no distance. */
int ncg_graph_add_least_distances(ncg_nodes *self, const ncg_level *filter, const ncg_cells *below);

/* The cells with all that the windows reach past their edge, each window widened by `margin`. */
int ncg_graph_add_border(ncg_nodes *self, const ncg_level *level, ncg_spacing windows, int margin,
                         ncg_cells cells);
/* A convolution over such windows, in `groups` of planes. */
int ncg_graph_add_windowed(ncg_nodes *self, const ncg_level *level, ncg_spacing windows, int margin,
                           ncg_cells cells, int weights, int groups);
/* The same table for each plane, times a factor, as the weights of a convolution by plane. */
int ncg_graph_add_table(ncg_nodes *self, const float *table, int rows, int columns, int planes,
                        float factor);

/* For a level with a `side`, from what windows at every place give: those that the level has. With
 * placed Gaussians it takes the map `below` itself, and weighs it. */
int ncg_graph_add_spread(ncg_nodes *self, const ncg_level *level, ncg_map below, int value);

#endif

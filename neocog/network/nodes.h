/* Writing a graph, node by node. Values are their indices. Without memory the functions do nothing,
 * and ncg_finish_graph() says so. */
#ifndef NCG_NETWORK_NODES_H
#define NCG_NETWORK_NODES_H

#include "kernels/graph/graph.h"

/* Set `graph`, which is all zeros, and `name`. */
typedef struct {
    ncg_graph *graph;
    const char *name; /* for the nodes that follow; it lives as long as the graph */
    ncg_buffer values, nodes;
} ncg_nodes;

int ncg_graph_add_input(ncg_nodes *self, ncg_shape shape);

/* A constant of zeros, for the caller to fill; `*values` is NULL without memory. */
int ncg_graph_add_zeros(ncg_nodes *self, ncg_shape shape, float **values);
int ncg_graph_add_constant(ncg_nodes *self, ncg_shape shape, const float *values);
int ncg_graph_add_number(ncg_nodes *self, double number);

/* Returns the node's output. */
int ncg_graph_add_node(ncg_nodes *self, const char *operator_name, const int *inputs, int count);
#define NCG_NODE(self, operator_name, ...)                                                         \
    ncg_graph_add_node((self), (operator_name), (const int[]){__VA_ARGS__},                        \
                       (int)(sizeof((const int[]){__VA_ARGS__}) / sizeof(int)))

/* Each gives the last node an attribute. The names and the text are literals. */
void ncg_set_integers(ncg_nodes *self, const char *name, const int64_t *integers, int count);
#define NCG_SET_INTEGERS(self, name, ...)                                                          \
    ncg_set_integers((self), (name), (const int64_t[]){__VA_ARGS__},                               \
                     (int)(sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t)))
void ncg_set_float(ncg_nodes *self, const char *name, float number);
void ncg_set_text(ncg_nodes *self, const char *name, const char *text);

/* The graph's input is its first value. A failure leaves nothing to release. */
neocog_status ncg_finish_graph(ncg_nodes *self, int output, ncg_error *error);

#endif

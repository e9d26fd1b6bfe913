/* dlib's layers, each read from a stream and added to a graph as ONNX's operators. */
#ifndef NCG_NETWORK_DLIB_LAYERS_H
#define NCG_NETWORK_DLIB_LAYERS_H

#include "neocog/network/dlib/stream.h"

/* The most that one layer, or the input, adds to a graph. */
enum { NCG_DLIB_LAYER_NODES = 3, NCG_DLIB_LAYER_VALUES = 6 };

/* A value of the graph that depends on the input. Its sides are followed here because dlib adds
 * arrays of different shapes, where ONNX must be told how to pad them. */
typedef struct {
    int value; /* its index */
    int planes, rows, columns;
} ncg_dlib_array;

typedef struct {
    ncg_dlib_stream stream;
    ncg_graph *graph;
    ncg_value *values; /* the graph's, with room for all */
    ncg_node *nodes;
    ncg_dlib_array top;    /* what the next layer reads */
    ncg_dlib_array tagged; /* what add_prev adds to that; without planes if there is none */
} ncg_dlib_reader;

/* Each reads what follows the record's name. A failure is a fault of the stream, or a failed
 * arena. */
void ncg_dlib_read_input(ncg_dlib_reader *reader);
/* False if no layer has that name. */
bool ncg_dlib_read_layer(ncg_dlib_reader *reader, const char *name);

#endif

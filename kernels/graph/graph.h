/* A graph: a network as its author wrote it, in ONNX's terms. Nodes apply operators to values.
 *
 * A graph knows the shapes of its constants, and perhaps of its inputs. It never changes, so
 * threads may share it. To run it, compile it for inputs of one shape (compile.h). */
#ifndef NCG_KERNELS_GRAPH_GRAPH_H
#define NCG_KERNELS_GRAPH_GRAPH_H

#include <stdint.h>

#include "base/memory.h"
#include "kernels/graph/shape.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    NCG_MAX_NODES = 20000,
    NCG_MAX_NODE_INPUTS = 256,
    NCG_MAX_GRAPH_PORTS = 64, /* inputs of a graph, and outputs */
    NCG_MAX_OPSET = 21,
    NCG_ABSENT = -1 /* in place of a value's index: an optional input that is left out */
};

/* Every real type is held as float, and every whole type, truth values too, as int64_t. */
typedef enum { NCG_FLOAT, NCG_INTEGER } ncg_type;

static inline size_t ncg_type_bytes(ncg_type type)
{
    return type == NCG_FLOAT ? sizeof(float) : sizeof(int64_t);
}

/* Constants stay where their file has them, which may be at any address. */
typedef float ncg_unaligned_float __attribute__((aligned(1)));
typedef int64_t ncg_unaligned_integer __attribute__((aligned(1)));

typedef struct {
    const char *name;
    ncg_type type;
    ncg_shape shape;    /* of a constant or an input; an input's rank is NCG_OPEN if unknown */
    const void *values; /* a constant's, in row-major order; else NULL */
} ncg_value;

/* One number is a list of one. */
typedef struct {
    const char *name;
    int count; /* of `integers` or `floats`; the other is NULL */
    const int64_t *integers;
    const float *floats;
    const char *text;        /* or NULL */
    const ncg_value *tensor; /* or NULL */
} ncg_attribute;

typedef struct ncg_operator ncg_operator; /* operators.h */

typedef struct {
    const char *name;
    const ncg_operator *op;
    int input_count;
    const int *inputs; /* indices of values */
    int output;
    int attribute_count;
    const ncg_attribute *attributes;
} ncg_node;

/* A file that is mapped, read-only, and holds constants. */
typedef struct ncg_mapping {
    const void *bytes;
    size_t size;
    const struct ncg_mapping *next;
} ncg_mapping;

typedef struct {
    int opset;
    int value_count, node_count, input_count, output_count;
    const ncg_value *values;
    const ncg_node *nodes;       /* each after those whose outputs it reads */
    const int *inputs, *outputs; /* indices of values */
    const ncg_mapping *mappings;
    struct ncg_packed *packed; /* packed.h: the one thing that is added as it runs */
    ncg_arena arena;           /* holds all of the above but that, and the mapped bytes */
} ncg_graph;

/* Unmaps its files, too. A graph of all zeros may be released. */
void ncg_graph_release(ncg_graph *graph);

/* The index of the value of that name, or NCG_ABSENT. */
int ncg_graph_find(const ncg_graph *graph, const char *name);

/* Says that these bytes of a constant have been copied, so that memory need not hold them twice. If
 * they lie in a mapped file their pages are given back, to be read again on demand. */
void ncg_graph_evict(const ncg_graph *graph, const void *bytes, size_t size);

#ifdef __cplusplus
}
#endif
#endif

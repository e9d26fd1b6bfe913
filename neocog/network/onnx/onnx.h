/* Reading an ONNX file as a graph. A file of dlib's is told by its content, and goes to dlib.h. */
#ifndef NCG_NETWORK_ONNX_H
#define NCG_NETWORK_ONNX_H

#include "kernels/graph/graph.h"

/* Limits, beside those of graph.h and shape.h. The first is Protocol Buffers' own; weights in other
 * files do not count. */
#define NCG_MAX_ONNX_BYTES ((size_t)INT32_MAX)
#define NCG_MAX_CONVERTED_BYTES ((size_t)2 << 30) /* of the constants that cannot stay in place */
enum {
    NCG_MAX_INITIALIZERS = 100000,
    NCG_MAX_NODE_ATTRIBUTES = 32,
    NCG_MAX_PROPERTIES = 1024,
    NCG_MAX_WEIGHT_FILES = 1024,
    NCG_MAX_ONNX_NAME_BYTES = 4096
};

/* One of the file's metadata_props. */
typedef struct {
    const char *key, *value;
} ncg_property;

/* The graph's arena holds all the rest, so ncg_graph_release(&model.graph) releases the whole. No
 * text is NULL. Names are UTF-8 without control characters; properties are as the file has them. */
typedef struct {
    ncg_graph graph;
    const char *producer, *producer_version;
    int property_count;
    const ncg_property *properties;
} ncg_onnx;

/* The file is mapped, and must not be changed while the graph lives; a pipe is read into memory.
 * Weights may lie in other files in its folder, or below. A failure leaves nothing to release. */
neocog_status ncg_onnx_read(const char *path, ncg_onnx *model, ncg_error *error);

/* The same from bytes, which outlive the graph and hold all its weights. `name` is for messages. */
neocog_status ncg_onnx_parse(const void *bytes, size_t size, const char *name, ncg_onnx *model,
                             ncg_error *error);

/* The value of a property, or NULL. */
const char *ncg_onnx_property(const ncg_onnx *model, const char *key);

/* One TensorProto, such as a .pb file holds. The bytes and the arena outlive the value. */
neocog_status ncg_onnx_parse_tensor(const void *bytes, size_t size, ncg_arena *arena,
                                    ncg_value *value, ncg_error *error);

#endif

/* neocog: running exported networks, and classifying pictures with them.
 *
 * What neocog.h says of errors, ownership, threads and growth holds here too. A graph is like a
 * model: it never changes, and any number of threads may share one. */
#ifndef NEOCOG_GRAPH_H
#define NEOCOG_GRAPH_H

#include "neocog.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define NEOCOG_MAX_RANK 6
/* In place of a dimension that the caller chooses, or of a rank that is not known. */
#define NEOCOG_OPEN (-1)

typedef struct neocog_shape {
    int rank;
    int dims[NEOCOG_MAX_RANK];
} neocog_shape;

/* ---- Graphs ------------------------------------------------------------------------------ */

typedef struct neocog_graph neocog_graph; /* from an ONNX file, or dlib's face ResNet */

/* The file is mapped into memory: do not write to it while the graph lives. If it tells the shapes
 * of its inputs, every node's shapes are checked now; otherwise when it first runs. */
neocog_status neocog_graph_load(neocog_context *context, const char *path, neocog_graph **graph);
/* The same from a file's bytes, which hold all its weights. */
neocog_status neocog_graph_from_bytes(neocog_context *context, const void *bytes, size_t size,
                                      neocog_graph **graph);
/* A context that has prepared the graph keeps it alive for as long as it stays prepared. */
void neocog_graph_free(neocog_graph *graph);

/* A named tensor: an input, a constant, or what a node makes. */
typedef struct neocog_value {
    const char *name;
    const char *operator_name; /* of the node that makes it; "" for an input or a constant */
    neocog_shape shape; /* of inputs, constants and outputs, as far as it is known at loading */
} neocog_value;

/* Each gives NULL past the end. */
const neocog_value *neocog_graph_input(const neocog_graph *graph, int index);
const neocog_value *neocog_graph_output(const neocog_graph *graph, int index);
const neocog_value *neocog_graph_value(const neocog_graph *graph, int index);
const char *neocog_graph_metadata_key(const neocog_graph *graph, int index);

/* NULL if the file has no such key. The text is as the file has it, and may not be UTF-8. */
const char *neocog_graph_metadata(const neocog_graph *graph, const char *key);

/* ---- Running a graph on arrays ----------------------------------------------------------- */

typedef struct neocog_array {
    const char *name; /* NULL: the graph's own input or output of the same index */
    neocog_shape shape;
    float *values; /* row-major; an input's are only read */
} neocog_array;

/* Where the network keeps the slices of its inputs' first axis apart, that axis is a batch of any
 * length, even if the file says 1. */
typedef struct neocog_graph_call {
    size_t size;
    const neocog_array *inputs; /* one for each of the graph's */
    int input_count;
    neocog_array *outputs; /* any values of the graph; only what they need is computed */
    int output_count;
    neocog_memory memory; /* where all the arrays' values lie */
} neocog_graph_call;

/* Sets each output's shape, so that you can make room for it. It reads no values. */
neocog_status neocog_graph_shapes(neocog_context *context, const neocog_graph *graph,
                                  const neocog_graph_call *call);

/* Fills the outputs, whose shapes must be those that neocog_graph_shapes() gives.
 *
 * The first call packs the weights for the back end. A context keeps the last six networks that it
 * has so prepared, until neocog_set(): one for each graph, shape of its inputs (but for the batch)
 * and choice of outputs. neocog_expect() tells `auto` how many pictures will follow. */
neocog_status neocog_graph_run(neocog_context *context, const neocog_graph *graph,
                               const neocog_graph_call *call);

/* Nodes that run as one. Their names and operators are joined by "+". */
typedef struct neocog_graph_layer {
    const char *name, *operators;
    const char *kernel; /* what ran it, in a word or two */
    neocog_shape shape; /* of its output, for one picture */
    double seconds;     /* for the whole batch; by CUDA events on a GPU */
    double operations;  /* multiplications and additions for the batch, as plain loops do them */
} neocog_graph_layer;

/* As neocog_graph_run(), and times each layer. */
neocog_status neocog_graph_profile(neocog_context *context, const neocog_graph *graph,
                                   const neocog_graph_call *call);
/* A layer of the last run that this context timed; NULL past the end. It lives until the next such
 * run, or neocog_set(). */
const neocog_graph_layer *neocog_graph_timed_layer(const neocog_context *context, int index);

/* ---- Classifying pictures ---------------------------------------------------------------- */

/* How a picture becomes the network's input. A setting that is NULL follows `inputs`; without that,
 * the file's metadata (input_mean, input_std and so on); and without that, "imagenet". */
typedef struct neocog_classify_options {
    size_t size;
    int top;            /* candidates for each picture; default 5 */
    int layers;         /* nonzero: run each picture alone, for neocog_graph_timed_layer() */
    const char *labels; /* a file of the classes' names; default: the metadata's `labels` */

    const char *inputs;   /* "imagenet", "caffe" or "unit": the usual values of the next four */
    const char *mean;     /* "127.5", or "123.7,116.3,103.5" in the order of the network's planes */
    const char *std;      /* likewise: the network gets (pixel − mean) / std, of pixels to 255 */
    const char *channels; /* "rgb" or "bgr" */
    const char *fit;      /* "stretch", or "crop" to keep the middle */
    const char *crop;     /* the share of the fitted picture's sides that is kept; default "1" */
    const char *filter;   /* for resizing: "bilinear" (the default) or "bicubic" */
    const char *sides;    /* "224" or "320x240", where the file leaves them open */
} neocog_classify_options;

typedef struct neocog_class {
    int32_t index;
    float score;       /* a probability */
    const char *label; /* NULL if there are no labels */
} neocog_class;

/* One picture's outcome. It lives until the callback returns. */
typedef struct neocog_classification {
    size_t index;     /* counted over all the inputs */
    const char *file; /* NULL for a picture in memory */
    neocog_status status;
    const char *error; /* NULL unless this picture failed; then both counts are 0 */
    int candidate_count;
    const neocog_class *candidates; /* best first */
    int class_count;
    const float *scores; /* of every class */
} neocog_classification;

/* Called for each picture in input order. Return nonzero to end with NEOCOG_CANCELLED. */
typedef int (*neocog_classification_fn)(void *user, const neocog_classification *result);

/* Classifies pictures, folders and lists by the graph's first output, decoding on all threads and
 * in constant memory. A picture that fails is a result, not a failure of the call. */
neocog_status neocog_classify_files(neocog_context *context, const neocog_graph *graph,
                                    const char *const *inputs, size_t count,
                                    const neocog_classify_options *options,
                                    neocog_classification_fn callback, void *user);
neocog_status neocog_classify_images(neocog_context *context, const neocog_graph *graph,
                                     const neocog_image *images, size_t count,
                                     const neocog_classify_options *options,
                                     neocog_classification_fn callback, void *user);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif

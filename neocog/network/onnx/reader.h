/* What the files of the ONNX reader share. Their messages say what is wrong; each caller puts the
 * place before that, so that the user reads "FILE: node NAME: attribute NAME: cause; remedy". */
#ifndef NCG_NETWORK_ONNX_READER_H
#define NCG_NETWORK_ONNX_READER_H

#include "neocog/network/onnx/fields.h"
#include "neocog/network/onnx/onnx.h"
#include "neocog/network/onnx/protobuf.h"

typedef struct {
    ncg_bytes location; /* as the model names it */
    ncg_bytes contents;
} ncg_weight_file;

typedef struct {
    const char *path; /* of the model; NULL if it is in no folder */
    ncg_arena *arena;
    const ncg_mapping *mappings;
    ncg_weight_file *weight_files;
    int weight_file_count;
    size_t converted_bytes;
    ncg_error *error;
} ncg_onnx_reader;

/* Fails with a cause, as for printf, and the remedy for a file that breaks ONNX's rules. */
#define ncg_onnx_damaged(reader, ...)                                                              \
    (ncg_set_error((reader)->error, __VA_ARGS__),                                                  \
     ncg_fail((reader)->error, NEOCOG_ERROR_FORMAT, "%s; export the network again",                \
              (reader)->error->text))

/* ---- names.c ---- */

typedef struct {
    char text[160];
} ncg_label;

/* A name for people to read: printable, and shortened if it is long. */
ncg_label ncg_onnx_label(ncg_bytes name);
/* A node's own name, or else that of its output. */
ncg_label ncg_onnx_node_label(ncg_bytes node);
/* A whole name, printable, in the arena. */
neocog_status ncg_onnx_keep_name(ncg_onnx_reader *reader, ncg_bytes name, const char **kept);
/* Any text as it is, in the arena; NULL without memory. */
const char *ncg_onnx_keep_text(ncg_onnx_reader *reader, ncg_bytes text);
/* If `status` is a failure, puts "KIND NAME: " before its message. Returns `status`. */
neocog_status ncg_onnx_within(ncg_onnx_reader *reader, neocog_status status, const char *kind,
                              ncg_bytes name);
neocog_status ncg_onnx_within_node(ncg_onnx_reader *reader, neocog_status status, ncg_bytes node);
/* Names the first node that reads the constant, too. */
neocog_status ncg_onnx_within_constant(ncg_onnx_reader *reader, neocog_status status,
                                       ncg_bytes graph, ncg_bytes name);
/* Fails if there are more than `most` of those `things`. */
neocog_status ncg_onnx_limit(ncg_onnx_reader *reader, size_t count, size_t most,
                             const char *things);

/* ---- damage.c ---- */

/* Checks that the bytes are a model, and that each message in it that we read is whole. */
neocog_status ncg_onnx_check_structure(ncg_onnx_reader *reader, ncg_bytes model);

/* ---- files.c ---- */

/* Maps the model's file, or reads a pipe. Unlike the others, its message begins with the path. */
neocog_status ncg_onnx_open(ncg_onnx_reader *reader, const char *path, ncg_bytes *contents);
/* The `size` bytes of a tensor that lies in another file. */
neocog_status ncg_onnx_external_data(ncg_onnx_reader *reader, ncg_bytes tensor, size_t size,
                                     ncg_bytes *data);

/* ---- tensor.c ---- */

/* These two set all of a value but its name. */
neocog_status ncg_onnx_read_tensor(ncg_onnx_reader *reader, ncg_bytes tensor, ncg_value *value);
neocog_status ncg_onnx_read_input(ncg_onnx_reader *reader, ncg_bytes port, ncg_value *value);
/* Memory for numbers, counted against NCG_MAX_CONVERTED_BYTES. */
neocog_status ncg_onnx_take_numbers(ncg_onnx_reader *reader, size_t bytes, void **numbers);

/* ---- node.c ---- */

/* Whether it is the domain of ONNX's own operators. */
bool ncg_onnx_is_standard(ncg_bytes domain);
/* Fails if any operator is not in the table, and names them all. */
neocog_status ncg_onnx_check_operators(ncg_onnx_reader *reader, ncg_bytes graph);
/* Sets the name, the operator and the attributes. */
neocog_status ncg_onnx_read_node(ncg_onnx_reader *reader, ncg_bytes message, ncg_node *node);

/* ---- order.c ---- */

/* Puts each node after those whose outputs it reads; nodes that are so already keep their order.
 * Node i must make the value `first_output` + i, and no node any value below. */
neocog_status ncg_onnx_sort_nodes(ncg_onnx_reader *reader, ncg_node *nodes, int count,
                                  int first_output);

/* ---- graph.c ---- */

/* Sets the values, the nodes, the inputs and the outputs. */
neocog_status ncg_onnx_read_graph(ncg_onnx_reader *reader, ncg_bytes message, ncg_graph *graph);

#endif

/* Telling a whole ONNX file from one that is cut short, damaged or of another kind, and saying
 * where the fault lies. After this check the rest of the reader may take each message as whole. */
#include <string.h>

#include "neocog/network/onnx/reader.h"

/* The fields of a message that are messages themselves. A list ends with the number 0. None of them
 * leads back to itself, so checking them recurses only as deep as this table. */
typedef struct nested_field {
    int number;
    const struct nested_field *inside;
} nested_field;

static const nested_field in_leaf[] = {{0}};
static const nested_field in_shape[] = {{ONNX_SHAPE_DIMENSION, in_leaf}, {0}};
static const nested_field in_array[] = {{ONNX_ARRAY_SHAPE, in_shape}, {0}};
static const nested_field in_type[] = {{ONNX_TYPE_ARRAY, in_array}, {0}};
static const nested_field in_port[] = {{ONNX_PORT_TYPE, in_type}, {0}};
static const nested_field in_tensor[] = {{ONNX_TENSOR_EXTERNAL_ENTRY, in_leaf}, {0}};
static const nested_field in_attribute[] = {{ONNX_ATTRIBUTE_TENSOR, in_tensor}, {0}};
static const nested_field in_node[] = {{ONNX_NODE_ATTRIBUTE, in_attribute}, {0}};
static const nested_field in_graph[] = {{ONNX_GRAPH_NODE, in_node},
                                        {ONNX_GRAPH_INITIALIZER, in_tensor},
                                        {ONNX_GRAPH_INPUT, in_port},
                                        {ONNX_GRAPH_OUTPUT, in_port},
                                        {0}};
static const nested_field in_model[] = {
    {ONNX_MODEL_GRAPH, in_graph}, {ONNX_MODEL_OPSET, in_leaf}, {ONNX_MODEL_PROPERTY, in_leaf}, {0}};

/* Finds the first field that is not whole, or that holds one. NCG_FIELD_NONE if there is none. */
static ncg_field_result find_fault(ncg_bytes message, const nested_field *nested, ncg_field *field)
{
    ncg_field_result result;
    while ((result = ncg_pb_field(&message, field)) == NCG_FIELD_READ) {
        for (const nested_field *each = nested; each->number; each++) {
            ncg_field inner;
            if (field->number == (uint64_t)each->number &&
                find_fault(field->bytes, each->inside, &inner) != NCG_FIELD_NONE) {
                return NCG_FIELD_BAD;
            }
        }
    }
    return result;
}

/* Puts the place of a graph's fault before the message. */
static void locate(ncg_onnx_reader *reader, ncg_bytes graph)
{
    ncg_field fault;
    find_fault(graph, in_graph, &fault);
    if (fault.number == ONNX_GRAPH_NODE && ncg_pb_bytes(fault.bytes, ONNX_NODE_OUTPUT).data) {
        ncg_onnx_within_node(reader, NEOCOG_ERROR_FORMAT, fault.bytes);
        return;
    }
    ncg_bytes constant = ncg_pb_bytes(fault.bytes, ONNX_TENSOR_NAME);
    if (fault.number == ONNX_GRAPH_INITIALIZER && constant.size > 0) {
        ncg_onnx_within_constant(reader, NEOCOG_ERROR_FORMAT, graph, constant);
        return;
    }
    if (fault.bytes.data) {
        graph.size = (size_t)(fault.bytes.data - graph.data);
    }
    ncg_bytes last_whole = ncg_pb_bytes(graph, ONNX_GRAPH_NODE);
    if (last_whole.data) {
        ncg_onnx_within_node(reader, NEOCOG_ERROR_FORMAT, last_whole);
        ncg_set_error(reader->error, "after %s", reader->error->text);
    }
}

/* What people give by mistake, known by its first bytes. NULL for anything else. */
static const char *other_kind(ncg_bytes file)
{
    static const struct {
        size_t offset;
        const char *mark, *message;
    } kinds[] = {
        {0, "version https://git-lfs",
         "a Git LFS pointer, not the network itself; fetch that with `git lfs pull`"},
        {0, "\x89HDF",
         "a Keras (HDF5) file, not ONNX; export it with model.export(format=\"onnx\")"},
        {0, "PK\3\4",
         "a ZIP archive, as PyTorch and Keras save, not ONNX; export the network with "
         "torch.onnx.export() or model.export(format=\"onnx\")"},
        {0, "\x80\2", "a PyTorch (pickle) file, not ONNX; export it with torch.onnx.export()"},
        {0, "\x80\4", "a Python pickle, not ONNX; export the network to ONNX"},
        {4, "TFL3", "a TensorFlow Lite file, not ONNX; convert it with tf2onnx"},
        {8, "{\"", "weights alone (safetensors), not ONNX; export the network to ONNX"},
        {0, "\x1f\x8b", "compressed with gzip; unpack it first"},
        {0, "<!", "a web page, not ONNX; download the file itself"},
    };
    for (size_t i = 0; i < NCG_COUNT(kinds); i++) {
        size_t length = strlen(kinds[i].mark);
        if (file.size >= kinds[i].offset + length &&
            memcmp(file.data + kinds[i].offset, kinds[i].mark, length) == 0) {
            return kinds[i].message;
        }
    }
    return NULL;
}

neocog_status ncg_onnx_check_structure(ncg_onnx_reader *reader, ncg_bytes model)
{
    static const char remedy[] = "download or export it again";
    ncg_field fault;
    ncg_field_result result = find_fault(model, in_model, &fault);
    if (result == NCG_FIELD_NONE && ncg_pb_bytes(model, ONNX_MODEL_GRAPH).data) {
        return NEOCOG_OK;
    }
    if (model.size == 0) {
        return ncg_fail(reader->error, NEOCOG_ERROR_FORMAT, "the file is empty; %s", remedy);
    }
    /* Every writer begins with the version of the format. */
    const char *other = other_kind(model);
    if (other || model.data[0] != ONNX_MODEL_IR_VERSION << 3) {
        return ncg_fail(reader->error, NEOCOG_ERROR_FORMAT, "%s",
                        other ? other : "not an ONNX file; export the network to ONNX");
    }
    bool past_graph = fault.number != ONNX_MODEL_GRAPH && ncg_pb_count(model, ONNX_MODEL_GRAPH) > 0;
    ncg_set_error(reader->error, "the file is %s%s; %s",
                  result == NCG_FIELD_BAD ? "damaged" : "cut short",
                  past_graph ? " after its last node" : "", remedy);
    if (fault.number == ONNX_MODEL_GRAPH) {
        locate(reader, fault.bytes);
    }
    return NEOCOG_ERROR_FORMAT;
}

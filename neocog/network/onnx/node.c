/* A node's operator and attributes. */
#include <string.h>

#include "kernels/graph/operators.h"
#include "neocog/network/onnx/reader.h"

bool ncg_onnx_is_standard(ncg_bytes domain)
{
    return domain.size == 0 || ncg_bytes_are(domain, "ai.onnx");
}

static const ncg_operator *find_operator(ncg_bytes node)
{
    if (!ncg_onnx_is_standard(ncg_pb_bytes(node, ONNX_NODE_DOMAIN))) {
        return NULL;
    }
    return ncg_operator_find(ncg_onnx_label(ncg_pb_bytes(node, ONNX_NODE_OPERATOR)).text);
}

/* Adds ", " and the node's operator to the list, unless it is there. */
static void list_operator(ncg_buffer *list, ncg_bytes node, bool with_node)
{
    ncg_bytes domain = ncg_pb_bytes(node, ONNX_NODE_DOMAIN);
    bool standard = ncg_onnx_is_standard(domain);
    char entry[2 * sizeof(ncg_label) + 4];
    snprintf(entry, sizeof entry, ", %s%s%s", standard ? "" : ncg_onnx_label(domain).text,
             standard ? "" : ".", ncg_onnx_label(ncg_pb_bytes(node, ONNX_NODE_OPERATOR)).text);
    size_t length = strlen(entry);
    for (const char *at = (const char *)list->data; at && (at = strstr(at, entry)); at += length) {
        if (strchr(", ", at[length])) {
            return;
        }
    }
    ncg_buffer_printf(list, "%s", entry);
    if (with_node) {
        ncg_buffer_printf(list, " (node \"%s\")", ncg_onnx_node_label(node).text);
    }
}

/* False if they do not all fit in a message. */
static bool list_unknown(ncg_buffer *list, ncg_bytes graph, bool with_nodes)
{
    list->size = 0;
    ncg_buffer_printf(list, "%s", "");
    NCG_PB_EACH(node, graph, ONNX_GRAPH_NODE)
    {
        if (list->size > NCG_MESSAGE_BYTES / 2) {
            return false;
        }
        if (!find_operator(node)) {
            list_operator(list, node, with_nodes);
        }
    }
    return true;
}

neocog_status ncg_onnx_check_operators(ncg_onnx_reader *reader, ncg_bytes graph)
{
    ncg_buffer list = {0};
    bool all = list_unknown(&list, graph, true) || list_unknown(&list, graph, false);
    neocog_status status = list.failed ? ncg_fail_memory(reader->error) : NEOCOG_OK;
    if (!list.failed && list.size > 0) {
        status = ncg_fail(reader->error, NEOCOG_ERROR_UNSUPPORTED,
                          "operators that are not supported: %s%s; export the network without them",
                          (const char *)list.data + strlen(", "), all ? "" : " and others");
    }
    ncg_buffer_release(&list);
    return status;
}

static neocog_status read_list(ncg_onnx_reader *reader, ncg_bytes message, int field,
                               ncg_attribute *attribute)
{
    bool real = field == ONNX_ATTRIBUTE_FLOAT || field == ONNX_ATTRIBUTE_FLOATS;
    size_t width = real ? sizeof(float) : sizeof(int64_t);
    ncg_pb_numbers list = {
        .rest = message, .number = field, .wire = real ? NCG_WIRE_32 : NCG_WIRE_VARINT};
    size_t count;
    if (!ncg_pb_count_numbers(list, &count)) {
        return ncg_onnx_damaged(reader, "its numbers are damaged");
    }
    /* A writer may leave out a single number that is zero. */
    if (field == ONNX_ATTRIBUTE_FLOAT || field == ONNX_ATTRIBUTE_INTEGER) {
        count = NCG_MAX(count, 1);
    }
    void *numbers;
    NCG_TRY(ncg_onnx_take_numbers(reader, count * width, &numbers));
    uint64_t bits;
    for (uint8_t *to = numbers; ncg_pb_next_number(&list, &bits); to += width) {
        memcpy(to, &bits, width);
    }
    attribute->count = (int)count;
    attribute->floats = real ? numbers : NULL;
    attribute->integers = real ? NULL : numbers;
    return NEOCOG_OK;
}

/* The oldest files give no type; there it is the field that is present. */
static int64_t value_field(ncg_bytes message)
{
    int64_t type = ncg_pb_integer(message, ONNX_ATTRIBUTE_TYPE, 0);
    if (type != 0) {
        return type < INT64_MAX ? type + 1 : 0;
    }
    for (ncg_field field; ncg_pb_field(&message, &field) == NCG_FIELD_READ;) {
        if (field.number >= ONNX_ATTRIBUTE_FLOAT && field.number <= ONNX_ATTRIBUTE_INTEGERS) {
            return (int64_t)field.number;
        }
    }
    return ONNX_ATTRIBUTE_INTEGERS;
}

static neocog_status read_attribute(ncg_onnx_reader *reader, ncg_bytes message,
                                    ncg_attribute *attribute)
{
    NCG_TRY(
        ncg_onnx_keep_name(reader, ncg_pb_bytes(message, ONNX_ATTRIBUTE_NAME), &attribute->name));
    int64_t field = value_field(message);
    switch (field) {
    case ONNX_ATTRIBUTE_FLOAT:
    case ONNX_ATTRIBUTE_FLOATS:
    case ONNX_ATTRIBUTE_INTEGER:
    case ONNX_ATTRIBUTE_INTEGERS:
        return read_list(reader, message, (int)field, attribute);
    case ONNX_ATTRIBUTE_TEXT:
        return ncg_onnx_keep_name(reader, ncg_pb_bytes(message, ONNX_ATTRIBUTE_TEXT),
                                  &attribute->text);
    case ONNX_ATTRIBUTE_TENSOR: {
        ncg_value *tensor = NCG_TAKE(reader->arena, ncg_value, 1);
        if (!tensor) {
            return ncg_fail_memory(reader->error);
        }
        tensor->name = attribute->name;
        attribute->tensor = tensor;
        return ncg_onnx_read_tensor(reader, ncg_pb_bytes(message, ONNX_ATTRIBUTE_TENSOR), tensor);
    }
    default:
        return ncg_fail(reader->error, NEOCOG_ERROR_UNSUPPORTED,
                        "it is not a number, a list of numbers, a word or a dense tensor; export "
                        "the network without it");
    }
}

neocog_status ncg_onnx_read_node(ncg_onnx_reader *reader, ncg_bytes message, ncg_node *node)
{
    size_t count = ncg_pb_count(message, ONNX_NODE_ATTRIBUTE);
    NCG_TRY(ncg_onnx_limit(reader, count, NCG_MAX_NODE_ATTRIBUTES, "attributes"));
    ncg_attribute *attributes = NCG_TAKE(reader->arena, ncg_attribute, count);
    node->name = ncg_arena_string(reader->arena, ncg_onnx_node_label(message).text);
    if (reader->arena->failed) {
        return ncg_fail_memory(reader->error);
    }
    node->op = find_operator(message);
    node->attributes = attributes;
    NCG_PB_EACH(each, message, ONNX_NODE_ATTRIBUTE)
    {
        neocog_status status = read_attribute(reader, each, &attributes[node->attribute_count++]);
        NCG_TRY(
            ncg_onnx_within(reader, status, "attribute", ncg_pb_bytes(each, ONNX_ATTRIBUTE_NAME)));
    }
    return NEOCOG_OK;
}

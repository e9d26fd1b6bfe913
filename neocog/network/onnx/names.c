/* A file's names and texts, made fit to keep and to show. */
#include <string.h>

#include "base/text.h"
#include "neocog/network/onnx/reader.h"

/* Copies whole characters, with "?" for each byte that could not be shown, while they fit in `room`
 * bytes. Returns the number copied. */
static size_t copy_printable(ncg_bytes name, char *to, size_t room)
{
    size_t used = 0;
    while (used < name.size) {
        uint32_t code = 0;
        size_t width = ncg_utf8_character(name.data + used, name.size - used, &code);
        bool printable = width > 0 && code >= 0x20 && (code < 0x7f || code >= 0xa0);
        width = printable ? width : 1;
        if (used + width > room) {
            break;
        }
        memcpy(to + used, printable ? (const char *)name.data + used : "?", width);
        used += width;
    }
    return used;
}

ncg_label ncg_onnx_label(ncg_bytes name)
{
    ncg_label label = {""};
    size_t used = copy_printable(name, label.text, sizeof label.text - sizeof "...");
    if (used < name.size) {
        memcpy(label.text + used, "...", sizeof "...");
    }
    return label;
}

ncg_label ncg_onnx_node_label(ncg_bytes node)
{
    ncg_bytes name = ncg_pb_bytes(node, ONNX_NODE_NAME);
    if (name.size == 0) {
        ncg_pb_next(&node, ONNX_NODE_OUTPUT, &name);
    }
    return name.size > 0 ? ncg_onnx_label(name) : (ncg_label){"?"};
}

neocog_status ncg_onnx_keep_name(ncg_onnx_reader *reader, ncg_bytes name, const char **kept)
{
    NCG_TRY(ncg_onnx_limit(reader, name.size, NCG_MAX_ONNX_NAME_BYTES, "bytes in a name"));
    char *copy = NCG_TAKE(reader->arena, char, name.size + 1);
    if (!copy) {
        return ncg_fail_memory(reader->error);
    }
    copy_printable(name, copy, name.size);
    *kept = copy;
    return NEOCOG_OK;
}

const char *ncg_onnx_keep_text(ncg_onnx_reader *reader, ncg_bytes text)
{
    char *copy = NCG_TAKE(reader->arena, char, text.size + 1);
    if (copy && text.size > 0) {
        memcpy(copy, text.data, text.size);
    }
    return copy;
}

neocog_status ncg_onnx_within(ncg_onnx_reader *reader, neocog_status status, const char *kind,
                              ncg_bytes name)
{
    if (status != NEOCOG_OK) {
        ncg_set_error(reader->error, "%s \"%s\": %s", kind, ncg_onnx_label(name).text,
                      reader->error->text);
    }
    return status;
}

neocog_status ncg_onnx_within_node(ncg_onnx_reader *reader, neocog_status status, ncg_bytes node)
{
    if (status != NEOCOG_OK) {
        ncg_bytes op = ncg_pb_bytes(node, ONNX_NODE_OPERATOR);
        ncg_set_error(reader->error, "node \"%s\" (%s): %s", ncg_onnx_node_label(node).text,
                      op.size > 0 ? ncg_onnx_label(op).text : "?", reader->error->text);
    }
    return status;
}

neocog_status ncg_onnx_within_constant(ncg_onnx_reader *reader, neocog_status status,
                                       ncg_bytes graph, ncg_bytes name)
{
    ncg_onnx_within(reader, status, "constant", name);
    NCG_PB_EACH(node, graph, ONNX_GRAPH_NODE)
    {
        NCG_PB_EACH(input, node, ONNX_NODE_INPUT)
        {
            if (ncg_bytes_compare(input, name) == 0) {
                return ncg_onnx_within_node(reader, status, node);
            }
        }
    }
    return status;
}

neocog_status ncg_onnx_limit(ncg_onnx_reader *reader, size_t count, size_t most, const char *things)
{
    if (count > most) {
        return ncg_fail(reader->error, NEOCOG_ERROR_LIMIT,
                        "%zu %s, where the limit is %zu; use a smaller or simpler network", count,
                        things, most);
    }
    return NEOCOG_OK;
}

/* What an ONNX model holds around its graph: the version of its operators, and its properties. */
#include <string.h>

#include "neocog/network/dlib/dlib.h"
#include "neocog/network/onnx/reader.h"

static neocog_status read_opset(ncg_onnx_reader *reader, ncg_bytes message, int *opset)
{
    /* Before version 3 of the format there was one set of operators, and no field for it. */
    if (ncg_pb_count(message, ONNX_MODEL_OPSET) == 0 &&
        ncg_pb_integer(message, ONNX_MODEL_IR_VERSION, 0) >= 3) {
        return ncg_fail(reader->error, NEOCOG_ERROR_FORMAT,
                        "the file is cut short after its last node, and names no opset; download "
                        "or export it again");
    }
    int64_t version = 1;
    NCG_PB_EACH(each, message, ONNX_MODEL_OPSET)
    {
        if (ncg_onnx_is_standard(ncg_pb_bytes(each, ONNX_OPSET_DOMAIN))) {
            version = ncg_pb_integer(each, ONNX_OPSET_VERSION, 0);
        }
    }
    if (version < 1 || version > NCG_MAX_OPSET) {
        return ncg_fail(reader->error, NEOCOG_ERROR_UNSUPPORTED,
                        "it uses opset %lld, and only 1 to %d are supported; export it with "
                        "opset_version=%d, or convert it with onnx.version_converter",
                        (long long)version, NCG_MAX_OPSET, NCG_MAX_OPSET);
    }
    *opset = (int)version;
    return NEOCOG_OK;
}

static neocog_status read_properties(ncg_onnx_reader *reader, ncg_bytes message, ncg_onnx *model)
{
    size_t count = ncg_pb_count(message, ONNX_MODEL_PROPERTY);
    NCG_TRY(ncg_onnx_limit(reader, count, NCG_MAX_PROPERTIES, "properties"));
    NCG_TRY(
        ncg_onnx_keep_name(reader, ncg_pb_bytes(message, ONNX_MODEL_PRODUCER), &model->producer));
    NCG_TRY(ncg_onnx_keep_name(reader, ncg_pb_bytes(message, ONNX_MODEL_PRODUCER_VERSION),
                               &model->producer_version));
    ncg_property *properties = NCG_TAKE(reader->arena, ncg_property, count);
    if (!properties) {
        return ncg_fail_memory(reader->error);
    }
    model->properties = properties;
    NCG_PB_EACH(entry, message, ONNX_MODEL_PROPERTY)
    {
        properties[model->property_count++] =
            (ncg_property){ncg_onnx_keep_text(reader, ncg_pb_bytes(entry, ONNX_ENTRY_KEY)),
                           ncg_onnx_keep_text(reader, ncg_pb_bytes(entry, ONNX_ENTRY_VALUE))};
    }
    return reader->arena->failed ? ncg_fail_memory(reader->error) : NEOCOG_OK;
}

static neocog_status read_model(ncg_onnx_reader *reader, ncg_bytes message, ncg_onnx *model)
{
    NCG_TRY(ncg_onnx_limit(reader, message.size, NCG_MAX_ONNX_BYTES, "bytes"));
    if (ncg_is_dlib(message.data, message.size)) {
        model->producer = "dlib";
        model->producer_version = "";
        return ncg_dlib_parse(message.data, message.size, &model->graph, reader->error);
    }
    NCG_TRY(ncg_onnx_check_structure(reader, message));
    NCG_TRY(read_opset(reader, message, &model->graph.opset));
    NCG_TRY(read_properties(reader, message, model));
    return ncg_onnx_read_graph(reader, ncg_pb_bytes(message, ONNX_MODEL_GRAPH), &model->graph);
}

static neocog_status read_or_release(ncg_onnx_reader *reader, ncg_bytes message, const char *name,
                                     ncg_onnx *model)
{
    neocog_status status = read_model(reader, message, model);
    model->graph.mappings = reader->mappings;
    if (status != NEOCOG_OK) {
        ncg_graph_release(&model->graph);
        *model = (ncg_onnx){0};
        ncg_set_error(reader->error, "%s: %s", name, reader->error->text);
    }
    return status;
}

neocog_status ncg_onnx_read(const char *path, ncg_onnx *model, ncg_error *error)
{
    *model = (ncg_onnx){0};
    ncg_onnx_reader reader = {.arena = &model->graph.arena, .error = error};
    ncg_bytes contents;
    neocog_status status = ncg_onnx_open(&reader, path, &contents);
    if (status != NEOCOG_OK) {
        ncg_arena_release(reader.arena);
        return status;
    }
    return read_or_release(&reader, contents, path, model);
}

neocog_status ncg_onnx_parse(const void *bytes, size_t size, const char *name, ncg_onnx *model,
                             ncg_error *error)
{
    *model = (ncg_onnx){0};
    ncg_onnx_reader reader = {.arena = &model->graph.arena, .error = error};
    return read_or_release(&reader, (ncg_bytes){bytes, size}, name, model);
}

const char *ncg_onnx_property(const ncg_onnx *model, const char *key)
{
    for (int i = 0; i < model->property_count; i++) {
        if (strcmp(model->properties[i].key, key) == 0) {
            return model->properties[i].value;
        }
    }
    return NULL;
}

neocog_status ncg_onnx_parse_tensor(const void *bytes, size_t size, ncg_arena *arena,
                                    ncg_value *value, ncg_error *error)
{
    ncg_onnx_reader reader = {.arena = arena, .error = error};
    ncg_bytes tensor = {bytes, size};
    *value = (ncg_value){0};
    NCG_TRY(ncg_onnx_keep_name(&reader, ncg_pb_bytes(tensor, ONNX_TENSOR_NAME), &value->name));
    return ncg_onnx_read_tensor(&reader, tensor, value);
}

/* A network of dlib's is a nest of C++ templates. Each writes its version, then the one inside it,
 * and then itself, so a file is
 *
 *   1, the loss
 *   the versions, from the last layer down: 2 for a layer, 1 for a tag or a skip, 3 for the first
 *   the input
 *   the layers, from the first up, each followed by what it kept from training
 *
 * Which tag a skip or a sum refers to is in the C++ type, and not in the file. They are read as
 * dlib's ResNets use them. One mark alone tags the input of a residual block. Two together tag the
 * block's output and skip back to its input, for the shortcut to be pooled. */
#include "neocog/network/dlib/dlib.h"

#include <string.h>

#include "neocog/network/dlib/layers.h"

enum { MARK = 1, LAYER = 2, FIRST_LAYER = 3 };
enum { MAX_DEPTH = 2048, OPSET = 13 };

bool ncg_is_dlib(const void *bytes, size_t size)
{
    const uint8_t *start = bytes;
    return size >= 9 && memcmp(start, "\1\1\1", 3) == 0 && memcmp(start + 4, "loss_", 5) == 0;
}

static neocog_status verdict(const ncg_dlib_reader *reader, ncg_error *error)
{
    if (reader->stream.fault) {
        return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                        "%s, at byte %zu of this dlib network; download it again",
                        reader->stream.fault, reader->stream.at);
    }
    return reader->graph->arena.failed ? ncg_fail_memory(error) : NEOCOG_OK;
}

static neocog_status unsupported(const char *name, ncg_error *error)
{
    return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED,
                    "a dlib network with \"%s\", and of those only the face ResNet and its like "
                    "are supported; use resnet29, or an ONNX file",
                    name);
}

static neocog_status expect_name(ncg_dlib_reader *reader, const char *expected, ncg_error *error)
{
    ncg_dlib_name name = ncg_dlib_string(&reader->stream);
    NCG_TRY(verdict(reader, error));
    return strcmp(name.text, expected) == 0 ? NEOCOG_OK : unsupported(name.text, error);
}

/* Returns how many there are. */
static int read_versions(ncg_dlib_stream *stream, uint8_t versions[MAX_DEPTH])
{
    int depth = 0;
    do {
        versions[depth++] = (uint8_t)ncg_dlib_integer(stream, MARK, FIRST_LAYER);
        ncg_dlib_expect(stream, depth < MAX_DEPTH, "there are too many layers");
    } while (!stream->fault && versions[depth - 1] != FIRST_LAYER);
    return depth;
}

static neocog_status read_layer(ncg_dlib_reader *reader, int version, ncg_error *error)
{
    ncg_dlib_stream *stream = &reader->stream;
    ncg_dlib_name name = ncg_dlib_string(stream);
    NCG_TRY(verdict(reader, error));
    if (!ncg_dlib_read_layer(reader, name.text)) {
        return unsupported(name.text, error);
    }
    /* What training kept: three flags, then two gradients and the last output. */
    for (int i = 0; i < 3; i++) {
        ncg_dlib_truth(stream);
    }
    for (int i = 0; i < 3; i++) {
        ncg_dlib_read_tensor(stream);
    }
    if (version == FIRST_LAYER) {
        ncg_dlib_integer(stream, 0, 1); /* the samples that one picture makes */
    }
    return verdict(reader, error);
}

static neocog_status read_layers(ncg_dlib_reader *reader, const uint8_t *versions, int depth,
                                 ncg_error *error)
{
    for (int i = depth - 1; i >= 0; i--) {
        ncg_dlib_array tagged = reader->tagged;
        if (versions[i] != MARK) {
            NCG_TRY(read_layer(reader, versions[i], error));
            continue;
        }
        bool skips = i > 0 && versions[i - 1] == MARK;
        if (skips != (tagged.planes > 0)) {
            return unsupported("tags outside residual blocks", error);
        }
        reader->tagged = reader->top;
        if (skips) {
            reader->top = tagged;
            i--;
        }
    }
    ncg_dlib_expect(&reader->stream, reader->stream.at == reader->stream.size,
                    "there is more after the last layer");
    return verdict(reader, error);
}

neocog_status ncg_dlib_parse(const void *bytes, size_t size, ncg_graph *graph, ncg_error *error)
{
    ncg_dlib_reader reader = {.stream = {bytes, size}, .graph = graph};
    ncg_dlib_integer(&reader.stream, 1, 1);
    NCG_TRY(expect_name(&reader, "loss_metric_2", error));
    ncg_dlib_real(&reader.stream); /* the margin */
    ncg_dlib_real(&reader.stream); /* the distance that parts one person from two */
    uint8_t versions[MAX_DEPTH];
    int depth = read_versions(&reader.stream, versions);

    size_t layers = (size_t)depth + 1;
    reader.values = NCG_TAKE(&graph->arena, ncg_value, layers * NCG_DLIB_LAYER_VALUES);
    reader.nodes = NCG_TAKE(&graph->arena, ncg_node, layers * NCG_DLIB_LAYER_NODES);
    int *ports = NCG_TAKE(&graph->arena, int, 2);
    NCG_TRY(expect_name(&reader, "input_rgb_image_sized", error));
    ncg_dlib_read_input(&reader);
    NCG_TRY(read_layers(&reader, versions, depth, error));

    ports[1] = reader.top.value;
    reader.values[ports[0]].name = "face";
    reader.values[ports[1]].name = "vector";
    graph->opset = OPSET;
    graph->values = reader.values;
    graph->nodes = reader.nodes;
    graph->inputs = &ports[0];
    graph->outputs = &ports[1];
    graph->input_count = graph->output_count = 1;
    return NEOCOG_OK;
}

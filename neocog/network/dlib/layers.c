#include "neocog/network/dlib/layers.h"

#include <string.h>

#include "kernels/graph/operators.h"

enum { MAX_SIDE = 1 << 12, MAX_PLANES = 1 << 16 };

static const char MISFIT[] = "a layer does not fit the one before it";

/* ---- Adding to the graph ---- */

static int add_value(ncg_dlib_reader *reader, const char *kind, ncg_value value)
{
    int index = reader->graph->value_count++;
    char name[48];
    snprintf(name, sizeof name, "%s_%d", kind, index);
    value.name = ncg_arena_string(&reader->graph->arena, name);
    reader->values[index] = value;
    return index;
}

static int add_weights(ncg_dlib_reader *reader, const void *values, ncg_shape shape)
{
    return add_value(reader, "weights", (ncg_value){.shape = shape, .values = values});
}

/* Applies an operator to x and to up to two more values, and puts the result in x's place. */
static ncg_node *apply(ncg_dlib_reader *reader, const char *op, ncg_dlib_array *x, int second,
                       int third)
{
    const int inputs[] = {x->value, second, third};
    x->value = add_value(reader, op, (ncg_value){0});
    ncg_node *node = &reader->nodes[reader->graph->node_count++];
    *node = (ncg_node){.name = reader->values[x->value].name,
                       .op = ncg_operator_find(op),
                       .input_count = 1 + (second != NCG_ABSENT) + (third != NCG_ABSENT),
                       .inputs = ncg_arena_copy(&reader->graph->arena, inputs, 1, sizeof inputs),
                       .output = x->value};
    return node;
}

/* Combines each plane of the top array with one number. */
static void apply_by_plane(ncg_dlib_reader *reader, const char *op, const void *numbers)
{
    int constant = add_weights(reader, numbers, (ncg_shape){4, {1, reader->top.planes, 1, 1}});
    apply(reader, op, &reader->top, constant, NCG_ABSENT);
}

/* ---- Windows ---- */

/* Each is down and then across. The pads are before and then after, as ONNX has them. */
typedef struct {
    int64_t sides[2], strides[2], pads[4];
} window;

static window read_window(ncg_dlib_stream *stream)
{
    window w;
    for (int axis = 0; axis < 2; axis++) {
        w.sides[axis] = ncg_dlib_integer(stream, 0, MAX_SIDE);
    }
    for (int axis = 0; axis < 2; axis++) {
        w.strides[axis] = ncg_dlib_integer(stream, 1, MAX_SIDE);
    }
    for (int axis = 0; axis < 2; axis++) {
        w.pads[axis] = ncg_dlib_integer(stream, 0, (int)NCG_MAX(w.sides[axis] - 1, 0));
        w.pads[axis + 2] = w.pads[axis];
    }
    return w;
}

/* Gives a node its window, and the top array its new sides. A side of 0 is the whole array's. */
static void slide(ncg_dlib_reader *reader, ncg_node *node, window w)
{
    int *sides[2] = {&reader->top.rows, &reader->top.columns};
    for (int axis = 0; axis < 2; axis++) {
        w.sides[axis] = w.sides[axis] > 0 ? w.sides[axis] : *sides[axis];
        int64_t room = *sides[axis] + 2 * w.pads[axis] - w.sides[axis];
        ncg_dlib_expect(&reader->stream, room >= 0, MISFIT);
        *sides[axis] = (int)(room / w.strides[axis] + 1);
    }
    const window *kept = ncg_arena_copy(&reader->graph->arena, &w, 1, sizeof w);
    if (kept) {
        const ncg_attribute attributes[] = {{"kernel_shape", 2, .integers = kept->sides},
                                            {"strides", 2, .integers = kept->strides},
                                            {"pads", 4, .integers = kept->pads}};
        node->attribute_count = NCG_COUNT(attributes);
        node->attributes = ncg_arena_copy(&reader->graph->arena, attributes, 1, sizeof attributes);
    }
}

/* ---- The layers ---- */

/* Rates of learning and of decay, for the weights and for the biases. */
static void skip_training_rates(ncg_dlib_stream *stream)
{
    for (int i = 0; i < 4; i++) {
        ncg_dlib_real(stream);
    }
}

/* A layer keeps its weights and then its biases in one tensor, which two views divide. This reads
 * the views, and gives the shape of the weights. */
static ncg_shape divide(ncg_dlib_stream *stream, ncg_dlib_tensor all, int *biases)
{
    ncg_shape first = ncg_dlib_view(stream);
    ncg_shape second = ncg_dlib_view(stream);
    *biases = ncg_shape_size(&second);
    ncg_dlib_expect(stream, all.count > 0 && all.count == (int64_t)ncg_shape_size(&first) + *biases,
                    "a layer's weights do not fit its shape");
    return first;
}

static void read_convolution(ncg_dlib_reader *reader)
{
    ncg_dlib_stream *stream = &reader->stream;
    ncg_dlib_tensor all = ncg_dlib_read_tensor(stream);
    int planes = ncg_dlib_integer(stream, 1, MAX_PLANES);
    window w = read_window(stream);
    int biases;
    ncg_shape shape = divide(stream, all, &biases);
    skip_training_rates(stream);
    ncg_shape fitting = {4, {planes, reader->top.planes, (int)w.sides[0], (int)w.sides[1]}};
    ncg_dlib_expect(stream,
                    ncg_shape_equal(&shape, &fitting) && biases == planes && all.count > biases,
                    MISFIT);
    if (!stream->fault) {
        int weights = add_weights(reader, all.values, shape);
        int bias = add_weights(reader, all.values + all.count - planes, (ncg_shape){1, {planes}});
        slide(reader, apply(reader, "Conv", &reader->top, weights, bias), w);
        reader->top.planes = planes;
    }
}

/* γ·x + β for each plane: what is left of batch normalisation after training. */
static void read_affine(ncg_dlib_reader *reader)
{
    ncg_dlib_stream *stream = &reader->stream;
    ncg_dlib_tensor all = ncg_dlib_read_tensor(stream);
    int planes;
    divide(stream, all, &planes);
    ncg_dlib_integer(stream, 0, 0); /* by plane, and not by cell */
    ncg_dlib_expect(stream, planes == reader->top.planes && all.count == 2L * planes, MISFIT);
    if (!stream->fault) {
        apply_by_plane(reader, "Mul", all.values);
        apply_by_plane(reader, "Add", all.values + planes);
    }
}

static void read_relu(ncg_dlib_reader *reader)
{
    apply(reader, "Relu", &reader->top, NCG_ABSENT, NCG_ABSENT);
}

static void read_max_pool(ncg_dlib_reader *reader)
{
    window w = read_window(&reader->stream);
    slide(reader, apply(reader, "MaxPool", &reader->top, NCG_ABSENT, NCG_ABSENT), w);
}

static void read_average_pool(ncg_dlib_reader *reader)
{
    window w = read_window(&reader->stream);
    slide(reader, apply(reader, "AveragePool", &reader->top, NCG_ABSENT, NCG_ABSENT), w);
}

/* Adds zeros at the far end of each axis on which x is shorter than the other. */
static void widen(ncg_dlib_reader *reader, ncg_dlib_array *x, ncg_dlib_array other)
{
    const int64_t pads[8] = {[5] = NCG_MAX(other.planes - x->planes, 0),
                             [6] = NCG_MAX(other.rows - x->rows, 0),
                             [7] = NCG_MAX(other.columns - x->columns, 0)};
    if (pads[5] + pads[6] + pads[7] > 0) {
        ncg_value value = {.type = NCG_INTEGER,
                           .shape = {1, {8}},
                           .values = ncg_arena_copy(&reader->graph->arena, pads, 1, sizeof pads)};
        apply(reader, "Pad", x, add_value(reader, "pads", value), NCG_ABSENT);
        x->planes += (int)pads[5];
        x->rows += (int)pads[6];
        x->columns += (int)pads[7];
    }
}

static void read_sum(ncg_dlib_reader *reader)
{
    ncg_dlib_expect(&reader->stream, reader->tagged.planes > 0, "a sum has no tag before it");
    if (!reader->stream.fault) {
        widen(reader, &reader->top, reader->tagged);
        widen(reader, &reader->tagged, reader->top);
        apply(reader, "Add", &reader->top, reader->tagged.value, NCG_ABSENT);
        reader->tagged = (ncg_dlib_array){0};
    }
}

static void read_dense(ncg_dlib_reader *reader)
{
    ncg_dlib_stream *stream = &reader->stream;
    ncg_dlib_array *x = &reader->top;
    int outputs = ncg_dlib_integer(stream, 1, MAX_PLANES);
    int inputs = ncg_dlib_integer(stream, 1, NCG_MAX_ELEMENTS);
    ncg_dlib_tensor all = ncg_dlib_read_tensor(stream);
    int biases;
    divide(stream, all, &biases);
    bool has_bias = ncg_dlib_integer(stream, 0, 1) == 0;
    skip_training_rates(stream);
    ncg_dlib_expect(stream,
                    inputs == (double)x->planes * x->rows * x->columns &&
                        biases == (has_bias ? outputs : 0) &&
                        all.count == (int64_t)inputs * outputs + biases,
                    MISFIT);
    if (!stream->fault) {
        apply(reader, "Flatten", x, NCG_ABSENT, NCG_ABSENT);
        int weights = add_weights(reader, all.values, (ncg_shape){2, {inputs, outputs}});
        int bias = has_bias ? add_weights(reader, all.values + all.count - biases,
                                          (ncg_shape){1, {outputs}})
                            : NCG_ABSENT;
        apply(reader, "Gemm", x, weights, bias);
        *x = (ncg_dlib_array){x->value, outputs, 1, 1};
    }
}

/* The network gets (pixel − mean) / 256. */
void ncg_dlib_read_input(ncg_dlib_reader *reader)
{
    static const float divisors[3] = {256, 256, 256};
    float means[3];
    for (int plane = 0; plane < 3; plane++) {
        means[plane] = (float)ncg_dlib_real(&reader->stream);
    }
    int rows = ncg_dlib_integer(&reader->stream, 1, MAX_SIDE);
    int columns = ncg_dlib_integer(&reader->stream, 1, MAX_SIDE);
    ncg_value input = {.shape = {4, {NCG_OPEN, 3, rows, columns}}};
    reader->top = (ncg_dlib_array){add_value(reader, "input", input), 3, rows, columns};
    apply_by_plane(reader, "Sub", ncg_arena_copy(&reader->graph->arena, means, 1, sizeof means));
    apply_by_plane(reader, "Div", divisors);
}

bool ncg_dlib_read_layer(ncg_dlib_reader *reader, const char *name)
{
    /* A name ends with the version of its record. */
    static const struct {
        const char *name;
        void (*read)(ncg_dlib_reader *reader);
    } layers[] = {
        {"con_4", read_convolution},   {"affine_", read_affine},          {"relu_", read_relu},
        {"max_pool_2", read_max_pool}, {"avg_pool_2", read_average_pool}, {"add_prev_", read_sum},
        {"fc_2", read_dense}};
    for (size_t i = 0; i < NCG_COUNT(layers); i++) {
        if (strcmp(name, layers[i].name) == 0) {
            layers[i].read(reader);
            return true;
        }
    }
    return false;
}

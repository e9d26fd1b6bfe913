/* The paper's networks, written as ONNX in memory. Seeded weights time as trained ones do. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "programs/cli/bench/cnns.h"
#include "programs/cli/console.h"

/* ---- Protocol Buffers: a field is its number and kind, then a number or counted bytes ---- */

/* The numbers of onnx.proto's fields. */
enum { MODEL_VERSION = 1, MODEL_GRAPH = 7, MODEL_OPSET = 8, OPSET_VERSION = 2 };
enum { GRAPH_NODE = 1, GRAPH_CONSTANT = 5, GRAPH_INPUT = 11, GRAPH_OUTPUT = 12 };
enum { NODE_INPUT = 1, NODE_OUTPUT = 2, NODE_NAME = 3, NODE_OPERATOR = 4, NODE_ATTRIBUTE = 5 };
enum { ATTRIBUTE_NAME = 1, ATTRIBUTE_INTEGER = 3, ATTRIBUTE_INTEGERS = 8, ATTRIBUTE_TYPE = 20 };
enum { TENSOR_DIMS = 1, TENSOR_TYPE = 2, TENSOR_NAME = 8, TENSOR_BYTES = 9 };
enum { VALUE_NAME = 1, VALUE_TYPE = 2, TYPE_TENSOR = 1, TYPE_ELEMENT = 1, TYPE_SHAPE = 2 };
enum { SHAPE_DIM = 1, DIM_VALUE = 1 };
/* And of its types. */
enum { FLOAT = 1, INTEGER = 2, INTEGERS = 7 };

enum { LENGTH_BYTES = 5, NAME_BYTES = 16 };

/* It runs twice: without `bytes`, only to count them. */
typedef struct {
    uint8_t *bytes;
    size_t size;
    uint32_t seed;
    int values;       /* made so far; each is named by its number */
    int last;         /* the value that the next node reads */
    int planes, side; /* of that value; its side is 0 once it is flat */
} writer;

static void put_bytes(writer *self, const void *bytes, size_t count)
{
    if (self->bytes) {
        memcpy(self->bytes + self->size, bytes, count);
    }
    self->size += count;
}

/* Seven bits a byte, in at least so many bytes. */
static void put_varint(writer *self, size_t number, int least)
{
    for (bool more = true; more; number >>= 7) {
        more = --least > 0 || number > 0x7F;
        uint8_t byte = (uint8_t)((number & 0x7F) | (more ? 0x80 : 0));
        put_bytes(self, &byte, 1);
    }
}

static void put_number(writer *self, size_t field, int number)
{
    put_varint(self, field << 3, 1);
    put_varint(self, (size_t)number, 1);
}

/* Leaves room for the length, which close_field() fills in. */
static size_t open_field(writer *self, size_t field)
{
    put_varint(self, field << 3 | 2, 1);
    put_varint(self, 0, LENGTH_BYTES);
    return self->size;
}

static void close_field(const writer *self, size_t start)
{
    put_varint(&(writer){self->bytes, .size = start - LENGTH_BYTES}, self->size - start,
               LENGTH_BYTES);
}

static void put_text(writer *self, size_t field, const char *text)
{
    size_t start = open_field(self, field);
    put_bytes(self, text, strlen(text));
    close_field(self, start);
}

/* ---- ONNX ---- */

static void put_name(writer *self, size_t field, int value)
{
    char name[NAME_BYTES];
    snprintf(name, sizeof name, "v%d", value);
    put_text(self, field, name);
}

/* Its numbers lie evenly between centre ± reach. */
static void put_constant(writer *self, neocog_shape shape, float centre, float reach)
{
    size_t tensor = open_field(self, GRAPH_CONSTANT);
    size_t count = 1;
    for (int axis = 0; axis < shape.rank; axis++) {
        put_number(self, TENSOR_DIMS, shape.dims[axis]);
        count *= (size_t)shape.dims[axis];
    }
    put_number(self, TENSOR_TYPE, FLOAT);
    put_name(self, TENSOR_NAME, self->values);
    size_t numbers = open_field(self, TENSOR_BYTES);
    uint32_t seed = self->seed;
    for (size_t i = 0; self->bytes && i < count; i++) {
        float number = centre + reach * cli_next_noise(&seed);
        memcpy(self->bytes + numbers + i * sizeof number, &number, sizeof number);
    }
    self->seed = seed;
    self->size += count * sizeof(float);
    close_field(self, numbers);
    close_field(self, tensor);
    self->values++;
}

/* The same number `count` times; a count of 1 makes it no list. */
static void put_attribute(writer *self, const char *name, int number, int count)
{
    size_t attribute = open_field(self, NODE_ATTRIBUTE);
    put_text(self, ATTRIBUTE_NAME, name);
    for (int i = 0; i < count; i++) {
        put_number(self, count == 1 ? ATTRIBUTE_INTEGER : ATTRIBUTE_INTEGERS, number);
    }
    put_number(self, ATTRIBUTE_TYPE, count == 1 ? INTEGER : INTEGERS);
    close_field(self, attribute);
}

/* A node that reads the last node's output, and the last so many constants. */
static size_t open_node(writer *self, const char *operator_name, int constants)
{
    size_t node = open_field(self, GRAPH_NODE);
    put_name(self, NODE_INPUT, self->last);
    for (int value = self->values - constants; value < self->values; value++) {
        put_name(self, NODE_INPUT, value);
    }
    self->last = self->values++;
    put_name(self, NODE_OUTPUT, self->last);
    put_name(self, NODE_NAME, self->last);
    put_text(self, NODE_OPERATOR, operator_name);
    return node;
}

static void put_node(writer *self, const char *operator_name, int constants)
{
    close_field(self, open_node(self, operator_name, constants));
}

/* Declares the last value as the graph's input or output. */
static void put_port(writer *self, size_t field)
{
    size_t port = open_field(self, field);
    put_name(self, VALUE_NAME, self->last);
    size_t type = open_field(self, VALUE_TYPE);
    size_t tensor = open_field(self, TYPE_TENSOR);
    put_number(self, TYPE_ELEMENT, FLOAT);
    size_t shape = open_field(self, TYPE_SHAPE);
    const int dims[] = {1, self->planes, self->side, self->side};
    for (int axis = 0; axis < (self->side ? 4 : 2); axis++) {
        size_t dim = open_field(self, SHAPE_DIM);
        put_number(self, DIM_VALUE, dims[axis]);
        close_field(self, dim);
    }
    close_field(self, shape);
    close_field(self, tensor);
    close_field(self, type);
    close_field(self, port);
}

/* ---- Layers ---- */

static void input(writer *self, int planes, int side)
{
    self->planes = planes;
    self->side = side;
    self->last = self->values++;
    put_port(self, GRAPH_INPUT);
}

/* Weights of He's scale, which keeps the signal's size from layer to layer, and biases. */
static void weights(writer *self, neocog_shape shape, int connections)
{
    self->planes = shape.dims[0];
    put_constant(self, shape, 0, sqrtf(6.0F / (float)connections));
    put_constant(self, (neocog_shape){1, {self->planes}}, 0, 0.1F);
}

static void windowed(writer *self, const char *operator_name, int constants, int window, int stride,
                     int pad)
{
    size_t node = open_node(self, operator_name, constants);
    put_attribute(self, "kernel_shape", window, 2);
    put_attribute(self, "strides", stride, 2);
    put_attribute(self, "pads", pad, 4);
    close_field(self, node);
    self->side = (self->side + 2 * pad - window) / stride + 1;
}

static void convolve(writer *self, int planes, int window, int stride, int pad)
{
    weights(self, (neocog_shape){4, {planes, self->planes, window, window}},
            self->planes * window * window);
    windowed(self, "Conv", 2, window, stride, pad);
    put_node(self, "Relu", 0);
}

static void pool(writer *self, int window)
{
    windowed(self, "MaxPool", 0, window, 2, 0);
}

static void normalise(writer *self)
{
    static const float centres[] = {1, 0, 0, 1}; /* scale, bias, mean and variance */
    for (size_t i = 0; i < CLI_COUNT(centres); i++) {
        put_constant(self, (neocog_shape){1, {self->planes}}, centres[i], 0.2F);
    }
    put_node(self, "BatchNormalization", CLI_COUNT(centres));
}

static void dense(writer *self, int width, const char *activation)
{
    if (self->side) {
        put_node(self, "Flatten", 0);
        self->planes *= self->side * self->side;
        self->side = 0;
    }
    weights(self, (neocog_shape){2, {width, self->planes}}, self->planes);
    size_t node = open_node(self, "Gemm", 2);
    put_attribute(self, "transB", 1, 1);
    close_field(self, node);
    put_node(self, activation, 0);
}

static void hidden_and_classes(writer *self, int first, int second, int classes)
{
    dense(self, first, "Relu");
    dense(self, second, "Relu");
    dense(self, classes, "Softmax");
}

/* ---- Networks ---- */

static void vgg16(writer *self, int side)
{
    static const int stages[][2] = {{64, 2}, {128, 2}, {256, 3}, {512, 3}, {512, 3}};
    input(self, 3, side);
    for (size_t stage = 0; stage < CLI_COUNT(stages); stage++) {
        for (int i = 0; i < stages[stage][1]; i++) {
            convolve(self, stages[stage][0], 3, 1, 1);
        }
        pool(self, 2);
    }
    hidden_and_classes(self, 4096, 4096, 1000);
}

static void lenet(writer *self, int side)
{
    input(self, 1, side);
    convolve(self, 6, 5, 1, 2);
    pool(self, 2);
    convolve(self, 16, 5, 1, 0);
    pool(self, 2);
    hidden_and_classes(self, 120, 84, 10);
}

static void alexnet(writer *self, int side)
{
    static const struct {
        int planes, window, stride, pad;
        bool pooled;
    } stages[] = {{96, 11, 4, 0, true},
                  {256, 5, 1, 2, true},
                  {384, 3, 1, 1, false},
                  {384, 3, 1, 1, false},
                  {256, 3, 1, 1, true}};
    input(self, 3, side);
    for (size_t i = 0; i < CLI_COUNT(stages); i++) {
        convolve(self, stages[i].planes, stages[i].window, stages[i].stride, stages[i].pad);
        normalise(self);
        if (stages[i].pooled) {
            pool(self, 3);
        }
    }
    hidden_and_classes(self, 4096, 4096, 10);
}

static void dense_layers(writer *self, int width)
{
    input(self, width, 0);
    for (int i = 0; i < CLI_DENSE_LAYERS; i++) {
        dense(self, width, "Relu");
    }
}

static size_t write_model(cli_cnn cnn, int size, uint8_t *bytes)
{
    static void (*const networks[])(writer *, int) = {[CLI_VGG16] = vgg16,
                                                      [CLI_LENET] = lenet,
                                                      [CLI_ALEXNET] = alexnet,
                                                      [CLI_DENSE] = dense_layers};
    writer self = {0};
    self.bytes = bytes;
    put_number(&self, MODEL_VERSION, 7);
    size_t graph = open_field(&self, MODEL_GRAPH);
    networks[cnn](&self, size);
    put_port(&self, GRAPH_OUTPUT);
    close_field(&self, graph);
    size_t opset = open_field(&self, MODEL_OPSET);
    put_number(&self, OPSET_VERSION, 13);
    close_field(&self, opset);
    return self.size;
}

bool cli_build_cnn(const cli_session *session, cli_cnn cnn, int size, neocog_graph **graph)
{
    uint8_t *bytes = malloc(write_model(cnn, size, NULL));
    if (!bytes) {
        cli_out_of_memory();
        return false;
    }
    size_t count = write_model(cnn, size, bytes);
    neocog_status status = neocog_graph_from_bytes(session->context, bytes, count, graph);
    free(bytes);
    return cli_ok(session, status);
}

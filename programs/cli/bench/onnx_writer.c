#include "programs/cli/bench/onnx_writer.h"

#include <stdlib.h>
#include <string.h>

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

static void put_bytes(cli_writer *self, const void *bytes, size_t count)
{
    if (self->bytes) {
        memcpy(self->bytes + self->size, bytes, count);
    }
    self->size += count;
}

/* Seven bits a byte, in at least so many bytes. */
static void put_varint(cli_writer *self, size_t number, int least)
{
    for (bool more = true; more; number >>= 7) {
        more = --least > 0 || number > 0x7F;
        uint8_t byte = (uint8_t)((number & 0x7F) | (more ? 0x80 : 0));
        put_bytes(self, &byte, 1);
    }
}

static void put_number(cli_writer *self, size_t field, int number)
{
    put_varint(self, field << 3, 1);
    put_varint(self, (size_t)number, 1);
}

/* Leaves room for the length, which cli_close_field() fills in. */
static size_t open_field(cli_writer *self, size_t field)
{
    put_varint(self, field << 3 | 2, 1);
    put_varint(self, 0, LENGTH_BYTES);
    return self->size;
}

void cli_close_field(const cli_writer *self, size_t start)
{
    put_varint(&(cli_writer){self->bytes, .size = start - LENGTH_BYTES}, self->size - start,
               LENGTH_BYTES);
}

static void put_text(cli_writer *self, size_t field, const char *text)
{
    size_t start = open_field(self, field);
    put_bytes(self, text, strlen(text));
    cli_close_field(self, start);
}

/* ---- ONNX ---- */

static void put_name(cli_writer *self, size_t field, int value)
{
    char name[NAME_BYTES];
    snprintf(name, sizeof name, "v%d", value);
    put_text(self, field, name);
}

void cli_put_constant(cli_writer *self, neocog_shape shape, float centre, float reach)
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
    cli_close_field(self, numbers);
    cli_close_field(self, tensor);
    self->values++;
}

void cli_put_attribute(cli_writer *self, const char *name, int number, int count)
{
    size_t attribute = open_field(self, NODE_ATTRIBUTE);
    put_text(self, ATTRIBUTE_NAME, name);
    for (int i = 0; i < count; i++) {
        put_number(self, count == 1 ? ATTRIBUTE_INTEGER : ATTRIBUTE_INTEGERS, number);
    }
    put_number(self, ATTRIBUTE_TYPE, count == 1 ? INTEGER : INTEGERS);
    cli_close_field(self, attribute);
}

size_t cli_open_node_on(cli_writer *self, const char *operator_name, const int *inputs, int count,
                        int constants)
{
    size_t node = open_field(self, GRAPH_NODE);
    for (int i = 0; i < count; i++) {
        put_name(self, NODE_INPUT, inputs[i]);
    }
    for (int value = self->values - constants; value < self->values; value++) {
        put_name(self, NODE_INPUT, value);
    }
    self->last = self->values++;
    put_name(self, NODE_OUTPUT, self->last);
    put_name(self, NODE_NAME, self->last);
    put_text(self, NODE_OPERATOR, operator_name);
    return node;
}

size_t cli_open_node(cli_writer *self, const char *operator_name, int constants)
{
    return cli_open_node_on(self, operator_name, &self->last, 1, constants);
}

void cli_put_node(cli_writer *self, const char *operator_name, int constants)
{
    cli_close_field(self, cli_open_node(self, operator_name, constants));
}

static void put_port(cli_writer *self, size_t field)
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
        cli_close_field(self, dim);
    }
    cli_close_field(self, shape);
    cli_close_field(self, tensor);
    cli_close_field(self, type);
    cli_close_field(self, port);
}

void cli_put_input(cli_writer *self, int planes, int side)
{
    self->planes = planes;
    self->side = side;
    self->last = self->values++;
    put_port(self, GRAPH_INPUT);
}

void cli_put_output(cli_writer *self)
{
    put_port(self, GRAPH_OUTPUT);
}

void cli_put_windowed(cli_writer *self, const char *operator_name, int constants, int window,
                      int stride, int pad)
{
    size_t node = cli_open_node(self, operator_name, constants);
    cli_put_attribute(self, "kernel_shape", window, 2);
    cli_put_attribute(self, "strides", stride, 2);
    cli_put_attribute(self, "pads", pad, 4);
    cli_close_field(self, node);
    self->side = (self->side + 2 * pad - window) / stride + 1;
}

static size_t write_model(cli_network *network, int size, uint8_t *bytes)
{
    cli_writer self = {0};
    self.bytes = bytes;
    put_number(&self, MODEL_VERSION, 7);
    size_t graph = open_field(&self, MODEL_GRAPH);
    network(&self, size);
    cli_close_field(&self, graph);
    size_t opset = open_field(&self, MODEL_OPSET);
    put_number(&self, OPSET_VERSION, 13);
    cli_close_field(&self, opset);
    return self.size;
}

bool cli_build_network(const cli_session *session, cli_network *network, int size,
                       neocog_graph **graph)
{
    uint8_t *bytes = malloc(write_model(network, size, NULL));
    if (!bytes) {
        cli_out_of_memory();
        return false;
    }
    size_t count = write_model(network, size, bytes);
    neocog_status status = neocog_graph_from_bytes(session->context, bytes, count, graph);
    free(bytes);
    return cli_ok(session, status);
}

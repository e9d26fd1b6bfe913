#include "tests/support/onnx_text.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "neocog/network/onnx/fields.h"
#include "neocog/network/onnx/protobuf.h"

enum { MOST_NUMBERS = 16, NAME_BYTES = 64 };

typedef struct {
    ncg_buffer graph;
    ncg_random random;
    int opset, serial;
    bool has_output;
    char last[NAME_BYTES];
} text_writer;

typedef struct {
    int count;
    bool real, list;
    double at[MOST_NUMBERS];
} literal;

static void add_varint(ncg_buffer *message, uint64_t bits)
{
    do {
        ncg_buffer_add(message, &(uint8_t){(bits & 0x7f) | (bits > 0x7f ? 0x80 : 0)}, 1);
        bits >>= 7;
    } while (bits);
}

void pb_integer(ncg_buffer *message, int number, int64_t value)
{
    add_varint(message, (uint64_t)number << 3 | NCG_WIRE_VARINT);
    add_varint(message, (uint64_t)value);
}

static void pb_float(ncg_buffer *message, int number, float value)
{
    add_varint(message, (uint64_t)number << 3 | NCG_WIRE_32);
    ncg_buffer_add(message, &value, sizeof value);
}

void pb_bytes(ncg_buffer *message, int number, const void *bytes, size_t size)
{
    add_varint(message, (uint64_t)number << 3 | NCG_WIRE_BYTES);
    add_varint(message, size);
    ncg_buffer_add(message, bytes, size);
}

void pb_text(ncg_buffer *message, int number, const char *text)
{
    pb_bytes(message, number, text, strlen(text));
}

void pb_message(ncg_buffer *message, int number, ncg_buffer *inner)
{
    pb_bytes(message, number, inner->data, inner->size);
    ncg_buffer_release(inner);
}

/* Numbers with "," or "x" between them. "?" is -1. */
static literal parse_literal(const char *word)
{
    literal numbers = {.real = strchr(word, '.') != NULL, .list = *word == '['};
    for (word += numbers.list; *word && *word != ']' && numbers.count < MOST_NUMBERS;) {
        size_t length = strcspn(word, ",x]");
        char one[NAME_BYTES];
        snprintf(one, sizeof one, "%.*s", (int)length, word);
        numbers.at[numbers.count++] = *word == '?' ? -1 : strtod(one, NULL);
        word += length + (word[length] != '\0');
    }
    return numbers;
}

static bool is_literal(const char *word)
{
    return isdigit((unsigned char)*word) || *word == '-' || *word == '[';
}

static void add_numbers(ncg_buffer *message, const literal *numbers, int floats, int integers)
{
    for (int i = 0; i < numbers->count; i++) {
        if (numbers->real) {
            pb_float(message, floats, (float)numbers->at[i]);
        } else {
            pb_integer(message, integers, (int64_t)numbers->at[i]);
        }
    }
}

/* Filters are scaled so that their sums stay near 1, however deep the network. */
static void add_weights(text_writer *writer, ncg_buffer *tensor, const literal *shape,
                        bool positive)
{
    size_t size = 1;
    for (int axis = 0; axis < shape->count; axis++) {
        size *= (size_t)shape->at[axis];
    }
    double terms = shape->count == 4   ? (double)size / shape->at[0]
                   : shape->count == 2 ? fmax(shape->at[0], shape->at[1])
                                       : 12;
    float width = positive ? 1 : (float)sqrt(12 / terms);
    ncg_buffer raw = {0};
    for (size_t i = 0; i < size; i++) {
        float weight = (ncg_random_unit(&writer->random) - 0.5F) * width + (positive ? 1.0F : 0.0F);
        ncg_buffer_add(&raw, &weight, sizeof weight);
    }
    pb_message(tensor, ONNX_TENSOR_RAW, &raw);
}

static void add_constant(text_writer *writer, const char *name, const char *word)
{
    bool seeded = !is_literal(word);
    literal numbers = parse_literal(word + seeded);
    ncg_buffer tensor = {0};
    pb_integer(&tensor, ONNX_TENSOR_TYPE, seeded || numbers.real ? ONNX_FLOAT : ONNX_INT64);
    pb_text(&tensor, ONNX_TENSOR_NAME, name);
    if (seeded) {
        add_numbers(&tensor, &numbers, 0, ONNX_TENSOR_DIMS);
        add_weights(writer, &tensor, &numbers, *word == '+');
    } else {
        if (numbers.list) {
            pb_integer(&tensor, ONNX_TENSOR_DIMS, numbers.count);
        }
        add_numbers(&tensor, &numbers, ONNX_TENSOR_FLOATS, ONNX_TENSOR_INT64S);
    }
    pb_message(&writer->graph, ONNX_GRAPH_INITIALIZER, &tensor);
}

static void add_attribute(ncg_buffer *node, const char *word, const char *value)
{
    ncg_buffer attribute = {0};
    pb_bytes(&attribute, ONNX_ATTRIBUTE_NAME, word, (size_t)(value - 1 - word));
    int field = ONNX_ATTRIBUTE_TEXT;
    if (is_literal(value)) {
        literal numbers = parse_literal(value);
        field = numbers.real ? (numbers.list ? ONNX_ATTRIBUTE_FLOATS : ONNX_ATTRIBUTE_FLOAT)
                             : (numbers.list ? ONNX_ATTRIBUTE_INTEGERS : ONNX_ATTRIBUTE_INTEGER);
        add_numbers(&attribute, &numbers, field, field);
    } else {
        pb_text(&attribute, field, value);
    }
    pb_integer(&attribute, ONNX_ATTRIBUTE_TYPE, field - 1);
    pb_message(node, ONNX_NODE_ATTRIBUTE, &attribute);
}

static void add_word(text_writer *writer, ncg_buffer *node, const char *word)
{
    const char *equals = strchr(word, '=');
    char name[NAME_BYTES];
    if (equals) {
        add_attribute(node, word, equals + 1);
    } else if (is_literal(word) || *word == '~' || *word == '+') {
        snprintf(name, sizeof name, "w%d", writer->serial++);
        add_constant(writer, name, word);
        pb_text(node, ONNX_NODE_INPUT, name);
    } else {
        pb_text(node, ONNX_NODE_INPUT, *word == '.' ? writer->last : *word == '_' ? "" : word);
    }
}

static void add_node(text_writer *writer, char *first, char *rest)
{
    char unnamed[NAME_BYTES];
    snprintf(unnamed, sizeof unnamed, "t%d", writer->serial++);
    bool named = *rest == '=';
    rest += named;
    char *outputs = named ? first : unnamed;
    char *op = named ? strtok_r(NULL, " ", &rest) : first;
    ncg_buffer node = {0};
    for (char *word; (word = strtok_r(NULL, " ", &rest));) {
        add_word(writer, &node, word);
    }
    snprintf(writer->last, NAME_BYTES, "%.*s", (int)strcspn(outputs, ","), outputs);
    for (char *word; (word = strsep(&outputs, ","));) {
        pb_text(&node, ONNX_NODE_OUTPUT, word);
    }
    char name[NAME_BYTES + 2];
    snprintf(name, sizeof name, "n_%s", writer->last);
    pb_text(&node, ONNX_NODE_NAME, name);
    if (strchr(op, ':')) {
        pb_text(&node, ONNX_NODE_DOMAIN, strsep(&op, ":"));
    }
    pb_text(&node, ONNX_NODE_OPERATOR, op);
    pb_message(&writer->graph, ONNX_GRAPH_NODE, &node);
}

static void add_port(text_writer *writer, int field, const char *name, const char *spelled_shape)
{
    ncg_buffer port = {0}, type = {0}, array = {0}, shape = {0};
    pb_text(&port, ONNX_PORT_NAME, name);
    pb_integer(&array, ONNX_ARRAY_TYPE, ONNX_FLOAT);
    if (spelled_shape) {
        literal dims = parse_literal(spelled_shape);
        for (int axis = 0; axis < dims.count; axis++) {
            ncg_buffer dimension = {0};
            if (dims.at[axis] >= 0) {
                pb_integer(&dimension, ONNX_DIMENSION_VALUE, (int64_t)dims.at[axis]);
            }
            pb_message(&shape, ONNX_SHAPE_DIMENSION, &dimension);
        }
        pb_message(&array, ONNX_ARRAY_SHAPE, &shape);
    }
    pb_message(&type, ONNX_TYPE_ARRAY, &array);
    pb_message(&port, ONNX_PORT_TYPE, &type);
    pb_message(&writer->graph, field, &port);
}

static void add_statement(text_writer *writer, char *statement)
{
    char *rest;
    char *first = strtok_r(statement, " ", &rest);
    if (!first) {
        return;
    }
    if (strcmp(first, "opset") == 0) {
        writer->opset = (int)strtol(rest, NULL, 10);
    } else if (strcmp(first, "input") == 0) {
        snprintf(writer->last, NAME_BYTES, "%s", strtok_r(NULL, " ", &rest));
        add_port(writer, ONNX_GRAPH_INPUT, writer->last, strtok_r(NULL, " ", &rest));
    } else if (strcmp(first, "output") == 0) {
        for (char *word; (word = strtok_r(NULL, " ", &rest));) {
            add_port(writer, ONNX_GRAPH_OUTPUT, word, NULL);
        }
        writer->has_output = true;
    } else {
        add_node(writer, first, rest);
    }
}

/* `writer` may hold fields of the graph already. */
static ncg_buffer write_model(text_writer *writer, const char *text)
{
    ncg_buffer copy = {0}, model = {0}, opset = {0};
    ncg_buffer_printf(&copy, "%s", text);
    writer->opset = 17;
    for (char *rest = (char *)copy.data, *statement; (statement = strsep(&rest, ";"));) {
        add_statement(writer, statement);
    }
    if (!writer->has_output) {
        add_port(writer, ONNX_GRAPH_OUTPUT, writer->last, NULL);
    }
    pb_text(&writer->graph, ONNX_GRAPH_NAME, "test");
    pb_integer(&model, ONNX_MODEL_IR_VERSION, 8);
    pb_message(&model, ONNX_MODEL_GRAPH, &writer->graph);
    pb_integer(&opset, ONNX_OPSET_VERSION, writer->opset);
    pb_message(&model, ONNX_MODEL_OPSET, &opset);
    ncg_buffer_release(&copy);
    return model;
}

ncg_buffer onnx_from_text(const char *text)
{
    return write_model(&(text_writer){0}, text);
}

ncg_buffer onnx_around_tensor(ncg_buffer *tensor)
{
    text_writer writer = {0};
    pb_text(tensor, ONNX_TENSOR_NAME, "w");
    pb_message(&writer.graph, ONNX_GRAPH_INITIALIZER, tensor);
    return write_model(&writer, "y = Identity w");
}

/* Joining a file's constants, inputs and nodes, which know each other by name, into a graph. The
 * values are numbered in that order. Names are looked up by bisection in a sorted list. */
#include <stdlib.h>

#include "neocog/network/onnx/reader.h"

/* In place of a value's index: an output after a node's first, such as Dropout's mask. */
enum { NOT_COMPUTED = -2, MAX_NODE_OUTPUTS = 8 };

typedef struct {
    ncg_bytes name;
    int value;
    ncg_bytes node; /* that makes it, if one does */
} definition;

typedef struct {
    ncg_onnx_reader *reader;
    ncg_bytes message;
    ncg_graph *graph;
    ncg_value *values;
    definition *definitions;
    size_t definition_count;
    size_t sorted_count; /* of the definitions; only those can be found */
} graph_builder;

static int compare_definitions(const void *one, const void *other)
{
    return ncg_bytes_compare(((const definition *)one)->name, ((const definition *)other)->name);
}

static const definition *find(const graph_builder *builder, ncg_bytes name)
{
    return bsearch(&(definition){.name = name}, builder->definitions, builder->sorted_count,
                   sizeof(definition), compare_definitions);
}

static neocog_status sort_definitions(graph_builder *builder)
{
    definition *all = builder->definitions;
    builder->sorted_count = builder->definition_count;
    qsort(all, builder->sorted_count, sizeof *all, compare_definitions);
    for (size_t i = 1; i < builder->sorted_count; i++) {
        if (compare_definitions(&all[i - 1], &all[i]) == 0) {
            ncg_bytes node = all[i].node.data ? all[i].node : all[i - 1].node;
            neocog_status status = ncg_onnx_damaged(builder->reader, "\"%s\" is defined twice",
                                                    ncg_onnx_label(all[i].name).text);
            return node.data ? ncg_onnx_within_node(builder->reader, status, node) : status;
        }
    }
    return NEOCOG_OK;
}

/* Names the next value. */
static neocog_status define(graph_builder *builder, ncg_bytes name, ncg_bytes node)
{
    int index = builder->graph->value_count++;
    if (name.size > 0) {
        builder->definitions[builder->definition_count++] = (definition){name, index, node};
    }
    return ncg_onnx_keep_name(builder->reader, name, &builder->values[index].name);
}

static neocog_status look_up(const graph_builder *builder, ncg_bytes name, int *value)
{
    ncg_onnx_reader *reader = builder->reader;
    const definition *found = find(builder, name);
    if (!found) {
        return ncg_onnx_damaged(reader, "nothing defines \"%s\"", ncg_onnx_label(name).text);
    }
    if (found->value == NOT_COMPUTED) {
        return ncg_fail(reader->error, NEOCOG_ERROR_UNSUPPORTED,
                        "it needs \"%s\", but only the first output of node \"%s\" is computed; "
                        "export the network for inference, without the others",
                        ncg_onnx_label(name).text, ncg_onnx_node_label(found->node).text);
    }
    *value = found->value;
    return NEOCOG_OK;
}

static neocog_status read_constants(graph_builder *builder)
{
    ncg_onnx_reader *reader = builder->reader;
    NCG_PB_EACH(tensor, builder->message, ONNX_GRAPH_INITIALIZER)
    {
        ncg_bytes name = ncg_pb_bytes(tensor, ONNX_TENSOR_NAME);
        neocog_status status =
            ncg_onnx_read_tensor(reader, tensor, &builder->values[builder->graph->value_count]);
        if (status == NEOCOG_OK) {
            status = define(builder, name, (ncg_bytes){0});
        }
        if (status != NEOCOG_OK) {
            return ncg_onnx_within_constant(reader, status, builder->message, name);
        }
    }
    return sort_definitions(builder);
}

static neocog_status read_input(graph_builder *builder, ncg_bytes port, int *inputs)
{
    ncg_graph *graph = builder->graph;
    NCG_TRY(ncg_onnx_limit(builder->reader, (size_t)graph->input_count + 1, NCG_MAX_GRAPH_PORTS,
                           "inputs"));
    inputs[graph->input_count++] = graph->value_count;
    NCG_TRY(ncg_onnx_read_input(builder->reader, port, &builder->values[graph->value_count]));
    return define(builder, ncg_pb_bytes(port, ONNX_PORT_NAME), (ncg_bytes){0});
}

/* Old files list their constants among the inputs, too. */
static neocog_status read_inputs(graph_builder *builder, int *inputs)
{
    NCG_PB_EACH(port, builder->message, ONNX_GRAPH_INPUT)
    {
        ncg_bytes name = ncg_pb_bytes(port, ONNX_PORT_NAME);
        if (!find(builder, name)) {
            neocog_status status = read_input(builder, port, inputs);
            NCG_TRY(ncg_onnx_within(builder->reader, status, "input", name));
        }
    }
    return NEOCOG_OK;
}

static neocog_status define_outputs(graph_builder *builder, ncg_bytes message, ncg_node *node)
{
    NCG_TRY(ncg_onnx_limit(builder->reader, ncg_pb_count(message, ONNX_NODE_OUTPUT),
                           MAX_NODE_OUTPUTS, "outputs"));
    ncg_bytes rest = message;
    ncg_bytes first;
    if (!ncg_pb_next(&rest, ONNX_NODE_OUTPUT, &first) || first.size == 0) {
        return ncg_onnx_damaged(builder->reader, "it has no output");
    }
    NCG_PB_EACH(name, rest, ONNX_NODE_OUTPUT)
    {
        if (name.size > 0) {
            builder->definitions[builder->definition_count++] =
                (definition){name, NOT_COMPUTED, message};
        }
    }
    node->output = builder->graph->value_count;
    return define(builder, first, message);
}

static neocog_status read_node(graph_builder *builder, ncg_bytes message, ncg_node *node)
{
    ncg_onnx_reader *reader = builder->reader;
    size_t count = ncg_pb_count(message, ONNX_NODE_INPUT);
    NCG_TRY(ncg_onnx_limit(reader, count, NCG_MAX_NODE_INPUTS, "inputs"));
    int *inputs = NCG_TAKE(reader->arena, int, count);
    if (!inputs) {
        return ncg_fail_memory(reader->error);
    }
    node->inputs = inputs;
    int index = 0;
    NCG_PB_EACH(name, message, ONNX_NODE_INPUT)
    {
        inputs[index++] = NCG_ABSENT;
        if (name.size > 0) {
            NCG_TRY(look_up(builder, name, &inputs[index - 1]));
            node->input_count = index; /* which leaves out the absent ones at the end */
        }
    }
    return ncg_onnx_read_node(reader, message, node);
}

static neocog_status each_node(graph_builder *builder, ncg_node *nodes,
                               neocog_status (*read)(graph_builder *, ncg_bytes, ncg_node *))
{
    NCG_PB_EACH(message, builder->message, ONNX_GRAPH_NODE)
    {
        NCG_TRY(ncg_onnx_within_node(builder->reader, read(builder, message, nodes++), message));
    }
    return NEOCOG_OK;
}

static neocog_status read_outputs(graph_builder *builder, int *outputs)
{
    ncg_graph *graph = builder->graph;
    NCG_PB_EACH(port, builder->message, ONNX_GRAPH_OUTPUT)
    {
        ncg_bytes name = ncg_pb_bytes(port, ONNX_PORT_NAME);
        neocog_status status = look_up(builder, name, &outputs[graph->output_count++]);
        NCG_TRY(ncg_onnx_within(builder->reader, status, "output", name));
    }
    return graph->output_count > 0 ? NEOCOG_OK
                                   : ncg_onnx_damaged(builder->reader, "the graph has no output");
}

static neocog_status build(graph_builder *builder, ncg_node *nodes, int *inputs, int *outputs)
{
    NCG_TRY(read_constants(builder));
    NCG_TRY(read_inputs(builder, inputs));
    int first_output = builder->graph->value_count;
    NCG_TRY(each_node(builder, nodes, define_outputs));
    NCG_TRY(sort_definitions(builder));
    NCG_TRY(each_node(builder, nodes, read_node));
    NCG_TRY(ncg_onnx_sort_nodes(builder->reader, nodes, builder->graph->node_count, first_output));
    return read_outputs(builder, outputs);
}

static neocog_status check_node_count(ncg_onnx_reader *reader, ncg_bytes message, size_t count)
{
    neocog_status status = ncg_onnx_limit(reader, count, NCG_MAX_NODES, "nodes");
    ncg_bytes first_too_many = {0};
    for (int i = 0; status != NEOCOG_OK && i <= NCG_MAX_NODES; i++) {
        ncg_pb_next(&message, ONNX_GRAPH_NODE, &first_too_many);
    }
    return ncg_onnx_within_node(reader, status, first_too_many);
}

neocog_status ncg_onnx_read_graph(ncg_onnx_reader *reader, ncg_bytes message, ncg_graph *graph)
{
    size_t node_count = ncg_pb_count(message, ONNX_GRAPH_NODE);
    size_t constant_count = ncg_pb_count(message, ONNX_GRAPH_INITIALIZER);
    size_t output_count = ncg_pb_count(message, ONNX_GRAPH_OUTPUT);
    NCG_TRY(check_node_count(reader, message, node_count));
    NCG_TRY(ncg_onnx_limit(reader, constant_count, NCG_MAX_INITIALIZERS, "constants"));
    NCG_TRY(ncg_onnx_limit(reader, output_count, NCG_MAX_GRAPH_PORTS, "outputs"));
    NCG_TRY(ncg_onnx_check_operators(reader, message));
    if (ncg_pb_count(message, ONNX_GRAPH_SPARSE_INITIALIZER) > 0) {
        return ncg_fail(reader->error, NEOCOG_ERROR_UNSUPPORTED,
                        "it has sparse weights; export the network with dense ones");
    }

    size_t given_count = constant_count + NCG_MAX_GRAPH_PORTS;
    ncg_arena scratch = {0};
    graph_builder builder = {
        .reader = reader,
        .message = message,
        .graph = graph,
        .values = NCG_TAKE(reader->arena, ncg_value, given_count + node_count),
        .definitions = NCG_TAKE(&scratch, definition, given_count + node_count * MAX_NODE_OUTPUTS)};
    ncg_node *nodes = NCG_TAKE(reader->arena, ncg_node, node_count);
    int *inputs = NCG_TAKE(reader->arena, int, NCG_MAX_GRAPH_PORTS);
    int *outputs = NCG_TAKE(reader->arena, int, output_count);
    graph->values = builder.values;
    graph->nodes = nodes;
    graph->node_count = (int)node_count;
    graph->inputs = inputs;
    graph->outputs = outputs;
    neocog_status status = scratch.failed || reader->arena->failed
                               ? ncg_fail_memory(reader->error)
                               : build(&builder, nodes, inputs, outputs);
    ncg_arena_release(&scratch);
    return status;
}

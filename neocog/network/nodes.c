#include "neocog/network/nodes.h"

#include <string.h>

#include "kernels/graph/operators.h"

enum { MOST_ATTRIBUTES = 4 };

static int add_value(ncg_nodes *self, ncg_shape shape, const float *values)
{
    ncg_value value = {self->name, NCG_FLOAT, shape, values};
    ncg_buffer_add(&self->values, &value, sizeof value);
    return self->graph->value_count++;
}

int ncg_graph_add_input(ncg_nodes *self, ncg_shape shape)
{
    return add_value(self, shape, NULL);
}

int ncg_graph_add_zeros(ncg_nodes *self, ncg_shape shape, float **values)
{
    *values = NCG_TAKE(&self->graph->arena, float, ncg_shape_size(&shape));
    return add_value(self, shape, *values);
}

int ncg_graph_add_constant(ncg_nodes *self, ncg_shape shape, const float *values)
{
    size_t count = (size_t)ncg_shape_size(&shape);
    return add_value(self, shape,
                     ncg_arena_copy(&self->graph->arena, values, count, sizeof *values));
}

int ncg_graph_add_number(ncg_nodes *self, double number)
{
    return ncg_graph_add_constant(self, (ncg_shape){0}, &(float){(float)number});
}

int ncg_graph_add_node(ncg_nodes *self, const char *operator_name, const int *inputs, int count)
{
    ncg_arena *arena = &self->graph->arena;
    ncg_node node = {.name = self->name,
                     .op = ncg_operator_find(operator_name),
                     .input_count = count,
                     .inputs = ncg_arena_copy(arena, inputs, (size_t)count, sizeof *inputs),
                     .output = add_value(self, (ncg_shape){0}, NULL),
                     .attributes = NCG_TAKE(arena, ncg_attribute, MOST_ATTRIBUTES)};
    ncg_buffer_add(&self->nodes, &node, sizeof node);
    self->graph->node_count++;
    return node.output;
}

static void set(ncg_nodes *self, ncg_attribute attribute)
{
    if (!self->nodes.failed && !self->graph->arena.failed) {
        ncg_node *node = (ncg_node *)self->nodes.data + self->graph->node_count - 1;
        ((ncg_attribute *)node->attributes)[node->attribute_count++] = attribute;
    }
}

void ncg_set_integers(ncg_nodes *self, const char *name, const int64_t *integers, int count)
{
    integers = ncg_arena_copy(&self->graph->arena, integers, (size_t)count, sizeof *integers);
    set(self, (ncg_attribute){name, count, .integers = integers});
}

void ncg_set_float(ncg_nodes *self, const char *name, float number)
{
    const float *copy = ncg_arena_copy(&self->graph->arena, &number, 1, sizeof number);
    set(self, (ncg_attribute){name, 1, .floats = copy});
}

void ncg_set_text(ncg_nodes *self, const char *name, const char *text)
{
    set(self, (ncg_attribute){name, .text = text});
}

neocog_status ncg_finish_graph(ncg_nodes *self, int output, ncg_error *error)
{
    ncg_graph *graph = self->graph;
    bool failed = self->values.failed || self->nodes.failed;
    if (!failed) {
        graph->opset = NCG_MAX_OPSET;
        graph->values = ncg_arena_copy(&graph->arena, self->values.data, self->values.size, 1);
        graph->nodes = ncg_arena_copy(&graph->arena, self->nodes.data, self->nodes.size, 1);
        graph->inputs = NCG_TAKE(&graph->arena, int, 1);
        graph->outputs = ncg_arena_copy(&graph->arena, &output, 1, sizeof output);
        graph->input_count = graph->output_count = 1;
    }
    ncg_buffer_release(&self->values);
    ncg_buffer_release(&self->nodes);
    if (failed || graph->arena.failed) {
        ncg_graph_release(graph);
        return ncg_fail_memory(error);
    }
    return NEOCOG_OK;
}

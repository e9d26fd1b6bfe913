/* A graph's life, and plain questions about it. */
#include "neocog/graph/graph.h"

#include <stdlib.h>

#include "kernels/graph/backend.h"
#include "kernels/graph/operators.h"
#include "neocog/context/context.h"

neocog_graph *ncg_graph_hold(const neocog_graph *graph)
{
    neocog_graph *held = (neocog_graph *)graph;
    atomic_fetch_add(&held->holders, 1);
    return held;
}

void neocog_graph_free(neocog_graph *graph)
{
    if (graph && atomic_fetch_sub(&graph->holders, 1) == 1) {
        ncg_schedule_release(&graph->checked);
        ncg_graph_release(&graph->onnx.graph);
        ncg_arena_release(&graph->arena);
        free(graph);
    }
}

neocog_status ncg_graph_compile(const neocog_graph *graph, const ncg_compile_options *options,
                                ncg_schedule *schedule, ncg_error *error)
{
    neocog_status status = ncg_compile(&graph->onnx.graph, options, schedule, error);
    if (status != NEOCOG_OK) {
        *schedule = (ncg_schedule){0};
        ncg_set_error(error, "%s: %s", graph->name, error->text);
    }
    return status;
}

static void describe_values(neocog_graph *self)
{
    const ncg_graph *graph = &self->onnx.graph;
    for (int i = 0; i < graph->value_count; i++) {
        const ncg_value *value = &graph->values[i];
        self->values[i] = (neocog_value){value->name, "", ncg_public_shape(&value->shape)};
    }
    for (const ncg_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        self->values[node->output].operator_name = node->op->name;
        self->values[node->output].shape = (neocog_shape){.rank = NEOCOG_OPEN};
    }
}

/* Compiles the graph for one picture, if the file says enough of its inputs. */
static neocog_status check_shapes(neocog_graph *self, ncg_shape *shapes, ncg_error *error)
{
    const ncg_graph *graph = &self->onnx.graph;
    bool open_batch = false;
    for (int i = 0; i < graph->input_count; i++) {
        shapes[i] = *ncg_declared_shape(self, i);
        if (shapes[i].rank > 0 && shapes[i].dims[0] == NCG_OPEN) {
            shapes[i].dims[0] = 1;
            open_batch = true;
        }
        if (shapes[i].rank == NCG_OPEN || !ncg_shape_fits(&shapes[i])) {
            return NEOCOG_OK;
        }
    }
    self->checked_as = (ncg_compile_options){.shapes = shapes,
                                             .outputs = graph->outputs,
                                             .output_count = graph->output_count,
                                             .channels_last = ncg_graph_cpu.channels_last};
    NCG_TRY(ncg_graph_compile(self, &self->checked_as, &self->checked, error));
    for (int i = 0; i < graph->output_count; i++) {
        neocog_shape shape = ncg_public_shape(&self->checked.outputs[i]->shape);
        shape.dims[0] = open_batch ? NEOCOG_OPEN : shape.dims[0];
        self->values[graph->outputs[i]].shape = shape;
    }
    return NEOCOG_OK;
}

static neocog_status complete(neocog_graph *self, ncg_error *error)
{
    const ncg_graph *graph = &self->onnx.graph;
    self->values = NCG_TAKE(&self->arena, neocog_value, graph->value_count);
    ncg_shape *shapes = NCG_TAKE(&self->arena, ncg_shape, graph->input_count);
    if (self->arena.failed) {
        return ncg_fail_memory(error);
    }
    describe_values(self);
    return check_shapes(self, shapes, error);
}

neocog_status ncg_graph_adopt(ncg_graph *built, const char *name, neocog_graph **graph,
                              ncg_error *error)
{
    neocog_graph *self = *graph = calloc(1, sizeof *self);
    if (!self) {
        ncg_graph_release(built);
        return ncg_fail_memory(error);
    }
    atomic_init(&self->holders, 1);
    self->name = ncg_arena_string(&self->arena, name);
    self->onnx = (ncg_onnx){*built, .producer = "", .producer_version = ""};
    neocog_status status = complete(self, error);
    if (status != NEOCOG_OK) {
        neocog_graph_free(self);
        *graph = NULL;
    }
    return status;
}

/* From `bytes`, or without them from the file that `name` names. */
static neocog_status read_graph(neocog_graph *self, const char *name, const void *bytes,
                                size_t size, ncg_error *error)
{
    self->name = ncg_arena_string(&self->arena, name);
    const void *copy = bytes ? ncg_arena_copy(&self->arena, bytes, size, 1) : NULL;
    if (self->arena.failed) {
        return ncg_fail_memory(error);
    }
    ncg_onnx onnx;
    NCG_TRY(bytes ? ncg_onnx_parse(copy, size, name, &onnx, error)
                  : ncg_onnx_read(name, &onnx, error));
    self->onnx = onnx;
    return complete(self, error);
}

static neocog_status new_graph(neocog_context *context, const char *name, const void *bytes,
                               size_t size, neocog_graph **graph)
{
    if (graph) {
        *graph = NULL;
    }
    if (!graph || !name) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "the network, or the place for its graph, is NULL; give each");
    }
    neocog_graph *self = calloc(1, sizeof *self);
    if (!self) {
        return ncg_fail_memory(&context->error);
    }
    atomic_init(&self->holders, 1);
    neocog_status status = read_graph(self, name, bytes, size, &context->error);
    if (status == NEOCOG_OK) {
        *graph = self;
    } else {
        neocog_graph_free(self);
    }
    return status;
}

neocog_status neocog_graph_load(neocog_context *context, const char *path, neocog_graph **graph)
{
    return new_graph(context, path, NULL, 0, graph);
}

neocog_status neocog_graph_from_bytes(neocog_context *context, const void *bytes, size_t size,
                                      neocog_graph **graph)
{
    return new_graph(context, bytes ? "the network in memory" : NULL, bytes, size, graph);
}

const neocog_value *neocog_graph_value(const neocog_graph *graph, int index)
{
    return index >= 0 && index < graph->onnx.graph.value_count ? &graph->values[index] : NULL;
}

const neocog_value *neocog_graph_input(const neocog_graph *graph, int index)
{
    const ncg_graph *inner = &graph->onnx.graph;
    return index >= 0 && index < inner->input_count ? &graph->values[inner->inputs[index]] : NULL;
}

const neocog_value *neocog_graph_output(const neocog_graph *graph, int index)
{
    const ncg_graph *inner = &graph->onnx.graph;
    return index >= 0 && index < inner->output_count ? &graph->values[inner->outputs[index]] : NULL;
}

const char *neocog_graph_metadata_key(const neocog_graph *graph, int index)
{
    const ncg_onnx *onnx = &graph->onnx;
    return index >= 0 && index < onnx->property_count ? onnx->properties[index].key : NULL;
}

const char *neocog_graph_metadata(const neocog_graph *graph, const char *key)
{
    return key ? ncg_onnx_property(&graph->onnx, key) : NULL;
}

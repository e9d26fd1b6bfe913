/* Running a graph on a caller's arrays: their names, their shapes, and whether they are a batch. */
#include <limits.h>

#include "neocog/graph/prepared.h"

/* A call, matched to its graph. It is not zeroed, since a run may take only microseconds. */
typedef struct {
    neocog_context *context;
    const neocog_graph *graph;
    neocog_graph_call call;
    const float *inputs[NCG_MAX_GRAPH_PORTS]; /* in the graph's order */
    ncg_request request;
    ncg_prepared *prepared;
    int items;
} binding;

#define refuse(self, format, ...)                                                                  \
    ncg_fail(&(self)->context->error, NEOCOG_ERROR_ARGUMENT, "%s: " format, (self)->graph->name,   \
             __VA_ARGS__)

static const neocog_array *find_input(const binding *self, int input)
{
    const char *name = neocog_graph_input(self->graph, input)->name;
    for (int i = 0; i < self->call.input_count; i++) {
        const neocog_array *array = &self->call.inputs[i];
        if (array->name ? strcmp(array->name, name) == 0 : i == input) {
            return array;
        }
    }
    return NULL;
}

static neocog_status bind_inputs(binding *self)
{
    int count = self->graph->onnx.graph.input_count;
    if (self->call.input_count != count || (count > 0 && !self->call.inputs)) {
        return refuse(self, "it has %d input%s, not %d; give an array for each", count,
                      count == 1 ? "" : "s", self->call.inputs ? self->call.input_count : 0);
    }
    for (int i = 0; i < count; i++) {
        const char *name = neocog_graph_input(self->graph, i)->name;
        const neocog_array *array = find_input(self, i);
        if (!array) {
            return refuse(self, "no array is named for its input \"%s\"; check the names", name);
        }
        bool sound = array->shape.rank >= 0 && array->shape.rank <= NEOCOG_MAX_RANK;
        for (int axis = 0; sound && axis < array->shape.rank; axis++) {
            sound = array->shape.dims[axis] >= 0;
        }
        if (!sound) {
            return refuse(self, "input \"%s\" needs a shape of 0 to %d axes, none negative", name,
                          NEOCOG_MAX_RANK);
        }
        self->request.shapes[i] = ncg_private_shape(&array->shape);
        self->inputs[i] = array->values;
    }
    return NEOCOG_OK;
}

static neocog_status bind_outputs(binding *self)
{
    const ncg_graph *graph = &self->graph->onnx.graph;
    int count = self->request.output_count = self->call.output_count;
    if (count < 1 || count > NCG_MAX_GRAPH_PORTS || !self->call.outputs) {
        return refuse(self, "ask for 1 to %d outputs in a call", NCG_MAX_GRAPH_PORTS);
    }
    for (int i = 0; i < count; i++) {
        const char *name = self->call.outputs[i].name;
        if (!name && i >= graph->output_count) {
            return refuse(self, "it has no output %d; name the value that you want", i);
        }
        self->request.outputs[i] = name ? ncg_graph_find(graph, name) : graph->outputs[i];
        if (self->request.outputs[i] == NCG_ABSENT) {
            return refuse(self, "it has no value named \"%.200s\"; choose among its values", name);
        }
    }
    return NEOCOG_OK;
}

/* Holds the request's shapes to the file's, from that axis on. */
static neocog_status check_shapes(const binding *self, int first_axis)
{
    for (int i = 0; i < self->call.input_count; i++) {
        const ncg_shape *declared = ncg_declared_shape(self->graph, i);
        const ncg_shape *given = &self->request.shapes[i];
        bool same = declared->rank == NCG_OPEN || declared->rank == given->rank;
        for (int axis = first_axis; same && axis < declared->rank; axis++) {
            same = declared->dims[axis] == NCG_OPEN || declared->dims[axis] == given->dims[axis];
        }
        if (!same) {
            return refuse(self, "input \"%s\" has the shape %s, not %s; reshape the array",
                          neocog_graph_input(self->graph, i)->name, ncg_shape_spell(declared).text,
                          ncg_shape_spell(given).text);
        }
    }
    return NEOCOG_OK;
}

/* The length that the inputs' first axes share, or else 1. */
static int shared_length(const binding *self)
{
    const ncg_shape *shapes = self->request.shapes;
    for (int i = 0; i < self->call.input_count; i++) {
        if (shapes[i].rank == 0 || shapes[i].dims[0] != shapes[0].dims[0]) {
            return 1;
        }
    }
    return self->call.input_count > 0 ? shapes[0].dims[0] : 1;
}

static void set_length(binding *self, int length)
{
    for (int i = 0; i < self->call.input_count; i++) {
        self->request.shapes[i].dims[0] = length;
    }
}

/* Whether the arrays are a batch of so many items; if so, the request becomes one item's. Asking
 * the compiler is slow, so what the context keeps answers first. */
static bool split_batch(binding *self, int length)
{
    if (ncg_find_prepared(self->context, self->graph, &self->request)) {
        return false;
    }
    set_length(self, 1);
    const ncg_prepared *item = ncg_find_prepared(self->context, self->graph, &self->request);
    ncg_compile_options options = ncg_request_options(self->context, &self->request);
    if ((item && item->takes_batches) ||
        ncg_graph_takes_batches(&self->graph->onnx.graph, &options)) {
        return true;
    }
    set_length(self, length);
    return false;
}

static neocog_status bind(binding *self, neocog_context *context, const neocog_graph *graph,
                          const neocog_graph_call *call)
{
    if (!graph || !call) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "the graph or the call is NULL; give each");
    }
    self->context = context;
    self->graph = graph;
    ncg_read_options(&self->call, sizeof self->call, call);
    NCG_TRY(bind_inputs(self));
    NCG_TRY(bind_outputs(self));
    NCG_TRY(check_shapes(self, 1));
    int length = shared_length(self);
    bool batch = length != 1 && split_batch(self, length);
    self->items = batch ? length : 1;
    NCG_TRY(check_shapes(self, 0));
    NCG_TRY(ncg_prepare(context, graph, &self->request, &self->prepared));
    self->prepared->takes_batches |= batch;
    return NEOCOG_OK;
}

/* The items' results lie one after another along the first axis. Where a network for one picture
 * has dropped that axis, they get a new one. */
static neocog_status output_shape(const binding *self, int output, ncg_shape *shape)
{
    *shape = self->prepared->schedule->outputs[output]->shape;
    if (self->items == 1) {
        return NEOCOG_OK;
    }
    const ncg_shape *declared = ncg_declared_shape(self->graph, 0);
    bool for_one = declared->rank > 0 && declared->dims[0] == 1;
    if (shape->rank == 0 || (for_one && shape->dims[0] != 1 && shape->rank < NCG_MAX_RANK)) {
        memmove(shape->dims + 1, shape->dims, (size_t)shape->rank++ * sizeof(int));
        shape->dims[0] = 1;
    }
    if ((int64_t)shape->dims[0] * self->items > INT_MAX) {
        return refuse(self, "a batch of %d makes an axis too long; split it", self->items);
    }
    shape->dims[0] *= self->items;
    return NEOCOG_OK;
}

neocog_status neocog_graph_shapes(neocog_context *context, const neocog_graph *graph,
                                  const neocog_graph_call *call)
{
    binding self;
    NCG_TRY(bind(&self, context, graph, call));
    for (int i = 0; i < self.call.output_count; i++) {
        ncg_shape shape;
        NCG_TRY(output_shape(&self, i, &shape));
        self.call.outputs[i].shape = ncg_public_shape(&shape);
    }
    return NEOCOG_OK;
}

static neocog_status check_memory(const binding *self)
{
    const ncg_schedule *schedule = self->prepared->schedule;
    bool given = (unsigned)self->call.memory <= NEOCOG_MEMORY_DEVICE;
    for (int i = 0; i < self->call.input_count; i++) {
        given &= self->inputs[i] || ncg_shape_size(&self->request.shapes[i]) == 0;
    }
    for (int i = 0; i < self->call.output_count; i++) {
        given &= self->call.outputs[i].values || ncg_tensor_size(schedule->outputs[i]) == 0;
    }
    if (!given && self->items > 0) {
        return refuse(self, "%s", "every array needs its values, in a known kind of memory");
    }
    return NEOCOG_OK;
}

static neocog_status run(neocog_context *context, const neocog_graph *graph,
                         const neocog_graph_call *call, bool timed)
{
    binding self;
    NCG_TRY(bind(&self, context, graph, call));
    float *outputs[NCG_MAX_GRAPH_PORTS];
    for (int i = 0; i < self.call.output_count; i++) {
        ncg_shape shape;
        NCG_TRY(output_shape(&self, i, &shape));
        ncg_shape given = ncg_private_shape(&self.call.outputs[i].shape);
        if (!ncg_shape_equal(&shape, &given)) {
            return refuse(&self, "output \"%s\" needs the shape %s; call neocog_graph_shapes()",
                          graph->values[self.request.outputs[i]].name,
                          ncg_shape_spell(&shape).text);
        }
        outputs[i] = self.call.outputs[i].values;
    }
    NCG_TRY(check_memory(&self));
    ncg_graph_job job = {.count = (size_t)self.items,
                         .inputs = self.inputs,
                         .outputs = outputs,
                         .memory = self.call.memory};
    return timed ? ncg_prepared_profile(context, self.prepared, job)
                 : ncg_prepared_run(context, self.prepared, &job);
}

neocog_status neocog_graph_run(neocog_context *context, const neocog_graph *graph,
                               const neocog_graph_call *call)
{
    return run(context, graph, call, false);
}

neocog_status neocog_graph_profile(neocog_context *context, const neocog_graph *graph,
                                   const neocog_graph_call *call)
{
    return run(context, graph, call, true);
}

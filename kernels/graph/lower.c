/* Lowering: each node's shape rule turns it into steps. */
#include <string.h>

#include "kernels/graph/call.h"
#include "kernels/graph/passes/passes.h"

typedef struct {
    const ncg_graph *graph;
    ncg_call call;
    ncg_tensor **tensors; /* by value: NULL until it is computed */
    bool *needed;         /* by value: whether an output depends on it */
} compiler;

static bool lists_word(const char *words, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = words; *at; at += strspn(at, " ")) {
        size_t here = strcspn(at, " ");
        if (here == length && strncmp(at, word, length) == 0) {
            return true;
        }
        at += here;
    }
    return false;
}

/* An attribute that we do not know might change the result, so it is refused. */
static neocog_status check_attributes(ncg_call *call)
{
    const ncg_node *node = call->node;
    for (int i = 0; i < node->attribute_count; i++) {
        const char *name = node->attributes[i].name;
        /* The first opsets gave this hint about memory to many operators. */
        if (!lists_word(node->op->attributes, name) && strcmp(name, "consumed_inputs") != 0) {
            return ncg_unsupported(call, "its attribute \"%.60s\" is not supported", name);
        }
    }
    return NEOCOG_OK;
}

static neocog_status gather_inputs(compiler *c)
{
    ncg_call *call = &c->call;
    const ncg_node *node = call->node;
    const ncg_operator *op = node->op;
    if (node->input_count < op->least_inputs || node->input_count > op->most_inputs) {
        return ncg_refuse(call, "it has %d inputs, and takes from %d to %d", node->input_count,
                          op->least_inputs, op->most_inputs);
    }
    int required = op->most_inputs == NCG_MAX_NODE_INPUTS ? node->input_count : op->least_inputs;
    memset(call->inputs, 0, sizeof call->inputs);
    for (int i = 0; i < node->input_count; i++) {
        bool given = node->inputs[i] != NCG_ABSENT;
        call->inputs[i] = given ? c->tensors[node->inputs[i]] : NULL;
        if (!call->inputs[i] && (given || i < required)) {
            return ncg_refuse(call, "nothing before it makes its input %d", i + 1);
        }
    }
    return NEOCOG_OK;
}

static neocog_status apply_rule(compiler *c, const ncg_node *node)
{
    ncg_call *call = &c->call;
    call->node = node;
    NCG_TRY(check_attributes(call));
    NCG_TRY(gather_inputs(c));
    NCG_TRY(node->op->rule(call));
    c->tensors[node->output] = call->result;
    if (call->schedule->tensor_count > NCG_MAX_TENSORS) {
        return ncg_fail(call->error, NEOCOG_ERROR_LIMIT, "it passes the limit of %d tensors",
                        NCG_MAX_TENSORS);
    }
    return NEOCOG_OK;
}

static neocog_status blame(const ncg_node *node, neocog_status status, ncg_error *error)
{
    const char *remedy = status == NEOCOG_ERROR_MEMORY ? ""
                         : status == NEOCOG_ERROR_LIMIT
                             ? "; use a smaller network or input"
                             : "; check the input's size, or export the network again";
    return ncg_fail(error, status, "node \"%.200s\" (%s): %s%s", node->name, node->op->name,
                    error->text, remedy);
}

static void mark_needed(compiler *c, const int *outputs, int count)
{
    for (int i = 0; i < count; i++) {
        c->needed[outputs[i]] = true;
    }
    for (int n = c->graph->node_count - 1; n >= 0; n--) {
        const ncg_node *node = &c->graph->nodes[n];
        for (int i = 0; c->needed[node->output] && i < node->input_count; i++) {
            if (node->inputs[i] != NCG_ABSENT) {
                c->needed[node->inputs[i]] = true;
            }
        }
    }
}

static neocog_status add_inputs_and_constants(compiler *c, const ncg_shape *shapes)
{
    const ncg_graph *graph = c->graph;
    ncg_schedule *schedule = c->call.schedule;
    for (int i = 0; i < graph->input_count; i++) {
        if (!ncg_shape_fits(&shapes[i])) {
            return ncg_fail(c->call.error, NEOCOG_ERROR_LIMIT,
                            "input \"%.200s\" of shape %s is past the limit of %d elements; give "
                            "a smaller one",
                            graph->values[graph->inputs[i]].name, ncg_shape_spell(&shapes[i]).text,
                            NCG_MAX_ELEMENTS);
        }
        schedule->inputs[i] = ncg_tensor_new(schedule, &shapes[i], NCG_FLOAT);
        c->tensors[graph->inputs[i]] = schedule->inputs[i];
    }
    for (int i = 0; i < graph->value_count; i++) {
        if (graph->values[i].values && c->needed[i] && !c->tensors[i]) {
            c->tensors[i] = ncg_tensor_of(schedule, &graph->values[i]);
            schedule->given_bytes +=
                (double)ncg_shape_size(&graph->values[i].shape) * sizeof(float);
        }
    }
    return schedule->arena.failed ? ncg_fail_memory(c->call.error) : NEOCOG_OK;
}

/* Outputs are floats, so whole numbers are converted. */
static neocog_status set_outputs(compiler *c, const int *outputs)
{
    ncg_call *call = &c->call;
    for (int i = 0; i < call->schedule->output_count; i++) {
        call->result = c->tensors[outputs[i]];
        if (!call->result) {
            return ncg_refuse(call, "no node makes \"%.200s\"; export the network again",
                              c->graph->values[outputs[i]].name);
        }
        if (call->result->type != NCG_FLOAT) {
            NCG_TRY(ncg_emit_converted(call, call->result, NCG_FLOAT));
        }
        call->schedule->outputs[i] = call->result;
    }
    return NEOCOG_OK;
}

static neocog_status apply_rules(compiler *c, const ncg_compile_options *options)
{
    const ncg_graph *graph = c->graph;
    ncg_schedule *schedule = c->call.schedule;
    const int *outputs = options->outputs ? options->outputs : graph->outputs;
    schedule->input_count = graph->input_count;
    schedule->output_count = options->outputs ? options->output_count : graph->output_count;
    schedule->inputs = NCG_TAKE(&schedule->arena, ncg_tensor *, schedule->input_count);
    schedule->outputs = NCG_TAKE(&schedule->arena, ncg_tensor *, schedule->output_count);
    c->tensors = NCG_TAKE(&schedule->arena, ncg_tensor *, graph->value_count);
    c->needed = NCG_TAKE(&schedule->arena, bool, graph->value_count);
    if (schedule->arena.failed) {
        return ncg_fail_memory(c->call.error);
    }
    mark_needed(c, outputs, schedule->output_count);
    NCG_TRY(add_inputs_and_constants(c, options->shapes));
    for (int i = 0; i < graph->node_count; i++) {
        const ncg_node *node = &graph->nodes[i];
        neocog_status status = c->needed[node->output] ? apply_rule(c, node) : NEOCOG_OK;
        if (status != NEOCOG_OK) {
            return blame(node, status, c->call.error);
        }
    }
    return set_outputs(c, outputs);
}

neocog_status ncg_lower(const ncg_graph *graph, const ncg_compile_options *options,
                        ncg_schedule *schedule, ncg_error *error)
{
    *schedule = (ncg_schedule){.graph = graph};
    compiler c = {graph, {.schedule = schedule, .opset = graph->opset, .error = error}, NULL, NULL};
    NCG_TRY(apply_rules(&c, options));
    ncg_list_steps(schedule);
    return schedule->arena.failed ? ncg_fail_memory(error) : NEOCOG_OK;
}

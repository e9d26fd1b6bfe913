/* Deciding whether the first axis of a graph's inputs is a batch. */
#include "kernels/graph/passes/passes.h"

/* The graph is lowered with this many slices along that axis, to see where they go. A prime, which
 * few other dimensions happen to equal. */
enum { TRIAL_SLICES = 7 };

static bool holds_slices(const ncg_tensor *tensor)
{
    return tensor->shape.rank > 0 && tensor->shape.dims[0] == TRIAL_SLICES;
}

/* Whether slice i of the step's output follows from slice i of its inputs alone. */
static bool keeps_slices_apart(const ncg_step *step)
{
    for (int i = 0; i < step->input_count; i++) {
        const ncg_tensor *input = step->inputs[i];
        bool same_for_all = !input->from_shape && !holds_slices(input);
        if (input->known ? !same_for_all : !holds_slices(input)) {
            return false;
        }
    }
    switch (step->kind) {
    case NCG_SOFTMAX:
        return step->axis != 0;
    case NCG_SCALE:
        return step->scaling.axis != 0;
    case NCG_TRANSPOSE:
        return step->order[0] == 0;
    case NCG_SLICE:
        return step->slice.steps[0] == 1;
    case NCG_RESAMPLE:
        return step->resampling.axes[0].count == 0;
    case NCG_DENSE:
        return step->output->shape.rank > 1;
    case NCG_MATMUL:
        return step->output->shape.rank > 2;
    default:
        return true;
    }
}

static bool passes_trial(const ncg_graph *graph, const ncg_compile_options *options)
{
    ncg_shape shapes[NCG_MAX_GRAPH_PORTS];
    for (int i = 0; i < graph->input_count; i++) {
        shapes[i] = options->shapes[i];
        shapes[i].dims[0] = TRIAL_SLICES;
    }
    ncg_compile_options trial = *options;
    trial.shapes = shapes;
    ncg_schedule schedule;
    ncg_error ignored;
    bool apart = ncg_lower(graph, &trial, &schedule, &ignored) == NEOCOG_OK;
    for (int i = 0; apart && i < schedule.step_count; i++) {
        const ncg_step *step = schedule.steps[i];
        apart = step->output->known || (holds_slices(step->output) && keeps_slices_apart(step));
    }
    for (int i = 0; apart && i < schedule.output_count; i++) {
        apart = !schedule.outputs[i]->known;
    }
    ncg_schedule_release(&schedule);
    return apart;
}

bool ncg_graph_takes_batches(const ncg_graph *graph, const ncg_compile_options *options)
{
    int ones = 0;
    int open = 0;
    for (int i = 0; i < graph->input_count; i++) {
        const ncg_shape *declared = &graph->values[graph->inputs[i]].shape;
        if (options->shapes[i].rank == 0 || declared->rank == 0) {
            return false;
        }
        ones += declared->rank > 0 && declared->dims[0] == 1;
        open += declared->rank == NCG_OPEN || declared->dims[0] == NCG_OPEN;
    }
    return graph->input_count > 0 && (ones == graph->input_count ||
                                      (open == graph->input_count && passes_trial(graph, options)));
}

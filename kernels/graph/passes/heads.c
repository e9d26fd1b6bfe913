/* Merging heads. A detector ends in several small convolutions of one tensor: one for scores, one
 * for boxes and so on, each perhaps followed by a depthwise one. Each would read the whole tensor
 * to make a plane or two. Merged, they read it once and fill a vector; each head's output is then a
 * slice. */
#include <string.h>

#include "kernels/graph/passes/passes.h"

enum { MOST_PLANES = 32, MOST_WEIGHTS = 1 << 20, MOST_LAYERS = 2 };

typedef struct {
    int layers; /* 0 once it is merged */
    const ncg_step *steps[MOST_LAYERS];
} head;

static bool is_small_and_linear(const ncg_step *step)
{
    const ncg_conv *f = &step->filter;
    return step->kind == NCG_CONV && step->input_count == 1 && f->outputs <= MOST_PLANES / 2 &&
           f->output_stride <= MOST_WEIGHTS / MOST_PLANES &&
           f->epilogue.activation.function == NCG_IDENTITY && !f->epilogue.last_scale;
}

/* The head that begins at step `first`. A step's only reader, if it has one input, comes next. */
static head head_at(const ncg_schedule *schedule, int first)
{
    const ncg_step *step = schedule->steps[first];
    if (!is_small_and_linear(step) || step->filter.groups != 1 || step->inputs[0]->readers < 2) {
        return (head){0};
    }
    const ncg_step *next = first + 1 < schedule->step_count ? schedule->steps[first + 1] : NULL;
    bool depthwise = next && is_small_and_linear(next) && ncg_feeds_only(step, next) &&
                     next->filter.inputs == 1 && next->filter.groups == next->filter.outputs;
    return (head){depthwise ? 2 : 1, {step, next}};
}

static bool are_siblings(const head *one, const head *other)
{
    bool alike =
        one->layers == other->layers && one->steps[0]->inputs[0] == other->steps[0]->inputs[0];
    for (int layer = 0; alike && layer < one->layers; layer++) {
        const ncg_conv *a = &one->steps[layer]->filter;
        const ncg_conv *b = &other->steps[layer]->filter;
        alike = memcmp(&a->rows, &b->rows, sizeof a->rows) == 0 &&
                memcmp(&a->columns, &b->columns, sizeof a->columns) == 0;
    }
    return alike;
}

/* One convolution of `input` that has the planes of all the heads' at this layer. */
static ncg_tensor *merge_layer(ncg_schedule *schedule, const head *heads, int count, int planes,
                               int layer, ncg_tensor *input)
{
    ncg_step merged = *heads[0].steps[layer];
    size_t each = (size_t)merged.filter.output_stride;
    float *scale = NCG_TAKE(&schedule->arena, float, (2 + each) * planes);
    if (!scale) {
        return NULL;
    }
    float *bias = scale + planes;
    float *weights = bias + planes;
    for (int i = 0, plane = 0; i < count; i++) {
        const ncg_step *step = heads[i].steps[layer];
        size_t bytes = (size_t)step->filter.outputs * sizeof(float);
        memcpy(scale + plane, step->filter.epilogue.scale, bytes);
        memcpy(bias + plane, step->filter.epilogue.bias, bytes);
        memcpy(weights + plane * each, step->filter.weights, bytes * each);
        plane += step->filter.outputs;
        ncg_join_names(schedule, &merged, step);
    }
    merged.inputs = &input;
    merged.filter.outputs = planes;
    merged.filter.groups = layer == 0 ? 1 : planes;
    merged.filter.weights = weights;
    merged.filter.epilogue = (ncg_epilogue){.scale = scale, .bias = bias};
    ncg_shape shape = merged.output->shape;
    shape.dims[NCG_PLANES] = planes;
    return ncg_step_add(schedule, &merged, &shape);
}

static void merge(ncg_schedule *schedule, const head *heads, int count, int planes)
{
    ncg_tensor *tensor = heads[0].steps[0]->inputs[0];
    for (int layer = 0; layer < heads[0].layers; layer++) {
        tensor = merge_layer(schedule, heads, count, planes, layer, tensor);
    }
    for (int i = 0, plane = 0; i < count; i++) {
        const ncg_step *last = heads[i].steps[heads[i].layers - 1];
        ncg_step slice = {NCG_SLICE, last->name, last->operators, NCG_READING(tensor),
                          .slice = {.starts = {[NCG_PLANES] = plane}, .steps = {1, 1, 1, 1}}};
        ncg_produce(schedule, &slice, last->output);
        plane += last->filter.outputs;
    }
}

/* Merges the first of `heads` with as many of the others as belong with it. */
static void merge_siblings(ncg_schedule *schedule, head *heads, int count)
{
    head siblings[MOST_PLANES] = {heads[0]};
    int found = 1;
    int planes = heads[0].steps[0]->filter.outputs;
    for (int i = 1; i < count; i++) {
        if (are_siblings(&heads[0], &heads[i]) &&
            planes + heads[i].steps[0]->filter.outputs <= MOST_PLANES) {
            planes += heads[i].steps[0]->filter.outputs;
            siblings[found++] = heads[i];
            heads[i].layers = 0;
        }
    }
    double each = 0;
    for (int layer = 0; layer < heads[0].layers; layer++) {
        each += heads[0].steps[layer]->filter.output_stride + 2;
    }
    if (found > 1 && ncg_may_copy(schedule, each * planes)) {
        merge(schedule, siblings, found, planes);
    }
}

neocog_status ncg_merge_heads(ncg_schedule *schedule, ncg_error *error)
{
    head *heads = NCG_TAKE(&schedule->arena, head, schedule->step_count);
    int count = 0;
    for (int i = 0; heads && i < schedule->step_count; i++) {
        heads[count] = head_at(schedule, i);
        count += heads[count].layers > 0;
    }
    for (int i = 0; i < count; i++) {
        if (heads[i].layers > 0) {
            merge_siblings(schedule, heads + i, count - i);
        }
    }
    return schedule->arena.failed ? ncg_fail_memory(error) : NEOCOG_OK;
}

#include "kernels/graph/build.h"

#include <string.h>

enum { MAX_JOINED_BYTES = 400 };

ncg_tensor *ncg_tensor_new(ncg_schedule *schedule, const ncg_shape *shape, ncg_type type)
{
    ncg_tensor *tensor = NCG_TAKE(&schedule->arena, ncg_tensor, 1);
    if (tensor) {
        *tensor = (ncg_tensor){.id = schedule->tensor_count++, .shape = *shape, .type = type};
        ncg_lay_out(tensor, false);
    }
    return tensor;
}

ncg_tensor *ncg_tensor_of(ncg_schedule *schedule, const ncg_value *constant)
{
    ncg_tensor *tensor = ncg_tensor_new(schedule, &constant->shape, constant->type);
    if (tensor) {
        tensor->values = constant->values;
        tensor->known = true;
    }
    return tensor;
}

void ncg_lay_out(ncg_tensor *tensor, bool channels_last)
{
    static const int CHANNELS_LAST[NCG_MAX_RANK] = {NCG_IMAGES, NCG_ROWS, NCG_COLUMNS, NCG_PLANES};
    tensor->storage = tensor;
    tensor->offset = 0;
    int stride = 1;
    for (int i = tensor->shape.rank - 1; i >= 0; i--) {
        int axis = channels_last ? CHANNELS_LAST[i] : i;
        tensor->strides[axis] = tensor->shape.dims[axis] == 1 ? 0 : stride;
        stride *= tensor->shape.dims[axis];
    }
}

ncg_tensor *ncg_produce(ncg_schedule *schedule, const ncg_step *step, ncg_tensor *output)
{
    ncg_arena *arena = &schedule->arena;
    ncg_step *copy = ncg_arena_copy(arena, step, 1, sizeof *step);
    ncg_tensor **inputs =
        ncg_arena_copy(arena, step->inputs, (size_t)step->input_count, sizeof(ncg_tensor *));
    if (arena->failed) {
        return NULL;
    }
    copy->inputs = inputs;
    copy->output = output;
    output->producer = copy;
    output->known = true;
    for (int i = 0; i < step->input_count; i++) {
        output->known = output->known && inputs[i]->known;
    }
    return output;
}

ncg_tensor *ncg_step_add(ncg_schedule *schedule, const ncg_step *step, const ncg_shape *shape)
{
    ncg_tensor *output = ncg_produce(schedule, step, ncg_tensor_new(schedule, shape, NCG_FLOAT));
    if (output) {
        output->readers = 1;
    }
    return output;
}

static const char *joined(ncg_schedule *schedule, const char *first, const char *second)
{
    if (strlen(first) + strlen(second) >= MAX_JOINED_BYTES) {
        return first;
    }
    char text[2 * MAX_JOINED_BYTES];
    snprintf(text, sizeof text, "%s+%s", first, second);
    const char *copy = ncg_arena_string(&schedule->arena, text);
    return copy ? copy : first;
}

void ncg_join_names(ncg_schedule *schedule, ncg_step *step, const ncg_step *other)
{
    /* One node may have made both. */
    if (step->name != other->name) {
        step->name = joined(schedule, step->name, other->name);
        step->operators = joined(schedule, step->operators, other->operators);
    }
}

ncg_step *ncg_sole_producer(const ncg_tensor *tensor, ncg_step_kind kind)
{
    ncg_step *producer = tensor->producer;
    return producer && producer->kind == kind && tensor->readers == 1 ? producer : NULL;
}

ncg_step *ncg_sole_filter(const ncg_tensor *tensor)
{
    ncg_step *conv = ncg_sole_producer(tensor, NCG_CONV);
    return conv ? conv : ncg_sole_producer(tensor, NCG_DENSE);
}

/* A step on the way from an output back to the inputs, and how many of its inputs are done. */
typedef struct {
    ncg_step *step;
    int done;
} visit;

static void enter(const ncg_schedule *schedule, ncg_tensor *tensor, ncg_buffer *path)
{
    if (tensor->producer && tensor->last_walk != schedule->walks) {
        tensor->last_walk = schedule->walks;
        ncg_buffer_add(path, &(visit){tensor->producer, 0}, sizeof(visit));
    }
}

/* Depth first, on a stack of its own: a chain of steps may be longer than a thread's allows. */
void ncg_steps_toward(ncg_schedule *schedule, ncg_tensor *const *tensors, int count,
                      ncg_buffer *steps)
{
    ncg_buffer path = {0};
    schedule->walks++;
    for (int i = 0; i < count; i++) {
        enter(schedule, tensors[i], &path);
        while (path.size > 0) {
            visit *top = (visit *)(path.data + path.size) - 1;
            if (top->done < top->step->input_count) {
                enter(schedule, top->step->inputs[top->done++], &path);
            } else {
                ncg_buffer_add(steps, &top->step, sizeof(ncg_step *));
                path.size -= sizeof(visit);
            }
        }
    }
    schedule->arena.failed |= path.failed || steps->failed;
    ncg_buffer_release(&path);
}

static void count_readers(ncg_tensor *const *tensors, int count, bool reset)
{
    for (int i = 0; i < count; i++) {
        tensors[i]->readers = reset ? 0 : tensors[i]->readers + 1;
    }
}

void ncg_list_steps(ncg_schedule *schedule)
{
    ncg_buffer steps = {0};
    ncg_steps_toward(schedule, schedule->outputs, schedule->output_count, &steps);
    schedule->steps = ncg_arena_copy(&schedule->arena, steps.data, steps.size, 1);
    schedule->step_count = schedule->arena.failed ? 0 : (int)(steps.size / sizeof(ncg_step *));
    ncg_buffer_release(&steps);

    for (int reset = 1; reset >= 0; reset--) {
        count_readers(schedule->outputs, schedule->output_count, reset);
        for (int i = 0; i < schedule->step_count; i++) {
            count_readers(schedule->steps[i]->inputs, schedule->steps[i]->input_count, reset);
        }
    }
}

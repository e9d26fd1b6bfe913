/* Folding constants: a step whose inputs are all known is run now, by the plain loops, and its
 * output becomes a constant. The shape rules ask for this where they need a shape or weights; the
 * pass does the rest. */
#include "kernels/graph/operators.h"
#include "kernels/graph/passes/passes.h"

static double most_bytes(const ncg_schedule *schedule)
{
    return NCG_MAX_CONSTANT_BYTES + 4 * schedule->given_bytes;
}

bool ncg_may_copy(ncg_schedule *schedule, double count)
{
    double bytes = schedule->constant_bytes + count * sizeof(float);
    if (bytes > most_bytes(schedule)) {
        return false;
    }
    schedule->constant_bytes = bytes;
    return true;
}

neocog_status ncg_constant_memory(ncg_schedule *schedule, double count, size_t size, void **memory,
                                  ncg_error *error)
{
    schedule->constant_bytes += count * (double)size;
    if (schedule->constant_bytes > most_bytes(schedule)) {
        return ncg_fail(error, NEOCOG_ERROR_LIMIT, "computed constants pass the limit of %.0f MB",
                        most_bytes(schedule) / 1e6);
    }
    *memory = ncg_arena_take(&schedule->arena, (size_t)count, size);
    return *memory ? NEOCOG_OK : ncg_fail_memory(error);
}

static void run_step(const ncg_step *step, ncg_array output)
{
    ncg_array inputs[NCG_MAX_NODE_INPUTS] = {0};
    for (int i = 0; i < step->input_count; i++) {
        inputs[i] = (ncg_array){step->inputs[i], (void *)step->inputs[i]->values};
    }
    ncg_view *make_view = ncg_step_classes[step->kind].view;
    if (!make_view) {
        ncg_run_plainly(step, inputs, output);
        return;
    }
    ncg_tensor view = *step->output;
    ncg_array input = {&view, (void *)step->inputs[0]->values};
    make_view(step, step->inputs[0], &view);
    NCG_EACH_INDEX (index, &view.shape) {
        ncg_put(output, index, ncg_get(input, index));
    }
}

static neocog_status fold(ncg_schedule *schedule, const ncg_step *step, ncg_error *error)
{
    ncg_tensor *output = step->output;
    void *values = (void *)step->inputs[0]->values;
    /* A row-major array is the same in any shape. */
    if (step->kind != NCG_RESHAPE) {
        schedule->constant_operations += ncg_step_operations(step);
        if (schedule->constant_operations > NCG_MAX_CONSTANT_OPERATIONS) {
            return ncg_fail(error, NEOCOG_ERROR_LIMIT,
                            "computing constants passes the limit of %.0f million operations",
                            NCG_MAX_CONSTANT_OPERATIONS / 1e6);
        }
        NCG_TRY(ncg_constant_memory(schedule, ncg_tensor_size(output), ncg_type_bytes(output->type),
                                    &values, error));
        run_step(step, (ncg_array){output, values});
    }
    output->values = values;
    output->producer = NULL;
    return NEOCOG_OK;
}

neocog_status ncg_evaluate(ncg_schedule *schedule, ncg_tensor *const *tensors, int count,
                           ncg_error *error)
{
    ncg_buffer steps = {0};
    if (!schedule->arena.failed) {
        ncg_steps_toward(schedule, tensors, count, &steps);
    }
    neocog_status status = schedule->arena.failed ? ncg_fail_memory(error) : NEOCOG_OK;
    for (size_t i = 0; status == NEOCOG_OK && i < steps.size / sizeof(ncg_step *); i++) {
        status = fold(schedule, ((ncg_step **)steps.data)[i], error);
    }
    ncg_buffer_release(&steps);
    return status;
}

neocog_status ncg_fold_constants(ncg_schedule *schedule, ncg_error *error)
{
    for (int i = 0; i < schedule->step_count; i++) {
        const ncg_step *step = schedule->steps[i];
        neocog_status status = step->output->known ? fold(schedule, step, error) : NEOCOG_OK;
        if (status != NEOCOG_OK) {
            return ncg_fail(error, status, "node \"%.200s\" (%s): %s; use a smaller network",
                            step->name, step->operators, error->text);
        }
    }
    return NEOCOG_OK;
}

int ncg_varying_axis(const ncg_tensor *tensor, int otherwise)
{
    if (!tensor->values) {
        return -1;
    }
    if (ncg_tensor_size(tensor) == 1) {
        return otherwise;
    }
    for (int axis = 0; axis < tensor->shape.rank; axis++) {
        if (tensor->shape.dims[axis] == ncg_tensor_size(tensor)) {
            return axis;
        }
    }
    return -1;
}

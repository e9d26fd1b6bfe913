/* Choosing layouts. Each step's output is laid out as its kind or its inputs suggest, reshapes,
 * transposes and slices become views, and a copy is put in wherever an input does not lie as its
 * reader needs it. */
#include "kernels/graph/operators.h"
#include "kernels/graph/passes/passes.h"

/* Replaces `*tensor` with a copy in the given layout. */
static void copy_for(ncg_schedule *schedule, const char *name, ncg_tensor **tensor,
                     bool channels_last)
{
    ncg_step step = {NCG_ACTIVATION, name, "Copy", NCG_READING(*tensor)};
    ncg_tensor *copy = ncg_step_add(schedule, &step, &(*tensor)->shape);
    if (copy) {
        ncg_lay_out(copy, channels_last);
        *tensor = copy;
    }
}

static void make_view(ncg_schedule *schedule, ncg_step *step)
{
    ncg_view *view = ncg_step_classes[step->kind].view;
    if (step->inputs[0]->values || !view(step, step->inputs[0], step->output)) {
        copy_for(schedule, step->name, &step->inputs[0], false);
        view(step, step->inputs[0], step->output);
    }
    step->output->storage = step->inputs[0]->storage;
}

static bool has_planes_innermost(const ncg_step *step)
{
    for (int i = 0; i < step->input_count; i++) {
        const ncg_tensor *input = step->inputs[i];
        if (!input->values && (input->strides[NCG_PLANES] == 1 || ncg_is_channels_last(input))) {
            return true;
        }
    }
    return false;
}

static void lay_out_step(ncg_schedule *schedule, ncg_step *step, bool channels_last)
{
    bool slides = step->kind == NCG_CONV || step->kind == NCG_POOL || step->kind == NCG_LRN;
    bool multiplies = step->kind == NCG_DENSE || step->kind == NCG_MATMUL;
    channels_last = channels_last && step->output->shape.rank == 4 && !multiplies &&
                    (slides || step->kind == NCG_CORRELATION || has_planes_innermost(step));
    ncg_lay_out(step->output, channels_last);

    for (int i = 0; (slides || step->kind == NCG_DENSE) && i < step->input_count; i++) {
        const ncg_tensor *input = step->inputs[i];
        bool few_planes =
            step->kind == NCG_CONV && i == 0 && input->shape.dims[NCG_PLANES] <= NCG_FEW_PLANES;
        bool lies_right = channels_last ? few_planes || ncg_is_channels_last(input)
                                        : slides || ncg_is_row_major(input);
        if (input->values || !lies_right) {
            copy_for(schedule, step->name, &step->inputs[i], channels_last);
        }
    }
}

void ncg_choose_layouts(ncg_schedule *schedule, bool channels_last)
{
    for (int i = 0; i < schedule->step_count; i++) {
        ncg_step *step = schedule->steps[i];
        if (ncg_step_classes[step->kind].view) {
            make_view(schedule, step);
        } else {
            lay_out_step(schedule, step, channels_last);
        }
    }
    for (int i = 0; i < schedule->output_count; i++) {
        if (schedule->outputs[i]->values && ncg_tensor_size(schedule->outputs[i]) > 0) {
            copy_for(schedule, "constant", &schedule->outputs[i], false);
        }
    }
    ncg_list_steps(schedule);
    int kept = 0;
    for (int i = 0; i < schedule->step_count; i++) {
        if (!ncg_step_classes[schedule->steps[i]->kind].view) {
            schedule->steps[kept++] = schedule->steps[i];
        }
    }
    schedule->step_count = kept;
}

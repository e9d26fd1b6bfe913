#include "kernels/graph/cpu/runs.h"

typedef struct {
    const ncg_work *work;
    ncg_run_loop *loop;
    ptrdiff_t runs;
    int tasks;
} run_job;

static void run_share(const void *shared, int index, void *scratch)
{
    const run_job *job = shared;
    job->loop(job->work, ncg_share_of(job->runs, job->tasks, index), scratch);
}

void ncg_each_run(const ncg_work *work, int length, double cost, ncg_run_loop *loop)
{
    ptrdiff_t elements = work->items * ncg_item_stride(work->layer->step->output);
    run_job job = {work, loop, elements / length, 0};
    job.tasks = ncg_count_tasks(work->team, job.runs, cost * (double)elements);
    ncg_team_run(work->team, job.tasks, run_share, &job);
}

int ncg_inner_axis(const ncg_tensor *output)
{
    int axis = output->shape.rank - 1;
    while (axis >= 0 && output->strides[axis] != 1) {
        axis--;
    }
    return axis;
}

ncg_run_place ncg_locate_run(const ncg_tensor *output, ptrdiff_t run)
{
    ncg_run_place place = {0};
    int stride = output->shape.dims[ncg_inner_axis(output)];
    while (stride < ncg_tensor_size(output)) {
        int axis = 0;
        while (output->strides[axis] != stride) {
            axis++;
        }
        int length = output->shape.dims[axis];
        place.axes[place.axis_count] = axis;
        place.lengths[place.axis_count++] = length;
        place.index[axis] = (int)(run % length);
        run /= length;
        stride *= length;
    }
    place.item = run;
    return place;
}

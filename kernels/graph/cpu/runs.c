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

ptrdiff_t ncg_locate_run(const ncg_tensor *output, int axis, ptrdiff_t run, int *index)
{
    ptrdiff_t element = run * output->shape.dims[axis];
    ptrdiff_t size = ncg_item_stride(output);
    int within = (int)(element % size);
    for (int k = 0; k < output->shape.rank; k++) {
        bool moves = k != axis && output->strides[k] != 0;
        index[k] = moves ? within / output->strides[k] % output->shape.dims[k] : 0;
    }
    return element / size;
}

#include "neocog/model/run.h"

neocog_status ncg_run(neocog_context *context, const neocog_model *model, const ncg_job *job)
{
    const ncg_plan *plan = &model->network.plan;
    ncg_runner *runner = &context->runner;
    if (job->crops.count == 0) {
        return NEOCOG_OK;
    }
    if (context->model != model || !ncg_runner_on_gpu(runner)) {
        bool try_gpu = ncg_wants_gpu(context, ncg_plan_total_operations(plan), job->crops.count,
                                     job->crops.memory);
        if (context->model != model || (try_gpu && !context->backend)) {
            neocog_model *held = ncg_model_hold(model);
            ncg_drop_engine(context);
            neocog_status status = ncg_runner_start_on(context, plan, try_gpu, runner);
            if (status != NEOCOG_OK) {
                neocog_model_free(held);
                return status;
            }
            context->model = held;
            context->free_model = neocog_model_free;
        }
    }
    return ncg_runner_run(context, runner, job);
}

neocog_status ncg_rank(ncg_ranker *ranker, const uint8_t *crops, size_t count, int top,
                       neocog_candidate *best)
{
    if (!ranker->runner.engine) {
        NCG_TRY(ncg_runner_start(ranker->context, &ranker->model->network.plan, ranker->expected,
                                 &ranker->runner));
    }
    ncg_job job = {.crops = {.pixels = crops, .count = count},
                   .layer = NCG_TO_SCORES,
                   .top = top,
                   .best = best};
    return ncg_runner_run(ranker->context, &ranker->runner, &job);
}

void ncg_ranker_stop(ncg_ranker *ranker)
{
    ncg_runner_stop(&ranker->runner);
}

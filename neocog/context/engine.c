/* Choosing a back end, and running a plan on it. */
#include <stdio.h>

#include "kernels/device/device.h"
#include "neocog/context/context.h"

const ncg_backend *const ncg_backends[NCG_BACKENDS] = {
    &ncg_backend_reference, &ncg_backend_cpu, &ncg_backend_cuda, &ncg_backend_cuda_chapter};

/* Round figures for `auto`: what one core does in a second, and what it costs to turn to a GPU. */
static const double CORE_OPERATIONS = 2e11;
static const double CUDA_START_SECONDS = 0.6;
static const double CUDA_PREPARE_SECONDS = 0.01;

/* It goes by the machine's processors and not by the thread setting, so that the setting never
 * changes a result. */
static bool gpu_pays(const neocog_context *context, double work, bool started)
{
    double start = started ? CUDA_PREPARE_SECONDS : CUDA_START_SECONDS;
    return !context->gpu_failed && work > start * CORE_OPERATIONS * context->processors;
}

bool ncg_gpu_is_worth_starting(neocog_context *context, double operations)
{
    if (context->backend || !gpu_pays(context, operations, false)) {
        return false;
    }
    context->gpu_failed = ncg_device_cores(context->settings.device) == 0;
    return !context->gpu_failed;
}

bool ncg_runner_on_gpu(const ncg_runner *runner)
{
    return runner->backend == &ncg_backend_cuda || runner->backend == &ncg_backend_cuda_chapter;
}

static neocog_status start_on(neocog_context *context, const ncg_backend *backend,
                              const ncg_plan *plan, ncg_runner *runner)
{
    *runner = (ncg_runner){.backend = backend};
    neocog_status status = backend->supports(plan, &context->error);
    if (status == NEOCOG_OK) {
        status = backend->prepare(plan, &context->settings, &runner->engine, &context->error);
    }
    if (status != NEOCOG_OK) {
        runner->engine = NULL;
        return ncg_fail(&context->error, status, "back end %s: %s%s", backend->name,
                        status == NEOCOG_ERROR_MEMORY ? "preparing the network: " : "",
                        context->error.text);
    }
    context->backend_used = backend->name;
    snprintf(context->kernels_used, sizeof context->kernels_used, "%s",
             backend->kernels(runner->engine));
    return NEOCOG_OK;
}

neocog_status ncg_runner_start_on(neocog_context *context, const ncg_plan *plan, bool try_gpu,
                                  ncg_runner *runner)
{
    if (context->backend) {
        return start_on(context, context->backend, plan, runner);
    }
    if (try_gpu) {
        if (start_on(context, &ncg_backend_cuda, plan, runner) == NEOCOG_OK) {
            return NEOCOG_OK;
        }
        context->gpu_failed = true;
    }
    return start_on(context, &ncg_backend_cpu, plan, runner);
}

neocog_status ncg_runner_start(neocog_context *context, const ncg_plan *plan, size_t faces,
                               ncg_runner *runner)
{
    /* As if CUDA had not started, so that what ran before never changes what is learned. */
    return ncg_runner_start_on(
        context, plan, gpu_pays(context, ncg_plan_total_operations(plan) * (double)faces, false),
        runner);
}

neocog_status ncg_runner_run(neocog_context *context, const ncg_runner *runner, const ncg_job *job)
{
    if (job->crops.memory == NEOCOG_MEMORY_DEVICE && !ncg_runner_on_gpu(runner)) {
        return ncg_fail(&context->error, NEOCOG_ERROR_BACKEND,
                        "back end %s cannot read crops in device memory; use cuda, or copy them "
                        "to the host",
                        runner->backend->name);
    }
    neocog_status status = runner->backend->run(runner->engine, job, &context->error);
    return ncg_memory_was_for(&context->error, status, "back end %s: running a batch of %zu",
                              runner->backend->name, job->crops.count);
}

neocog_status ncg_runner_cells(neocog_context *context, const ncg_runner *runner,
                               const uint8_t *crops, size_t count, int layer, float *cells)
{
    ncg_job job = {.crops = {.pixels = crops, .count = count}, .layer = layer, .cells = cells};
    return ncg_runner_run(context, runner, &job);
}

void ncg_runner_stop(ncg_runner *runner)
{
    if (runner->engine) {
        runner->backend->release(runner->engine);
    }
    *runner = (ncg_runner){0};
}

void ncg_drop_engine(neocog_context *context)
{
    ncg_runner_stop(&context->runner);
    if (context->model) {
        context->free_model(context->model);
        context->model = NULL;
    }
}

/* Without a forecast, `auto` turns to the GPU once the CPU has spent what that costs. */
bool ncg_wants_gpu(neocog_context *context, double each, size_t count, neocog_memory memory)
{
    size_t coming = NCG_MAX(count, context->faces_expected);
    context->faces_expected = coming - count;
    if (context->backend || memory == NEOCOG_MEMORY_DEVICE) {
        return true;
    }
    bool pays = gpu_pays(context, NCG_MAX(each * (double)coming, context->cpu_operations),
                         ncg_device_started());
    context->cpu_operations += each * (double)count;
    return pays;
}

void neocog_expect(neocog_context *context, size_t faces)
{
    context->faces_expected = faces;
}

const char *neocog_backend_used(const neocog_context *context)
{
    return context->backend_used;
}

const char *neocog_kernels_used(const neocog_context *context)
{
    return context->kernels_used;
}

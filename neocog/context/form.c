#include "neocog/context/form.h"

#include "kernels/device/device.h"

static const double CUDA_START_SECONDS = 0.6;

static neocog_status start_gpu(neocog_context *context)
{
    int device = context->settings.device;
    void *memory;
    NCG_TRY(ncg_device_allocate(device, NEOCOG_MEMORY_DEVICE, 1, &memory, &context->error));
    ncg_device_free(device, NEOCOG_MEMORY_DEVICE, memory);
    return NEOCOG_OK;
}

neocog_status ncg_choose_classic_form(neocog_context *context, double core_seconds,
                                      double gpu_seconds, ncg_classic_form *form)
{
    const ncg_backend *named = context->backend;
    *form = named == &ncg_backend_reference ? NCG_FORM_REFERENCE : NCG_FORM_CPU;
    if (named == &ncg_backend_cuda_chapter) {
        return ncg_fail(&context->error, NEOCOG_ERROR_BACKEND,
                        "back end cuda-chapter runs only a Neocognitron; use cuda");
    }
    if (named == &ncg_backend_cuda) {
        neocog_status status = start_gpu(context);
        if (status != NEOCOG_OK) {
            return ncg_fail(&context->error, status, "back end cuda: %s", context->error.text);
        }
        *form = NCG_FORM_CUDA;
    }
    /* By the processors and as if CUDA had not started, so that neither the thread setting nor what
     * ran before changes what is learned. */
    if (!named && !context->gpu_failed &&
        core_seconds / context->processors > gpu_seconds + CUDA_START_SECONDS) {
        context->gpu_failed = start_gpu(context) != NEOCOG_OK;
        *form = context->gpu_failed ? NCG_FORM_CPU : NCG_FORM_CUDA;
    }
    if (*form == NCG_FORM_CPU && !ncg_isa_available(context->settings.isa)) {
        return ncg_fail(&context->error, NEOCOG_ERROR_BACKEND,
                        "back end cpu: this processor lacks those instructions; set isa to auto");
    }
    static const char *const names[NCG_FORMS] = {"reference", "cpu", "cuda"};
    context->backend_used = names[*form];
    return NEOCOG_OK;
}

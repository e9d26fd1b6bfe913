/* Stands in for all of kernels/cuda in a build without nvcc. */
#include "kernels/backend.h"
#include "kernels/cuda/device.h"

static neocog_status absent(ncg_error *error)
{
    return ncg_fail(error, NEOCOG_ERROR_BACKEND,
                    "this build has no CUDA; put the CUDA toolkit's nvcc on PATH and run make");
}

static neocog_status probe(const ncg_settings *settings, char *about, size_t size, ncg_error *error)
{
    (void)settings;
    if (size > 0) {
        about[0] = '\0';
    }
    return absent(error);
}

static neocog_status supports(const ncg_plan *plan, ncg_error *error)
{
    (void)plan;
    return absent(error);
}

static neocog_status prepare(const ncg_plan *plan, const ncg_settings *settings,
                             ncg_engine **engine, ncg_error *error)
{
    (void)plan, (void)settings;
    *engine = NULL;
    return absent(error);
}

const ncg_backend ncg_backend_cuda = {
    .name = "cuda", .probe = probe, .supports = supports, .prepare = prepare};
const ncg_backend ncg_backend_cuda_chapter = {
    .name = "cuda-chapter", .probe = probe, .supports = supports, .prepare = prepare};

bool ncg_device_started(void)
{
    return false;
}

neocog_status ncg_device_count(int *count, ncg_error *error)
{
    *count = 0;
    return absent(error);
}

int ncg_device_cores(int device)
{
    (void)device;
    return 0;
}

neocog_status ncg_device_allocate(int device, neocog_memory kind, size_t bytes, void **memory,
                                  ncg_error *error)
{
    (void)device, (void)kind, (void)bytes;
    *memory = NULL;
    return absent(error);
}

void ncg_device_free(int device, neocog_memory kind, void *memory)
{
    (void)device, (void)kind, (void)memory;
}

neocog_status ncg_device_copy(int device, void *to, size_t to_stride, const void *from,
                              size_t from_stride, size_t bytes, size_t rows, ncg_error *error)
{
    (void)device, (void)to, (void)to_stride, (void)from, (void)from_stride, (void)bytes, (void)rows;
    return absent(error);
}

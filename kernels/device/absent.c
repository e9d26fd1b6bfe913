/* Stands in for device.cu in a build without nvcc. */
#include "kernels/device/device.h"

static neocog_status absent(ncg_error *error)
{
    return ncg_fail(error, NEOCOG_ERROR_BACKEND,
                    "this build has no CUDA; put the CUDA toolkit's nvcc on PATH and run make");
}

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

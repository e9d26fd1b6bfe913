/* Host, pinned and device memory for callers' batches. */
#include "neocog/context/memory.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/device/device.h"
#include "neocog/context/context.h"

neocog_status neocog_memory_new(neocog_context *context, neocog_memory kind, size_t bytes,
                                void **memory)
{
    if (kind != NEOCOG_MEMORY_HOST) {
        return ncg_device_allocate(context->settings.device, kind, bytes, memory, &context->error);
    }
    *memory = malloc(bytes > 0 ? bytes : 1);
    return *memory ? NEOCOG_OK : ncg_fail_memory(&context->error);
}

void neocog_memory_free(neocog_context *context, neocog_memory kind, void *memory)
{
    if (kind == NEOCOG_MEMORY_HOST) {
        free(memory);
    } else if (memory) {
        ncg_device_free(context->settings.device, kind, memory);
    }
}

neocog_status neocog_memory_copy(neocog_context *context, void *to, const void *from, size_t bytes)
{
    int devices;
    if (bytes == 0) {
        return NEOCOG_OK;
    }
    if (ncg_device_count(&devices, &context->error) == NEOCOG_OK && devices > 0) {
        return ncg_device_copy(context->settings.device, to, bytes, from, bytes, bytes, 1,
                               &context->error);
    }
    memcpy(to, from, bytes);
    return NEOCOG_OK;
}

neocog_status ncg_download_rows(int device, void *to, const void *from, size_t from_stride,
                                size_t bytes, size_t rows, ncg_error *error)
{
    return ncg_device_copy(device, to, bytes, from, from_stride, bytes, rows, error);
}

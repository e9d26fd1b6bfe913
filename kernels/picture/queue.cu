/* A queue is a CUDA stream that waits for no other. */
#include "kernels/picture/queue.cuh"

#include "base/memory.h"
#include "kernels/device/device.h"

using namespace ncg;
using namespace ncg::picture;

neocog_status ncg::picture::enter(ncg_gpu_queue *queue, DeviceScope &scope, ncg_error *error)
{
    NCG_TRY(scope.enter(queue->device, error));
    return queue->stream
               ? NEOCOG_OK
               : check(cudaStreamCreateWithFlags(reinterpret_cast<cudaStream_t *>(&queue->stream),
                                                 cudaStreamNonBlocking),
                       "make a stream", error);
}

static neocog_memory kind_of(const ncg_gpu_buffer *buffer)
{
    return buffer->pinned ? NEOCOG_MEMORY_PINNED : NEOCOG_MEMORY_DEVICE;
}

/* Freeing stalls the whole GPU, so a buffer grows in large steps. */
neocog_status ncg_gpu_reserve(ncg_gpu_queue *queue, ncg_gpu_buffer *buffer, size_t bytes,
                              ncg_error *error)
{
    if (bytes <= buffer->capacity) {
        return NEOCOG_OK;
    }
    bytes = round_up<size_t>(NCG_MAX(bytes, buffer->capacity * 3 / 2), 1 << 20);
    ncg_gpu_free(queue, buffer);
    NCG_TRY(ncg_device_allocate(queue->device, kind_of(buffer), bytes,
                                reinterpret_cast<void **>(&buffer->data), error));
    buffer->capacity = bytes;
    return NEOCOG_OK;
}

void ncg_gpu_free(ncg_gpu_queue *queue, ncg_gpu_buffer *buffer)
{
    ncg_device_free(queue->device, kind_of(buffer), buffer->data);
    *buffer = {nullptr, 0, buffer->pinned};
}

void ncg_gpu_close(ncg_gpu_queue *queue)
{
    DeviceScope scope;
    ncg_error ignored;
    if (queue->stream && scope.enter(queue->device, &ignored) == NEOCOG_OK) {
        cudaStreamDestroy(stream_of(queue));
        if (queue->event) {
            cudaEventDestroy(static_cast<cudaEvent_t>(queue->event));
        }
    }
    *queue = {queue->device};
}

neocog_status ncg_gpu_wait(ncg_gpu_queue *queue, bool sleep, ncg_error *error)
{
    const char *action = "work on a picture";
    DeviceScope scope;
    NCG_TRY(enter(queue, scope, error));
    if (!sleep) {
        return check(cudaStreamSynchronize(stream_of(queue)), action, error);
    }
    cudaEvent_t &event = reinterpret_cast<cudaEvent_t &>(queue->event);
    if (!event) {
        NCG_TRY(
            check(cudaEventCreateWithFlags(&event, cudaEventBlockingSync | cudaEventDisableTiming),
                  action, error));
    }
    NCG_TRY(check(cudaEventRecord(event, stream_of(queue)), action, error));
    return check(cudaEventSynchronize(event), action, error);
}

neocog_status ncg_gpu_copy(ncg_gpu_queue *queue, void *to, const void *from, size_t stride,
                           size_t bytes, size_t rows, ncg_error *error)
{
    DeviceScope scope;
    NCG_TRY(enter(queue, scope, error));
    cudaStream_t stream = stream_of(queue);
    NCG_TRY(check(
        stride == bytes
            ? cudaMemcpyAsync(to, from, bytes * rows, cudaMemcpyDefault, stream)
            : cudaMemcpy2DAsync(to, stride, from, stride, bytes, rows, cudaMemcpyDefault, stream),
        "copy a picture", error));
    return ncg_gpu_wait(queue, false, error);
}

bool ncg_gpu_decode(ncg_gpu_queue *queue, const ncg_nvjpeg *nvjpeg, ncg_jpeg_decoder **decoder,
                    bool hardware, const ncg_jpeg_file *files, int count)
{
    DeviceScope scope;
    ncg_error ignored;
    if (enter(queue, scope, &ignored) != NEOCOG_OK ||
        !(*decoder || (*decoder = nvjpeg->open(hardware)))) {
        return false;
    }
    for (int done = 0, taken; done < count; done += taken) {
        taken = nvjpeg->decode(*decoder, files + done, count - done, queue->stream);
        if (ncg_gpu_wait(queue, true, &ignored) != NEOCOG_OK || taken == 0) {
            return false;
        }
    }
    return true;
}

void ncg_gpu_close_decoder(ncg_gpu_queue *queue, const ncg_nvjpeg *nvjpeg,
                           ncg_jpeg_decoder *decoder)
{
    DeviceScope scope;
    ncg_error ignored;
    if (decoder && scope.enter(queue->device, &ignored) == NEOCOG_OK) {
        nvjpeg->close(decoder);
    }
}

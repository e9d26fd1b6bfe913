/* What a classic network holds on the GPU while it runs: a stream, and arrays that are freed
 * together. The first failure sticks and later calls do nothing, so ask wait() once. */
#ifndef NCG_KERNELS_CLASSIC_CUDA_WORKSPACE_CUH
#define NCG_KERNELS_CLASSIC_CUDA_WORKSPACE_CUH

#include "base/memory.h"
#include "kernels/device/runtime.cuh"

namespace ncg
{

class Workspace
{
  public:
    cudaStream_t stream = nullptr;
    size_t bytes = 0; /* of all its arrays */

    Workspace() = default;
    Workspace(const Workspace &) = delete;

    ~Workspace()
    {
        for (size_t at = 0; at < arrays.size; at += sizeof(void *)) {
            cudaFree(*reinterpret_cast<void **>(arrays.data + at));
        }
        ncg_buffer_release(&arrays);
        if (stream) {
            cudaStreamDestroy(stream);
        }
    }

    /* The GPU is this thread's current one until the workspace ends. */
    neocog_status open(int device, ncg_error *error)
    {
        NCG_TRY(scope.enter(device, error));
        return check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "start", error);
    }

    /* Zeroed; NULL after a failure. */
    template <typename T> T *take(size_t count)
    {
        void *array = nullptr;
        size_t size = NCG_MAX(count * sizeof(T), sizeof(T));
        if (ok() && note(ncg_buffer_reserve(&arrays, sizeof array) ? cudaMalloc(&array, size)
                                                                   : cudaErrorMemoryAllocation)) {
            ncg_buffer_add(&arrays, &array, sizeof array);
            bytes += size;
            note(cudaMemsetAsync(array, 0, size, stream));
        }
        return static_cast<T *>(array);
    }

    /* In either direction, in the stream's order. */
    template <typename T> void copy(T *to, const T *from, size_t count)
    {
        if (ok() && count > 0) {
            note(cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyDefault, stream));
        }
    }

    template <typename T> T *upload(const T *values, size_t count)
    {
        T *array = take<T>(count);
        copy(array, values, count);
        return array;
    }

    bool ok() const
    {
        return failure == cudaSuccess;
    }

    bool note(cudaError_t code)
    {
        failure = ok() ? code : failure;
        return ok();
    }

    /* Waits for the stream, and reports any failure so far as one to do `action`. */
    neocog_status wait(const char *action, ncg_error *error)
    {
        note(cudaGetLastError());
        note(cudaStreamSynchronize(stream));
        return check(failure, action, error);
    }

  private:
    DeviceScope scope;
    ncg_buffer arrays = {};
    cudaError_t failure = cudaSuccess;
};

} // namespace ncg
#endif

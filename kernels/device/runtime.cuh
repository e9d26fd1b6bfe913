/* The CUDA runtime, as every CUDA folder uses it. */
#ifndef NCG_KERNELS_DEVICE_RUNTIME_CUH
#define NCG_KERNELS_DEVICE_RUNTIME_CUH

#include <cuda_runtime.h>
#include <stdlib.h>

#include "base/error.h"

namespace ncg
{

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = ~0U;

template <typename T> __host__ __device__ constexpr T divide_up(T value, T step)
{
    return (value + step - 1) / step;
}

template <typename T> __host__ __device__ constexpr T round_up(T value, T step)
{
    return divide_up(value, step) * step;
}

/* NEOCOG_OK, or the cause and the remedy of a failure to `action`. */
neocog_status check(cudaError_t code, const char *action, ncg_error *error);

/* Is there such a GPU, and is it new enough? This creates no context. */
neocog_status find_device(int device, ncg_error *error);

/* True in a child of the process that started CUDA, where no CUDA call may be made. */
bool forked();

/* Makes a GPU current, and gives the caller's thread its own back at the end of the scope. */
class DeviceScope
{
  public:
    DeviceScope() = default;
    DeviceScope(const DeviceScope &) = delete;
    ~DeviceScope();
    neocog_status enter(int device, ncg_error *error);

  private:
    int previous = -1;
};

/* While one exists, this thread's launches go into it as a chain, and do not run. A stream capture
 * would do the same, but it fails any other thread that synchronises the device meanwhile. */
class Recording
{
  public:
    static inline thread_local Recording *current = nullptr;

    Recording();
    Recording(const Recording &) = delete;
    ~Recording();
    void add(const cudaKernelNodeParams &launch, bool early);
    /* NULL if anything failed. */
    cudaGraphExec_t instantiate() const;

  private:
    cudaGraph_t graph = nullptr;
    cudaGraphNode_t last = nullptr;
    bool sound;
};

/* The shape of a launch. An `early` kernel may start before the one ahead of it in its stream has
 * ended, and calls await_previous_kernel() before it touches what that one does. */
struct Launch {
    dim3 grid, block;
    size_t shared;
    cudaStream_t stream;
    bool early = false;

    /* A failure is left for cudaGetLastError(). */
    template <typename... Parameters, typename... Arguments>
    void operator()(void (*kernel)(Parameters...), const Arguments &...arguments) const
    {
        if (Recording::current) {
            [&](Parameters... values) {
                void *addresses[] = {&values...};
                Recording::current->add({reinterpret_cast<void *>(kernel), grid, block,
                                         (unsigned)shared, addresses, nullptr},
                                        early);
            }(arguments...);
            return;
        }
        cudaLaunchAttribute overlap = {};
        overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
        overlap.val.programmaticStreamSerializationAllowed = 1;
        cudaLaunchConfig_t config = {grid, block, shared, stream, &overlap, early ? 1U : 0U};
        cudaLaunchKernelEx(&config, kernel, arguments...);
    }
};

/* Lets a kernel have more than 48 KB of shared memory. */
template <typename Kernel> cudaError_t allow_shared(Kernel kernel, size_t bytes)
{
    return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)bytes);
}

__device__ inline void admit_next_kernel()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

__device__ inline void await_previous_kernel()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/* Draws an array into the multiprocessor's cache, by the whole block. */
template <typename T> __device__ void prefetch(const T *array, int count)
{
    constexpr int STEP = 128 / sizeof(T);
#pragma unroll 1
    for (int i = threadIdx.x * STEP; i < count; i += blockDim.x * STEP) {
        asm volatile("prefetch.global.L1 [%0];" ::"l"(array + i));
    }
}

/* The sum over each group of `width` neighbouring lanes, in all of them. */
template <int width = WARP, typename T> __device__ T sum_lanes(T value)
{
#pragma unroll
    for (int distance = width / 2; distance > 0; distance /= 2) {
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    }
    return value;
}

/* The sum over a block of whole warps, in every thread, and always added in the same order. */
template <typename T> __device__ T sum_block(T value)
{
    __shared__ T sums[WARP];
    value = sum_lanes(value);
    __syncthreads();
    if (threadIdx.x % WARP == 0) {
        sums[threadIdx.x / WARP] = value;
    }
    __syncthreads();
    return sum_lanes(threadIdx.x % WARP < blockDim.x / WARP ? sums[threadIdx.x % WARP] : T());
}

} // namespace ncg
#endif

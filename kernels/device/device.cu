/* Starting CUDA, saying why it cannot start, and its memory. */
#include "kernels/device/device.h"

#include <atomic>
#include <unistd.h>

#include "kernels/device/runtime.cuh"

namespace ncg
{

static std::atomic<pid_t> driver_owner; /* the process that first reached the driver */
static std::atomic<bool> context_made;

bool forked()
{
    pid_t owner = driver_owner;
    return owner != 0 && owner != getpid();
}

neocog_status check(cudaError_t code, const char *action, ncg_error *error)
{
    if (code == cudaSuccess) {
        return NEOCOG_OK;
    }
    cudaGetLastError(); /* or it would be blamed on the next launch */
    if (code == cudaErrorMemoryAllocation) {
        return ncg_fail(error, NEOCOG_ERROR_MEMORY,
                        "too little GPU or pinned memory is free to %s; end other programs that "
                        "use the GPU, or use the cpu back end",
                        action);
    }
    return ncg_fail(error, NEOCOG_ERROR_BACKEND, "CUDA cannot %s: %s (%s); use the cpu back end",
                    action, cudaGetErrorString(code), cudaGetErrorName(code));
}

static neocog_status explain_start(cudaError_t code, ncg_error *error)
{
    int driver = 0;
    cudaDriverGetVersion(&driver);
    cudaGetLastError();
    if (driver == 0 || code == cudaErrorStubLibrary) {
        return ncg_fail(error, NEOCOG_ERROR_BACKEND,
                        "no NVIDIA driver is installed; install one, or use the cpu back end");
    }
    switch (code) {
    case cudaErrorInsufficientDriver:
        return ncg_fail(error, NEOCOG_ERROR_BACKEND,
                        "the NVIDIA driver serves CUDA %d.%d and this build needs %d; update the "
                        "driver, or build with an older toolkit",
                        driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    case cudaErrorNoDevice:
        return ncg_fail(error, NEOCOG_ERROR_BACKEND,
                        "the NVIDIA driver sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES, "
                        "or use the cpu back end");
    case cudaErrorInitializationError:
        return ncg_fail(error, NEOCOG_ERROR_BACKEND,
                        "CUDA cannot start, perhaps because a parent process used it before "
                        "fork(); start a new program instead, or use the cpu back end");
    default:
        return check(code, "start", error);
    }
}

neocog_status find_device(int device, ncg_error *error)
{
    int count;
    NCG_TRY(ncg_device_count(&count, error));
    if (device < 0 || device >= count) {
        return ncg_fail(error, NEOCOG_ERROR_BACKEND,
                        "there is no GPU %d; choose a device from 0 to %d", device, count - 1);
    }
    int major = 0;
    int minor = 0;
    cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device);
    cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device);
    NCG_TRY(check(cudaGetLastError(), "describe the GPU", error));
    if (10 * major + minor < 75) {
        return ncg_fail(error, NEOCOG_ERROR_BACKEND,
                        "GPU %d has compute capability %d.%d and the kernels need 7.5; choose "
                        "another device, or use the cpu back end",
                        device, major, minor);
    }
    return NEOCOG_OK;
}

/* A thread that never chose a GPU reports 0, and going back to that would create a context there.
 * The driver's own record tells the two apart: it is empty until a choice is made. */
static bool thread_has_context()
{
    using Query = int (*)(void **);
    static const Query current = [] {
        void *function = nullptr;
#if CUDART_VERSION >= 12050
        cudaGetDriverEntryPointByVersion("cuCtxGetCurrent", &function, 12000, cudaEnableDefault);
#else
        cudaGetDriverEntryPoint("cuCtxGetCurrent", &function, cudaEnableDefault);
#endif
        return reinterpret_cast<Query>(function);
    }();
    void *context = nullptr;
    return current && current(&context) == 0 && context;
}

neocog_status DeviceScope::enter(int device, ncg_error *error)
{
    static std::atomic<int> last_found{-1};
    if (device < 0 || device != last_found || forked()) {
        NCG_TRY(find_device(device, error));
        last_found = device;
    }
    int current = device;
    cudaGetDevice(&current);
    previous = current != device && thread_has_context() ? current : -1;
    NCG_TRY(check(cudaSetDevice(device), "start the GPU", error));
    context_made = true;
    return NEOCOG_OK;
}

DeviceScope::~DeviceScope()
{
    if (previous >= 0) {
        cudaSetDevice(previous);
    }
}

Recording::Recording() : sound(cudaGraphCreate(&graph, 0) == cudaSuccess)
{
    current = this;
}

Recording::~Recording()
{
    current = nullptr;
    if (graph) {
        cudaGraphDestroy(graph);
    }
    cudaGetLastError();
}

void Recording::add(const cudaKernelNodeParams &launch, bool early)
{
    cudaGraphNode_t node = nullptr;
    bool follows = last && !early;
    sound = sound && cudaGraphAddKernelNode(&node, graph, follows ? &last : nullptr, follows,
                                            &launch) == cudaSuccess;
#if CUDART_VERSION >= 13000
    cudaGraphEdgeData edge = {};
    edge.from_port = cudaGraphKernelNodePortProgrammatic;
    edge.type = cudaGraphDependencyTypeProgrammatic;
    sound =
        sound && (!early || cudaGraphAddDependencies(graph, &last, &node, &edge, 1) == cudaSuccess);
#else
    sound = sound && !early;
#endif
    last = node;
}

cudaGraphExec_t Recording::instantiate() const
{
    cudaGraphExec_t ready = nullptr;
    return sound && cudaGraphInstantiateWithFlags(&ready, graph, 0) == cudaSuccess ? ready
                                                                                   : nullptr;
}

} // namespace ncg

using namespace ncg;

bool ncg_device_started(void)
{
    return context_made && !forked();
}

neocog_status ncg_device_count(int *count, ncg_error *error)
{
    *count = 0;
    if (forked()) {
        return ncg_fail(error, NEOCOG_ERROR_BACKEND,
                        "CUDA was started before fork() and does not survive it; start a new "
                        "program instead (in Python, the spawn method), or use the cpu back end");
    }
    cudaError_t code = cudaGetDeviceCount(count);
    if (code != cudaSuccess) {
        *count = 0;
        return explain_start(code, error);
    }
    if (driver_owner == 0) {
        driver_owner = getpid();
    }
    return NEOCOG_OK;
}

int ncg_device_cores(int device)
{
    ncg_error ignored;
    cudaDeviceProp card;
    if (find_device(device, &ignored) != NEOCOG_OK ||
        check(cudaGetDeviceProperties(&card, device), "describe the GPU", &ignored) != NEOCOG_OK) {
        return 0;
    }
    return card.multiProcessorCount * (10 * card.major + card.minor <= 80 ? 64 : 128);
}

neocog_status ncg_device_allocate(int device, neocog_memory kind, size_t bytes, void **memory,
                                  ncg_error *error)
{
    *memory = nullptr;
    DeviceScope scope;
    NCG_TRY(scope.enter(device, error));
    bytes = bytes > 0 ? bytes : 1;
    return check(kind == NEOCOG_MEMORY_DEVICE ? cudaMalloc(memory, bytes)
                                              : cudaHostAlloc(memory, bytes, cudaHostAllocPortable),
                 "allocate that much", error);
}

void ncg_device_free(int device, neocog_memory kind, void *memory)
{
    DeviceScope scope;
    ncg_error ignored;
    if (memory && scope.enter(device, &ignored) == NEOCOG_OK) {
        check(kind == NEOCOG_MEMORY_DEVICE ? cudaFree(memory) : cudaFreeHost(memory), "free memory",
              &ignored);
    }
}

neocog_status ncg_device_copy(int device, void *to, size_t to_stride, const void *from,
                              size_t from_stride, size_t bytes, size_t rows, ncg_error *error)
{
    DeviceScope scope;
    NCG_TRY(scope.enter(device, error));
    bool packed = rows == 1 || (to_stride == bytes && from_stride == bytes);
    NCG_TRY(check(
        packed ? cudaMemcpy(to, from, bytes * rows, cudaMemcpyDefault)
               : cudaMemcpy2D(to, to_stride, from, from_stride, bytes, rows, cudaMemcpyDefault),
        "copy that memory", error));
    return check(cudaStreamSynchronize(cudaStreamLegacy), "finish a copy", error);
}

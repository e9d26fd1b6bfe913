/* A kernel that runs for many steps, with all its blocks on the GPU at once so that they can wait
 * for one another between steps. That takes about a microsecond, and a launch several. */
#ifndef NCG_KERNELS_CLASSIC_CUDA_RESIDENT_CUH
#define NCG_KERNELS_CLASSIC_CUDA_RESIDENT_CUH

#include <cooperative_groups.h>

#include "kernels/classic/cuda/workspace.cuh"

namespace ncg
{

constexpr int RESIDENT_BLOCK = 1024;

__device__ inline void await_all_blocks()
{
    cooperative_groups::this_grid().sync();
}

/* With a thread for each of `items`, or one block on each multiprocessor if that is fewer. */
template <typename... Parameters>
void launch_resident(Workspace &space, void (*kernel)(Parameters...), size_t items,
                     Parameters... arguments)
{
    int device = 0, processors = 1;
    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device);
    size_t blocks = NCG_MIN(divide_up<size_t>(items, RESIDENT_BLOCK), (size_t)processors);
    void *addresses[] = {&arguments...};
    if (space.ok()) {
        space.note(cudaLaunchCooperativeKernel(reinterpret_cast<void *>(kernel), blocks,
                                               RESIDENT_BLOCK, addresses, 0, space.stream));
    }
}

} // namespace ncg
#endif

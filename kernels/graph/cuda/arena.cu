#include "kernels/graph/cuda/stage.cuh"

namespace ncg::graph
{

void *DeviceArena::take(size_t bytes)
{
    /* cudaMalloc is slow, so small arrays share a block. */
    constexpr size_t ALIGNMENT = 256, LEAST_BLOCK = 2 << 20;
    bytes = round_up(bytes + !bytes, ALIGNMENT);
    if (failure == cudaSuccess && bytes > left) {
        left = NCG_MAX(bytes, LEAST_BLOCK);
        note(ncg_buffer_reserve(&blocks, sizeof next) ? cudaMalloc(&next, left)
                                                      : cudaErrorMemoryAllocation);
        if (failure == cudaSuccess) {
            ncg_buffer_add(&blocks, &next, sizeof next);
            note(cudaMemset(next, 0, left));
        }
    }
    if (failure != cudaSuccess) {
        return nullptr;
    }
    left -= bytes;
    next += bytes;
    return next - bytes;
}

const void *DeviceArena::copy_bytes(const void *from, size_t bytes, size_t spare)
{
    void *array = from ? take(bytes + spare) : nullptr;
    if (array) {
        note(cudaMemcpy(array, from, bytes, cudaMemcpyHostToDevice));
    }
    return array;
}

void DeviceArena::release()
{
    for (size_t i = 0; i < blocks.size / sizeof next && !forked(); i++) {
        cudaFree(reinterpret_cast<char **>(blocks.data)[i]);
    }
    ncg_buffer_release(&blocks);
    left = 0;
    failure = cudaSuccess;
}

} // namespace ncg::graph

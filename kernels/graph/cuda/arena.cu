#include "kernels/graph/cuda/stage.cuh"

#include <mutex>

namespace ncg::graph
{
namespace
{

/* CUDA takes a millisecond to allocate or free, and each new shape of input makes a new engine. So
 * small blocks are of one size, and a few that were given back are kept while any other is in use.
 */
constexpr size_t LEAST_BLOCK = 2 << 20, LEAST_PINNED_BLOCK = 256 << 10;

struct {
    std::mutex lock;
    Block spare[16];
    size_t spare_count, in_use;
} kept;

size_t least_bytes(bool pinned)
{
    return pinned ? LEAST_PINNED_BLOCK : LEAST_BLOCK;
}

void free_block(const Block &block)
{
    block.pinned ? cudaFreeHost(block.bytes) : cudaFree(block.bytes);
}

} // namespace

cudaError_t Block::take(size_t wanted, bool in_host)
{
    *this = {nullptr, NCG_MAX(wanted, least_bytes(in_host)), in_host};
    cudaGetDevice(&device);
    std::lock_guard<std::mutex> guard(kept.lock);
    for (size_t i = 0; !bytes && i < kept.spare_count; i++) {
        Block &spare = kept.spare[i];
        if (spare.size == size && spare.pinned == pinned && spare.device == device) {
            bytes = spare.bytes;
            spare = kept.spare[--kept.spare_count];
        }
    }
    cudaError_t code = bytes    ? cudaSuccess
                       : pinned ? cudaMallocHost(&bytes, size)
                                : cudaMalloc(&bytes, size);
    bytes = code == cudaSuccess ? bytes : nullptr;
    kept.in_use += bytes != nullptr;
    return code;
}

void Block::give_back()
{
    if (bytes && !forked()) {
        std::lock_guard<std::mutex> guard(kept.lock);
        if (size == least_bytes(pinned) && kept.spare_count < NCG_COUNT(kept.spare)) {
            kept.spare[kept.spare_count++] = *this;
        } else {
            free_block(*this);
        }
        for (kept.in_use--; kept.in_use == 0 && kept.spare_count > 0;) {
            free_block(kept.spare[--kept.spare_count]);
        }
    }
    bytes = nullptr;
}

void *DeviceArena::take(size_t bytes)
{
    constexpr size_t ALIGNMENT = 256; /* small arrays share a block */
    bytes = round_up(bytes + !bytes, ALIGNMENT);
    if (failure == cudaSuccess && bytes > left) {
        Block block;
        note(ncg_buffer_reserve(&blocks, sizeof block) ? block.take(bytes, false)
                                                       : cudaErrorMemoryAllocation);
        if (failure == cudaSuccess) {
            ncg_buffer_add(&blocks, &block, sizeof block);
            next = block.bytes;
            left = block.size;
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
    for (size_t i = 0; i < blocks.size / sizeof(Block); i++) {
        reinterpret_cast<Block *>(blocks.data)[i].give_back();
    }
    ncg_buffer_release(&blocks);
    left = 0;
    failure = cudaSuccess;
}

} // namespace ncg::graph

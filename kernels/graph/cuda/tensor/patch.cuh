/* Bringing a tile's patch of input into shared memory. */
#ifndef NCG_KERNELS_GRAPH_CUDA_TENSOR_PATCH_CUH
#define NCG_KERNELS_GRAPH_CUDA_TENSOR_PATCH_CUH

#include <limits.h>

#include "kernels/graph/cuda/tensor/tile.cuh"

namespace ncg::graph
{

/* Not OUTSIDE, since a gathered view may run backward and have negative offsets. */
constexpr int NO_SOURCE = INT_MIN;

/* Starts a copy of 16 bytes, or with `real` false of zeros. */
__device__ inline void start_copy_or_zeros(uint32_t to, const void *from, bool real)
{
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to),
                 "l"(__cvta_generic_to_global(from)), "r"(real ? VECTOR_BYTES : 0)
                 : "memory");
}

/* For each cell of the patch, its offset in the input. To gather, only for each row. */
template <int THREADS> __device__ void list_sources(const TensorConv &p, const Tile &tile)
{
    int count = p.tile_images * p.rows.patch.value * (p.gathered ? 1 : p.columns.patch.value);
    int top = first_input(p.rows, tile.result_row);
    int left = first_input(p.columns, tile.result_column);
#pragma unroll 1
    for (int i = threadIdx.x; i < count; i += THREADS) {
        int image = i;
        int column = p.gathered ? 0 : left + p.columns.patch.split(image) * p.columns.sampling;
        int row = top + p.rows.patch.split(image) * p.rows.sampling;
        image += tile.image;
        bool inside = image < p.images && is_within(row, p.rows.input_length) &&
                      is_within(column, p.columns.input_length);
        int offset =
            image * p.image_stride + row * p.input.strides[ROW] + column * p.input.strides[COLUMN];
        shared_at<int>(p.sources_at)[i] = inside ? offset : NO_SOURCE;
    }
}

/* Starts copying one chunk of planes. Neighbouring threads take the vectors of one cell. */
template <int THREADS>
__device__ void start_patch(const TensorConv &p, const Tile &tile, int chunk, uint32_t buffer)
{
    int vectors = p.chunk_vectors.value;
    int shift = p.chunk_vectors.shift;
    int vector = threadIdx.x & ((1 << shift) - 1);
    int plane = (chunk * vectors + vector) * VECTOR;
    bool real = plane < p.inputs;
    const __half *input =
        static_cast<const __half *>(p.input.data) + tile.group * p.inputs + (real ? plane : 0);
    int count = vector < vectors ? p.tile_images * p.rows.patch.value * p.columns.patch.value : 0;
    buffer += vector * VECTOR_BYTES;
#pragma unroll 4
    for (int cell = threadIdx.x >> shift; cell < count; cell += THREADS >> shift) {
        int source = shared_at<int>(p.sources_at)[cell];
        start_copy_or_zeros(patch_address(p, buffer + cell * p.pitch), input + max(source, 0),
                            real && source != NO_SOURCE);
    }
}

/* Gathers the whole patch. A thread keeps to one vector of one column (a slot), so it works out its
 * eight offsets once, and then walks down the rows. */
template <int THREADS, typename T>
__device__ void gather_patch(const TensorConv &p, const Tile &tile, uint32_t buffer)
{
    constexpr int AT_ONCE = 4;
    int rows = p.tile_images * p.rows.patch.value;
    int walkers = THREADS;
    p.gather_slots.split(walkers);
    walkers = max(walkers, 1);
#pragma unroll 1
    for (int i = threadIdx.x; i < walkers * p.gather_slots.value; i += THREADS) {
        int first_row = i;
        int column = p.gather_slots.split(first_row);
        int vector = p.chunk_vectors.split(column);
        int left = first_input(p.columns, tile.result_column) + column * p.columns.window.stride;
        /* What lies outside the picture is read from its first row or column, and then masked. */
        const T *sources[VECTOR];
        uint32_t masks[VECTOR / 2] = {};
#pragma unroll
        for (int k = 0; k < VECTOR; k++) {
            int tap = vector * VECTOR + k;
            int plane = p.gathered_planes.split(tap);
            int x = left + tap * p.columns.window.dilation;
            bool real = tap < p.columns.window.size && is_within(x, p.columns.input_length);
            masks[k / 2] |= real ? 0xffffU << k % 2 * 16 : 0;
            sources[k] =
                static_cast<const T *>(p.input.data) +
                ((real ? x : 0) * p.input.strides[COLUMN] + plane * p.input.strides[PLANE]);
        }
        uint32_t slot = buffer + column * p.pitch + vector * VECTOR_BYTES;
#pragma unroll 1
        for (; first_row < rows; first_row += AT_ONCE * walkers) {
            Values<VECTOR> values[AT_ONCE];
            uint32_t row_masks[AT_ONCE];
#pragma unroll
            for (int n = 0; n < AT_ONCE; n++) {
                int source = shared_at<int>(p.sources_at)[min(first_row + n * walkers, rows - 1)];
                row_masks[n] = source == NO_SOURCE ? 0 : ~0U;
#pragma unroll
                for (int k = 0; k < VECTOR; k++) {
                    values[n].at[k] = (float)sources[k][source & (int)row_masks[n]];
                }
            }
#pragma unroll
            for (int n = 0; n < AT_ONCE; n++) {
                int row = first_row + n * walkers;
                uint32_t to = patch_address(p, slot + row * p.columns.patch.value * p.pitch);
                uint4 halves = narrow(values[n]);
                if (row < rows) {
                    *static_cast<uint4 *>(__cvta_shared_to_generic(to)) = {
                        halves.x & masks[0] & row_masks[n], halves.y & masks[1] & row_masks[n],
                        halves.z & masks[2] & row_masks[n], halves.w & masks[3] & row_masks[n]};
                }
            }
        }
    }
}

} // namespace ncg::graph
#endif

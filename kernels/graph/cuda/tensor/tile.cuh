/* Where a block's tile lies, and the tables from which its threads take their addresses. */
#ifndef NCG_KERNELS_GRAPH_CUDA_TENSOR_TILE_CUH
#define NCG_KERNELS_GRAPH_CUDA_TENSOR_TILE_CUH

#include "kernels/device/tensor.cuh"
#include "kernels/graph/cuda/tensor/plan.cuh"

namespace ncg::graph
{

constexpr int OUTSIDE = -1; /* in a table, for a cell beyond the picture or the batch */

template <typename T> __device__ T *shared_at(int bytes)
{
    return reinterpret_cast<T *>(&shared_as<uint8_t>() + bytes);
}

struct Tile {
    int group, plane;                     /* the first plane, within the group */
    int image, result_row, result_column; /* the first of each */

    __device__ Tile(const TensorConv &p, int planes)
    {
        image = blockIdx.x;
        plane = p.plane_tiles.split(image) * planes;
        group = p.groups.split(image);
        result_column = p.columns.tiles.split(image) * p.columns.results.value;
        result_row = p.rows.tiles.split(image) * p.rows.results.value;
        image *= p.tile_images;
    }
};

/* The first cell that a result reads. */
__device__ inline int first_cell(const Axis &axis, int result)
{
    return result * axis.follower_stride - axis.follower_before;
}

/* The first cell of the input that it reads. */
__device__ inline int first_input(const Axis &axis, int result)
{
    return first_cell(axis, result) * axis.window.stride - axis.window.before;
}

__device__ inline bool is_within(int index, int length)
{
    return (unsigned)index < (unsigned)length;
}

/* For each of the tile's cells, its number among the layer's. */
template <int THREADS>
__device__ void list_destinations(const TensorConv &p, const Tile &tile, int cells)
{
#pragma unroll 1
    for (int i = threadIdx.x; i < cells; i += THREADS) {
        int image = i;
        int column = p.columns.cells.split(image) + first_cell(p.columns, tile.result_column);
        int row = p.rows.cells.split(image) + first_cell(p.rows, tile.result_row);
        bool inside = image < p.tile_images && tile.image + image < p.images &&
                      is_within(row, p.rows.length) && is_within(column, p.columns.length);
        shared_at<int>(p.destinations_at)[i] =
            inside ? ((tile.image + image) * p.rows.length + row) * p.columns.length + column
                   : OUTSIDE;
    }
}

/* For each of a chunk's vectors, its bytes from the window's corner in the patch. A lane loads
 * every other one, so a step's even ones come first. Those that only fill up a step have weights of
 * zero. */
template <int THREADS> __device__ void list_offsets(const TensorConv &p)
{
#pragma unroll 1
    for (int i = threadIdx.x; i < p.chunk_steps * STEP_VECTORS; i += THREADS) {
        int row = i;
        int vector = p.chunk_vectors.split(row);
        int column = p.window_columns.split(row);
        int cell = row * p.rows.window.dilation * p.columns.patch.value +
                   column * p.columns.window.dilation;
        shared_at<int>(p.offsets_at)[i / 8 * 8 + i % 2 * 4 + i % 8 / 2] =
            row < p.rows.taps ? cell * p.pitch + vector * VECTOR_BYTES : 0;
    }
}

/* The bytes from the start of the patch to the corner of a cell's window. */
__device__ inline int window_corner(const TensorConv &p, int cell)
{
    int column = p.columns.cells.split(cell) * p.columns.spacing;
    int row = p.rows.cells.split(cell) * p.rows.spacing;
    return cell < p.tile_images
               ? ((cell * p.rows.patch.value + row) * p.columns.patch.value + column) * p.pitch
               : 0;
}

/* Where a patch's vector really lies. Each line of 128 bytes has its vectors in an order of its
 * own, so that the same vector of eight neighbouring cells falls in eight different banks. */
__device__ inline uint32_t patch_address(const TensorConv &p, uint32_t address)
{
    return address ^ (address >> 3 & p.swizzle);
}

} // namespace ncg::graph
#endif

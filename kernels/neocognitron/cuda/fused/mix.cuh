/* The subtractive route's last layer: the linear 1×1 filter over the C-cells, less the
 * read-out's mean. It also sums the squared length |f|² of the features, which the cosine needs.
 *
 * It reads the C-cells from shared memory as [cell][plane], and writes [face][plane][cell]. A
 * warp's task is one product on tensor cores, for 16 planes at 8 cells. */
#ifndef NCG_KERNELS_NEOCOGNITRON_CUDA_FUSED_MIX_CUH
#define NCG_KERNELS_NEOCOGNITRON_CUDA_FUSED_MIX_CUH

#include "kernels/neocognitron/cuda/fused/row_pass.cuh"

namespace ncg::subtractive
{

struct Destination {
    Output output;
    Readout readout;
    Arrays arrays;

    /* Two neighbouring cells of a face. Returns what they add to |f|². */
    __device__ float put(size_t face, int index, float2 u, float2 mean) const
    {
        u = {fmaf(output.gain, u.x, -mean.x), fmaf(output.gain, u.y, -mean.y)};
        if (arrays.cells) {
            *reinterpret_cast<float2 *>(arrays.cells + face * output.planes * C_AREA + index) = u;
            return 0;
        }
        __half2 f = __float22half2_rn(u);
        *reinterpret_cast<__half2 *>(arrays.features + face * readout.pitch + index) = f;
        u = __half22float2(f);
        return u.x * u.x + u.y * u.y;
    }

    __device__ float2 mean(int index) const
    {
        return arrays.cells ? float2{}
                            : __ldg(reinterpret_cast<const float2 *>(readout.mean + index));
    }
};

/* A warp's task: 16 planes at 8 of the block's CELLS cells, which begin at `first_cell` of each
 * plane. Its weights are fetched as it is made. */
template <int CELLS> struct Mixing {
    static constexpr int CELL_TILES = divide_up(CELLS, 8);
    TilePosition position;
    int tile, index;
    bool upper, lower;
    float2 means[2];
    uint4 m[TILES];

    __device__ static int tasks(const Destination &to)
    {
        return divide_up(to.output.planes, 16) * CELL_TILES;
    }

    __device__ Mixing(const Destination &to, int first_cell, int task) : tile(task % CELL_TILES)
    {
        int plane = task / CELL_TILES * 16 + position.g;
        int cell = tile * 8 + 2 * position.t;
        index = plane * C_AREA + first_cell + cell;
        upper = cell < CELLS && plane < to.output.planes;
        lower = cell < CELLS && plane + 8 < to.output.planes;
        means[0] = to.mean(upper ? index : 0);
        means[1] = to.mean(lower ? index + 8 * C_AREA : 0);
#pragma unroll
        for (int step = 0; step < TILES; step++) {
            m[step] =
                __ldg(to.output.mix + (task / CELL_TILES * TILES + step) * WARP + position.lane);
        }
    }

    /* Returns what this lane's cells add to |f|². */
    __device__ float write(const Pooled &pooled, const Destination &to, size_t face) const
    {
        const __half *u = pooled.cells[min(tile * 8 + position.lane % 8, CELLS - 1)];
        float4 sums = {};
#pragma unroll
        for (int step = 0; step < TILES; step += 2) {
            uint4 b = load_pieces(u + 16 * step + position.lane / 8 * 8);
            sums = mma(m[step], {b.x, b.y}, sums);
            sums = mma(m[step + 1], {b.z, b.w}, sums);
        }
        float squares = upper ? to.put(face, index, {sums.x, sums.y}, means[0]) : 0;
        return squares + (lower ? to.put(face, index + 8 * C_AREA, {sums.z, sums.w}, means[1]) : 0);
    }
};

/* By the whole block: pads the features, and sets part blockIdx.y of |f|². */
__device__ inline void finish_features(const Destination &to, size_t face, float squares)
{
    if (to.arrays.cells) {
        return;
    }
    const Readout &readout = to.readout;
    if (blockIdx.y == 0 && readout.features + threadIdx.x < readout.pitch) {
        to.arrays.features[face * readout.pitch + readout.features + threadIdx.x] = __half();
    }
    squares = sum_block(squares);
    if (threadIdx.x == 0) {
        to.arrays.products[face * products_pitch(readout) + readout.rows + blockIdx.y] = squares;
    }
}

} // namespace ncg::subtractive
#endif

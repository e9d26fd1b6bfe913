/* The subtractive route's S-cells and C-cells, in one pass down the rows, so that no S-cell is
 * stored. With n = φ(Σ a·x − inhibition·v) for each S-cell, a C-cell is
 *
 *   u² = Σ d·n² / (v + softness)²
 *
 * It reads the FilterInput that contrast.cuh left in shared memory, and leaves u there in fp16
 * as [cell][plane].
 *
 * A warp takes the left or the right half of every row, in some of the planes. For each row it
 * does two products on tensor cores. The first gives n, with sums that start from −inhibition·v.
 * The second pools across the row: its A operand is n², and its B operand holds the pool's taps,
 * each divided by its cell's (v + softness)². The result is then multiplied by the pool's taps
 * down the column, in fp32, and added to each row of C-cells whose window holds this row. Those
 * rows are called open. */
#ifndef NCG_KERNELS_NEOCOGNITRON_CUDA_FUSED_ROW_PASS_CUH
#define NCG_KERNELS_NEOCOGNITRON_CUDA_FUSED_ROW_PASS_CUH

#include "kernels/device/cluster.cuh"
#include "kernels/neocognitron/cuda/fused/contrast.cuh"

namespace ncg::subtractive
{

struct Pooled {
    float halves[2][2][8][PLANES + 4];             /* u², for this row and the next, by half */
    __half cells[round_up(C_AREA, 8)][PLANES + 8]; /* u */
};

template <int WARP_TILES, int OPEN, int SHARES> struct RowPass {
    static constexpr int BLOCK_TILES = TILES / SHARES;
    TilePosition position;
    int half = position.warp % 2;
    bool works = position.warp < 2 * TILES / WARP_TILES;
    int place =
        works ? position.warp / 2 * WARP_TILES : 0; /* of its first tile, in Pooled::halves */
    int first_tile = SHARES == 1 ? place : blockIdx.z * BLOCK_TILES + place % BLOCK_TILES;
    int skipped_rows = SHARES == 1 ? 0 : place / BLOCK_TILES;
    uint4 a[WARP_TILES][4];
    uint4 across;
    float4 open[OPEN][WARP_TILES] = {};

    __device__ explicit RowPass(const Stage &stage)
        : across(stage.across[half * WARP + position.lane])
    {
#pragma unroll
        for (int i = 0; i < 4 * WARP_TILES; i++) {
            a[i / 4][i % 4] = stage.a[(4 * first_tile + i) * WARP + position.lane];
        }
    }

    /* n² of 16 planes at 8 columns. x[j] is the B operand for column j of their windows. */
    __device__ uint2 answer(const uint4 (&weights)[4], const uint32_t *x, float2 inhibition) const
    {
        float4 sums = {inhibition.x, inhibition.y, inhibition.x, inhibition.y};
#pragma unroll
        for (int pair = 0; pair < 3; pair++) {
            sums = mma(weights[pair], {x[2 * pair], x[2 * pair + 1]}, sums);
        }
        sums = mma_half_depth(weights[3], x[6], sums);
        uint32_t upper = pack_rectified(sums.x, sums.y);
        uint32_t lower = pack_rectified(sums.z, sums.w);
        return {multiply_halves(upper, upper), multiply_halves(lower, lower)};
    }

    /* `down` points at this row's tap for the first open row of C-cells. */
    __device__ void add_row(const FilterInput &input, int row, const float *down)
    {
        auto *pairs = reinterpret_cast<const uint4 *>(input.pairs + half * HALF + 4 * position.g +
                                                      (row + 2 * position.t) * PAIR_PITCH);
        uint4 left = pairs[0];
        uint4 middle = pairs[1];
        uint2 right = *reinterpret_cast<const uint2 *>(pairs + 2);
        const uint32_t x[] = {left.x,   left.y,   left.z,   left.w,  middle.x,
                              middle.y, middle.z, middle.w, right.x, right.y};
        int slot = half * HALF + 8 * position.t;
        uint4 weight = *reinterpret_cast<const uint4 *>(&input.weight[row][slot]);
        const uint2 taps[] = {
            {multiply_halves(across.x, weight.x), multiply_halves(across.y, weight.y)},
            {multiply_halves(across.z, weight.z), multiply_halves(across.w, weight.w)}};
        float4 pooled[WARP_TILES] = {};
#pragma unroll
        for (int step = 0; step < 2; step++) {
            float4 inhibition =
                reinterpret_cast<const float4 *>(&input.inhibition[row][slot])[step];
#pragma unroll
            for (int tile = 0; tile < WARP_TILES; tile++) {
                uint2 even = answer(a[tile], x + 2 * step, make_float2(inhibition.x, inhibition.y));
                uint2 odd =
                    answer(a[tile], x + 2 * step + 1, make_float2(inhibition.z, inhibition.w));
                pooled[tile] = mma({even.x, even.y, odd.x, odd.y}, taps[step], pooled[tile]);
            }
        }
#pragma unroll
        for (int k = 0; k < OPEN; k++) {
            float tap = __ldg(down + k * ROW_SLOTS);
#pragma unroll
            for (int tile = 0; tile < WARP_TILES; tile++) {
                float4 &sums = open[k][tile];
                sums = {fmaf(tap, pooled[tile].x, sums.x), fmaf(tap, pooled[tile].y, sums.y),
                        fmaf(tap, pooled[tile].z, sums.z), fmaf(tap, pooled[tile].w, sums.w)};
            }
        }
    }

    /* Hands over the first open row and opens another. */
    __device__ void close_row(float (&halves)[2][8][PLANES + 4])
    {
#pragma unroll
        for (int tile = 0; tile < WARP_TILES; tile++) {
            int plane = 16 * (place + tile) + position.g;
            float4 sums = open[0][tile];
            halves[half][2 * position.t][plane] = sums.x;
            halves[half][2 * position.t + 1][plane] = sums.y;
            halves[half][2 * position.t][plane + 8] = sums.z;
            halves[half][2 * position.t + 1][plane + 8] = sums.w;
#pragma unroll
            for (int k = 0; k < OPEN; k++) {
                open[k][tile] = k + 1 < OPEN ? open[(k + 1) % OPEN][tile] : float4{};
            }
        }
    }
};

/* Adds the warps' parts of the block's row `index` of C-cells, and gives it to the cluster's first
 * block. */
template <int THREADS, int SHARES>
__device__ static void join_parts(Pooled &pooled, int index, float scale)
{
    constexpr int OWN = PLANES / SHARES;
    Pooled &gathered = Cluster<SHARES>::in_first_block(pooled);
    int first_plane = SHARES == 1 ? 0 : blockIdx.z * OWN;
    __syncthreads();
    for (int i = threadIdx.x; i < C_SIDE * OWN / 4; i += THREADS) {
        int column = i / (OWN / 4);
        int plane = i % (OWN / 4) * 4;
        auto part = [&](int which) {
            int place = column - which % 2 * RIGHT_SHIFT;
            auto &planes = pooled.halves[index % 2][which % 2];
            return (unsigned)place < 8
                       ? *reinterpret_cast<float4 *>(&planes[place][which / 2 * OWN + plane])
                       : float4{};
        };
        float4 sums = part(0);
#pragma unroll
        for (int which = 1; which < 2 * SHARES; which++) {
            float4 more = part(which);
            sums = {sums.x + more.x, sums.y + more.y, sums.z + more.z, sums.w + more.w};
        }
        auto u = [&](float sum) { return quick_root(scale * sum); };
        *reinterpret_cast<uint2 *>(
            &gathered.cells[index * C_SIDE + column][first_plane + plane]) = {
            pack(u(sums.x), u(sums.y)), pack(u(sums.z), u(sums.w))};
    }
}

} // namespace ncg::subtractive
#endif

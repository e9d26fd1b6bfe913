/* What four warps do with a strip of a tile: its products, and pooling them. */
#ifndef NCG_KERNELS_GRAPH_CUDA_HMAX_STRIP_CUH
#define NCG_KERNELS_GRAPH_CUDA_HMAX_STRIP_CUH

#include "kernels/graph/cuda/hmax/tile.cuh"
#include "kernels/graph/cuda/tensor/multiply.cuh"

namespace ncg::graph
{

using StripSums = float4[1][STRIP_ROWS];

__device__ inline void multiply_halves(const Tile &tile, int y, StripSums &sums)
{
    TilePosition at;
    constexpr int STEP = DIRECTIONS * SHIFTS;
    const uint4 *weights = tile.s.weights + tile.quad * tile.s.rounds * ROUND_STEPS * STEP +
                           at.warp % DIRECTIONS * SHIFTS + 2 * at.t - at.g + 7;
    uint4 next[ROUND_STEPS], next_pieces;
    auto fetch = [&](int round) {
        next_pieces = __ldg(tile.s.pieces + round);
#pragma unroll
        for (int i = 0; i < ROUND_STEPS; i++) {
            next[i] = __ldg(weights + (round * ROUND_STEPS + i) * STEP);
        }
    };
    const __half *strip = &shared_as<__half>() + y * tile.pitch;
    fetch(0);
    for (int round = 0; round < tile.s.rounds; round++) {
        const uint4 a[] = {next[0], next[1], next[2], next[3]};
        const unsigned pieces[] = {next_pieces.x, next_pieces.y, next_pieces.z, next_pieces.w};
        fetch(min(round + 1, tile.s.rounds - 1));
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
        pin_sums(sums);
        begin_products();
#pragma unroll
        for (int i = 0; i < ROUND_STEPS; i++) {
            uint64_t b = (shared_address(strip) / 16 + pieces[i]) | uint64_t(tile.pitch / 8) << 32;
            start_strip<8 * STRIP_ROWS>(a[i], b, sums[0]);
        }
        end_products();
        await_products<0>();
        pin_sums(sums);
#elif __CUDA_ARCH__ >= 800
#pragma unroll
        for (int i = 0; i < ROUND_STEPS; i++) {
            const unsigned *b =
                reinterpret_cast<const unsigned *>(strip) + 4 * (pieces[i] & 0xffff) + at.lane;
#pragma unroll
            for (int r = 0; r < STRIP_ROWS; r++, b += tile.pitch / 2) {
                sums[0][r] = mma(a[i], {b[0], b[4 * (pieces[i] >> 16)]}, sums[0][r]);
            }
        }
#else
        (void)a, (void)pieces, (void)strip;
#endif
    }
}

/* Each pixel that is loaded serves four rows of the filters. */
__device__ inline void multiply_floats(const Tile &tile, int y, StripSums &sums)
{
    TilePosition at;
    int side = tile.s.side, last = tile.p.tile_rows + side - 2;
    const float2 *weights = reinterpret_cast<const float2 *>(tile.s.weights) + at.warp % DIRECTIONS;
    weights += tile.quad * tile.s.rounds * ROUND_STEPS * side * DIRECTIONS;
    for (int row = 0; row < side; row += ROUND_STEPS) {
        for (int column = 0; column < side; column++) {
            float2 w[ROUND_STEPS];
#pragma unroll
            for (int i = 0; i < ROUND_STEPS; i++) {
                w[i] = __ldg(weights + ((row + i) * side + column) * DIRECTIONS);
            }
#pragma unroll
            for (int k = 0; k < STRIP_ROWS + ROUND_STEPS - 1; k++) {
                const float *x = &shared_as<float>() + min(y + row + k, last) * tile.pitch + column;
                float near = x[16 * at.t + at.g], far = x[16 * at.t + at.g + 8];
#pragma unroll
                for (int i = 0; i < ROUND_STEPS; i++) {
                    if (k - i >= 0 && k - i < STRIP_ROWS) {
                        float4 &sum = sums[0][k - i];
                        sum = {fmaf(near, w[i].x, sum.x), fmaf(far, w[i].x, sum.y),
                               fmaf(near, w[i].y, sum.z), fmaf(far, w[i].y, sum.w)};
                    }
                }
            }
        }
    }
}

/* ---- Pooling. Responses are compared by their bits, so that a NaN wins and an overflow is seen.
 */

/* Along one axis, the windows that meet so many cells from `origin` on. */
struct StripWindows {
    int cells, first, count, start;

    __device__ StripWindows(const Scales &s, const PoolAxis &axis, int origin, int length)
        : cells(min(length, axis.reach - origin)), first(max(0, origin - s.window + s.stride.value))
    {
        int last = origin + cells - 1;
        s.stride.split(first);
        s.stride.split(last);
        count = min(last, axis.windows - 1) - first + 1;
        start = first * s.stride.value - origin;
    }
};

/* So many of a warp's pooled rows, the first of which is that row of the output. */
__device__ inline void pool_columns(const Tile &tile, const unsigned *pooled, int rows,
                                    int first_row)
{
    const Scales &s = tile.s;
    StripWindows columns(s, s.columns, tile.left, TILE_COLUMNS);
    int plane = tile.quad * DIRECTIONS + threadIdx.x / WARP % DIRECTIONS;
    unsigned *maxima = tile.p.maxima + tile.item * tile.p.item_maxima + s.first + plane;
    for (int i = threadIdx.x % WARP; plane < s.planes && i < rows * columns.count; i += WARP) {
        int row = i / columns.count, column = i % columns.count;
        int begin = columns.start + column * s.stride.value;
        unsigned largest = 0;
#pragma unroll 4
        for (int x = max(begin, 0); x < min(begin + s.window, TILE_COLUMNS); x++) {
            largest = max(largest, pooled[row * POOLED_PITCH + x]);
        }
        int cell = (first_row + row) * s.columns.windows + columns.first + column;
        atomicMax(maxima + cell * s.planes, largest);
    }
}

__device__ inline void pool_strip(const Tile &tile, int y, const StripSums &sums)
{
    TilePosition at;
    auto bits = [](float sum, float gain) { return __float_as_uint(fabsf(sum) * gain); };
    uint2 cells[STRIP_ROWS];
#pragma unroll
    for (int r = 0; r < STRIP_ROWS; r++) {
        float4 sum = sums[0][r], gain = tile.gains(y + r)[at.lane];
        cells[r] = {max(bits(sum.x, gain.x), bits(sum.z, gain.z)),
                    max(bits(sum.y, gain.y), bits(sum.w, gain.w))};
    }
    StripWindows rows(tile.s, tile.s.rows, tile.top + y, STRIP_ROWS);
    unsigned *pooled =
        Tile::shared_from<unsigned>(tile.p.sums_at) + at.warp * POOLED_ROWS * POOLED_PITCH;
    for (int done = 0; done < rows.count; done += POOLED_ROWS) {
        int count = min(POOLED_ROWS, rows.count - done);
        __syncwarp();
        for (int i = 0; i < count; i++) {
            int begin = rows.start + (done + i) * tile.s.stride.value;
            int end = min(begin + tile.s.window, STRIP_ROWS);
            unsigned inside = (1U << end) - (1U << max(begin, 0));
            uint2 largest = {};
#pragma unroll
            for (int r = 0; r < STRIP_ROWS; r++) {
                if (inside >> r & 1) {
                    largest = {max(largest.x, cells[r].x), max(largest.y, cells[r].y)};
                }
            }
            pooled[i * POOLED_PITCH + 16 * at.t + at.g] = largest.x;
            pooled[i * POOLED_PITCH + 16 * at.t + at.g + 8] = largest.y;
        }
        __syncwarp();
        pool_columns(tile, pooled, count, rows.first + done);
    }
}

} // namespace ncg::graph
#endif

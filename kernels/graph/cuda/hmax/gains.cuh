/* A tile's pixels, and their gains. A Pair is two neighbouring pixels: __half2 or float2. */
#ifndef NCG_KERNELS_GRAPH_CUDA_HMAX_GAINS_CUH
#define NCG_KERNELS_GRAPH_CUDA_HMAX_GAINS_CUH

#include "kernels/graph/cuda/hmax/tile.cuh"

namespace ncg::graph
{

template <typename Pair, typename Number> __device__ void load_pixels(const Tile &tile)
{
    constexpr int PAIRS = pixel_pitch(NCG_MAX_BANK_SIDE) / 2;
    const Operand &x = tile.p.picture;
    const Number *picture = static_cast<const Number *>(x.data) + tile.item * x.item_stride;
    int pair = threadIdx.x % PAIRS, margin = tile.s.side / 2;
    int first = ncg_nearest_inside(tile.left - margin + 2 * pair, tile.p.width) * x.strides[COLUMN];
    int second =
        ncg_nearest_inside(tile.left - margin + 2 * pair + 1, tile.p.width) * x.strides[COLUMN];
    int rows = 2 * pair < tile.pitch ? tile.p.tile_rows + 2 * margin : 0;
    /* A thread's loads all start before it waits for one. */
    constexpr int TOGETHER = 18, APART = CORRELATION_THREADS / PAIRS;
    for (int y = threadIdx.x / PAIRS; y < rows; y += TOGETHER * APART) {
        Number values[TOGETHER][2];
#pragma unroll
        for (int i = 0; i < TOGETHER; i++) {
            int row = min(max(tile.top - margin + y + i * APART, 0), tile.p.height - 1);
            values[i][0] = picture[row * x.strides[ROW] + first];
            values[i][1] = picture[row * x.strides[ROW] + second];
        }
        Pair *to = &shared_as<Pair>() + y * (tile.pitch / 2) + pair;
#pragma unroll
        for (int i = 0; i < TOGETHER; i++, to += APART * (tile.pitch / 2)) {
            if (y + i * APART < rows) {
                *to = Pair{values[i][0], values[i][1]};
            }
        }
    }
}

/* A thread slides down two columns of a strip. A Sum is double for fp32, where a dark window must
 * not suffer from the bright cells that it has passed. */
template <typename Pair, typename Sum> __device__ void sum_columns(const Tile &tile)
{
    int pair = threadIdx.x % 64, scale = threadIdx.x / 64 % 2, y = threadIdx.x / 128 * STRIP_ROWS;
    int side = tile.s.sides[scale], step = tile.pitch / 2;
    if (y >= tile.p.tile_rows || 2 * pair >= TILE_COLUMNS + tile.s.side - 1) {
        return;
    }
    const Pair *above = &shared_as<Pair>() + (y + (tile.s.side - side) / 2) * step + pair;
    const Pair *below = above;
    Sum sums[2] = {};
    auto add = [&](Pair two, Sum sign) {
        Sum first = float(two.x), second = float(two.y);
        sums[0] += sign * first * first;
        sums[1] += sign * second * second;
    };
#pragma unroll 4
    for (int k = 0; k < side - 1; k++, below += step) {
        add(*below, 1);
    }
    float2 found[STRIP_ROWS];
#pragma unroll
    for (int k = 0; k < STRIP_ROWS; k++) {
        add(below[k * step], 1);
        found[k] = {float(sums[0]), float(sums[1])};
        add(above[k * step], -1);
    }
#pragma unroll
    for (int k = 0; k < STRIP_ROWS; k++) {
        reinterpret_cast<float2 *>(tile.column_sums(scale, y + k))[pair] = found[k];
    }
}

/* A thread slides along 16 columns of a row. */
template <typename Sum> __device__ void find_gains(const Tile &tile)
{
    int scale = threadIdx.x % 2, t = threadIdx.x / WARP % 4;
    int y = threadIdx.x / 128 * STRIP_ROWS + threadIdx.x % WARP / 2;
    int side = tile.s.sides[scale];
    if (y >= tile.p.tile_rows) {
        return;
    }
    const float *columns = tile.column_sums(scale, y) + 16 * t + (tile.s.side - side) / 2;
    Sum sum = 0;
#pragma unroll 4
    for (int k = 0; k < side - 1; k++) {
        sum += columns[k];
    }
    float gains[16];
#pragma unroll
    for (int k = 0; k < 16; k++) {
        sum += columns[side - 1 + k];
        gains[k] = rsqrtf(fabsf(float(sum)) + tile.s.epsilon);
        sum -= columns[k];
    }
#pragma unroll
    for (int g = 0; g < 8; g++) {
        reinterpret_cast<float2 *>(tile.gains(y) + 4 * g + t)[scale] = {gains[g], gains[g + 8]};
    }
}

} // namespace ncg::graph
#endif

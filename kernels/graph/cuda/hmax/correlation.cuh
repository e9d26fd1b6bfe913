/* HMAX's S1 and C1 (see ncg_correlation). A block takes a tile of 64 columns through eight filters:
 * four directions at two scales. It pools as far as the tile reaches into each window, so S1 is
 * never stored, and no response is computed twice.
 *
 * Four warps make a strip of 16 rows, one direction each. On tensor cores, B is the pixels as they
 * lie: its columns are runs of eight pixels, eight runs to a row. A's rows are the filters, each
 * shifted by 0 to 7 places, which gives the responses within a run. A step of the product takes two
 * pieces of eight columns from any rows of the filters, and pieces that are all zeros are left out.
 *
 * So lane 4g + t has, for each row, the columns 16t + g and 16t + g + 8 at both scales. */
#ifndef NCG_KERNELS_GRAPH_CUDA_HMAX_CORRELATION_CUH
#define NCG_KERNELS_GRAPH_CUDA_HMAX_CORRELATION_CUH

#include "kernels/graph/cuda/hmax/hmax.cuh"
#include "kernels/graph/cuda/tensor/multiply.cuh"

namespace ncg::graph
{

constexpr int CORRELATION_THREADS = 256, DIRECTIONS = 4, TILE_COLUMNS = 64, STRIP_ROWS = 16;
constexpr int ROUND_STEPS = 4; /* that are fetched together; in fp32, rows of the filters */
constexpr int SHIFTS = 16;     /* the lanes' parts of A differ only by 2t − g */
constexpr int GAIN_PITCH = WARP + 1, POOLED_ROWS = 6, POOLED_PITCH = TILE_COLUMNS + 1;

__host__ __device__ constexpr int pixel_pitch(int side)
{
    return TILE_COLUMNS + round_up(side - 1, 8);
}

/* Twice an odd number, which spreads the rows over the banks. */
__host__ __device__ constexpr int sum_pitch(int side)
{
    return (TILE_COLUMNS + side - 1) | 2;
}

struct PoolAxis {
    int reach, windows; /* responses that are needed, and cells of the output */
    Divisor tiles;
};

/* Up to two scales of a band. */
struct Scales {
    int end_block; /* an item's blocks up to this one serve it and those before it */
    /* For each four directions: in fp16 [step][direction][shift], and in fp32
     * [row][column][direction][scale]. */
    const uint4 *weights;
    /* For each step: where its first piece of B lies, and in the upper half how far on the second
     * does, in runs. */
    const uint4 *pieces;
    int rounds;
    int sides[2], side, planes, window;
    float epsilon;
    Divisor stride;
    PoolAxis rows, columns;
    int first; /* among an item's maxima */
};

struct Correlations {
    Operand picture;
    int height, width, tile_rows;
    int gains_at, sums_at; /* in shared memory, in bytes */
    Divisor item_blocks;
    int item_maxima;
    unsigned *maxima;
    Scales scales[MOST_STAGE_BANKS];
};

/* A block's work. Its shared memory has:
 *
 *   pixels  [row][column]
 *   gains   [row][lane][scale][column], each 1/√(Σ x² + ε)
 *   sums    [scale][row][column], Σ x² down each column; later each warp's pooled rows */
struct Tile {
    const Correlations &p;
    const Scales &s;
    int item, quad, top, left, pitch;

    __device__ Tile(const Correlations &plan, const Scales &scales, int picture, int number)
        : p(plan), s(scales), item(picture), pitch(pixel_pitch(scales.side))
    {
        left = s.columns.tiles.split(number) * TILE_COLUMNS;
        top = s.rows.tiles.split(number) * p.tile_rows;
        quad = number;
    }

    template <typename T> __device__ static T *shared_from(int bytes)
    {
        return reinterpret_cast<T *>(&shared_as<uint8_t>() + bytes);
    }

    __device__ float *column_sums(int scale, int y) const
    {
        return shared_from<float>(p.sums_at) + (scale * p.tile_rows + y) * sum_pitch(s.side);
    }

    __device__ float4 *gains(int y) const
    {
        return shared_from<float4>(p.gains_at) + y * GAIN_PITCH;
    }
};

/* ---- Pixels and their gains. A Pair is two neighbouring pixels: __half2 or float2. ---- */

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
    constexpr int TOGETHER = 9, APART = CORRELATION_THREADS / PAIRS;
    for (int y = threadIdx.x / PAIRS; y < rows; y += TOGETHER * APART) {
        float2 values[TOGETHER];
#pragma unroll
        for (int i = 0; i < TOGETHER; i++) {
            int row = ncg_nearest_inside(tile.top - margin + y + i * APART, tile.p.height);
            values[i] = {picture[row * x.strides[ROW] + first],
                         picture[row * x.strides[ROW] + second]};
        }
        Pair *to = &shared_as<Pair>() + y * (tile.pitch / 2) + pair;
#pragma unroll
        for (int i = 0; i < TOGETHER; i++, to += APART * (tile.pitch / 2)) {
            if (y + i * APART < rows) {
                *to = Pair{values[i].x, values[i].y};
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

/* ---- A strip's products ---- */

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

template <typename Pair, typename Sum>
__global__ void __launch_bounds__(CORRELATION_THREADS, 2)
    correlate(const __grid_constant__ Correlations p)
{
    /* Item after item, so that blocks with much to multiply run beside blocks with little. */
    int item = blockIdx.x;
    int number = p.item_blocks.split(item);
    int which = 0;
    while (number >= p.scales[which].end_block) {
        which++;
    }
    Tile tile(p, p.scales[which], item, number - (which > 0 ? p.scales[which - 1].end_block : 0));
    admit_next_kernel();
    await_previous_kernel();
    p.picture.half ? load_pixels<Pair, __half>(tile) : load_pixels<Pair, float>(tile);
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
    __syncthreads();
    sum_columns<Pair, Sum>(tile);
    __syncthreads();
    find_gains<Sum>(tile);
    __syncthreads();
    int y = __shfl_sync(ALL_LANES, threadIdx.x / (DIRECTIONS * WARP), 0) * STRIP_ROWS;
    if (y < min(p.tile_rows, tile.s.rows.reach - tile.top)) {
        StripSums sums = {};
        if constexpr (sizeof(Pair) == sizeof(__half2)) {
            multiply_halves(tile, y, sums);
        } else {
            multiply_floats(tile, y, sums);
        }
        pool_strip(tile, y, sums);
    }
}

} // namespace ncg::graph
#endif

/* Stage 1 of the divisive route: from a crop's pixels to V1, S1 and C1, on tensor cores.
 *
 * It reads crops as [face][row][column] bytes, and writes C1 in fp16 as [face][chunk of 16
 * planes][19×19 cells][plane]. Pixels are not divided by 255 here: they stay whole numbers,
 * which fp16 holds exactly.
 *
 * A block takes one face, and each of its warps one chunk of planes. The warp computes S1 in
 * bands of four rows, from the top down, and pools each band together with the one before it. So
 * S1 stays in registers and is never stored. With few faces, a block takes only one band of C1,
 * so that the GPU is filled.
 *
 * S1's 21×21 cells are placed in a grid of 24×24 slots, after one row and one column of zeros.
 * That is how far the window of the first needed C-cell reaches outside the plane. */
#include "kernels/neocognitron/cuda/crop.cuh"
#include "kernels/neocognitron/cuda/fused/divisive.cuh"

namespace ncg::divisive
{

constexpr int THREADS = CHUNKS * WARP;
constexpr int BLOCKS = 6, SLOTS = 4 * BLOCKS;
constexpr int C1_BANDS = BLOCKS - 1;

struct FirstShared {
    Crop crop;
    /* For each row of pixels and column of slots, the eight pixels where the window begins. The
     * padding keeps rows that are two apart in different banks. The last row is zeros. */
    uint4 strips[SIDE + 1][SLOTS + 2];
    float v[SLOTS][SLOTS];
    int start[SLOTS]; /* −1 for a slot of zeros */
};

/* Two of four bytes as halves: 0x6400 is 1024, whose last bit counts 1. */
__device__ static uint32_t widen(uint32_t bytes, uint32_t selector)
{
    return as_bits(__hsub2(as_halves(__byte_perm(bytes, 0x64, selector)), as_halves(0x64006400U)));
}

__device__ static void make_strips(FirstShared &shared, const uint8_t *pixels, int first_row,
                                   int end_row)
{
    int slot = threadIdx.x % SLOTS;
    int start = shared.start[slot];
    for (int row = first_row + threadIdx.x / SLOTS; row < end_row; row += THREADS / SLOTS) {
        uint32_t low = start < 0 ? 0 : four_pixels(pixels + row * SIDE + start);
        uint32_t high = start < 0 ? 0 : four_pixels(pixels + row * SIDE + start + 4);
        shared.strips[row][slot] = {widen(low, 0x4140), widen(low, 0x4342), widen(high, 0x4140),
                                    widen(high, 0x4542)};
    }
}

__device__ static float v_cell(const First &stage, const FirstShared &shared, int row, int column)
{
    int top = shared.start[row];
    if (top < 0) {
        return 0;
    }
    float sum = 0;
#pragma unroll
    for (int i = 0; i < WINDOW; i++) {
        uint4 strip = shared.strips[top + i][column];
        const uint32_t pairs[] = {strip.x, strip.y, strip.z, strip.w};
#pragma unroll
        for (int j = 0; j < WINDOW; j++) {
            float x = j % 2 ? __high2float(as_halves(pairs[j / 2]))
                            : __low2float(as_halves(pairs[j / 2]));
            sum = fmaf(stage.c[i * WINDOW + j], x * x, sum);
        }
    }
    return quick_root(sum);
}

/* A warp's 16 planes. */
struct Chunk {
    uint4 a[4];
    Gain gains[2];
    Pool pool;

    __device__ Chunk(const First &stage, TilePosition position) : pool(stage.pool)
    {
#pragma unroll
        for (int i = 0; i < 4; i++) {
            a[i] = stage.a[(position.warp * 4 + i) * WARP + position.lane];
        }
        gains[0] = stage.gains[position.warp * 16 + position.g];
        gains[1] = stage.gains[position.warp * 16 + position.g + 8];
    }
};

/* Two rows of slots, which are the upper or the lower half of a band's blocks. */
struct RowPair {
    const uint4 *upper, *lower; /* this lane's lines, for the window's rows 0 to 3 and 4 to 6 */
    const float *v;

    __device__ RowPair(const FirstShared &shared, TilePosition position, int row)
        : v(&shared.v[row + position.t / 2][position.t % 2 * 2])
    {
        int top = shared.start[row + position.g % 2];
        int line = position.lane / 8;
        upper = &shared.strips[top < 0 ? SIDE : top + line][position.t];
        lower = &shared.strips[top < 0 ? SIDE : top + min(line + 4, WINDOW - 1)][position.t];
    }

    /* The S-cells of the chunk's first (x) and second (y) eight planes. */
    __device__ uint2 filter(const Chunk &chunk, int block) const
    {
        uint4 x = load_pieces(upper + 4 * block);
        uint4 y = load_pieces(lower + 4 * block);
        float4 sums = mma(chunk.a[0], {x.x, x.y}, {});
        sums = mma(chunk.a[1], {x.z, x.w}, sums);
        sums = mma(chunk.a[2], {y.x, y.y}, sums);
        sums = mma_half_depth(chunk.a[3], y.z, sums);
        float2 pair = *reinterpret_cast<const float2 *>(v + 4 * block);
        return {pack_s(chunk.gains[0](sums.x, pair.x), chunk.gains[0](sums.y, pair.y)),
                pack_s(chunk.gains[1](sums.z, pair.x), chunk.gains[1](sums.w, pair.y))};
    }
};

/* Four rows of S1, as Pool takes them: [8 planes][block]. */
using Band = uint2[2][BLOCKS];

/* Replaces `band` with the one that begins at slot row `row`, pooling the two as it goes. */
template <bool POOLING>
__device__ static void advance(const FirstShared &shared, const Chunk &chunk, TilePosition position,
                               int row, Band &band, uint2 *c1)
{
    const RowPair halves[] = {{shared, position, row}, {shared, position, row + 2}};
    int c1_row = row - 4 + position.g / 4;
    uint2 *cell = c1 + (c1_row * C1_SIDE + position.g % 4) * 4 + position.t;
    Band next;
#pragma unroll
    for (int block = 0; block < BLOCKS; block++) {
        uint2 upper = halves[0].filter(chunk, block);
        uint2 lower = halves[1].filter(chunk, block);
        next[0][block] = {upper.x, lower.x};
        next[1][block] = {upper.y, lower.y};
        int left = block - 1;
        if (POOLING && left >= 0) {
            uint2 first = chunk.pool(&band[0][left], &next[0][left]);
            uint2 second = chunk.pool(&band[1][left], &next[1][left]);
            bool needed = 4 * left + position.g % 4 < C1_SIDE;
            if (needed) {
                cell[16 * left] = {first.x, second.x};
            }
            if (needed && c1_row + 2 < C1_SIDE) {
                cell[16 * left + 2 * C1_SIDE * 4] = {first.y, second.y};
            }
        }
    }
#pragma unroll
    for (int i = 0; i < 2 * BLOCKS; i++) {
        band[i / BLOCKS][i % BLOCKS] = next[i / BLOCKS][i % BLOCKS];
    }
}

/* The grid is faces by parts, each of `bands` bands of C1. The last part flags the crop. */
__global__ static void __launch_bounds__(THREADS, 3)
    first_stage(const __grid_constant__ First stage, const uint8_t *crops, int bands, uint4 *c1,
                uint8_t *flags)
{
    __shared__ FirstShared shared;
    admit_next_kernel();
    TilePosition position;
    size_t face = blockIdx.x;
    Chunk chunk(stage, position);
    if (threadIdx.x < SLOTS) {
        shared.start[threadIdx.x] = threadIdx.x - 1 < S1_SIDE ? stage.start[threadIdx.x - 1] : -1;
        shared.strips[SIDE][threadIdx.x] = {};
    }
    const uint8_t *pixels = shared.crop.load(crops + face * AREA);
    if (flags && blockIdx.y == gridDim.y - 1) {
        flag_featureless(pixels, flags + face);
    }
    int first_band = blockIdx.y * bands;
    if (first_band >= C1_BANDS) {
        return;
    }
    int first_row = 4 * first_band;
    int end_row = first_row + 4 * (bands + 1);
    make_strips(shared, pixels, shared.start[max(first_row, 1)],
                shared.start[min(end_row - 1, S1_SIDE)] + WINDOW);
    __syncthreads();
    for (int row = first_row + threadIdx.x / SLOTS; row < end_row; row += THREADS / SLOTS) {
        shared.v[row][threadIdx.x % SLOTS] = v_cell(stage, shared, row, threadIdx.x % SLOTS);
    }
    __syncthreads();

    uint2 *out = reinterpret_cast<uint2 *>(c1 + face * C1_WORDS + position.warp * CHUNK_WORDS);
    Band band;
    advance<false>(shared, chunk, position, first_row, band, out);
#pragma unroll 1
    for (int row = first_row + 4; row < end_row; row += 4) {
        advance<true>(shared, chunk, position, row, band, out);
    }
}

void launch_first(const First &stage, const Run &run)
{
    const Batch &batch = run.batch;
    Launch{dim3(batch.count, run.few ? C1_BANDS + 1 : 1), THREADS, 0, batch.stream}(
        first_stage, stage, batch.pixels, run.few ? 1 : C1_BANDS, run.c1, batch.delivery.flags);
}

} // namespace ncg::divisive

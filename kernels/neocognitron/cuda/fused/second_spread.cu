/* S2 and V2 of the divisive route for a few faces, where second.cu would leave most of the GPU
 * idle. The arrays are laid out as there.
 *
 * Each face is spread over 63 blocks. A block takes a patch of 4×4 cells in 8 planes. Each of
 * its 14 warps sums one column of the window over half of C1's planes, and the block then adds
 * the warps' sums. A warp loads its weights into registers first, while stage 1 may still be
 * running. */
#include "kernels/neocognitron/cuda/fused/divisive.cuh"

namespace ncg::divisive
{

constexpr int WARPS = 2 * WINDOW, THREADS = WARPS * WARP;
constexpr int WARP_CHUNKS = CHUNKS / 2;
constexpr int PATCHES = S2_SIDE / 4;
constexpr int REACH = 4 + WINDOW; /* of a patch in C1, if it spans the skipped place */
constexpr int CELL_WORDS = 2 * CHUNKS;

struct SpreadShared {
    uint4 c1[REACH][REACH + 1][CELL_WORDS + 1]; /* padded for the banks' sake */
    float squares[REACH][REACH];
    float4 sums[WARPS][WARP];
};

/* Four threads take a cell. */
__device__ static void load_patch(SpreadShared &shared, const uint4 *c1, int top, int left)
{
    constexpr int ROUNDS = divide_up(4 * REACH * REACH, THREADS), WORDS = CELL_WORDS / 4;
    auto cell_of = [](int round) { return (round * THREADS + (int)threadIdx.x) / 4; };
    uint4 words[ROUNDS][WORDS];
#pragma unroll
    for (int i = 0; i < ROUNDS * WORDS; i++) {
        int row = min(top + cell_of(i / WORDS) / REACH, C1_SIDE - 1);
        int column = min(left + cell_of(i / WORDS) % REACH, C1_SIDE - 1);
        int word = i % WORDS * 4 + threadIdx.x % 4;
        const uint4 *from = c1 + word / 2 * CHUNK_WORDS + 2 * (row * C1_SIDE + column) + word % 2;
        words[i / WORDS][i % WORDS] = cell_of(i / WORDS) < REACH * REACH ? *from : uint4{};
    }
#pragma unroll
    for (int round = 0; round < ROUNDS; round++) {
        int row = cell_of(round) / REACH;
        int column = cell_of(round) % REACH;
        float squares = 0;
#pragma unroll
        for (int i = 0; i < WORDS && row < REACH; i++) {
            shared.c1[row][column][4 * i + threadIdx.x % 4] = words[round][i];
            squares = add_squares(words[round][i], squares);
        }
        squares = sum_lanes<4>(squares);
        if (row < REACH && threadIdx.x % 4 == 0) {
            shared.squares[row][column] = squares;
        }
    }
}

/* The grid is patches by octets by faces. */
__global__ static void __launch_bounds__(THREADS, 1)
    second_stage_spread(const __grid_constant__ Second stage, const uint4 *c1, uint4 *s2)
{
    __shared__ SpreadShared shared;
    admit_next_kernel();
    TilePosition position;
    int octet = blockIdx.y;
    int column = position.warp % WINDOW;
    int first_chunk = position.warp / WINDOW * WARP_CHUNKS;
    uint2 weights[WARP_CHUNKS * WINDOW];
#pragma unroll
    for (int i = 0; i < WARP_CHUNKS * WINDOW; i++) {
        int tap = ((first_chunk + i / WINDOW) * WINDOW + column) * WINDOW + i % WINDOW;
        auto *pieces = reinterpret_cast<const uint32_t *>(stage.a + tap * TAP_WORDS + 16 * octet);
        weights[i] = {pieces[position.lane], pieces[WARP + position.lane]};
    }
    Gain gain = stage.gains[8 * octet + threadIdx.x % 8];
    float c[WINDOW]; /* at the end, eight threads share a V-cell: a row each */
#pragma unroll
    for (int j = 0; j < WINDOW; j++) {
        c[j] = threadIdx.x % 8 < WINDOW ? stage.c[threadIdx.x % 8 * WINDOW + j] : 0;
    }
    int top = blockIdx.x / PATCHES * 4;
    int left = blockIdx.x % PATCHES * 4;
    auto window_top = [&](int cell) { return s2_start(top + cell / 4) - s2_start(top); };
    auto window_left = [&](int cell) { return s2_start(left + cell % 4) - s2_start(left); };

    await_previous_kernel();
    load_patch(shared, c1 + (size_t)blockIdx.z * C1_WORDS, s2_start(top), s2_start(left));
    __syncthreads();
    float4 sums = {};
#pragma unroll
    for (int i = 0; i < WARP_CHUNKS * WINDOW; i++) {
        const uint4 *cell = shared.c1[window_top(position.lane % 16) + i % WINDOW]
                                     [window_left(position.lane) + column];
        sums = mma(load_pieces(cell + 2 * (first_chunk + i / WINDOW) + position.lane / 16),
                   weights[i], sums);
    }
    shared.sums[position.warp][position.lane] = sums;
    __syncthreads();

    int cell = threadIdx.x / 8;
    int plane = threadIdx.x % 8;
    if (cell >= 16) {
        return;
    }
    float sum = 0;
#pragma unroll
    for (int warp = 0; warp < WARPS; warp++) {
        auto *four = reinterpret_cast<const float *>(&shared.sums[warp][cell % 8 * 4 + plane / 2]);
        sum += four[cell / 8 * 2 + plane % 2];
    }
    float squares = 0;
#pragma unroll
    for (int j = 0; j < WINDOW; j++) {
        squares += c[j] * shared.squares[window_top(cell) + plane % WINDOW][window_left(cell) + j];
    }
    float s = gain(sum, quick_root(sum_lanes<8>(squares)));
    uint4 *out = s2 + (size_t)blockIdx.z * S2_WORDS + octet * S2_AREA + (top + cell / 4) * S2_SIDE +
                 left + cell % 4;
    reinterpret_cast<uint16_t *>(out)[plane] = (uint16_t)pack_s(s, 0);
}

void launch_second_spread(const Second &stage, const Run &run)
{
    Launch{dim3(PATCHES * PATCHES, OCTETS, run.batch.count), THREADS, 0, run.batch.stream,
           run.hopper}(second_stage_spread, stage, run.c1, run.s2);
}

} // namespace ncg::divisive

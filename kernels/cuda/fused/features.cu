/* From a face's pixels to its features, without storing an S-cell.
 *
 * With n = φ(Σ a·x − inhibition·v), a C-cell is u² = Σ d·n² / (v + softness)². A warp goes down one
 * half of the rows in some of the planes. One product gives n, starting from −inhibition·v.
 * Squared, it is the A operand of a second product, whose B holds the pool's taps across the row,
 * each divided by its (v + softness)². The taps down the column are applied in fp32, to the rows of
 * C-cells that are open. */
#include "kernels/cuda/fused/contrast.cuh"
#include "kernels/cuda/fused/packing.cuh"

namespace ncg::subtractive
{

struct Pooled {
    float halves[2][2][8][PLANES + 4];             /* u², for this row and the next, by half */
    __half cells[round_up(C_AREA, 8)][PLANES + 8]; /* u */
};

struct FeatureShared {
    Field field;
    union {
        ContrastScratch scratch;
        Pooled pooled;
    };
};

/* How a face is divided. Spread, a block takes one row of C-cells and has three times the warps. */
template <bool SPREAD> struct Division {
    static constexpr bool SPREAD_OUT = SPREAD;
    static constexpr int WARP_TILES = SPREAD_OUT ? 1 : 3;
    static constexpr int RESIDENT = SPREAD_OUT ? 1 : 3;
    static constexpr int THREADS = 2 * TILES / WARP_TILES * WARP;
    static constexpr int ROWS = SPREAD_OUT ? 1 : C_SIDE;
    static constexpr int OPEN = SPREAD_OUT ? 1 : OPEN_ROWS;
};

template <int WARP_TILES, int OPEN> struct Sweep {
    Seat seat;
    int half = seat.warp % 2;
    int first_tile = seat.warp / 2 * WARP_TILES;
    uint4 a[WARP_TILES][4];
    uint4 across;
    float4 open[OPEN][WARP_TILES] = {};

    __device__ explicit Sweep(const Stage &stage) : across(stage.across[half * WARP + seat.lane])
    {
#pragma unroll
        for (int i = 0; i < 4 * WARP_TILES; i++) {
            a[i / 4][i % 4] = stage.a[(4 * first_tile + i) * WARP + seat.lane];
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
    __device__ void add_row(const Field &field, int row, const float *down)
    {
        auto *pairs = reinterpret_cast<const uint4 *>(field.pairs + half * HALF + 4 * seat.g +
                                                      (row + 2 * seat.t) * PAIR_PITCH);
        uint4 left = pairs[0];
        uint4 middle = pairs[1];
        uint2 right = *reinterpret_cast<const uint2 *>(pairs + 2);
        const uint32_t x[] = {left.x,   left.y,   left.z,   left.w,  middle.x,
                              middle.y, middle.z, middle.w, right.x, right.y};
        int slot = half * HALF + 8 * seat.t;
        uint4 weight = *reinterpret_cast<const uint4 *>(&field.weight[row][slot]);
        const uint2 taps[] = {
            {multiply_halves(across.x, weight.x), multiply_halves(across.y, weight.y)},
            {multiply_halves(across.z, weight.z), multiply_halves(across.w, weight.w)}};
        float4 pooled[WARP_TILES] = {};
#pragma unroll
        for (int step = 0; step < 2; step++) {
            float4 inhibition =
                reinterpret_cast<const float4 *>(&field.inhibition[row][slot])[step];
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
            int plane = 16 * (first_tile + tile) + seat.g;
            float4 sums = open[0][tile];
            halves[half][2 * seat.t][plane] = sums.x;
            halves[half][2 * seat.t + 1][plane] = sums.y;
            halves[half][2 * seat.t][plane + 8] = sums.z;
            halves[half][2 * seat.t + 1][plane + 8] = sums.w;
#pragma unroll
            for (int k = 0; k < OPEN; k++) {
                open[k][tile] = k + 1 < OPEN ? open[(k + 1) % OPEN][tile] : float4{};
            }
        }
    }
};

/* Adds the two halves of the block's row `index` of C-cells. */
template <int THREADS> __device__ static void join_halves(Pooled &pooled, int index, float scale)
{
    __syncthreads();
    for (int i = threadIdx.x; i < C_SIDE * PLANES / 4; i += THREADS) {
        int column = i / (PLANES / 4);
        int plane = i % (PLANES / 4) * 4;
        auto part = [&](int half, int place) {
            auto &planes = pooled.halves[index % 2][half];
            return (unsigned)place < 8 ? *reinterpret_cast<float4 *>(&planes[place][plane])
                                       : float4{};
        };
        float4 left = part(0, column);
        float4 right = part(1, column - RIGHT_SHIFT);
        auto u = [&](float sum) { return quick_root(scale * sum); };
        *reinterpret_cast<uint2 *>(&pooled.cells[index * C_SIDE + column][plane]) = {
            pack(u(left.x + right.x), u(left.y + right.y)),
            pack(u(left.z + right.z), u(left.w + right.w))};
    }
}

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

/* Mixes the block's CELLS cells, which begin at `first_cell` of each plane, and writes them. */
template <int THREADS, int CELLS>
__device__ static void mix_cells(const Pooled &pooled, const Destination &to, size_t face,
                                 int first_cell)
{
    constexpr int CELL_TILES = divide_up(CELLS, 8);
    Seat seat;
    float squares = 0;
#pragma unroll 2
    for (int task = seat.warp; task < divide_up(to.output.planes, 16) * CELL_TILES;
         task += THREADS / WARP) {
        int plane = task / CELL_TILES * 16 + seat.g;
        int cell = task % CELL_TILES * 8 + 2 * seat.t;
        int index = plane * C_AREA + first_cell + cell;
        bool upper = cell < CELLS && plane < to.output.planes;
        bool lower = cell < CELLS && plane + 8 < to.output.planes;
        const float2 means[] = {to.mean(upper ? index : 0),
                                to.mean(lower ? index + 8 * C_AREA : 0)};
        const uint4 *m = to.output.mix + task / CELL_TILES * TILES * WARP + seat.lane;
        const __half *u = pooled.cells[min(task % CELL_TILES * 8 + seat.lane % 8, CELLS - 1)];
        float4 sums = {};
#pragma unroll
        for (int step = 0; step < TILES; step += 2) {
            uint4 b = load_pieces(u + 16 * step + seat.lane / 8 * 8);
            sums = mma(__ldg(m + step * WARP), {b.x, b.y}, sums);
            sums = mma(__ldg(m + (step + 1) * WARP), {b.z, b.w}, sums);
        }
        squares += upper ? to.put(face, index, {sums.x, sums.y}, means[0]) : 0;
        squares += lower ? to.put(face, index + 8 * C_AREA, {sums.z, sums.w}, means[1]) : 0;
    }
    if (to.arrays.cells) {
        return;
    }
    const Readout &readout = to.readout;
    if (first_cell == 0 && readout.features + threadIdx.x < readout.pitch) {
        to.arrays.features[face * readout.pitch + readout.features + threadIdx.x] = __half();
    }
    squares = sum_block(squares);
    if (threadIdx.x == 0) {
        to.arrays.products[face * products_pitch(readout) + readout.rows + blockIdx.y] = squares;
    }
}

/* The grid is faces by parts. The last part flags the crop. */
template <typename Part>
__global__ static void __launch_bounds__(Part::THREADS, Part::RESIDENT)
    features(const __grid_constant__ Stage stage, const __grid_constant__ Destination to,
             const uint8_t *crops, uint8_t *flags)
{
    constexpr int THREADS = Part::THREADS;
    __builtin_assume(threadIdx.x < THREADS); /* so that holds_rows() is known for `Whole` */
    auto &shared = shared_as<FeatureShared>();
    admit_next_kernel();
    size_t face = blockIdx.x;
    if (threadIdx.x < 256 / 4) {
        start_copy(shared.scratch.tones + 4 * threadIdx.x, stage.tones + 4 * threadIdx.x);
    }
    end_copy_group();
    if constexpr (Part::SPREAD_OUT) {
        prefetch(stage.surround, 4 * BLUR_WORDS);
    }
    const uint8_t *pixels = shared.scratch.crop.load(crops + face * AREA);
    await_copies<0>();
    if (flags && blockIdx.y == gridDim.y - 1) {
        flag_featureless(pixels, flags + face);
    }
    int first = blockIdx.y * Part::ROWS;
    if (first >= C_SIDE) {
        return;
    }
    for (int i = threadIdx.x; i < sizeof shared.field.pairs / sizeof(uint4); i += THREADS) {
        reinterpret_cast<uint4 *>(shared.field.pairs)[i] = {};
    }
    __syncthreads();
    fill_field(stage, pixels, shared.scratch, shared.field);
    Sweep<Part::WARP_TILES, Part::OPEN> sweep(stage);
    if constexpr (Part::SPREAD_OUT) {
        prefetch(stage.down + first * ROW_SLOTS, ROW_SLOTS);
        prefetch(to.output.mix, divide_up(to.output.planes, 16) * TILES * WARP);
    }
    __syncthreads();
    int row = stage.first_row[first];
    float scale = 1 / (POOL_HEADROOM * stage.softness * stage.softness);
#pragma unroll 1
    for (int i = first; i < first + Part::ROWS; i++) {
#pragma unroll(Part::SPREAD_OUT ? 3 : 1)
        for (; row < stage.end_row[i]; row++) {
            sweep.add_row(shared.field, row, stage.down + i * ROW_SLOTS + row);
        }
        sweep.close_row(shared.pooled.halves[(i - first) % 2]);
        join_halves<THREADS>(shared.pooled, i - first, scale);
    }
    __syncthreads();
    mix_cells<THREADS, Part::ROWS * C_SIDE>(shared.pooled, to, face, first * C_SIDE);
}

using Whole = Division<false>;
using Spread = Division<true>;

bool set_up_features(Constants &constants)
{
    constants.note(allow_shared(features<Whole>, sizeof(FeatureShared)));
    constants.note(allow_shared(features<Spread>, sizeof(FeatureShared)));
    return runs_hopper_code(features<Spread>, constants);
}

template <typename Part>
static void launch_parts(const Stage &stage, const Destination &to, const Batch &batch)
{
    Launch{dim3(batch.count, Part::SPREAD_OUT ? C_SIDE + 1 : 1), Part::THREADS,
           sizeof(FeatureShared),
           batch.stream}(features<Part>, stage, to, batch.pixels, batch.delivery.flags);
}

void launch_features(const Stage &stage, const Output &output, const Readout &readout,
                     const Arrays &arrays, const Batch &batch, bool few)
{
    (few ? launch_parts<Spread> : launch_parts<Whole>)(stage, {output, readout, arrays}, batch);
}

} // namespace ncg::subtractive

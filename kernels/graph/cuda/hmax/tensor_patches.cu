/* HMAX's S2b and C2b on tensor cores: the least ‖x‖² − 2x·p, with the patches' mean taken from
 * both.
 *
 * A block keeps a piece of the patches in shared memory, as B. The places pass by it as A, read
 * from the bands where they lie, so its warps never wait for each other. Each lane sums its
 * windows' ‖x‖² on the way, and keeps its least sums in registers until the picture changes.
 *
 * A warp takes a unit: 8 places, each with the one below it, in one band of one picture. The two
 * read the same rows but one. A step of the product is 16 neighbouring numbers in each of 4 rows of
 * the patch, and a lane loads 4 of the 16. Four units are a tile.
 *
 * The tiles of every piece, each counted at its cost, are laid end to end, and each multiprocessor
 * takes an equal length. */
#include "kernels/device/hopper.cuh"
#include "kernels/graph/cuda/hmax/hmax.cuh"

namespace ncg::graph
{
namespace
{

constexpr int THREADS = 512, STEP_ROWS = 4, STEP_NUMBERS = 16, UNIT_PAIRS = 8, TILE_UNITS = 4;
constexpr int GROUP_BYTES = 8 * STEP_NUMBERS * sizeof(__half); /* of 8 patches, in one row */
/* 104 patches of 16×16×4 just fit Hopper's shared memory. */
constexpr int WIDE = 13, NARROW = 4;

int row_steps(const ncg_filter_bank &bank)
{
    return divide_up(bank.side * bank.planes, STEP_NUMBERS);
}

size_t piece_bytes(const ncg_filter_bank &bank, int groups)
{
    return (size_t)round_up(bank.side, STEP_ROWS) * row_steps(bank) * groups * GROUP_BYTES;
}

/* −2·(p − centre), as [piece][step][row][group][half of a lane's numbers][patch][lane][2]. A patch
 * is rounded as a band is, so that it lies at no distance from the place that it was cut from. */
bool pack_halves(const ncg_packing &packing, ncg_arena *host, DeviceBank &bank)
{
    const ncg_filter_bank &patches = *packing.banks;
    size_t groups = bank.groups = packing.variant;
    bank.centre = __float2half(ncg_common_centre(&packing));
    size_t piece = piece_bytes(patches, groups) / sizeof(__half);
    size_t count = piece * divide_up<size_t>(patches.count, 8 * groups);
    __half *weights = NCG_TAKE(host, __half, count);
    float *squares = NCG_TAKE(host, float, patches.count);
    auto rounded = [](float value) { return __half2float(__float2half(value)); };
    for (int i = 0; !host->failed && i < patches.count; i++) {
        const ncg_unaligned_float *from = ncg_bank_weights(&patches, i);
        __half *to = weights + i / 8 / groups * piece + i / 8 % groups * 128 + i % 8 * 8;
        float common = __half2float(bank.centre), own = ncg_patch_centre(&packing, i, common);
        double sum = 0;
        for (int k = 0; k < ncg_bank_depth(&patches); k++) {
            int row = k / patches.side % patches.side;
            int number = k % patches.side * patches.planes + k / patches.side / patches.side;
            int step = row / STEP_ROWS * row_steps(patches) + number / STEP_NUMBERS;
            float value = rounded(rounded(from[k]) - own);
            to[(step * STEP_ROWS + row % STEP_ROWS) * groups * 128 + number % 4 / 2 * 64 +
               number % STEP_NUMBERS / 4 * 2 + number % 2] = __float2half(-2 * value);
            sum += (value + (own - common)) * (value + (own - common));
        }
        squares[i] = sum;
    }
    bank.weights = bank.arena.copy(weights, count);
    bank.squares = bank.arena.copy(squares, patches.count);
    return !host->failed;
}

/* sums += A·B for one step. Hopper's four warps do it together, and elsewhere each does its part.
 */
template <int GROUPS>
__device__ void multiply_step(const uint4 (&a)[STEP_ROWS], const uint8_t *b, float4 (&s)[GROUPS])
{
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    auto pin_sums = [&] {
#pragma unroll
        for (float4 &four : s) {
            asm volatile("" : NCG_FOUR(four)::"memory");
        }
    };
    uint64_t first = describe_operand(b);
    pin_sums();
    begin_products();
#pragma unroll
    for (int row = 0; row < STEP_ROWS; row++) {
        start_product(a[row], first + row * GROUPS * GROUP_BYTES / 16, s);
    }
    end_products();
    await_products<0>();
    pin_sums();
#elif __CUDA_ARCH__ >= 800
    const uint32_t *words = reinterpret_cast<const uint32_t *>(b) + threadIdx.x % WARP;
#pragma unroll
    for (int i = 0; i < STEP_ROWS * GROUPS; i++, words += GROUP_BYTES / 4) {
        s[i % GROUPS] = mma(a[i / GROUPS], {words[0], words[WARP]}, s[i % GROUPS]);
    }
#endif
}

/* A lane's two windows, counted in loads of 4 numbers from its own first. */
struct Windows {
    const uint2 *first;
    int item, pitch;
    int rows, loads;       /* that lie inside the band; past them are zeros */
    bool has_lower, whole; /* whole: all that it loads lies inside */

    __device__ Windows(const PatchSearch &p, const PatchBank &bank, int number) : item(number)
    {
        TilePosition at;
        int unit = bank.units.split(item);
        const Band &band = band_of(p, bank, unit);
        int down = max(1, band.rows - bank.side + 1), across = max(1, band.columns - bank.side + 1);
        int pair = min(unit * UNIT_PAIRS + at.g, (down + 1) / 2 * across - 1);
        int y = max(0, min(pair / across * 2, down - 2)), x = pair % across;
        pitch = band.columns * p.planes / 4;
        first = static_cast<const uint2 *>(band.cells.data) + item * (band.cells.item_stride / 4) +
                y * pitch + x * (p.planes / 4) + at.t;
        rows = band.rows - y;
        loads = min(band.columns, bank.side) * p.planes / 4 - at.t;
        has_lower = down > 1;
        whole = has_lower && band.columns >= bank.side && bank.side % STEP_ROWS == 0;
    }

    __device__ void load(int row, int column, uint2 (&numbers)[STEP_ROWS + 1]) const
    {
        const uint2 *from = first + (row * pitch + column);
        if (whole) {
#pragma unroll
            for (uint2 &four : numbers) {
                four = *from;
                from += pitch;
            }
        } else {
            int inside = column < loads ? rows - row : 0;
#pragma unroll
            for (int i = 0; i <= STEP_ROWS; i++) {
                numbers[i] = i < inside ? from[i * pitch] : uint2{};
            }
        }
    }
};

/* Σ x², and Σ x if windows are standardised. */
template <bool STANDARDISED> struct Moments {
    float squares = 0, sum = 0;

    Moments() = default;
    __device__ Moments(uint2 halves)
    {
        float2 low = __half22float2(as_halves(halves.x)),
               high = __half22float2(as_halves(halves.y));
        squares = fmaf(low.x, low.x, fmaf(low.y, low.y, fmaf(high.x, high.x, high.y * high.y)));
        sum = STANDARDISED ? low.x + low.y + (high.x + high.y) : 0;
    }

    __device__ void add(Moments other)
    {
        squares += other.squares;
        sum = STANDARDISED ? sum + other.sum : 0;
    }

    /* From the four lanes that share a window: the gain of its products, and its ‖x‖². */
    __device__ float2 gain_and_energy(float depth, float epsilon) const
    {
        float energy = sum_lanes<4>(squares);
        if constexpr (STANDARDISED) {
            float total = sum_lanes<4>(sum), share = quick_reciprocal(depth);
            energy = fabsf(energy - total * total * share);
            float gain = rsqrtf(fmaf(energy, share, epsilon));
            return {gain, energy * gain * gain};
        } else {
            return {1, energy};
        }
    }
};

template <int GROUPS, bool STANDARDISED>
__device__ void search_unit(const PatchSearch &p, const PatchBank &bank, const Windows &windows,
                            float2 (&least)[GROUPS])
{
    const uint8_t *b = &shared_as<uint8_t>();
    __half2 centre = __half2half2(bank.centre);
    int loads = bank.side * p.planes / 4 - threadIdx.x % 4; /* in a row of the patch */
    float4 sums[GROUPS] = {};
    Moments<STANDARDISED> upper, lower;
    uint2 next[STEP_ROWS + 1];
    windows.load(0, 0, next);
    for (int row = 0, column = 0; row < bank.side; b += STEP_ROWS * GROUPS * GROUP_BYTES) {
        uint2 x[STEP_ROWS + 1];
        Moments<STANDARDISED> moments[STEP_ROWS + 1];
#pragma unroll
        for (int i = 0; i <= STEP_ROWS; i++) {
            x[i] = STANDARDISED ? next[i]
                                : uint2{as_bits(__hsub2(as_halves(next[i].x), centre)),
                                        as_bits(__hsub2(as_halves(next[i].y), centre))};
            moments[i] = x[i];
        }
        uint4 a[STEP_ROWS];
        int rows = column < loads ? bank.side - row : 0;
#pragma unroll
        for (int i = 0; i < STEP_ROWS; i++) {
            a[i] = {x[i].x, x[i + 1].x, x[i].y, x[i + 1].y};
            if (i < rows) {
                upper.add(moments[i]);
                lower.add(moments[i + 1]);
            }
        }
        column += STEP_NUMBERS / 4;
        if (column == bank.row_steps * (STEP_NUMBERS / 4)) {
            column = 0;
            row += STEP_ROWS;
        }
        if (row < bank.side) {
            windows.load(row, column, next);
        }
        multiply_step(a, b, sums);
    }
    float depth = bank.side * bank.side * p.planes;
    float2 u = upper.gain_and_energy(depth, p.epsilon), l = lower.gain_and_energy(depth, p.epsilon);
    l.y = windows.has_lower ? l.y : INFINITY;
#pragma unroll
    for (int i = 0; i < GROUPS; i++) {
        least[i].x = fminf(least[i].x, fminf(sums[i].x * u.x + u.y, sums[i].z * l.x + l.y));
        least[i].y = fminf(least[i].y, fminf(sums[i].y * u.x + u.y, sums[i].w * l.x + l.y));
    }
}

/* Each lane gives half of its numbers to another, which has the same patches, for the other half.
 */
template <int COUNT> __device__ void halve(float (&least)[2 * 16], int distance)
{
    bool upper = threadIdx.x & distance;
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        float given = __shfl_xor_sync(ALL_LANES, upper ? least[i] : least[COUNT + i], distance);
        least[i] = fminf(upper ? least[COUNT + i] : least[i], given);
    }
}

/* Hands in a warp's least sums for an item, and forgets them. */
template <int GROUPS>
__device__ void hand_in(const PatchSearch &p, const PatchBank &bank, int item, int piece,
                        float2 (&least)[GROUPS])
{
    TilePosition at;
    float found[2 * 16] = {};
#pragma unroll
    for (int i = 0; i < GROUPS; i++) {
        found[2 * i] = least[i].x;
        found[2 * i + 1] = least[i].y;
        least[i] = {INFINITY, INFINITY};
    }
    halve<16>(found, 16);
    halve<8>(found, 8);
    halve<4>(found, 4);
#pragma unroll
    for (int i = 0; i < 4; i++) {
        int group = 2 * at.g + i / 2;
        int patch = (piece * GROUPS + group) * 8 + 2 * at.t + i % 2;
        if (group < GROUPS && patch < bank.count) {
            atomicMax(p.maxima + item * p.item_maxima + bank.first + patch,
                      reversed(__float_as_uint(found[i])));
        }
    }
}

template <int GROUPS> __device__ void load_piece(const PatchBank &bank, int piece)
{
    int vectors = bank.steps * STEP_ROWS * GROUPS * GROUP_BYTES / sizeof(uint4);
    const uint4 *from = static_cast<const uint4 *>(bank.weights) + (size_t)piece * vectors;
    __syncthreads();
    for (int i = threadIdx.x; i < vectors; i += THREADS) {
        start_copy(&shared_as<uint4>() + i, from + i);
    }
    end_copy_group();
    await_copies<0>();
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
    __syncthreads();
}

template <int GROUPS, bool STANDARDISED>
__device__ void search_tiles(const PatchSearch &p, const PatchBank &bank, int piece, int first,
                             int end)
{
    load_piece<GROUPS>(bank, piece);
    await_previous_kernel();
    float2 least[GROUPS];
#pragma unroll
    for (float2 &two : least) {
        two = {INFINITY, INFINITY};
    }
    int warp = __shfl_sync(ALL_LANES, threadIdx.x / WARP, 0); /* known to be the same in a warp */
    int last = p.items * bank.units.value - 1;
    for (int unit = first * TILE_UNITS + warp; unit < end * TILE_UNITS; unit += THREADS / WARP) {
        Windows windows(p, bank, min(unit, last));
        search_unit<GROUPS, STANDARDISED>(p, bank, windows, least);
        if (unit + THREADS / WARP >= min(end * TILE_UNITS, (windows.item + 1) * bank.units.value)) {
            hand_in(p, bank, windows.item, piece, least);
        }
    }
}

template <int GROUPS, bool STANDARDISED>
__global__ void __launch_bounds__(THREADS, 1) search_halves(const __grid_constant__ PatchSearch p)
{
    admit_next_kernel();
    long long from = p.cost * blockIdx.x / gridDim.x, to = p.cost * (blockIdx.x + 1) / gridDim.x;
    for (int b = 0; b < p.bank_count; b++) {
        const PatchBank &bank = p.banks[b];
        long long cost = (long long)bank.tiles * bank.tile_cost;
        for (int piece = 0; piece < bank.pieces; piece++, from -= cost, to -= cost) {
            if (from < cost && to > 0) {
                int first = divide_up<long long>(max(from, 0LL), bank.tile_cost);
                int end = divide_up<long long>(min(to, cost), bank.tile_cost);
                if (first < end) {
                    search_tiles<GROUPS, STANDARDISED>(p, bank, piece, first, end);
                }
            }
        }
    }
    await_previous_kernel();
}

size_t shared_bytes(const ncg_step &step, int groups)
{
    size_t bytes = 0;
    for (int b = 0; b < step.patches.bank_count; b++) {
        bytes = NCG_MAX(bytes, piece_bytes(step.patches.banks[b], groups));
    }
    return bytes;
}

} // namespace

const Packer TENSOR_PATCH_PACKER = pack_halves;

int tensor_patch_groups(const ncg_step &step, const Card &card)
{
    for (int i = 0; i < step.input_count; i++) {
        const ncg_tensor *band = step.inputs[i];
        bool half = band->storage->producer && !band->values;
        if (!half || !ncg_is_channels_last(band) || band->shape.dims[NCG_PLANES] % 4 != 0) {
            return 0;
        }
    }
    auto fits = [&](int groups) { return shared_bytes(step, groups) <= (size_t)card.block_shared; };
    return fits(WIDE) ? WIDE : fits(NARROW) ? NARROW : 0;
}

void launch_tensor_search(const Stage &stage, const Card &card, PatchSearch &p, Batch &batch)
{
    const ncg_step &step = stage.step;
    int groups = stage.banks[0]->groups;
    for (int b = 0; b < p.bank_count; b++) {
        PatchBank &bank = p.banks[b];
        int units = 0;
        for (int band = 0; band < step.input_count; band++) {
            ncg_places places = ncg_patch_places(&step, bank.side, band);
            units += divide_up(divide_up(places.rows, 2) * places.columns, UNIT_PAIRS);
            bank.ends[band] = units;
        }
        bank.units = units;
        bank.centre = stage.banks[b]->centre;
        bank.pieces = divide_up(bank.count, 8 * groups);
        bank.row_steps = row_steps(step.patches.banks[b]);
        bank.steps = divide_up(bank.side, STEP_ROWS) * bank.row_steps;
        bank.tiles = divide_up(batch.items * units, TILE_UNITS);
        /* In quarters of a step. A tile's start and end cost as much as some. */
        bank.tile_cost = 4 * bank.steps + (getenv("HMAX_COST") ? atoi(getenv("HMAX_COST")) : 5);
        p.cost += (long long)bank.pieces * bank.tiles * bank.tile_cost;
    }
    void (*const kernels[2][2])(PatchSearch) = {
        {search_halves<NARROW, false>, search_halves<NARROW, true>},
        {search_halves<WIDE, false>, search_halves<WIDE, true>}};
    auto kernel = kernels[groups == WIDE][p.epsilon > 0];
    allow_shared(kernel, card.block_shared);
    batch.launch(card.processors, THREADS, shared_bytes(step, groups))(kernel, p);
}

} // namespace ncg::graph

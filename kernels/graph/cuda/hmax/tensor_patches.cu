/* S2b and C2b on tensor cores (unit.cuh has the method): packing the patches, and sharing out the
 * tiles. */
#include "kernels/graph/cuda/hmax/unit.cuh"

namespace ncg::graph
{
namespace
{

constexpr int THREADS = 512;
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
        bank.tile_cost = 4 * bank.steps + 5;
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

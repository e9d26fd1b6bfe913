/* HMAX's S2b and C2b: the stage, and its kernel in fp32 (tensor_patches.cu has the other).
 *
 * A block takes 128 places of one picture, from any bands, and 64 patches. It gathers the windows
 * 16 numbers at a time, and adds up the squares of the differences themselves, so nothing cancels.
 */
#include "kernels/graph/cuda/hmax/hmax.cuh"

namespace ncg::graph
{
namespace
{

constexpr int THREADS = 256, PLACES = 128, PATCHES = 64, DEPTH = 16;

/* [piece of 64 patches][plane][row][column][patch], with zeros up to a multiple of DEPTH. */
bool pack_floats(const ncg_packing &packing, ncg_arena *host, DeviceBank &bank)
{
    const ncg_filter_bank *patches = packing.banks;
    size_t depth = round_up(ncg_bank_depth(patches), DEPTH);
    size_t count = depth * round_up(patches->count, PATCHES);
    float *weights = NCG_TAKE(host, float, count);
    for (int i = 0; weights && i < patches->count; i++) {
        for (int k = 0; k < ncg_bank_depth(patches); k++) {
            weights[(i / PATCHES * depth + k) * PATCHES + i % PATCHES] =
                ncg_bank_weights(patches, i)[k];
        }
    }
    bank.weights = bank.arena.copy(weights, count);
    bank.squares = static_cast<float *>(bank.arena.take(patches->count * sizeof(float)));
    return weights;
}

const Packer FLOAT_PACKER = pack_floats;

/* One place's window. Past its band it has zeros. */
struct Window {
    Operand cells;
    int first, rows, columns;
    float mean = 0, gain = 1;

    __device__ Window(const PatchSearch &p, const PatchBank &bank, int item, int place)
    {
        const Band &band = band_of(p, bank, place);
        int across = max(1, band.columns - bank.side + 1);
        cells = band.cells;
        first = item * cells.item_stride + place / across * cells.strides[ROW] +
                place % across * cells.strides[COLUMN];
        rows = band.rows;
        columns = band.columns;
    }

    __device__ float at(int k, Divisor side, int planes) const
    {
        int column = side.split(k);
        int row = side.split(k);
        bool inside = k < planes && row < rows && column < columns;
        float value = inside ? cells.get(first + row * cells.strides[ROW] +
                                         column * cells.strides[COLUMN] + k * cells.strides[PLANE])
                             : 0;
        return k < planes ? (value - mean) * gain : 0;
    }

    /* Its sums are taken around its first cell, so that little cancels. */
    __device__ void standardise(Divisor side, int planes, float epsilon)
    {
        int depth = planes * side.value * side.value;
        float sum = 0, squares = 0;
        mean = at(0, side, planes);
#pragma unroll 4
        for (int k = 0; k < depth; k++) {
            float value = at(k, side, planes);
            sum += value;
            squares = fmaf(value, value, squares);
        }
        sum /= depth;
        mean += sum;
        gain = rsqrtf(fabsf(squares / depth - sum * sum) + epsilon);
    }
};

__global__ void __launch_bounds__(THREADS)
    search_floats(const __grid_constant__ PatchSearch p, int which, Divisor side)
{
    __shared__ float windows[DEPTH][PLACES];
    __shared__ __align__(16) float patches[DEPTH][PATCHES];
    const PatchBank &bank = p.banks[which];
    int tiles = divide_up(bank.units.value, PLACES), pieces = divide_up(bank.count, PATCHES);
    int piece = blockIdx.x % pieces, item = blockIdx.x / pieces / tiles;
    int place = blockIdx.x / pieces % tiles * PLACES + threadIdx.x % PLACES;
    int depth = round_up(p.planes * bank.side * bank.side, DEPTH);
    Window window(p, bank, item, min(place, bank.units.value - 1));
    const float4 *weights =
        static_cast<const float4 *>(bank.weights) + (size_t)piece * depth * (PATCHES / 4);
    admit_next_kernel();
    await_previous_kernel();
    if (p.epsilon > 0) {
        window.standardise(side, p.planes, p.epsilon);
    }

    /* A thread has 4 neighbouring patches, and every 16th place. */
    float sums[4][PLACES / 16] = {};
    for (int first = 0; first < depth; first += DEPTH, weights += THREADS) {
        __syncthreads();
        reinterpret_cast<float4 *>(patches)[threadIdx.x] = weights[threadIdx.x];
#pragma unroll
        for (int i = 0; i < DEPTH; i += THREADS / PLACES) {
            int k = i + threadIdx.x / PLACES;
            windows[k][threadIdx.x % PLACES] = window.at(first + k, side, p.planes);
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < DEPTH; k++) {
#pragma unroll
            for (int i = 0; i < 4 * PLACES / 16; i++) {
                float difference = windows[k][i / 4 * 16 + threadIdx.x % 16] -
                                   patches[k][threadIdx.x / 16 * 4 + i % 4];
                sums[i % 4][i / 4] = fmaf(difference, difference, sums[i % 4][i / 4]);
            }
        }
    }
#pragma unroll
    for (int i = 0; i < 4; i++) {
        float least = INFINITY;
        for (float sum : sums[i]) {
            least = fminf(least, sum);
        }
        for (int distance = 8; distance > 0; distance /= 2) {
            least = fminf(least, __shfl_xor_sync(ALL_LANES, least, distance));
        }
        int patch = piece * PATCHES + threadIdx.x / 16 * 4 + i;
        if (threadIdx.x % 16 == 0 && patch < bank.count) {
            atomicMax(p.maxima + item * p.item_maxima + bank.first + patch,
                      reversed(__float_as_uint(least)));
        }
    }
}

void launch_float_search(const ncg_step &step, PatchSearch &p, Batch &batch)
{
    for (int b = 0; b < p.bank_count; b++) {
        PatchBank &bank = p.banks[b];
        int count = 0;
        for (int band = 0; band < step.input_count; band++) {
            ncg_places places = ncg_patch_places(&step, bank.side, band);
            bank.ends[band] = count += places.rows * places.columns;
        }
        bank.units = count;
        int blocks = batch.items * divide_up(count, PLACES) * divide_up(bank.count, PATCHES);
        batch.launch(blocks, THREADS)(search_floats, p, b, Divisor(bank.side));
    }
}

} // namespace

void prepare_least_distance(Stage &stage, Setup &setup)
{
    const ncg_patches &patches = stage.step.patches;
    int groups = setup.fused ? tensor_patch_groups(stage.step, setup.card) : 0;
    stage.half = groups > 0;
    stage.kernel = stage.half ? "tensor cores" : "fp32";
    stage.maxima = ncg_tensor_size(stage.step.output);
    for (int b = 0; b < patches.bank_count; b++) {
        stage.banks[b] = device_bank(setup, stage.half ? TENSOR_PATCH_PACKER : FLOAT_PACKER, groups,
                                     patches.banks + b, 1, patches.epsilon > 0);
    }
}

void launch_least_distance(const Stage &stage, const Card &card, Batch &batch)
{
    const ncg_step &step = stage.step;
    PatchSearch p = {};
    p.bank_count = step.patches.bank_count;
    p.planes = step.patches.banks->planes;
    p.epsilon = step.patches.epsilon;
    p.items = batch.items;
    p.item_maxima = stage.maxima;
    p.maxima = batch.maxima;
    for (int i = 0; i < step.input_count; i++) {
        const int *dims = step.inputs[i]->shape.dims;
        p.bands[i] = {batch.operand(step.inputs[i], true), dims[NCG_ROWS], dims[NCG_COLUMNS]};
    }
    MaximaRuns runs = {};
    for (int b = 0, first = 0; b < p.bank_count; first = runs.at[b++].end) {
        const ncg_filter_bank &bank = step.patches.banks[b];
        p.banks[b] = {stage.banks[b]->weights, bank.count, bank.side, first};
        runs.at[b] = {first + bank.count, batch.operand(step.output, false), first,
                      stage.banks[b]->squares, 1.0F / ncg_bank_depth(&bank)};
    }
    if (stage.half) {
        launch_tensor_search(stage, card, p, batch);
    } else {
        launch_float_search(step, p, batch);
    }
    launch_collection(stage, runs, batch);
}

} // namespace ncg::graph

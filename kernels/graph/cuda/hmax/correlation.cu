/* The stage of S1 and C1 (tile.cuh has the method): neighbouring steps that read one picture go in
 * one launch. */
#include "kernels/graph/cuda/hmax/gains.cuh"
#include "kernels/graph/cuda/hmax/strip.cuh"

namespace ncg::graph
{
namespace
{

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

constexpr int FILTERS = 2 * DIRECTIONS;

/* Of filter 2·direction + scale, with each scale in the middle of the larger's square. */
float weight_at(const ncg_packing &packing, int filter, int row, int column)
{
    const ncg_filter_bank &bank = packing.banks[filter % 2 % packing.bank_count];
    int margin = (ncg_largest_side(packing.banks, packing.bank_count) - bank.side) / 2;
    row -= margin;
    column -= margin;
    bool inside =
        filter / 2 < bank.count && NCG_MIN(row, column) >= 0 && NCG_MAX(row, column) < bank.side;
    return inside ? ncg_bank_weights(&bank, filter / 2)[row * bank.side + column] : 0;
}

/* Eight columns of one row of the shifted filters. */
struct Piece {
    int row, column;
};

/* Those that are not all zeros, as the corners of filters that lie in a circle are. */
int list_pieces(const ncg_packing &packing, int side, Piece *pieces)
{
    int count = 0;
    for (int row = 0; row < side; row++) {
        for (int column = 0; column < side + 7; column += 8) {
            bool used = false;
            for (int i = 0; !used && i < 2 * packing.banks->count * 15; i++) {
                used = weight_at(packing, i / 15, row, column - 7 + i % 15) != 0;
            }
            pieces[count] = {row, column};
            count += used;
        }
    }
    return count;
}

bool pack_halves(const ncg_packing &packing, ncg_arena *host, DeviceBank &bank)
{
    constexpr int MOST_PIECES = NCG_MAX_BANK_SIDE * divide_up(NCG_MAX_BANK_SIDE + 7, 8);
    int side = ncg_largest_side(packing.banks, packing.bank_count);
    Piece pieces[MOST_PIECES];
    int count = list_pieces(packing, side, pieces);
    bank.rounds = NCG_MAX(1, divide_up(count, 2 * ROUND_STEPS));
    size_t steps = bank.rounds * ROUND_STEPS;
    size_t numbers = divide_up(packing.banks->count, DIRECTIONS) * steps * DIRECTIONS * SHIFTS * 8;
    __half *weights = NCG_TAKE(host, __half, numbers);
    unsigned *places = NCG_TAKE(host, unsigned, steps);
    if (host->failed) {
        return false;
    }
    for (int i = 0; i < count; i++) {
        unsigned place = (pieces[i].row * pixel_pitch(side) + pieces[i].column) / 8;
        places[i / 2] |= i % 2 == 0 ? place : (place - places[i / 2]) << 16;
    }
    /* A lane's eight numbers are [piece][scale][2 columns]. */
    for (size_t i = 0; i < numbers; i++) {
        int shift = i / 8 % SHIFTS, direction = i / 8 / SHIFTS % DIRECTIONS;
        size_t step = i / 8 / SHIFTS / DIRECTIONS;
        int piece = step % steps * 2 + i / 4 % 2;
        int filter = step / steps * FILTERS + 2 * direction + i / 2 % 2;
        if (piece < count) {
            weights[i] = __float2half(weight_at(packing, filter, pieces[piece].row,
                                                pieces[piece].column + shift - 7 + i % 2));
        }
    }
    bank.weights = bank.arena.copy(weights, numbers);
    bank.pieces = bank.arena.copy(places, steps);
    return true;
}

bool pack_floats(const ncg_packing &packing, ncg_arena *host, DeviceBank &bank)
{
    int side = ncg_largest_side(packing.banks, packing.bank_count);
    int quads = divide_up(packing.banks->count, DIRECTIONS);
    bank.rounds = divide_up(side, ROUND_STEPS);
    size_t count = bank.rounds * ROUND_STEPS * side * FILTERS;
    float *weights = NCG_TAKE(host, float, quads *count);
    for (size_t i = 0; weights && i < quads * count; i++) {
        int cell = i % count / FILTERS;
        weights[i] =
            weight_at(packing, i / count * FILTERS + i % FILTERS, cell / side, cell % side);
    }
    bank.weights = bank.arena.copy(weights, quads * count);
    return weights;
}

const Packer PACKERS[] = {pack_floats, pack_halves};

/* All but what depends on the tiles. */
Scales describe_scales(const ncg_step &step, int first_bank, const DeviceBank &bank)
{
    const ncg_correlation &c = step.correlation;
    const int *dims = step.output->shape.dims;
    Scales s = {};
    s.weights = static_cast<const uint4 *>(bank.weights);
    s.pieces = reinterpret_cast<const uint4 *>(bank.pieces);
    s.rounds = bank.rounds;
    s.sides[0] = c.banks[first_bank].side;
    s.sides[1] = c.banks[NCG_MIN(first_bank + 1, c.bank_count - 1)].side;
    s.side = NCG_MAX(s.sides[0], s.sides[1]);
    s.planes = dims[NCG_PLANES];
    s.window = c.window;
    s.epsilon = c.epsilon;
    s.stride = c.stride;
    s.rows = {ncg_pooled_reach(&c, dims[NCG_ROWS]), dims[NCG_ROWS]};
    s.columns = {ncg_pooled_reach(&c, dims[NCG_COLUMNS]), dims[NCG_COLUMNS]};
    return s;
}

/* Returns the bytes of shared memory that tiles of so many rows need. The first scales are the
 * largest. */
int cut_tiles(Correlations &p, int count, bool half, int rows)
{
    int blocks = 0;
    for (Scales *s = p.scales; s < p.scales + count; s++) {
        s->rows.tiles = divide_up(s->rows.reach, rows);
        s->columns.tiles = divide_up(s->columns.reach, TILE_COLUMNS);
        blocks += divide_up(s->planes, DIRECTIONS) * s->rows.tiles.value * s->columns.tiles.value;
        s->end_block = blocks;
    }
    int side = p.scales->side;
    p.item_blocks = blocks;
    p.tile_rows = rows;
    p.gains_at = (rows + side - 1) * pixel_pitch(side) * (half ? sizeof(__half) : sizeof(float));
    p.sums_at = p.gains_at + rows * GAIN_PITCH * sizeof(float4);
    static_assert(DIRECTIONS * POOLED_ROWS * POOLED_PITCH <= 2 * STRIP_ROWS * sum_pitch(1));
    return p.sums_at + 2 * rows * sum_pitch(side) * sizeof(float);
}

} // namespace

void prepare_correlations(Stage &stage, int following, Setup &setup)
{
    stage.half = setup.fused;
    stage.kernel = stage.half ? "tensor cores" : "fp32";
    stage.step_count = 0;
    for (int count = 0; stage.step_count <= following; stage.step_count++) {
        const ncg_step &step = *stage.steps[stage.step_count];
        const ncg_correlation &c = step.correlation;
        if (step.kind != NCG_CORRELATION || step.inputs[0] != stage.step.inputs[0] ||
            count + divide_up(c.bank_count, 2) > MOST_STAGE_BANKS ||
            stage.maxima > NCG_MAX_ELEMENTS - ncg_tensor_size(step.output)) {
            break;
        }
        for (int b = 0; b < c.bank_count; b += 2) {
            stage.banks[count++] = device_bank(setup, PACKERS[stage.half], 0, c.banks + b,
                                               NCG_MIN(2, c.bank_count - b));
        }
        stage.maxima += ncg_tensor_size(step.output);
    }
}

void launch_correlations(const Stage &stage, const Card &card, Batch &batch)
{
    const ncg_tensor *x = stage.step.inputs[0];
    Correlations p = {batch.operand(x, true), x->shape.dims[NCG_ROWS], x->shape.dims[NCG_COLUMNS]};
    p.item_maxima = stage.maxima;
    p.maxima = batch.maxima;
    MaximaRuns runs = {};
    int count = 0;
    for (int i = 0, first = 0; i < stage.step_count; first = runs.at[i++].end) {
        const ncg_step &step = *stage.steps[i];
        for (int b = 0; b < step.correlation.bank_count; b += 2, count++) {
            p.scales[count] = describe_scales(step, b, *stage.banks[count]);
            p.scales[count].first = first;
        }
        runs.at[i] = {first + ncg_tensor_size(step.output), batch.operand(step.output, true)};
    }
    /* The slowest blocks start first. */
    qsort(p.scales, count, sizeof(Scales), [](const void *one, const void *other) {
        return static_cast<const Scales *>(other)->side - static_cast<const Scales *>(one)->side;
    });
    int shared = cut_tiles(p, count, stage.half, 2 * STRIP_ROWS);
    if (shared > card.block_shared || batch.items * p.item_blocks.value < card.processors) {
        shared = cut_tiles(p, count, stage.half, STRIP_ROWS);
    }
    auto kernel = stage.half ? correlate<__half2, float> : correlate<float2, double>;
    allow_shared(kernel, card.block_shared);
    batch.launch(batch.items * p.item_blocks.value, CORRELATION_THREADS, shared)(kernel, p);
    launch_collection(stage, runs, batch);
}

} // namespace ncg::graph

/* The stage of correlation.cuh: neighbouring steps that read one picture go in one launch. */
#include "kernels/graph/cuda/hmax/correlation.cuh"

namespace ncg::graph
{
namespace
{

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

/* Filters that lie in a circle have little in their last chunk. */
ChunkRows rows_in_use(const ncg_packing &packing, int side, int chunk)
{
    int first = side, last = 0;
    for (int row = 0; row < side; row++) {
        for (int i = 0; i < 2 * packing.banks->count * CHUNK; i++) {
            if (weight_at(packing, i / CHUNK, row, chunk * CHUNK + i % CHUNK) != 0) {
                first = NCG_MIN(first, row);
                last = row;
            }
        }
    }
    first = NCG_MIN(first, last);
    return {(short)first, (short)(last - first + 1)};
}

bool pack_halves(const ncg_packing &packing, ncg_arena *host, DeviceBank &bank)
{
    int side = ncg_largest_side(packing.banks, packing.bank_count);
    int quads = divide_up(packing.banks->count, DIRECTIONS);
    size_t count = 0;
    for (int c = 0; c < divide_up(side, CHUNK); c++) {
        bank.chunks[c] = rows_in_use(packing, side, c);
        count += bank.chunks[c].count * CHUNK * FILTERS;
    }
    __half *weights = NCG_TAKE(host, __half, quads * count), *to = weights;
    for (int quad = 0; weights && quad < quads; quad++) {
        for (int c = 0; c < divide_up(side, CHUNK); c++) {
            for (int i = 0; i < bank.chunks[c].count * CHUNK * FILTERS; i++) {
                int lane = i / 4 % WARP, row = bank.chunks[c].first + i / 4 / WARP;
                int column = c * CHUNK + lane % 4 * 2 + i % 4 / 2 * 8 + i % 2;
                *to++ = __float2half(weight_at(packing, quad * FILTERS + lane / 4, row, column));
            }
        }
    }
    bank.piece_bytes = count * sizeof *weights;
    bank.weights = bank.arena.copy(weights, quads * count);
    return weights;
}

bool pack_floats(const ncg_packing &packing, ncg_arena *host, DeviceBank &bank)
{
    int side = ncg_largest_side(packing.banks, packing.bank_count);
    int quads = divide_up(packing.banks->count, DIRECTIONS);
    size_t count = side * side * FILTERS;
    float *weights = NCG_TAKE(host, float, quads *count);
    for (size_t i = 0; weights && i < quads * count; i++) {
        int cell = i % count / FILTERS;
        weights[i] =
            weight_at(packing, i / count * FILTERS + i % FILTERS, cell / side, cell % side);
    }
    bank.piece_bytes = count * sizeof *weights;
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
    s.piece_vectors = bank.piece_bytes / sizeof(uint4);
    memcpy(s.chunks, bank.chunks, sizeof s.chunks);
    s.sides[0] = c.banks[first_bank].side;
    s.sides[1] = c.banks[NCG_MIN(first_bank + 1, c.bank_count - 1)].side;
    s.side = NCG_MAX(s.sides[0], s.sides[1]);
    s.chunk_count = divide_up(s.side, CHUNK);
    s.planes = dims[NCG_PLANES];
    s.window = c.window;
    s.epsilon = c.epsilon;
    s.stride = c.stride;
    s.rows = {ncg_pooled_reach(&c, dims[NCG_ROWS]), dims[NCG_ROWS]};
    s.columns = {ncg_pooled_reach(&c, dims[NCG_COLUMNS]), dims[NCG_COLUMNS]};
    return s;
}

/* Returns the bytes of shared memory that such tiles need. */
size_t cut_tiles(Correlations &p, int count, bool half, int rows, int columns)
{
    int pixels = 0, weights = 0, pooled = 0, blocks = 0;
    for (Scales *s = p.scales; s < p.scales + count; s++) {
        s->summed_columns = columns + s->side - 1;
        s->rows.tiles = divide_up(s->rows.reach, rows);
        s->columns.tiles = divide_up(s->columns.reach, columns);
        blocks += divide_up(s->planes, DIRECTIONS) * s->rows.tiles.value * s->columns.tiles.value;
        s->end_block = blocks;
        weights = NCG_MAX(weights, 2 * rows * (s->summed_columns.value | 1));
        pixels = NCG_MAX(pixels, (rows + s->side - 1) * (columns + s->chunk_count * CHUNK));
        weights =
            NCG_MAX(weights, half ? 4 * s->piece_vectors + 2 * WARP : 0); /* it reads a row ahead */
        pooled = NCG_MAX(pooled, ((rows + s->window) / s->stride.value + 1) * columns * DIRECTIONS);
    }
    p.item_blocks = blocks;
    p.tile_rows = rows;
    p.tile_columns = columns;
    p.pixels_at = rows * (columns + 1) * DIRECTIONS / (half ? 2 : 1);
    p.weights_at = p.pixels_at + pixels;
    return sizeof(unsigned) * NCG_MAX(p.weights_at + weights, p.pixels_at + pooled);
}

/* The largest tiles that leave work for all multiprocessors, and room for their blocks. */
size_t choose_tiles(Correlations &p, int count, int items, bool half, const Card &card)
{
    constexpr int SIZES[][2] = {{32, 64}, {32, 32}, {16, 32}, {16, 16}};
    constexpr int RESERVED_BYTES = 1024; /* by the system, for each block */
    size_t bytes = 0;
    const char *forced = getenv("HMAX_TILE");
    for (const int *size : SIZES) {
        bytes = cut_tiles(p, count, half, size[0], size[1]);
        if (forced ? size[0] * size[1] == atoi(forced)
                   : RESIDENT_BLOCKS * (bytes + RESERVED_BYTES) <= (size_t)card.processor_shared &&
                         items * p.item_blocks.value >= 2 * card.processors) {
            break;
        }
    }
    return bytes;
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
    p.skip = getenv("HMAX_SKIP") ? atoi(getenv("HMAX_SKIP")) : 0;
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
    size_t shared = choose_tiles(p, count, batch.items, stage.half, card);
    auto kernel = stage.half ? correlate<true> : correlate<false>;
    allow_shared(kernel, card.block_shared);
    batch.launch(batch.items * p.item_blocks.value, CORRELATION_THREADS, shared)(kernel, p);
    launch_collection(stage, runs, batch);
}

} // namespace ncg::graph

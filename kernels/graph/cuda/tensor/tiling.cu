/* Choosing a tiling: the block's shape, the tile's images, rows and columns, and how many blocks
 * share its depth. Every sensible one is costed by a rough model of a multiprocessor, and the
 * quickest is taken. Nothing is timed, so a batch of one size always gives the same bits. */
#include "kernels/graph/cuda/tensor/plan.cuh"

namespace ncg::graph
{
namespace
{

constexpr int SHORTEST_RING = 3, LONGEST_RING = 18;
constexpr int RESERVED_SHARED = 1024; /* what the driver takes for each block */

int cells_for(const Axis &axis, int results)
{
    return (results - 1) * axis.follower_stride + axis.follower_size;
}

int patch_for(const Axis &axis, int results)
{
    return (cells_for(axis, results) - 1) * axis.spacing + (axis.taps - 1) * axis.window.dilation +
           1;
}

/* A tiling's own numbers, and what follows from them. */
struct Tiling {
    int shape, images, rows, columns, splits; /* rows and columns of results */
    int resident, ring, split_chunks, patch_cells, patch_buffers, patch_bytes;
    int patches_at, barriers_at, sources_at, destinations_at, offsets_at, shared_bytes;
    double tiles, cycles;
};

void lay_out_shared(const TensorConv &plan, Tiling &t)
{
    const BlockShape &shape = BLOCK_SHAPES[t.shape];
    t.patch_buffers = NCG_MIN(t.split_chunks, NCG_MAX(2, t.ring / plan.chunk_steps));
    t.patches_at = t.ring * shape.step_bytes();
    /* The finished tile takes the place of the weights and the patches. */
    t.offsets_at =
        NCG_MAX(t.patches_at + t.patch_buffers * t.patch_bytes, shape.cells() * shape.tile_pitch());
    t.destinations_at = t.offsets_at + plan.chunk_steps * STEP_VECTORS * (int)sizeof(int);
    t.barriers_at = t.destinations_at + shape.cells() * (int)sizeof(int);
    t.sources_at = t.barriers_at + (t.ring + t.patch_buffers) * (int)sizeof(uint64_t);
    t.shared_bytes = t.sources_at + t.patch_cells * (int)sizeof(int);
}

/* Takes as many resident blocks as can be, and then the longest ring that leaves room for them.
 * Even a small grid leaves room for a second block, of the next kernel, to fetch its weights
 * meanwhile. */
bool fit_shared(const TensorConv &plan, const Card &card, Tiling &t)
{
    int steps = t.split_chunks * plan.chunk_steps;
    double blocks = ceil(t.tiles * t.splits / card.processors);
    t.patch_cells = t.images * patch_for(plan.rows, t.rows) * patch_for(plan.columns, t.columns);
    t.patch_cells = NCG_MIN(t.patch_cells, 1 << 16);
    t.patch_bytes = round_up(t.patch_cells * plan.pitch, 128);
    for (t.resident = (int)fmin(BLOCK_SHAPES[t.shape].resident, fmax(2, blocks)); t.resident > 0;
         t.resident--) {
        int room = NCG_MIN(card.block_shared, card.processor_shared / t.resident - RESERVED_SHARED);
        for (t.ring = NCG_MIN(steps, LONGEST_RING); t.ring >= NCG_MIN(steps, SHORTEST_RING);
             t.ring--) {
            lay_out_shared(plan, t);
            if (t.shared_bytes <= room) {
                return true;
            }
        }
    }
    return false;
}

/* How many turns a load of eight cells takes on average: cells eight apart share their banks. */
double bank_conflicts(const TensorConv &plan, const Tiling &t)
{
    int rows = cells_for(plan.rows, t.rows), columns = cells_for(plan.columns, t.columns);
    int height = patch_for(plan.rows, t.rows), width = patch_for(plan.columns, t.columns);
    int loads = NCG_MIN(8, divide_up(t.images * rows * columns, 8));
    int turns = 0;
    for (int load = 0, image = 0, row = 0, column = 0; load < loads; load++) {
        int users[8] = {};
        int most = 0;
        for (int i = 0; i < 8; i++) {
            int cell =
                (image * height + row * plan.rows.spacing) * width + column * plan.columns.spacing;
            int sharing = ++users[cell % 8];
            most = NCG_MAX(most, sharing);
            if (++column == columns && (column = 0, ++row == rows)) {
                row = 0;
                image++;
            }
        }
        turns += most;
    }
    return (double)turns / loads;
}

/* A block keeps its multiprocessor `busy` for some cycles, and takes longer when it is `alone`
 * there, since nothing fills its waits. The factors were fitted to the times of some thousands of
 * tilings of the layers of bench/cnns.py, on an H200. They only rank tilings: do not read them as
 * latencies. */
double cycles_for(const TensorConv &plan, const Card &card, double conflicts, const Tiling &t)
{
    const BlockShape &shape = BLOCK_SHAPES[t.shape];
    double steps = t.split_chunks * plan.chunk_steps;
    double sums = shape.cells() * shape.planes;
    double patch_vectors = (double)t.split_chunks * t.patch_cells * plan.chunk_vectors.value;

    /* The main loop is bound by the tensor cores, by shared memory or by the cache. */
    double multiplying = 0.65 * steps * sums / 32;
    double reading = 1.58 * steps * (shape.cells() * conflicts + sums / 64);
    double fetching = 0.105 * (steps * shape.planes * STEP_VECTORS + patch_vectors);
    double loop = fmax(fmax(multiplying, reading), fetching);

    /* Around it, the patches are loaded, and the tile is gone over once or more. */
    bool simple = only_clips(plan.epilogue), split = t.splits > 1;
    int passes = 1 + (plan.follower != Follower::NONE) + !simple + 3 * split;
    double cells = t.images * cells_for(plan.rows, t.rows) * cells_for(plan.columns, t.columns);
    double around =
        (plan.gathered ? 1.2 : 0.5) * patch_vectors + 0.085 * passes * cells * shape.planes;

    double busy = loop + around + 7.9 * shape.threads();
    double each_step = 173 + 283 * shape.strips + (t.ring < steps ? 662.0 / t.ring : 0);
    double joining = split ? 1330 + 24.6 * t.splits * sums / shape.threads() : 0;
    double alone =
        7100 + steps * each_step + 0.26 * loop + 100 * around / shape.threads() + joining;

    /* Whichever is longer counts most: all the blocks' work, or their waves one after another. */
    double blocks = ceil(t.tiles * t.splits / card.processors);
    return cbrt(pow(blocks * busy, 3) + pow(ceil(blocks / t.resident) * alone, 3));
}

/* False if the tiling cannot run. */
bool estimate(const TensorConv &plan, const Card &card, double conflicts, Tiling &t)
{
    const BlockShape &shape = BLOCK_SHAPES[t.shape];
    t.split_chunks = divide_up(plan.chunks, t.splits);
    t.splits = divide_up(plan.chunks, t.split_chunks);
    t.tiles = (double)divide_up(plan.images, t.images) *
              divide_up(plan.rows.result_length, t.rows) *
              divide_up(plan.columns.result_length, t.columns) * plan.groups.value *
              divide_up(plan.outputs, shape.planes);
    double sums = (double)shape.cells() * shape.planes;
    if (!fit_shared(plan, card, t) ||
        (t.splits > 1 && (t.tiles > MOST_SPLIT_TILES ||
                          t.tiles * t.splits * sums * sizeof(float) > PARTIAL_SUM_BYTES))) {
        return false;
    }
    t.cycles = cycles_for(plan, card, conflicts, t);
    return true;
}

/* Whether no smaller tile would cover the length in as few. */
bool is_even(int length, int tile)
{
    return tile == divide_up(length, divide_up(length, tile));
}

/* False if it does not fit. */
bool try_tile(const TensorConv &plan, const Card &card, Tiling tile, Tiling &best)
{
    double conflicts = bank_conflicts(plan, tile);
    bool fits = false;
    for (int splits = 1; splits < 2 * plan.chunks; splits *= 2) {
        tile.splits = NCG_MIN(splits, plan.chunks);
        bool runs = estimate(plan, card, conflicts, tile);
        fits = fits || runs;
        if (runs && tile.cycles < best.cycles) {
            best = tile;
        }
        if (tile.tiles * splits > 4 * card.processors) {
            break;
        }
    }
    return fits;
}

void try_shape(const TensorConv &plan, const Card &card, int shape, Tiling &best)
{
    int room = BLOCK_SHAPES[shape].cells();
    for (int rows = 1; rows <= NCG_MIN(room, plan.rows.result_length); rows++) {
        for (int columns = 1; columns <= plan.columns.result_length; columns++) {
            int cells = cells_for(plan.rows, rows) * cells_for(plan.columns, columns);
            if (cells > room) {
                break;
            }
            if (!is_even(plan.rows.result_length, rows) ||
                !(is_even(plan.columns.result_length, columns) || columns % 8 == 0)) {
                continue;
            }
            /* Fewer images leave the tile part empty, but their patch may fit where more do not. */
            for (int images = NCG_MIN(plan.images, room / cells); images > 0; images /= 2) {
                if (try_tile(plan, card, {shape, images, rows, columns}, best)) {
                    break;
                }
            }
        }
    }
}

void set_tile(Axis &axis, int results)
{
    axis.tiles = divide_up(axis.result_length, results);
    axis.results = results;
    axis.cells = cells_for(axis, results);
    axis.patch = patch_for(axis, results);
}

void adopt(const Tiling &t, TensorConv &plan)
{
    set_tile(plan.rows, t.rows);
    set_tile(plan.columns, t.columns);
    plan.planned_images = plan.images;
    plan.shape = t.shape;
    plan.tile_images = t.images;
    plan.blocks = (int)t.tiles;
    plan.plane_tiles = divide_up(plan.outputs, BLOCK_SHAPES[t.shape].planes);
    plan.gather_slots = plan.columns.patch.value * plan.chunk_vectors.value;
    plan.splits = t.splits;
    plan.split_chunks = t.split_chunks;
    plan.patch_buffers = t.patch_buffers;
    plan.patch_bytes = t.patch_bytes;
    plan.ring = t.ring;
    plan.patches_at = t.patches_at;
    plan.barriers_at = t.barriers_at;
    plan.sources_at = t.sources_at;
    plan.destinations_at = t.destinations_at;
    plan.offsets_at = t.offsets_at;
    plan.shared_bytes = t.shared_bytes;
}

} // namespace

bool choose_tiling(TensorConv &plan, const Card &card)
{
    Tiling t = {};
    t.cycles = INFINITY;
    for (int shape = 0; shape < (int)NCG_COUNT(BLOCK_SHAPES); shape++) {
        if (plan.padded_outputs % BLOCK_SHAPES[shape].planes == 0) {
            try_shape(plan, card, shape, t);
        }
    }
    if (t.cycles == INFINITY) {
        return false;
    }
    adopt(t, plan);
    return true;
}

} // namespace ncg::graph

/* Convolutions of stride 1 by Winograd's method: F(4×4, 3×3) and F(2×2, 5×5).
 *
 * A tile of 6×6 input cells and a window of weights are both transformed to 36 points. At each
 * point the sum over the input planes is a matrix product, and a third transform turns 36 such sums
 * into the tile's outputs. That takes 36 multiplications where a direct sum takes 144, or 100. The
 * transforms are in vector/winograd.h, the tiles' places in tiles.h, and the layouts in loops.h.
 *
 * Transformed weights are four times as large as plain ones. So only small layers keep them; the
 * others transform a slice at a time into the first-level cache, which costs as much as two or
 * three more tiles would, and is faster than reading them from memory.
 *
 * A task takes a block of tiles, perhaps of several pictures, and some of the strips. It transforms
 * its tiles once, and then multiplies them by one strip after another. */
#include "kernels/graph/cpu/tiles.h"

#include <string.h>

enum {
    LEAST_PLANES = 16,
    USUAL_BATCH = 32,
    /* Layers with so many pairs of planes keep their transformed weights; more with many tiles. */
    KEPT_PAIRS = 64 * 64,
    MOST_KEPT_PAIRS = 128 * 256,
    MANY_TILES = 100,
    KEPT_SLICE = 64,
    KEPT_BLOCK_TILES = 32,
    SLICE_FLOATS = 1024, /* of one point's weights, so that a row of points fits the first cache */
    FEW_TILES = 20,      /* with these, half of that leaves room for the packed weights, too */
    POINT_SUMS = 1600,   /* of one strip, in a block */
    MOST_POINT_INPUTS = 50 << 10,
    CACHED_INPUTS = 128 << 10, /* a block with more is multiplied by several strips at once */
    STRIPS_AT_ONCE = 4
};

typedef struct {
    const ncg_work *work;
    ncg_division division;
    bool kept; /* it reads the transformed weights; the results are the same */
} winograd_job;

/* An odd number of cache lines, or all 36 points could fall into one set of the cache. */
static int point_stride(int floats)
{
    return ncg_round_up(floats, NCG_LINE_FLOATS) | NCG_LINE_FLOATS;
}

static int block_tiles(const ncg_cpu_layer *layer, bool kept)
{
    int tiles =
        kept ? KEPT_BLOCK_TILES : POINT_SUMS / NCG_MAX(NCG_LINE_FLOATS, layer->weight_stride);
    return NCG_MAX(4, NCG_MIN(tiles, MOST_POINT_INPUTS / layer->in.planes));
}

/* Without its arrays. */
static ncg_tile_block block_of(const ncg_cpu_layer *layer, int tiles, bool kept)
{
    int width = ncg_strip_width(layer);
    int most =
        kept ? KEPT_SLICE : NCG_MIN(KEPT_SLICE, SLICE_FLOATS / width) / (tiles < FEW_TILES ? 2 : 1);
    int slices = ncg_divide_up(layer->in.planes, most);
    int slice = ncg_round_up(ncg_divide_up(layer->in.planes, slices), NCG_LINE_FLOATS);
    return (ncg_tile_block){.window = layer->rows.size,
                            .planes = layer->in.planes,
                            .slice = slice,
                            .tiles = tiles,
                            .input_stride = point_stride(tiles * slice),
                            .sum_stride = point_stride(tiles * width)};
}

/* A task's scratch memory: where each array starts, in floats. The transformed input is first. */
typedef struct {
    size_t zeros, weights, piece, sums, strip_sums;
} scratch_map;

static scratch_map map_scratch(const ncg_tile_block *block)
{
    scratch_map map = {.strip_sums = (size_t)NCG_TILE_POINTS * block->sum_stride};
    map.zeros =
        (size_t)ncg_divide_up(block->planes, block->slice) * NCG_TILE_POINTS * block->input_stride;
    map.weights = map.zeros + ncg_round_up(block->planes, NCG_LINE_FLOATS);
    map.piece = map.weights + (size_t)NCG_TILE_SIDE * SLICE_FLOATS;
    map.sums = map.piece + (size_t)block->window * block->window * SLICE_FLOATS;
    return map;
}

static ncg_prefetch weights_at(const ncg_cpu_layer *layer, bool kept, int strip, int first,
                               int planes)
{
    size_t floats = (size_t)(kept ? NCG_TILE_POINTS : layer->rows.size * layer->columns.size) *
                    layer->weight_stride;
    const float *weights = kept ? layer->transformed : layer->weights;
    return (ncg_prefetch){weights + ((size_t)strip * layer->in.planes + first) * floats,
                          planes * floats * sizeof(float)};
}

/* What to fetch while a slice of strip `s` is multiplied. Kept weights are too large to fetch a
 * slice ahead. */
static ncg_prefetch weights_after(const winograd_job *job, const ncg_weight_slice *slice, int s,
                                  ncg_share strips)
{
    const ncg_cpu_layer *layer = job->work->layer;
    int first = slice->first;
    if (!job->work->packed) {
        return (ncg_prefetch){slice->weights, 0};
    }
    if (job->kept) {
        ncg_prefetch own = weights_at(layer, true, s, first, slice->planes);
        return (ncg_prefetch){slice->weights + slice->planes * layer->weight_stride, own.size};
    }
    if (++s == strips.end) {
        first = (first + slice->planes) % layer->in.planes;
        s = first > 0 ? (int)strips.first : s % layer->strips;
    }
    return weights_at(layer, false, s, first, slice->planes);
}

/* Several strips take each slice of the input in turn, while it is in the second-level cache. */
static void multiply_strips(const winograd_job *job, ncg_tile_block block, const scratch_map *map,
                            ncg_share strips)
{
    const ncg_cpu_layer *layer = job->work->layer;
    int cells = block.window * block.window;
    ncg_weight_slice slice = {.scratch = job->kept ? NULL : block.inputs + map->weights};
    for (; slice.first < block.planes; slice.first += block.slice) {
        slice.planes = NCG_MIN(block.slice, block.planes - slice.first);
        for (int s = (int)strips.first; s < strips.end; s++) {
            slice.weights =
                job->kept ? weights_at(layer, true, s, slice.first, slice.planes).bytes
                          : ncg_strip_weights(job->work, s, slice.first * cells,
                                              slice.planes * cells, block.inputs + map->piece);
            slice.next = weights_after(job, &slice, s, strips);
            block.sums = block.inputs + map->sums + (s - strips.first) * map->strip_sums;
            layer->loops->multiply_points(&block, &slice);
        }
    }
}

static void multiply_block(const void *shared, int index, void *scratch)
{
    const winograd_job *job = shared;
    const ncg_work *work = job->work;
    const ncg_cpu_layer *layer = work->layer;
    ncg_share tiles = ncg_share_of((ptrdiff_t)work->items * layer->images * ncg_count_tiles(layer),
                                   job->division.blocks, index / job->division.parts);
    ncg_share strips =
        ncg_share_of(layer->strips, job->division.parts, index % job->division.parts);
    ncg_tile_block block = block_of(layer, (int)(tiles.end - tiles.first), job->kept);
    scratch_map map = map_scratch(&block);
    block.inputs = scratch;
    memset(block.inputs + map.zeros, 0, (size_t)block.planes * sizeof(float));

    ncg_transform_tiles(work, &block, tiles.first, block.inputs + map.zeros);
    int at_once = map.zeros > CACHED_INPUTS ? STRIPS_AT_ONCE : 1;
    for (ptrdiff_t first = strips.first; first < strips.end; first += at_once) {
        ncg_share some = {first, NCG_MIN(strips.end, first + at_once)};
        multiply_strips(job, block, &map, some);
        for (ptrdiff_t s = first; s < some.end; s++) {
            block.sums = block.inputs + map.sums + (s - first) * map.strip_sums;
            ncg_emit_tiles(work, &block, tiles.first, ncg_strip_at(layer, (int)s));
        }
    }
}

/* A product of fewer than four tiles waits for its multipliers' results, and is no faster. */
static bool pays(const ncg_cpu_layer *layer, size_t batch)
{
    double pictures = (double)NCG_MIN(batch, USUAL_BATCH) * layer->images;
    double tiles = pictures * ncg_count_tiles(layer);
    return NCG_TILE_POINTS * (NCG_MAX(tiles, 4) + 2.5) <
           pictures * layer->out.rows * layer->out.columns * layer->rows.size * layer->columns.size;
}

static const char *run(const ncg_work *work)
{
    if (!pays(work->layer, work->batch)) {
        return ncg_cpu_direct(work);
    }
    const ncg_cpu_layer *layer = work->layer;
    double planes = layer->in.planes;
    ncg_product_costs costs = {.units = work->items * layer->images * ncg_count_tiles(layer),
                               .most_units = block_tiles(layer, false),
                               .strips = layer->strips,
                               .unit_cost = planes * 14,
                               .strip_cost = planes * (work->packed ? 150 : 400),
                               .pair_cost = planes * NCG_TILE_POINTS + 150};
    winograd_job job = {work, ncg_divide(work->team, &costs), false};
    if (work->packed && layer->transformed && costs.units / job.division.blocks >= FEW_TILES) {
        costs.most_units = block_tiles(layer, true);
        job = (winograd_job){work, ncg_divide(work->team, &costs), true};
    }
    ncg_team_run(work->team, job.division.blocks * job.division.parts, multiply_block, &job);
    return "Winograd";
}

bool ncg_suits_winograd(const ncg_cpu_layer *layer)
{
    const ncg_window *rows = &layer->rows;
    const ncg_window *columns = &layer->columns;
    return (rows->size == 3 || rows->size == 5) && columns->size == rows->size &&
           rows->stride == 1 && columns->stride == 1 && rows->dilation == 1 &&
           columns->dilation == 1 && layer->step->filter.groups == 1 &&
           layer->in.planes >= LEAST_PLANES && layer->in.planes % layer->loops->lanes == 0 &&
           layer->out.planes >= LEAST_PLANES && pays(layer, USUAL_BATCH);
}

void ncg_prepare_winograd(ncg_cpu_layer *layer)
{
    size_t pairs = (size_t)layer->in.planes * layer->strips * ncg_strip_width(layer);
    layer->keeps_transformed =
        pairs <= (ncg_count_tiles(layer) >= MANY_TILES ? MOST_KEPT_PAIRS : KEPT_PAIRS);
    /* Fewer tiles may have narrower slices, but never more numbers. */
    for (int kept = 0; kept < 2; kept++) {
        ncg_tile_block largest = block_of(layer, block_tiles(layer, kept), kept);
        scratch_map map = map_scratch(&largest);
        ncg_need_scratch(layer, map.sums + STRIPS_AT_ONCE * map.strip_sums);
    }
    layer->kernel = run;
}

void ncg_transform_strip(const ncg_cpu_layer *layer, int strip)
{
    ncg_tile_block block = block_of(layer, 0, true);
    for (int first = 0; first < block.planes; first += block.slice) {
        int planes = NCG_MIN(block.slice, block.planes - first);
        const float *packed = weights_at(layer, false, strip, first, planes).bytes;
        float *to = (float *)weights_at(layer, true, strip, first, planes).bytes;
        for (int row = 0; row < NCG_TILE_SIDE;
             row++, to += NCG_TILE_SIDE * planes * layer->weight_stride) {
            layer->loops->transform_weights(packed, planes, block.window, row, to);
        }
    }
}

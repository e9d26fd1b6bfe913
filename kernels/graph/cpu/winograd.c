/* Convolutions of stride 1 by Winograd's method: F(4×4, 3×3) and F(2×2, 5×5).
 *
 * A tile of 6×6 input cells and a window of weights are both transformed to 36 points. At each
 * point the sum over the input planes is a matrix product, and a third transform turns 36 such sums
 * into the tile's outputs. That takes 36 multiplications where a direct sum takes 144, or 100. The
 * transforms are in vector/winograd.h, and the layouts in loops.h.
 *
 * Transformed weights are four times as large as plain ones. So only small layers keep them; the
 * others transform a slice at a time into the first-level cache, which costs as much as two or
 * three more tiles would, and is faster than reading them from memory.
 *
 * A task takes a block of tiles, perhaps of several pictures, and some of the strips. It transforms
 * its tiles once, and then multiplies them by one strip after another. */
#include "kernels/graph/cpu/filter.h"
#include "kernels/graph/cpu/window.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_PLANES = 16, USUAL_BATCH = 32 };

typedef struct {
    const ncg_work *work;
    ncg_division division;
} winograd_job;

/* Where a tile's first output lies. */
typedef struct {
    ptrdiff_t picture;
    int row, column;
} tile_place;

static int outputs_across(const ncg_cpu_layer *layer)
{
    return NCG_TILE_SIDE + 1 - layer->rows.size;
}

static int tiles_in_picture(const ncg_cpu_layer *layer)
{
    int side = outputs_across(layer);
    return ncg_divide_up(layer->out.rows, side) * ncg_divide_up(layer->out.columns, side);
}

static tile_place place_of(const ncg_cpu_layer *layer, ptrdiff_t tile)
{
    int side = outputs_across(layer);
    int across = ncg_divide_up(layer->out.columns, side);
    int within = (int)(tile % tiles_in_picture(layer));
    return (tile_place){tile / tiles_in_picture(layer), within / across * side,
                        within % across * side};
}

static void advance(const ncg_cpu_layer *layer, tile_place *place)
{
    place->column += outputs_across(layer);
    if (place->column >= layer->out.columns) {
        place->column = 0;
        place->row += outputs_across(layer);
    }
    if (place->row >= layer->out.rows) {
        *place = (tile_place){.picture = place->picture + 1};
    }
}

/* Without its arrays. */
static ncg_tile_block block_of(const ncg_cpu_layer *layer, int tiles)
{
    int slice = NCG_MIN(NCG_TILE_SLICE, layer->in.planes);
    return (ncg_tile_block){
        .window = layer->rows.size,
        .planes = layer->in.planes,
        .slice = slice,
        .tiles = tiles,
        .v_stride = ncg_round_up(tiles * slice, NCG_LINE_FLOATS) | NCG_LINE_FLOATS,
        .sums_stride =
            ncg_round_up(tiles * ncg_strip_width(layer), NCG_LINE_FLOATS) | NCG_LINE_FLOATS};
}

/* A task's scratch memory: where each array starts, in floats. The transformed input is first. */
typedef struct {
    size_t sums, weights, zeros, end;
} scratch_map;

static scratch_map map_scratch(const ncg_tile_block *block)
{
    scratch_map map;
    map.sums =
        (size_t)ncg_divide_up(block->planes, block->slice) * NCG_TILE_POINTS * block->v_stride;
    map.weights = map.sums + (size_t)NCG_TILE_POINTS * block->sums_stride;
    map.zeros = map.weights + (size_t)NCG_TILE_SIDE * NCG_TILE_SLICE * NCG_MAX_STRIP;
    map.end = map.zeros + block->planes;
    return map;
}

static void transform_tiles(const ncg_work *work, const ncg_tile_block *block, tile_place place,
                            const float *zeros)
{
    const ncg_cpu_layer *layer = work->layer;
    const ncg_extent in = layer->in;
    const float *x = ncg_data(work, layer->step->inputs[0]);
    for (int tile = 0; tile < block->tiles; tile++, advance(layer, &place)) {
        const float *cells[NCG_TILE_POINTS];
        int top = place.row - layer->rows.before;
        int left = place.column - layer->columns.before;
        ptrdiff_t corner = ((place.picture * in.rows + top) * in.columns + left) * in.planes;
        for (int i = 0; i < NCG_TILE_SIDE; i++, corner += (ptrdiff_t)in.columns * in.planes) {
            unsigned columns = top + i >= 0 && top + i < in.rows ? (unsigned)in.columns : 0;
            for (int j = 0; j < NCG_TILE_SIDE; j++) {
                bool inside = (unsigned)(left + j) < columns;
                cells[i * NCG_TILE_SIDE + j] = inside ? x + (corner + j * in.planes) : zeros;
            }
        }
        layer->loops->transform_input(block, tile, cells);
    }
}

static void emit_tiles(const ncg_work *work, const ncg_tile_block *block, tile_place place,
                       ncg_strip strip)
{
    const ncg_cpu_layer *layer = work->layer;
    const ncg_extent out = layer->out;
    const ncg_sink origin = ncg_output_sink(work, 0, strip.first_plane, strip.planes, strip.bias);
    bool finishes = ncg_needs_finishing(layer);
    ncg_sink sink = origin;
    for (int tile = 0; tile < block->tiles; tile++, advance(layer, &place)) {
        ptrdiff_t at =
            ((place.picture * out.rows + place.row) * out.columns + place.column) * out.planes;
        int rows = NCG_MIN(outputs_across(layer), out.rows - place.row);
        int columns = NCG_MIN(outputs_across(layer), out.columns - place.column);
        sink.y = origin.y + at;
        sink.residual = origin.residual ? origin.residual + at : NULL;
        layer->loops->transform_output(block, tile, rows, columns, out.columns, &sink);
        for (int row = 0; finishes && row < rows; row++) {
            sink.y = origin.y + at + (ptrdiff_t)row * out.columns * out.planes;
            ncg_finish(layer, &sink, strip.first_plane, columns);
        }
    }
}

static float *transformed_strip(const ncg_cpu_layer *layer, int strip)
{
    return layer->transformed +
           (size_t)strip * NCG_TILE_POINTS * layer->in.planes * ncg_strip_width(layer);
}

static void multiply_block(const void *shared, int index, void *scratch)
{
    const winograd_job *job = shared;
    const ncg_work *work = job->work;
    const ncg_cpu_layer *layer = work->layer;
    ncg_share tiles = ncg_share_of((ptrdiff_t)work->items * layer->images * tiles_in_picture(layer),
                                   job->division.blocks, index / job->division.parts);
    ncg_share strips =
        ncg_share_of(layer->strips, job->division.parts, index % job->division.parts);
    ncg_tile_block block = block_of(layer, (int)(tiles.end - tiles.first));
    scratch_map map = map_scratch(&block);
    block.v = scratch;
    block.sums = block.v + map.sums;
    memset(block.v + map.zeros, 0, (size_t)block.planes * sizeof(float));

    tile_place first = place_of(layer, tiles.first);
    transform_tiles(work, &block, first, block.v + map.zeros);
    for (int s = (int)strips.first; s < strips.end; s++) {
        ncg_strip strip = ncg_strip_at(layer, s);
        if (layer->transformed) {
            layer->loops->multiply_points(&block, transformed_strip(layer, s), NULL, NULL);
        } else {
            ncg_strip next = ncg_strip_at(layer, s + 1 < strips.end ? s + 1 : (int)strips.first);
            layer->loops->multiply_points(&block, strip.weights, block.v + map.weights,
                                          next.weights);
        }
        emit_tiles(work, &block, first, strip);
    }
}

static ncg_product_costs costs_of(const ncg_cpu_layer *layer, int items)
{
    double planes = layer->in.planes;
    return (ncg_product_costs){.units = items * layer->images * tiles_in_picture(layer),
                               .most_units = layer->block_tiles,
                               .strips = layer->strips,
                               .unit_cost = planes * 14,
                               .strip_cost = planes * 120,
                               .pair_cost = planes * NCG_TILE_POINTS + 150};
}

/* A product of fewer than four tiles waits for its multipliers' results, and is no faster. */
static bool pays(const ncg_cpu_layer *layer, size_t batch)
{
    double pictures = (double)NCG_MIN(batch, USUAL_BATCH) * layer->images;
    double tiles = pictures * tiles_in_picture(layer);
    return NCG_TILE_POINTS * (NCG_MAX(tiles, 4) + 2.5) <
           pictures * layer->out.rows * layer->out.columns * layer->rows.size * layer->columns.size;
}

static const char *run(const ncg_work *work)
{
    if (!pays(work->layer, work->batch)) {
        return ncg_cpu_direct(work);
    }
    ncg_product_costs costs = costs_of(work->layer, work->items);
    winograd_job job = {work, ncg_divide(work->team, &costs)};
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

bool ncg_prepare_winograd(ncg_cpu_layer *layer, ncg_pages *pages)
{
    size_t pairs = (size_t)layer->in.planes * layer->strips * ncg_strip_width(layer);
    bool keeps = pairs <= (size_t)(64 * 128);
    if (keeps) {
        layer->transformed = ncg_pages_take(pages, pairs * NCG_TILE_POINTS);
    }
    layer->block_tiles = keeps ? (24) : (64);
    ncg_tile_block largest = block_of(layer, layer->block_tiles);
    ncg_need_scratch(layer, map_scratch(&largest).end);
    layer->kernel = run;
    return !pages->arena.failed;
}

void ncg_transform_strip(const ncg_cpu_layer *layer, int strip)
{
    ncg_tile_block block = block_of(layer, 0);
    layer->loops->transform_weights(&block, ncg_strip_at(layer, strip).weights,
                                    transformed_strip(layer, strip));
}

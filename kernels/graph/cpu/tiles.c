#include "kernels/graph/cpu/tiles.h"

/* Where a tile's first output lies. */
typedef struct {
    ptrdiff_t picture;
    int row, column;
} tile_place;

static int outputs_across(const ncg_cpu_layer *layer)
{
    return NCG_TILE_SIDE + 1 - layer->rows.size;
}

int ncg_count_tiles(const ncg_cpu_layer *layer)
{
    int side = outputs_across(layer);
    return ncg_divide_up(layer->out.rows, side) * ncg_divide_up(layer->out.columns, side);
}

static tile_place place_of(const ncg_cpu_layer *layer, ptrdiff_t tile)
{
    int side = outputs_across(layer);
    int across = ncg_divide_up(layer->out.columns, side);
    int within = (int)(tile % ncg_count_tiles(layer));
    return (tile_place){tile / ncg_count_tiles(layer), within / across * side,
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

void ncg_transform_tiles(const ncg_work *work, const ncg_tile_block *block, ptrdiff_t first,
                         const float *zeros)
{
    const ncg_cpu_layer *layer = work->layer;
    const ncg_extent in = layer->in;
    const float *x = ncg_data(work, layer->step->inputs[0]);
    tile_place place = place_of(layer, first);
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

void ncg_emit_tiles(const ncg_work *work, const ncg_tile_block *block, ptrdiff_t first,
                    ncg_strip strip)
{
    const ncg_cpu_layer *layer = work->layer;
    const ncg_extent out = layer->out;
    ncg_sink origin;
    ncg_aim_sink(&origin, layer, work->storages, 0, &strip);
    ncg_sink sink = origin;
    tile_place place = place_of(layer, first);
    for (int tile = 0; tile < block->tiles; tile++, advance(layer, &place)) {
        ptrdiff_t at =
            ((place.picture * out.rows + place.row) * out.columns + place.column) * out.planes;
        int rows = NCG_MIN(outputs_across(layer), out.rows - place.row);
        int columns = NCG_MIN(outputs_across(layer), out.columns - place.column);
        sink.y = origin.y + at;
        sink.residual = origin.residual ? origin.residual + at : NULL;
        layer->loops->transform_output(block, tile, rows, columns, out.columns, &sink);
        for (int row = 0; layer->finishes && row < rows; row++) {
            sink.y = origin.y + at + (ptrdiff_t)row * out.columns * out.planes;
            ncg_finish(layer, &sink, strip.first_plane, columns);
        }
    }
}

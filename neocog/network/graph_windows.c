/* The nodes that lay a level's windows over a map. */
#include "neocog/network/to_graph.h"

/* Top, left, bottom, right. */
static void measure_border(const ncg_level *level, ncg_spacing windows, int margin, ncg_map map,
                           int64_t pads[4])
{
    bool inside = level->edge == NCG_EDGE_INSIDE;
    int after = windows.size - 1 - windows.before;
    pads[0] = pads[1] = margin + windows.before;
    pads[2] = margin + (inside ? NCG_MAX(windows.size - map.height, 0) : after);
    pads[3] = margin + (inside ? NCG_MAX(windows.size - map.width, 0) : after);
}

int ncg_graph_add_border(ncg_nodes *self, const ncg_level *level, ncg_spacing windows, int margin,
                         ncg_cells cells)
{
    int64_t pads[4];
    measure_border(level, windows, margin, cells.map, pads);
    if (pads[0] + pads[1] + pads[2] + pads[3] == 0) {
        return cells.value;
    }
    int padded = NCG_NODE(self, "Pad", cells.value);
    ncg_set_text(self, "mode", level->edge == NCG_EDGE_REPEAT ? "edge" : "constant");
    NCG_SET_INTEGERS(self, "pads", 0, 0, pads[0], pads[1], 0, 0, pads[2], pads[3]);
    return padded;
}

int ncg_graph_add_windowed(ncg_nodes *self, const ncg_level *level, ncg_spacing windows, int margin,
                           ncg_cells cells, int weights, int groups)
{
    int64_t pads[4] = {0};
    if (level->edge == NCG_EDGE_REPEAT) {
        cells.value = ncg_graph_add_border(self, level, windows, margin, cells);
    } else {
        measure_border(level, windows, margin, cells.map, pads);
    }
    int sums = NCG_NODE(self, "Conv", cells.value, weights);
    ncg_set_integers(self, "pads", pads, 4);
    NCG_SET_INTEGERS(self, "strides", windows.stride, windows.stride);
    NCG_SET_INTEGERS(self, "group", groups);
    return sums;
}

int ncg_graph_add_table(ncg_nodes *self, const float *table, int rows, int columns, int planes,
                        float factor)
{
    float *values;
    int weights = ncg_graph_add_zeros(self, (ncg_shape){4, {planes, 1, rows, columns}}, &values);
    for (int i = 0; values && i < planes * rows * columns; i++) {
        values[i] = factor * table[i % (rows * columns)];
    }
    return weights;
}

/* A matrix [place][cell] with each cell's weight for each place along an axis. */
static int add_spreading(ncg_nodes *self, const ncg_level *level, int length)
{
    ncg_spacing windows = ncg_level_windows(level, 0, 0);
    bool weighs = ncg_has_placed_gaussians(level);
    int places = weighs || level->edge != NCG_EDGE_INSIDE ? length : length - windows.size + 1;
    float *matrix;
    float *taps = NCG_TAKE(&self->graph->arena, float, windows.size);
    int weights = ncg_graph_add_zeros(self, (ncg_shape){2, {places, level->side}}, &matrix);
    for (int cell = 0; matrix && taps && cell < level->side; cell++) {
        int first = ncg_window_start(level, windows, length, cell) + windows.before;
        taps[0] = 1;
        if (weighs) {
            ncg_placed_gaussian(level, length, cell, taps);
        }
        for (int i = 0; i < (weighs ? windows.size : 1); i++) {
            matrix[(first + i) * level->side + cell] = taps[i];
        }
    }
    return weights;
}

int ncg_graph_add_spread(ncg_nodes *self, const ncg_level *level, ncg_map below, int value)
{
    bool everywhere =
        level->edge != NCG_EDGE_INSIDE && level->side == below.width && level->side == below.height;
    for (int turn = 0; level->side > 0 && !everywhere && turn < 2; turn++) {
        int weights = add_spreading(self, level, turn ? below.height : below.width);
        value = NCG_NODE(self, "Transpose", NCG_NODE(self, "MatMul", value, weights));
        NCG_SET_INTEGERS(self, "perm", 0, 1, 3, 2);
    }
    return value;
}

/* C-cells as nodes of a graph. With x the cells below, squared for `rms`:
 *
 *   z = Σ d·x, or the largest x in the window
 *   z ← φ(z − inhibition · Σ d · the mean of x in the ring around the window)    with a surround
 *
 * and the output follows from z. The minimum is the negative of the largest −x. */
#include "neocog/network/to_graph.h"

static int add_negative(ncg_nodes *self, int x)
{
    return NCG_NODE(self, "Mul", x, ncg_graph_add_number(self, -1));
}

/* Whether all of a level's scales are of one size, at any width. */
static bool has_even_scales(const ncg_level *level)
{
    for (; level->scales > 1; level--) {
        ncg_spacing first = ncg_level_windows(level, 0, 0);
        for (int scale = 1; scale < level->scales; scale++) {
            ncg_spacing own = ncg_level_windows(level, scale, 0);
            if (own.stride != first.stride ||
                (own.size != first.size && level->edge == NCG_EDGE_INSIDE)) {
                return false;
            }
        }
    }
    return true;
}

/* The larger of two scales at each place. The other is stretched to the first's size. */
static int add_larger(ncg_nodes *self, const ncg_level *level, ncg_cells first, ncg_cells other)
{
    if (!level->pool.whole && !has_even_scales(level - 1)) {
        int size = NCG_NODE(self, "Shape", first.value);
        other.value = NCG_NODE(self, "Resize", other.value, NCG_ABSENT, NCG_ABSENT, size);
    }
    return NCG_NODE(self, "Max", first.value, other.value);
}

/* The x of one of the level's maps: the scales that it merges, each pooled if that is whole. */
static ncg_cells add_merged(ncg_nodes *self, const ncg_level *level, const ncg_cells *first)
{
    const ncg_c_cells *pool = &level->pool;
    ncg_cells merged = *first;
    for (int i = 0; i < pool->merged; i++) {
        ncg_cells x = first[i * level[-1].groups];
        if (ncg_map_cells(x.map) == 0) {
            continue;
        }
        x.value = pool->output == NCG_C_MINIMUM ? add_negative(self, x.value)
                  : pool->output == NCG_C_RMS   ? NCG_NODE(self, "Mul", x.value, x.value)
                                                : x.value;
        if (pool->whole) {
            bool extreme = ncg_takes_extreme(pool->output);
            x.value = NCG_NODE(self, extreme ? "GlobalMaxPool" : "GlobalAveragePool", x.value);
        }
        merged = i == 0 ? x : (ncg_cells){add_larger(self, level, merged, x), merged.map};
    }
    return merged;
}

static int add_surround(ncg_nodes *self, const ncg_level *level, int scale, ncg_cells x, int z)
{
    const ncg_c_cells *pool = &level->pool;
    ncg_spacing windows = ncg_level_windows(level, scale, 0);
    int side = windows.size + 2 * pool->surround;
    int area = windows.size * windows.size;
    float total = pool->d[scale] ? 0 : 1;
    for (int i = 0; pool->d[scale] && i < area; i++) {
        total += pool->d[scale][i];
    }
    float *ring = NCG_TAKE(&self->graph->arena, float, side *side);
    if (!ring) {
        return z;
    }
    for (int i = 0; i < side * side; i++) {
        int nearest = NCG_MIN(i / side, i % side);
        int furthest = NCG_MAX(i / side, i % side);
        ring[i] = nearest < pool->surround || furthest >= side - pool->surround ? 1 : 0;
    }
    int weights = ncg_graph_add_table(self, ring, side, side, x.map.planes,
                                      -pool->inhibition * total / (float)(side * side - area));
    int inhibition =
        ncg_graph_add_windowed(self, level, windows, pool->surround, x, weights, x.map.planes);
    return NCG_NODE(self, "Relu", NCG_NODE(self, "Add", z, inhibition));
}

static int add_windows(ncg_nodes *self, const ncg_level *level, int scale, ncg_cells x)
{
    const ncg_c_cells *pool = &level->pool;
    ncg_spacing windows = ncg_level_windows(level, scale, 0);
    int z = x.value;
    if (ncg_takes_extreme(pool->output)) {
        z = NCG_NODE(self, "MaxPool", ncg_graph_add_border(self, level, windows, 0, x));
        NCG_SET_INTEGERS(self, "kernel_shape", windows.size, windows.size);
        NCG_SET_INTEGERS(self, "strides", windows.stride, windows.stride);
    } else if (pool->d[scale]) {
        int d =
            ncg_graph_add_table(self, pool->d[scale], windows.size, windows.size, x.map.planes, 1);
        z = ncg_graph_add_windowed(self, level, windows, 0, x, d, x.map.planes);
    }
    z = pool->surround > 0 ? add_surround(self, level, scale, x, z) : z;
    return ncg_graph_add_spread(self, level, x.map, z);
}

/* The groups of planes are side by side again, once each plane is one cell. */
static int add_whole(ncg_nodes *self, const ncg_level *level, const ncg_cells *first)
{
    int groups[NCG_MAX_GROUPS] = {0};
    for (int group = 0; group < level[-1].groups; group++) {
        groups[group] = add_merged(self, level, first + group).value;
    }
    if (level[-1].groups == 1) {
        return groups[0];
    }
    int z = ncg_graph_add_node(self, "Concat", groups, level[-1].groups);
    NCG_SET_INTEGERS(self, "axis", 1);
    return z;
}

static int add_output(ncg_nodes *self, const ncg_c_cells *pool, int z)
{
    if (pool->output == NCG_C_SATURATING) {
        z = NCG_NODE(self, "Relu", z);
        z = NCG_NODE(self, "Div", z, NCG_NODE(self, "Add", z, ncg_graph_add_number(self, 1)));
    } else if (pool->output == NCG_C_RMS) {
        z = NCG_NODE(self, "Sqrt", z);
    } else if (pool->output == NCG_C_MINIMUM) {
        z = add_negative(self, z);
    }
    return pool->root ? NCG_NODE(self, "Sqrt", z) : z;
}

void ncg_graph_add_pool(ncg_nodes *self, const ncg_level *level, const ncg_cells *below,
                        ncg_cells *own)
{
    for (int map = 0; map < level->scales * level->groups; map++) {
        int scale = map / level->groups;
        const ncg_cells *first = below + ncg_map_below(level, scale, map % level->groups);
        if (ncg_map_cells(own[map].map) > 0) {
            int z = level->pool.whole
                        ? add_whole(self, level, first)
                        : add_windows(self, level, scale, add_merged(self, level, first));
            own[map].value = add_output(self, &level->pool, z);
        }
    }
}

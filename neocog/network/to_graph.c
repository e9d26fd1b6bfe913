#include "neocog/network/to_graph.h"

static int add_blur(ncg_nodes *self, ncg_blur blur, int planes, int x)
{
    int r = blur.radius;
    x = NCG_NODE(self, "Pad", x);
    ncg_set_text(self, "mode", "edge");
    NCG_SET_INTEGERS(self, "pads", 0, 0, r, r, 0, 0, r, r);
    for (int down = 0; down < 2; down++) {
        int taps = ncg_graph_add_table(self, blur.taps, down ? 2 * r + 1 : 1, down ? 1 : 2 * r + 1,
                                       planes, 1);
        x = NCG_NODE(self, "Conv", x, taps);
        NCG_SET_INTEGERS(self, "group", planes);
    }
    return x;
}

/* plan.h has the equation. */
static int add_contrast(ncg_nodes *self, const ncg_level *level, int x)
{
    const ncg_contrast *contrast = &level->contrast;
    int p = NCG_NODE(self, "Power", x);
    ncg_set_float(self, "alpha", contrast->gamma);
    int first = NCG_NODE(self, "Slice", p);
    NCG_SET_INTEGERS(self, "axes", 2, 3);
    NCG_SET_INTEGERS(self, "starts", 0, 0);
    NCG_SET_INTEGERS(self, "ends", 1, 1);
    p = NCG_NODE(self, "Sub", p, first);
    int e = NCG_NODE(self, "Sub", p, add_blur(self, contrast->surround, level->planes, p));
    int squares = NCG_NODE(self, "Mul", e, e);
    int r = NCG_NODE(self, "Sqrt", add_blur(self, contrast->spread, level->planes, squares));
    int least = NCG_NODE(self, "GlobalAveragePool", r);
    least = NCG_NODE(self, "Mul", least, ncg_graph_add_number(self, contrast->floor));
    least = NCG_NODE(self, "Add", least, ncg_graph_add_number(self, NCG_CONTRAST_EPSILON));
    return NCG_NODE(self, "Div", e, NCG_NODE(self, "Add", r, least));
}

static int add_mix(ncg_nodes *self, const ncg_level *level, int x)
{
    ncg_shape shape = {4, {level->planes, level[-1].planes, 1, 1}};
    return NCG_NODE(self, "Conv", x, ncg_graph_add_constant(self, shape, level->mix.a));
}

static void add_level(ncg_nodes *self, const ncg_level *level, const ncg_cells *below,
                      ncg_cells *own)
{
    switch (level->kind) {
    case NCG_LEVEL_FILTER:
        ncg_graph_add_filter(self, level, below, own);
        break;
    case NCG_LEVEL_POOL:
        ncg_graph_add_pool(self, level, below, own);
        break;
    default:
        own->value =
            (level->kind == NCG_LEVEL_MIX ? add_mix : add_contrast)(self, level, below->value);
    }
}

static int join_maps(ncg_nodes *self, const ncg_cells *cells, int count)
{
    int rows[NCG_MAX_MAPS];
    int used = 0;
    for (int i = 0; i < count; i++) {
        if (ncg_map_cells(cells[i].map) > 0) {
            rows[used++] = NCG_NODE(self, "Flatten", cells[i].value);
        }
    }
    if (used == 1) {
        return rows[0];
    }
    int joined = ncg_graph_add_node(self, "Concat", rows, used);
    NCG_SET_INTEGERS(self, "axis", 1);
    return joined;
}

/* Whether the level is a filter whose cells need not be made on the way to level `last`. */
static bool is_passed_over(const ncg_hierarchy *hierarchy, int level, int last)
{
    return level < last && ncg_takes_least_distances(&hierarchy->levels[level + 1]);
}

neocog_status ncg_hierarchy_graph(const ncg_hierarchy *hierarchy, int level, int width,
                                  ncg_graph *graph, ncg_error *error)
{
    *graph = (ncg_graph){0};
    ncg_nodes self = {graph, .name = "input"};
    ncg_cells turns[2][NCG_MAX_MAPS] = {0};
    ncg_cells *below = turns[0];
    ncg_map maps[NCG_MAX_MAPS];
    int count = ncg_level_maps(hierarchy, 0, width, maps);
    ncg_shape shape = {4, {1, maps->planes, maps->height, NCG_OPEN}};
    *below = (ncg_cells){ncg_graph_add_input(&self, shape), maps[0]};
    for (int i = 1; i <= level; i++) {
        bool fused = is_passed_over(hierarchy, i, level);
        i += fused;
        ncg_cells *own = turns[below == turns[0]];
        count = ncg_level_maps(hierarchy, i, width, maps);
        for (int map = 0; map < count; map++) {
            own[map] = (ncg_cells){NCG_ABSENT, maps[map]};
        }
        self.name = ncg_arena_string(&graph->arena, hierarchy->levels[i].name);
        if (fused) {
            own->value = ncg_graph_add_least_distances(&self, &hierarchy->levels[i - 1], below);
        } else {
            add_level(&self, &hierarchy->levels[i], below, own);
        }
        below = own;
    }
    return ncg_finish_graph(&self, join_maps(&self, below, count), error);
}

bool ncg_is_too_narrow(const ncg_hierarchy *hierarchy, int level, int width)
{
    ncg_map narrow[NCG_MAX_MAPS];
    ncg_map wide[NCG_MAX_MAPS];
    for (int i = 1; i <= level && width < ncg_widest(hierarchy); i++) {
        const ncg_level *own = &hierarchy->levels[i];
        if (own->edge != NCG_EDGE_INSIDE || is_passed_over(hierarchy, i, level)) {
            continue;
        }
        ncg_level_maps(hierarchy, i - 1, width, narrow);
        ncg_level_maps(hierarchy, i, ncg_widest(hierarchy), wide);
        for (int map = 0; map < own->scales * own->groups; map++) {
            int scale = map / own->groups;
            int group = map % own->groups;
            if (wide[map].width > 0 && narrow[ncg_map_below(own, scale, group)].width <
                                           ncg_level_windows(own, scale, group).size) {
                return true;
            }
        }
    }
    return false;
}

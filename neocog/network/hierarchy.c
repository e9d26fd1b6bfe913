/* The sizes of a hierarchy's maps, and where their windows lie. */
#include "neocog/network/hierarchy.h"

#include <math.h>
#include <string.h>

const char *ncg_output_name(const ncg_level *level)
{
    static const char *const filters[] = {"divisive", "subtractive", "threshold", "rectified",
                                          "absolute", "normalised",  "distance"};
    static const char *const pools[] = {"saturating", "rms", "sum", "maximum", "minimum"};
    return level->kind == NCG_LEVEL_FILTER ? filters[level->filter.output]
           : level->kind == NCG_LEVEL_POOL ? pools[level->pool.output]
                                           : "";
}

const char *ncg_readout_name(ncg_classifier_kind kind)
{
    static const char *const names[] = {"whitened-cosine", "strongest-plane", "ridge", "svm",
                                        "boosting"};
    return names[kind];
}

ncg_spacing ncg_level_windows(const ncg_level *level, int scale, int group)
{
    ncg_spacing windows = {.size = 1, .stride = 1};
    if (level->kind == NCG_LEVEL_FILTER) {
        windows.size = ncg_level_bank(level, scale, group)->window;
        windows.stride = level->stride;
    } else if (level->kind == NCG_LEVEL_POOL && !level->pool.whole) {
        windows.size = level->pool.windows[scale];
        windows.stride = level->pool.strides[scale];
    }
    windows.before = level->edge == NCG_EDGE_INSIDE ? 0 : (windows.size - 1) / 2;
    return windows;
}

/* ⌊i·range/(count − 1) + ½⌋, or the middle of the range for a single cell. */
static int spread_evenly(int i, int count, int range)
{
    return count == 1 ? range / 2 : (2 * i * range + count - 1) / (2 * (count - 1));
}

/* The middle of a cell's share of the axis. */
static double centre_of(const ncg_level *level, int length, int cell)
{
    return (cell + 0.5) * ((double)length / level->side) - 0.5;
}

int ncg_window_start(const ncg_level *level, ncg_spacing windows, int length, int cell)
{
    if (level->side == 0) {
        return cell * windows.stride - windows.before;
    }
    if (ncg_has_placed_gaussians(level)) {
        int start = (int)lround(centre_of(level, length, cell) - (windows.size - 1) / 2.0);
        return NCG_MAX(0, NCG_MIN(start, length - windows.size));
    }
    return level->edge == NCG_EDGE_INSIDE
               ? spread_evenly(cell, level->side, length - windows.size)
               : spread_evenly(cell, level->side, length - 1) - windows.before;
}

void ncg_fill_gaussian(float *taps, int count, int first, double centre, double sigma)
{
    double nearest = round(centre) - centre;
    double total = 0;
    for (int i = 0; i < count; i++) {
        double distance = first + i - centre;
        double tap = exp((nearest * nearest - distance * distance) / (2 * sigma * sigma));
        taps[i] = tap < 1e-20 ? 0 : (float)tap;
        total += taps[i];
    }
    for (int i = 0; i < count; i++) {
        taps[i] = (float)(taps[i] / total);
    }
}

void ncg_placed_gaussian(const ncg_level *level, int length, int cell, float *taps)
{
    ncg_spacing windows = ncg_level_windows(level, 0, 0);
    ncg_fill_gaussian(taps, windows.size, ncg_window_start(level, windows, length, cell),
                      centre_of(level, length, cell),
                      (double)length / level->side * level->pool.sigma);
}

static int axis_cells(const ncg_level *level, ncg_spacing windows, int length, bool padded)
{
    if (level->side > 0) {
        return level->side;
    }
    int reach = level->edge == NCG_EDGE_INSIDE ? windows.size : 1;
    return length >= reach ? (length - reach) / windows.stride + 1 : padded;
}

static ncg_map map_above(const ncg_level *level, int scale, int group, const ncg_map *below)
{
    ncg_map map = below[ncg_map_below(level, scale, group)];
    if (ncg_map_cells(map) == 0) {
        return (ncg_map){0};
    }
    if (level->kind == NCG_LEVEL_POOL && level->pool.whole) {
        return (ncg_map){level->planes, 1, 1};
    }
    ncg_spacing windows = ncg_level_windows(level, scale, group);
    map.height = axis_cells(level, windows, map.height, scale == 0);
    map.width = axis_cells(level, windows, map.width, scale == 0);
    if (level->kind == NCG_LEVEL_FILTER) {
        map.planes = ncg_level_bank(level, scale, group)->planes;
    } else if (level->kind == NCG_LEVEL_MIX) {
        map.planes = level->planes;
    }
    return ncg_map_cells(map) > 0 ? map : (ncg_map){0};
}

int ncg_level_maps(const ncg_hierarchy *hierarchy, int level, int width, ncg_map maps[NCG_MAX_MAPS])
{
    maps[0] = (ncg_map){hierarchy->levels[0].planes, hierarchy->height, width};
    int count = 1;
    for (const ncg_level *next = hierarchy->levels + 1; next <= hierarchy->levels + level; next++) {
        ncg_map below[NCG_MAX_MAPS];
        memcpy(below, maps, (size_t)count * sizeof *maps);
        count = next->scales * next->groups;
        for (int i = 0; i < count; i++) {
            maps[i] = map_above(next, i / next->groups, i % next->groups, below);
        }
    }
    return count;
}

size_t ncg_level_cells(const ncg_hierarchy *hierarchy, int level, int width)
{
    ncg_map maps[NCG_MAX_MAPS];
    size_t cells = 0;
    for (int i = ncg_level_maps(hierarchy, level, width, maps); i-- > 0;) {
        cells += ncg_map_cells(maps[i]);
    }
    return cells;
}

int ncg_plane_of_feature(const ncg_hierarchy *hierarchy, size_t feature)
{
    ncg_map maps[NCG_MAX_MAPS];
    int last = hierarchy->level_count - 1;
    int count = ncg_level_maps(hierarchy, last, ncg_widest(hierarchy), maps);
    int first = 0;
    for (int i = 0; i < count; i++) {
        first = i % hierarchy->levels[last].groups == 0 ? 0 : first;
        if (feature < ncg_map_cells(maps[i])) {
            return first + (int)(feature / ((size_t)maps[i].height * (size_t)maps[i].width));
        }
        feature -= ncg_map_cells(maps[i]);
        first += maps[i].planes;
    }
    return 0;
}

void ncg_keep_planes(ncg_hierarchy *hierarchy, int level, int planes)
{
    hierarchy->levels[level].filter.banks[0].planes = planes;
    do {
        hierarchy->levels[level++].planes = planes;
    } while (level < hierarchy->level_count && hierarchy->levels[level].kind == NCG_LEVEL_POOL);
}

int ncg_level_weights(const ncg_level *level, ncg_weights arrays[NCG_MAX_LEVEL_ARRAYS])
{
    int count = 0;
    if (level->kind == NCG_LEVEL_MIX) {
        arrays[count++] = (ncg_weights){level->mix.a, (size_t)level->planes * level[-1].planes};
    }
    if (!ncg_level_learns(level)) {
        return count;
    }
    const ncg_s_cells *filter = &level->filter;
    for (int i = 0; i < filter->bank_count; i++) {
        const ncg_s_bank *bank = &filter->banks[i];
        arrays[count++] = (ncg_weights){bank->a, bank->planes * ncg_connections(level, bank)};
    }
    if (filter->b) {
        arrays[count++] = (ncg_weights){filter->b, (size_t)level->planes};
    }
    if (filter->theta) {
        arrays[count++] = (ncg_weights){filter->theta, (size_t)level->planes};
    }
    return count;
}

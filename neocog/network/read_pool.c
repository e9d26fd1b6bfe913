/* A description's [pool]: C-cells. */
#include <string.h>

#include "neocog/network/sections.h"

static bool says(ncg_description *description, const char *key, const char *value)
{
    return strcmp(ncg_description_text(description, key), value) == 0;
}

static void read_scales(ncg_sections *self, ncg_level *level)
{
    ncg_description *description = &self->description;
    ncg_c_cells *pool = &level->pool;
    int below = level[-1].scales;
    pool->merged = !ncg_description_has(description, "scales") ? 1
                   : says(description, "scales", "all")
                       ? below
                       : ncg_description_count(description, "scales", 1, below);
    level->scales = below / pool->merged;
    level->groups = pool->whole ? 1 : level[-1].groups;
    if (below % pool->merged != 0) {
        ncg_description_fault(description, NEOCOG_ERROR_FORMAT, "scales",
                              "the layer before has %d scales; merge a number that divides that, "
                              "or `all`",
                              below);
    }
    if (pool->merged > 1 && !ncg_takes_extreme(pool->output)) {
        ncg_description_fault(description, NEOCOG_ERROR_FORMAT, "scales",
                              "only `output = maximum` or `minimum` can merge scales");
    }
    if (pool->whole && level[-1].groups > 1 && level->scales > 1) {
        ncg_description_fault(description, NEOCOG_ERROR_FORMAT, "scales",
                              "windows of several sizes fit different scales, so all must be "
                              "merged here; write `scales = all`");
    }
}

/* One number serves every scale. */
static void give_each_scale(ncg_sections *self, const char *key, int *values, int count, int scales)
{
    if (count != 1 && count != scales) {
        ncg_description_fault(&self->description, NEOCOG_ERROR_FORMAT, key,
                              "`%s` has %d numbers and this layer has %d scales; give one number, "
                              "or one for each",
                              key, count, scales);
    }
    for (int i = count; i < scales; i++) {
        values[i] = values[0];
    }
}

static const float *gaussian_table(ncg_sections *self, int window, double sigma)
{
    float taps[NCG_MAX_WINDOW];
    float *table = NCG_TAKE(self->arena, float, window *window);
    ncg_fill_gaussian(taps, window, 0, (window - 1) / 2.0, sigma);
    for (int i = 0; table && i < window * window; i++) {
        table[i] = taps[i / window] * taps[i % window];
    }
    return table;
}

static void read_windows(ncg_sections *self, ncg_level *level)
{
    ncg_description *description = &self->description;
    ncg_c_cells *pool = &level->pool;
    int capacity = level->scales > 1 ? NCG_MAX_LEVEL_SCALES : 1;
    bool weighted = !ncg_takes_extreme(pool->output);
    bool gaussian = weighted && says(description, "d", "gaussian");
    give_each_scale(self, "stride", pool->strides,
                    ncg_read_spacing(self, level, pool->strides, capacity), level->scales);
    give_each_scale(self, "window", pool->windows,
                    ncg_read_window_sizes(self, pool->windows, capacity), level->scales);
    level->edge = level->side == 0 ? (ncg_edge_kind)ncg_description_choice(description, "edge",
                                                                           "inside, zeros, repeat")
                  : gaussian       ? NCG_EDGE_INSIDE
                                   : NCG_EDGE_ZEROS;
    ncg_check_fit(self, level, pool->windows[0]);
    if (gaussian) {
        pool->sigma = (float)ncg_description_number(description, "sigma", 0.05, 100);
    }
    for (int i = 0; weighted && !ncg_has_placed_gaussians(level) && i < level->scales; i++) {
        pool->d[i] = gaussian
                         ? gaussian_table(self, pool->windows[i], pool->sigma * pool->strides[i])
                         : ncg_read_table(self, "d", pool->windows[i]);
    }
}

static void read_surround(ncg_sections *self, ncg_level *level)
{
    ncg_description *description = &self->description;
    ncg_c_cells *pool = &level->pool;
    pool->surround = ncg_description_count(description, "surround", 1, NCG_MAX_WINDOW / 4);
    pool->inhibition = (float)ncg_description_number(description, "inhibition", 0, 100);
    if (pool->whole || pool->output == NCG_C_MINIMUM || ncg_has_placed_gaussians(level)) {
        ncg_description_fault(description, NEOCOG_ERROR_FORMAT, "surround",
                              "a surround cannot go with `window = all`, with the minimum, or with "
                              "`side` and a Gaussian; change that, or remove it");
    }
}

void ncg_read_pool(ncg_sections *self)
{
    ncg_description *description = &self->description;
    ncg_level *level = ncg_add_level(self, NCG_LEVEL_POOL);
    ncg_c_cells *pool = &level->pool;
    pool->output = (ncg_c_output)ncg_description_choice(description, "output", NCG_C_OUTPUTS);
    pool->whole = says(description, "window", "all");
    read_scales(self, level);
    if (!pool->whole) {
        read_windows(self, level);
    }
    if (ncg_description_has(description, "surround")) {
        read_surround(self, level);
    }
    pool->root = ncg_description_has(description, "power") &&
                 ncg_description_choice(description, "power", "1, 0.5") == 1;
    if (!ncg_takes_least_distances(level)) {
        ncg_check_cells(self, level - 1, NULL);
    }
}

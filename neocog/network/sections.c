/* What the readers of all sections share. */
#include "neocog/network/sections.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

bool ncg_sections_sound(ncg_sections *self)
{
    if (self->arena->failed && self->description.status == NEOCOG_OK) {
        self->description.status = ncg_fail_memory(self->description.error);
    }
    return self->description.status == NEOCOG_OK;
}

ncg_level *ncg_add_level(ncg_sections *self, ncg_level_kind kind)
{
    const ncg_level *below = ncg_last_level(self);
    ncg_level *level = &self->hierarchy->levels[self->hierarchy->level_count++];
    level->kind = kind;
    level->stage = below->stage + (kind == NCG_LEVEL_FILTER);
    level->planes = below->planes;
    level->scales = below->scales;
    level->groups = level->stride = 1;
    if (kind == NCG_LEVEL_FILTER || kind == NCG_LEVEL_POOL) {
        snprintf(level->name, sizeof level->name, kind == NCG_LEVEL_POOL ? "C%d" : "S%d",
                 level->stage);
    } else {
        snprintf(level->name, sizeof level->name, kind == NCG_LEVEL_MIX ? "mix" : "contrast");
    }
    return level;
}

int ncg_read_counts(ncg_sections *self, const char *key, int most, int *counts, int capacity)
{
    ncg_description *description = &self->description;
    if (capacity == 1) {
        counts[0] = ncg_description_count(description, key, 1, most);
        return 1;
    }
    float values[NCG_MAX_LEVEL_SCALES];
    int count = ncg_description_numbers(description, key, 1, most, values, capacity);
    bool sound = count >= 1 && count <= capacity;
    for (int i = 0; sound && i < count; i++) {
        counts[i] = (int)values[i];
        sound = values[i] == floorf(values[i]);
    }
    if (!sound) {
        ncg_description_fault(description, NEOCOG_ERROR_FORMAT, key,
                              "`%s` takes from 1 to %d whole numbers", key, capacity);
        counts[0] = count = 1;
    }
    return count;
}

int ncg_read_window_sizes(ncg_sections *self, int *sizes, int capacity)
{
    int most = self->hierarchy->planned ? NCG_MAX_SIDE : NCG_MAX_WINDOW;
    return ncg_read_counts(self, "window", most, sizes, capacity);
}

int ncg_read_spacing(ncg_sections *self, ncg_level *level, int *strides, int capacity)
{
    ncg_description *description = &self->description;
    const ncg_hierarchy *hierarchy = self->hierarchy;
    if (!hierarchy->planned && !ncg_description_has(description, "side")) {
        return ncg_read_counts(self, "stride", NCG_MAX_WINDOW, strides, capacity);
    }
    strides[0] = 1;
    level->side = ncg_description_count(description, "side", 1,
                                        hierarchy->planned ? NCG_MAX_SIDE : NCG_MAX_INPUT_SIDE);
    if (ncg_description_has(description, "stride")) {
        ncg_description_fault(description, NEOCOG_ERROR_FORMAT, "stride",
                              "`stride` and `side` both say where windows lie; keep one");
    }
    if (hierarchy->width == 0 || level[-1].scales * level[-1].groups > 1) {
        ncg_description_fault(description, NEOCOG_ERROR_FORMAT, "side",
                              "`side` needs a layer of one fixed size before it; give a `stride` "
                              "instead");
    }
    return 1;
}

static int maps_of(const ncg_sections *self, const ncg_level *level, int open_width,
                   ncg_map maps[NCG_MAX_MAPS])
{
    const ncg_hierarchy *hierarchy = self->hierarchy;
    return ncg_level_maps(hierarchy, (int)(level - hierarchy->levels),
                          hierarchy->width > 0 ? hierarchy->width : open_width, maps);
}

void ncg_check_fit(ncg_sections *self, const ncg_level *level, int window)
{
    ncg_map maps[NCG_MAX_MAPS];
    maps_of(self, level - 1, ncg_widest(self->hierarchy), maps);
    int side = NCG_MIN(maps[0].height, maps[0].width);
    if (level->side > side || (level->edge == NCG_EDGE_INSIDE && window > side)) {
        const char *key = level->side > side ? "side" : "window";
        ncg_description_fault(&self->description, NEOCOG_ERROR_FORMAT, key,
                              "`%s` is larger than the layer before, whose side is %d; make it "
                              "smaller",
                              key, side);
    }
}

const float *ncg_read_table(ncg_sections *self, const char *key, int window)
{
    ncg_description *description = &self->description;
    int count = window * window;
    float *table = NCG_TAKE(self->arena, float, count);
    const char *text = ncg_description_text(description, key);
    if (!ncg_sections_sound(self)) {
        return NULL;
    }
    if (strcmp(text, "ones") == 0 || strcmp(text, "mean") == 0) {
        for (int i = 0; i < count; i++) {
            table[i] = text[0] == 'o' ? 1 : 1 / (float)count;
        }
        return table;
    }
    int given = ncg_description_numbers(description, key, 0, 1000, table, count);
    if (given != count) {
        ncg_description_fault(description, NEOCOG_ERROR_FORMAT, key,
                              "`%s` has %d numbers and a window of %d needs %d; give that many, or "
                              "write `%s = mean` or `%s = ones`",
                              key, given, window, count, key, key);
    }
    return table;
}

float *ncg_take_weights(ncg_sections *self, const char *key, size_t count)
{
    self->weights += count;
    if (self->weights > NCG_MAX_WEIGHTS) {
        ncg_description_fault(&self->description, NEOCOG_ERROR_LIMIT, key,
                              "this makes %zu weights so far, and the limit is %d; use fewer "
                              "planes or smaller windows",
                              self->weights, NCG_MAX_WEIGHTS);
    }
    return ncg_sections_sound(self) ? NCG_TAKE(self->arena, float, count) : NULL;
}

void ncg_check_cells(ncg_sections *self, const ncg_level *level, const char *key)
{
    if (!ncg_sections_sound(self)) {
        return;
    }
    ncg_map maps[NCG_MAX_MAPS];
    size_t most = self->hierarchy->planned ? NCG_MAX_LAYER_CELLS : NCG_MAX_MAP_CELLS;
    for (int i = maps_of(self, level, self->hierarchy->height, maps); i-- > 0;) {
        if (ncg_map_cells(maps[i]) > most) {
            ncg_description_fault(&self->description, NEOCOG_ERROR_LIMIT, key,
                                  "%s has %zu cells, and the limits are %zu at one scale and %d "
                                  "weights in all; use fewer planes or smaller sizes",
                                  level->name, ncg_map_cells(maps[i]), most, NCG_MAX_WEIGHTS);
        }
    }
}

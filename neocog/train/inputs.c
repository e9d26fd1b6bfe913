/* What the learning rules share: the cells below a filter, for pictures drawn at random. */
#include <string.h>

#include "neocog/model/probe.h"
#include "neocog/train/learners.h"

enum { BATCH = 64, BATCH_CELLS = 1 << 24, MAX_CELLS_HELD = 1 << 26 };

typedef struct {
    const ncg_lesson *lesson;
    const ncg_hierarchy *hierarchy;
    int below;
    ncg_inputs *inputs;
    size_t *order, count; /* of the pictures taken */
    ncg_runner runner;    /* for a plan */
    ncg_probe probe;      /* for a graph */
    ncg_arena arena;
} gatherer;

static int start_of(const ncg_inputs *inputs, int length, int cell)
{
    return ncg_window_start(inputs->level, inputs->windows, length, cell);
}

int ncg_inputs_window(const ncg_inputs *inputs, const ncg_input_map *map, int row, int column)
{
    return ncg_inputs_offset(inputs, map, start_of(inputs, map->height, row),
                             start_of(inputs, map->width, column));
}

static int border_for(const ncg_inputs *inputs, int length, int cells)
{
    int past_end = start_of(inputs, length, cells - 1) + inputs->windows.size - length;
    return NCG_MAX(0, NCG_MAX(-start_of(inputs, length, 0), past_end));
}

/* Without its cells. */
static ncg_input_map shape_of(const ncg_inputs *inputs, ncg_map below, ncg_map own)
{
    int border = NCG_MAX(border_for(inputs, below.height, own.height),
                         border_for(inputs, below.width, own.width));
    return (ncg_input_map){.height = below.height,
                           .width = below.width,
                           .border = border,
                           .row_stride = (below.width + 2 * border) * inputs->planes,
                           .rows = own.height,
                           .columns = own.width};
}

static size_t floats_in(const ncg_input_map *map)
{
    return (size_t)(map->height + 2 * map->border) * (size_t)map->row_stride;
}

static void interleave(const ncg_inputs *inputs, const float *planes, const ncg_input_map *map)
{
    int border = inputs->level->edge == NCG_EDGE_REPEAT ? map->border : 0;
    size_t area = (size_t)map->height * map->width;
    for (int row = -border; row < map->height + border; row++) {
        for (int column = -border; column < map->width + border; column++) {
            const float *from = planes + NCG_MIN(NCG_MAX(row, 0), map->height - 1) * map->width +
                                NCG_MIN(NCG_MAX(column, 0), map->width - 1);
            float *to = map->cells + ncg_inputs_offset(inputs, map, row, column);
            for (int plane = 0; plane < inputs->planes; plane++) {
                to[plane] = from[plane * area];
            }
        }
    }
}

static neocog_picture picture_at(const gatherer *self, size_t i)
{
    return neocog_faces_picture(self->lesson->pictures, self->order[i]);
}

/* Keeps each of a picture's maps that the filter's window fits, and returns the floats that they
 * take. With no cells it only measures. */
static size_t keep_picture(gatherer *self, size_t i, const float *cells)
{
    ncg_inputs *inputs = self->inputs;
    ncg_map below[NCG_MAX_MAPS];
    ncg_map own[NCG_MAX_MAPS];
    int width = picture_at(self, i).width;
    int scales = ncg_level_maps(self->hierarchy, self->below, width, below);
    ncg_level_maps(self->hierarchy, self->below + 1, width, own);
    size_t floats = 0;
    for (size_t scale = 0, at = 0; scale < (size_t)scales; at += ncg_map_cells(below[scale++])) {
        if (ncg_map_cells(own[scale]) == 0) {
            continue;
        }
        ncg_input_map map = shape_of(inputs, below[scale], own[scale]);
        floats += floats_in(&map);
        map.cells = cells ? NCG_TAKE(&inputs->arena, float, floats_in(&map)) : NULL;
        if (map.cells) {
            map.person = neocog_faces_person(self->lesson->pictures, self->order[i]);
            interleave(inputs, cells + at, &map);
            inputs->maps[inputs->count++] = map;
        }
    }
    return floats;
}

/* The plan has a layer of V-cells before each filter's. */
static int plan_layer(const gatherer *self)
{
    return ncg_stage_filter(self->lesson->network, self->inputs->level->stage - 1)->input;
}

static neocog_status run_batch(gatherer *self, size_t first, size_t count, uint8_t *crops,
                               float *cells)
{
    neocog_context *context = self->lesson->context;
    neocog_picture batch[BATCH];
    for (size_t i = 0; i < count; i++) {
        batch[i] = picture_at(self, first + i);
    }
    if (!self->hierarchy->planned) {
        return ncg_probe_run(context, &self->probe, batch, count, cells);
    }
    for (size_t i = 0; i < count; i++) {
        memcpy(crops + i * NEOCOG_CROP_BYTES, batch[i].pixels, NEOCOG_CROP_BYTES);
    }
    return ncg_runner_cells(context, &self->runner, crops, count, plan_layer(self), cells);
}

static size_t cells_below(const gatherer *self, size_t i)
{
    return ncg_level_cells(self->hierarchy, self->below, picture_at(self, i).width);
}

static neocog_status run_all(gatherer *self, size_t most_cells)
{
    neocog_context *context = self->lesson->context;
    size_t batch = NCG_MIN(NCG_MIN(BATCH, self->count), BATCH_CELLS / most_cells + 1);
    uint8_t *crops = ncg_arena_take(&self->arena, batch, NEOCOG_CROP_BYTES);
    float *cells = NCG_TAKE(&self->arena, float, batch *most_cells);
    self->inputs->maps =
        NCG_TAKE(&self->inputs->arena, ncg_input_map, self->count * self->inputs->level->scales);
    for (size_t first = 0; first < self->count; first += batch) {
        if (self->arena.failed || self->inputs->arena.failed) {
            break;
        }
        size_t count = NCG_MIN(batch, self->count - first);
        NCG_TRY(run_batch(self, first, count, crops, cells));
        for (size_t i = first, at = 0; i < first + count; at += cells_below(self, i++)) {
            keep_picture(self, i, cells + at);
        }
        NCG_TRY(ncg_progress(context, self->hierarchy->whole ? "running pictures" : "running faces",
                             first + count, self->count));
    }
    return self->arena.failed || self->inputs->arena.failed ? ncg_fail_memory(&context->error)
                                                            : NEOCOG_OK;
}

static neocog_status gather(gatherer *self, size_t most)
{
    const ncg_lesson *lesson = self->lesson;
    ncg_error *error = &lesson->context->error;
    size_t pictures = neocog_faces_count(lesson->pictures);
    self->order = NCG_TAKE(&self->arena, size_t, pictures);
    if (!self->order) {
        return ncg_fail_memory(error);
    }
    ncg_random_order(lesson->random, self->order, pictures);
    size_t most_cells = 1;
    for (size_t held = 0; self->count < NCG_MIN(pictures, most) && held <= MAX_CELLS_HELD;) {
        most_cells = NCG_MAX(most_cells, cells_below(self, self->count));
        held += keep_picture(self, self->count++, NULL);
    }
    NCG_TRY(
        self->hierarchy->planned
            ? ncg_runner_start(lesson->context, &lesson->network->plan, self->count, &self->runner)
            : ncg_probe_open(&self->probe, self->hierarchy, self->below, error));
    return run_all(self, most_cells);
}

neocog_status ncg_inputs_gather(const ncg_lesson *lesson, size_t most, ncg_inputs *inputs)
{
    const ncg_level *level = lesson->level;
    const ncg_hierarchy *hierarchy = &lesson->network->hierarchy;
    *inputs = (ncg_inputs){level, ncg_level_windows(level, 0, 0), .planes = level[-1].planes};
    gatherer self = {lesson, hierarchy, (int)(level - hierarchy->levels) - 1, .inputs = inputs};
    neocog_status status = gather(&self, most);
    ncg_runner_stop(&self.runner);
    ncg_probe_close(&self.probe);
    ncg_arena_release(&self.arena);
    return status;
}

void ncg_store_plane(const ncg_level *level, int plane, const float *weights, size_t stride)
{
    const ncg_s_bank *bank = level->filter.banks;
    size_t inputs = (size_t)level[-1].planes;
    size_t area = (size_t)bank->window * bank->window;
    float *a = bank->a + (size_t)plane * inputs * area;
    for (size_t place = 0; place < area; place++) {
        for (size_t input = 0; input < inputs; input++) {
            a[input * area + place] = weights[(place * inputs + input) * stride];
        }
    }
}

neocog_status ncg_fail_silent(const ncg_lesson *lesson)
{
    int stage = lesson->level->stage;
    return ncg_fail(&lesson->context->error, NEOCOG_ERROR_DATA,
                    "stage %d has nothing to learn from: %s; check that the pictures show %s",
                    stage, stage == 1 ? "the pictures are blank" : "the stage before is silent",
                    lesson->network->hierarchy.whole
                        ? "something, and that no `theta` or `inhibition` is too high"
                        : "faces");
}

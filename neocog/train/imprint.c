/* Imprinting: each plane's weights are the cells in one window of the level below, at a random
 * place in a random picture. For any output but the distance they are then scaled to length 1,
 * and a distance that standardises its windows has its patches standardised alike. */
#include <math.h>
#include <stdlib.h>

#include "neocog/algebra/algebra.h"
#include "neocog/model/probe.h"
#include "neocog/train/learners.h"

/* A blank window tells nothing, so a few other places are tried. */
enum { TRIES = 8 };

typedef struct {
    neocog_context *context;
    const ncg_hierarchy *hierarchy;
    const ncg_level *level;
    ncg_random *random;
    ncg_probe probe;
    ncg_buffer cells; /* of the level below, for one picture */
    ncg_map maps[NCG_MAX_MAPS];
} imprinter;

/* The description's, or any; or failing that, the nearest finer one that the window fits. */
static int choose_scale(const imprinter *self, int window)
{
    int wanted = self->level->filter.learning.scale;
    int fitting = 0;
    while (fitting < (wanted > 0 ? wanted : self->level[-1].scales) &&
           NCG_MIN(self->maps[fitting].height, self->maps[fitting].width) >= window) {
        fitting++;
    }
    return fitting <= 1 ? 0
           : wanted > 0 ? fitting - 1
                        : (int)ncg_random_below(self->random, (size_t)fitting);
}

/* What lies past the map's edge is zero. */
static void copy_window(const imprinter *self, int window, float *patch)
{
    int scale = choose_scale(self, window);
    ncg_map map = self->maps[scale];
    const float *cells = (const float *)self->cells.data;
    for (int i = 0; i < scale; i++) {
        cells += ncg_map_cells(self->maps[i]);
    }
    int top = (int)ncg_random_below(self->random, (size_t)NCG_MAX(map.height - window + 1, 1));
    int left = (int)ncg_random_below(self->random, (size_t)NCG_MAX(map.width - window + 1, 1));
    for (int plane = 0; plane < map.planes; plane++, cells += (size_t)map.height * map.width) {
        for (int row = top; row < top + window; row++) {
            for (int column = left; column < left + window; column++) {
                bool inside = row < map.height && column < map.width;
                *patch++ = inside ? cells[(size_t)row * map.width + column] : 0;
            }
        }
    }
}

static void standardise(float *patch, size_t count, float softness)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += patch[i];
    }
    for (size_t i = 0; i < count; i++) {
        patch[i] -= (float)(sum / (double)count);
    }
    float variance = ncg_dot(patch, patch, count) / (float)count;
    ncg_scale(patch, 1 / sqrtf(variance + softness * softness), count);
}

static void imprint_plane(const imprinter *self, int plane)
{
    const ncg_s_bank *bank = self->level->filter.banks;
    for (; plane >= bank->planes; bank++) {
        plane -= bank->planes;
    }
    size_t connections = ncg_connections(self->level, bank);
    float *patch = bank->a + (size_t)plane * connections;
    for (int i = 0; i < TRIES && ncg_dot(patch, patch, connections) == 0; i++) {
        copy_window(self, bank->window, patch);
    }
    const ncg_s_cells *filter = &self->level->filter;
    if (filter->output != NCG_S_DISTANCE) {
        ncg_normalise(patch, connections);
    } else if (filter->softness > 0) {
        standardise(patch, connections, filter->softness);
    }
}

/* The pictures take turns, in a random order. */
static neocog_status imprint_all(imprinter *self, const neocog_faces *pictures, size_t *order)
{
    int below = self->probe.level;
    size_t planes = (size_t)self->level->planes;
    size_t count = NCG_MIN(pictures->count, planes);
    ncg_random_order(self->random, order, pictures->count);
    for (size_t i = 0; i < count; i++) {
        neocog_picture picture = neocog_faces_picture(pictures, order[i]);
        size_t cells = ncg_level_cells(self->hierarchy, below, picture.width);
        if (!ncg_buffer_reserve(&self->cells, cells * sizeof(float))) {
            return ncg_fail_memory(&self->context->error);
        }
        NCG_TRY(ncg_probe_run(self->context, &self->probe, &picture, 1, (float *)self->cells.data));
        ncg_level_maps(self->hierarchy, below, picture.width, self->maps);
        for (size_t plane = i; plane < planes; plane += count) {
            imprint_plane(self, (int)plane);
        }
        NCG_TRY(ncg_progress(self->context, "imprinting", i + 1, count));
    }
    return NEOCOG_OK;
}

neocog_status ncg_imprint(neocog_context *context, ncg_hierarchy *hierarchy, int level,
                          const neocog_faces *pictures, ncg_random *random)
{
    imprinter self = {context, hierarchy, &hierarchy->levels[level], .random = random};
    NCG_TRY(ncg_probe_open(&self.probe, hierarchy, level - 1, &context->error));
    size_t *order = calloc(pictures->count, sizeof *order);
    neocog_status status =
        order ? imprint_all(&self, pictures, order) : ncg_fail_memory(&context->error);
    free(order);
    ncg_buffer_release(&self.cells);
    ncg_probe_close(&self.probe);
    return status;
}

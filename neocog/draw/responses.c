#include "neocog/draw/responses.h"

#include <math.h>
#include <string.h>

/* Running 2,000 patches to show 20 would take minutes. A bank that has none of the planes keeps its
 * first. */
static void keep_only(ncg_responses *self, int count)
{
    ncg_level *level = &self->hierarchy->levels[self->level];
    ncg_s_cells *filter = &level->filter;
    float *b = NCG_TAKE(&self->arena, float, count);
    float *theta = NCG_TAKE(&self->arena, float, count);
    level->planes = 0;
    for (int group = 0; group < filter->bank_count; group++) {
        ncg_s_bank *bank = &filter->banks[group];
        size_t connections = ncg_connections(level, bank);
        float *a = NCG_TAKE(&self->arena, float, count *connections);
        int kept = 0;
        for (ncg_plane_place *place = self->places; place < self->places + count; place++) {
            if (place->group == group && !self->arena.failed) {
                memcpy(a + kept * connections, bank->a + place->index * connections,
                       connections * sizeof *a);
                b[kept] = filter->b ? filter->b[place->index] : 0;
                theta[kept] = filter->theta ? filter->theta[place->index] : 0;
                place->index = kept++;
            }
        }
        *bank = (ncg_s_bank){bank->window, NCG_MAX(kept, 1), kept > 0 ? a : bank->a, bank->c};
        level->planes += bank->planes;
    }
    filter->b = filter->b ? b : NULL;
    filter->theta = filter->theta ? theta : NULL;
}

neocog_status ncg_responses_open(ncg_responses *responses, neocog_context *context,
                                 const neocog_model *model, int level, const int *planes, int count)
{
    *responses = (ncg_responses){.context = context, .model = model, .level = level};
    ncg_hierarchy *hierarchy = responses->hierarchy =
        ncg_arena_copy(&responses->arena, &model->network.hierarchy, 1, sizeof *hierarchy);
    responses->places = NCG_TAKE(&responses->arena, ncg_plane_place, count);
    if (responses->arena.failed) {
        return ncg_fail_memory(&context->error);
    }
    for (int i = 0; planes && i < count; i++) {
        responses->places[i] = ncg_find_plane(&hierarchy->levels[level], 0, planes[i]);
    }
    if (hierarchy->planned) {
        return NEOCOG_OK;
    }
    if (planes && ncg_level_learns(&hierarchy->levels[level])) {
        keep_only(responses, count);
    }
    hierarchy->level_count = level + 1;
    return responses->arena.failed
               ? ncg_fail_memory(&context->error)
               : ncg_probe_open(&responses->probe, hierarchy, level, &context->error);
}

void ncg_responses_close(ncg_responses *responses)
{
    ncg_probe_close(&responses->probe);
    ncg_buffer_release(&responses->cells);
    ncg_arena_release(&responses->arena);
}

neocog_status ncg_responses_run(ncg_responses *responses, neocog_picture picture)
{
    const ncg_hierarchy *hierarchy = responses->hierarchy;
    int level = responses->level;
    responses->width = picture.width;
    ncg_level_maps(hierarchy, level, picture.width, responses->maps);
    float *cells = (float *)ncg_buffer_reserve(
        &responses->cells, ncg_level_cells(hierarchy, level, picture.width) * sizeof(float));
    if (!cells) {
        return ncg_fail_memory(&responses->context->error);
    }
    if (!hierarchy->planned) {
        return ncg_probe_run(responses->context, &responses->probe, &picture, 1, cells);
    }
    /* The plan also has a layer of V-cells for each stage. */
    return neocog_activity(responses->context, responses->model,
                           (neocog_crops){.pixels = picture.pixels, .count = 1},
                           level + hierarchy->levels[level].stage, cells);
}

const float *ncg_response_map(const ncg_responses *responses, int map)
{
    const float *cells = (const float *)responses->cells.data;
    for (int i = 0; i < map; i++) {
        cells += ncg_map_cells(responses->maps[i]);
    }
    return cells;
}

ncg_best_cell ncg_find_best_cell(const ncg_responses *responses, int chosen)
{
    const ncg_level *level = &responses->hierarchy->levels[responses->level];
    ncg_plane_place place = responses->places[chosen];
    bool distances = level->filter.output == NCG_S_DISTANCE;
    ncg_cell best = {.level = responses->level, .group = place.group};
    float strongest = -INFINITY;
    for (int scale = 0; scale < level->scales; scale++) {
        int index = scale * level->groups + place.group;
        ncg_map map = responses->maps[index];
        int area = map.height * map.width;
        const float *cells = ncg_response_map(responses, index) + (size_t)place.index * area;
        for (int i = 0; i < area; i++) {
            float strength = distances ? -cells[i] : cells[i];
            if (strength > strongest && (distances || strength > 0)) {
                strongest = strength;
                best = (ncg_cell){best.level, scale, best.group, i / map.width, i % map.width};
            }
        }
    }
    return (ncg_best_cell){strongest, ncg_cell_field(responses->hierarchy, responses->width, best)};
}

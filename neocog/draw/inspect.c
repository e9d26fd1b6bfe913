/* The sheets of what a model has learned, and of how its layers answer to a picture. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "neocog/draw/inspection.h"

enum { MAX_MAPS = 256, MAX_PANEL_CELLS = 1 << 20, PATCHES_SHOWN = 12, STRIP = 100 };

/* Past the limit, which no description reaches, a panel replaces the last. */
ncg_panel *ncg_add_panel(ncg_inspection *self, const char *format, ...)
{
    self->count = NCG_MIN(self->count + 1, NCG_MAX_PANELS);
    ncg_panel *panel = memset(&self->panels[self->count - 1], 0, sizeof *panel);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(panel->title, sizeof panel->title, format, arguments);
    va_end(arguments);
    return panel;
}

const char *ncg_plane_name(const ncg_inspection *self, int level, int plane)
{
    const ncg_level *own = &self->hierarchy->levels[level];
    const ncg_readout *readout = &self->model->network.plan.readout;
    if (readout->kind == NCG_READOUT_STRONGEST && own->planes == readout->answers &&
        level >= self->hierarchy->level_count - 2) {
        const char *name = neocog_model_name(self->model, readout->owner[plane]);
        return name ? name : "nobody";
    }
    return ncg_level_learns(own) ? neocog_model_name(self->model, own->filter.owner[plane]) : NULL;
}

/* A panel of the first planes of a map, which are the first of `all`. */
static ncg_panel *add_maps(ncg_inspection *self, const char *name, ncg_map map, int all,
                           const char *what, const float *values)
{
    int most = NCG_MAX(1, NCG_MIN(MAX_MAPS, MAX_PANEL_CELLS / (map.height * map.width)));
    int count = NCG_MIN(map.planes, most);
    char planes[64] = "";
    if (all > 1) {
        snprintf(planes, sizeof planes, count < all ? "the first %d of %d planes, " : "%d planes, ",
                 count, all);
    }
    ncg_panel *panel =
        ncg_add_panel(self, "%s: %s%s%d×%d", name, planes, what, map.width, map.height);
    panel->count = count;
    panel->width = map.width;
    panel->height = map.height;
    panel->values = values;
    return panel;
}

static void name_planes(ncg_inspection *self, ncg_panel *panel, int level)
{
    panel->captions = NCG_TAKE(&self->arena, const char *, panel->count);
    for (int plane = 0; panel->captions && plane < panel->count; plane++) {
        panel->captions[plane] = ncg_plane_name(self, level, plane);
    }
}

/* A plan's layers include its V-cells, which are no level. */
static neocog_status show_plan_answers(ncg_inspection *self, neocog_picture picture)
{
    const ncg_plan *plan = &self->model->network.plan;
    for (int index = 0; index < plan->layer_count; index++) {
        const ncg_layer *layer = &plan->layers[index];
        float *cells = NCG_TAKE(&self->arena, float, ncg_layer_cells(layer));
        if (!cells) {
            return ncg_fail_memory(&self->context->error);
        }
        NCG_TRY(neocog_activity(self->context, self->model,
                                (neocog_crops){.pixels = picture.pixels, .count = 1}, index,
                                cells));
        ncg_panel *panel =
            add_maps(self, neocog_model_layer(self->model, index)->name,
                     (ncg_map){layer->planes, layer->side, layer->side}, layer->planes, "", cells);
        if (layer->kind != NCG_LAYER_INHIBITION) {
            name_planes(self, panel, index - layer->stage);
        }
    }
    return NEOCOG_OK;
}

/* Thousands of planes of one cell each are shown as rows of a single map. */
static void add_answer(ncg_inspection *self, const ncg_responses *responses, int scale)
{
    const ncg_level *level = &self->hierarchy->levels[responses->level];
    ncg_map map = responses->maps[scale * level->groups];
    float *cells = NCG_TAKE(&self->arena, float, ncg_map_cells(map) + STRIP);
    if (!cells || ncg_map_cells(map) == 0) {
        return;
    }
    memcpy(cells, ncg_response_map(responses, scale * level->groups),
           ncg_map_cells(map) * sizeof *cells);
    char name[64];
    snprintf(name, sizeof name, level->scales > 1 ? "%s, scale %d of %d" : "%s", level->name,
             scale + 1, level->scales);
    if (map.height * map.width == 1 && map.planes > STRIP) {
        add_maps(self, name, (ncg_map){1, (map.planes + STRIP - 1) / STRIP, STRIP}, 1,
                 "a cell for each plane, in rows; ", cells);
    } else {
        name_planes(self, add_maps(self, name, map, level->planes, "", cells), responses->level);
    }
}

/* The first scale and the last that has cells; of a filter of patches, only the first few. */
static neocog_status show_level_answer(ncg_inspection *self, int index, neocog_picture picture)
{
    const ncg_level *level = &self->hierarchy->levels[index];
    bool patches = ncg_level_learns(level) && level->filter.output == NCG_S_DISTANCE;
    int first[PATCHES_SHOWN];
    for (int i = 0; i < PATCHES_SHOWN; i++) {
        first[i] = i;
    }
    ncg_responses responses;
    neocog_status status =
        ncg_responses_open(&responses, self->context, self->model, index, patches ? first : NULL,
                           patches ? NCG_MIN(level->planes, PATCHES_SHOWN) : 0);
    status = status == NEOCOG_OK ? ncg_responses_run(&responses, picture) : status;
    if (status == NEOCOG_OK) {
        int last = level->scales - 1;
        while (last > 0 && ncg_map_cells(responses.maps[last * level->groups]) == 0) {
            last--;
        }
        add_answer(self, &responses, 0);
        if (last > 0) {
            add_answer(self, &responses, last);
        }
    }
    ncg_responses_close(&responses);
    return status;
}

static neocog_status show_answers(ncg_inspection *self, neocog_picture picture)
{
    if (self->hierarchy->planned) {
        return show_plan_answers(self, picture);
    }
    if (ncg_has_matches(self->model)) {
        NCG_TRY(ncg_show_matches(self, &picture));
    }
    for (int level = 0; level < self->hierarchy->level_count; level++) {
        NCG_TRY(show_level_answer(self, level, picture));
    }
    return NEOCOG_OK;
}

/* Weights on a single plane can be read as they are: the first scale's, and the last's. */
static void show_weights(ncg_inspection *self, const ncg_level *level)
{
    const ncg_s_cells *filter = &level->filter;
    for (int i = 0; i < filter->bank_count; i += NCG_MAX(filter->bank_count - 1, 1)) {
        const ncg_s_bank *bank = &filter->banks[i];
        add_maps(self, level->name, (ncg_map){bank->planes, bank->window, bank->window},
                 bank->planes,
                 ncg_level_learns(level) ? "with weights of " : "with fixed weights of ", bank->a)
            ->own_scales = true;
    }
}

static neocog_status show_features(ncg_inspection *self)
{
    bool matches = ncg_has_matches(self->model);
    for (int index = 1; index < self->hierarchy->level_count; index++) {
        const ncg_level *level = &self->hierarchy->levels[index];
        if (level->kind == NCG_LEVEL_FILTER && level[-1].planes == 1) {
            show_weights(self, level);
        }
        if (matches && index == self->hierarchy->level_count - 2) {
            NCG_TRY(ncg_show_matches(self, NULL));
        } else if (ncg_level_learns(level) ||
                   (level->kind == NCG_LEVEL_FILTER && level[-1].planes > 1)) {
            NCG_TRY(ncg_show_preferences(self, index));
        } else if (level->kind == NCG_LEVEL_MIX) {
            add_maps(self, level->name, (ncg_map){1, level->planes, level[-1].planes}, 1,
                     "for each plane a row of weights on the planes before; ", level->mix.a);
        }
    }
    return NEOCOG_OK;
}

/* It also refuses a picture of the wrong size. */
static neocog_status recognize(ncg_inspection *self, neocog_picture picture, int32_t *person,
                               neocog_candidate *best)
{
    const neocog_model *model = self->model;
    float *features = NCG_TAKE(&self->arena, float, neocog_model_features(model));
    if (!features) {
        return ncg_fail_memory(&self->context->error);
    }
    NCG_TRY(neocog_picture_activity(self->context, model, &picture, 1,
                                    neocog_model_layers(model) - 1, features));
    if (neocog_model_people(model) == 0) {
        return NEOCOG_OK;
    }
    return neocog_model_takes_crops(model)
               ? neocog_recognize(self->context, model,
                                  (neocog_crops){.pixels = picture.pixels, .count = 1}, NULL,
                                  person, best)
               : neocog_recognize_vectors(self->context, model,
                                          (neocog_vectors){.values = features, .count = 1}, NULL,
                                          person, best);
}

static neocog_status write_heading(ncg_inspection *self, const neocog_picture *picture,
                                   ncg_buffer *heading)
{
    const neocog_model *model = self->model;
    ncg_buffer_printf(heading,
                      picture ? "How the %s network answers" : "What the %s network has learned",
                      neocog_model_network(model));
    int32_t person = NEOCOG_NOBODY;
    neocog_candidate best = {0};
    NCG_TRY(picture ? recognize(self, *picture, &person, &best) : NEOCOG_OK);
    if (!picture || neocog_model_people(model) == 0) {
        return NEOCOG_OK;
    }
    ncg_buffer_printf(heading, ": %s, with a best score of %.3f",
                      person == NEOCOG_NOBODY ? "unknown" : neocog_model_name(model, person),
                      best.score);
    return NEOCOG_OK;
}

neocog_status neocog_inspect_picture(neocog_context *context, const neocog_model *model,
                                     const neocog_picture *picture, const char *path)
{
    if (!model || !path) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "neocog_inspect needs a model and a path");
    }
    if (ncg_model_face_network(model)) {
        return ncg_need_neocognitron(
            model, "be drawn layer by layer; `crop --model` shows what it sees of a face",
            &context->error);
    }
    ncg_inspection self = {context, model, .hierarchy = &model->network.hierarchy};
    self.panels = NCG_TAKE(&self.arena, ncg_panel, NCG_MAX_PANELS);
    ncg_buffer heading = {0};
    neocog_status status = write_heading(&self, picture, &heading);
    if (status == NEOCOG_OK && self.panels) {
        status = picture ? show_answers(&self, *picture) : show_features(&self);
    }
    if (status == NEOCOG_OK) {
        status = self.arena.failed || heading.failed
                     ? ncg_fail_memory(&context->error)
                     : ncg_write_sheet(context, (const char *)heading.data, self.panels, self.count,
                                       path);
    }
    ncg_buffer_release(&heading);
    ncg_arena_release(&self.arena);
    return status;
}

neocog_status neocog_inspect(neocog_context *context, const neocog_model *model,
                             const uint8_t *crop, const char *path)
{
    neocog_picture picture = {crop, NEOCOG_SIDE, NEOCOG_SIDE, 1};
    return neocog_inspect_picture(context, model, crop ? &picture : NULL, path);
}

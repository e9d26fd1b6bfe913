/* The sheets of what a model has learned, and of how its layers answer to a face. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "neocog/context/context.h"
#include "neocog/draw/sheet.h"
#include "neocog/model/model.h"

enum { MAX_MAPS = 256, MAX_MAP_SIDE = 140 };

typedef struct {
    neocog_context *context;
    const neocog_model *model;
    const ncg_plan *plan;
    ncg_arena arena;
    ncg_panel *panels;
    int count;
} inspection;

/* Where a plane stands for a person, that name; else NULL. */
static const char *const *name_planes(inspection *self, const ncg_layer *layer)
{
    const ncg_layer *last = ncg_plan_last(self->plan);
    const int32_t *owners = self->plan->readout.owner;
    if (!owners || layer->planes != self->plan->readout.answers ||
        (layer != last && layer != &self->plan->layers[last->input])) {
        return NULL;
    }
    const char **names = NCG_TAKE(&self->arena, const char *, layer->planes);
    for (int plane = 0; names && plane < layer->planes; plane++) {
        const char *name = neocog_model_name(self->model, owners[plane]);
        names[plane] = name ? name : "nobody";
    }
    return names;
}

static ncg_panel *add_panel(inspection *self, int index, int side, const char *what)
{
    const ncg_layer *layer = &self->plan->layers[index];
    ncg_panel *panel = &self->panels[self->count++];
    *panel = (ncg_panel){.count = NCG_MIN(layer->planes, MAX_MAPS),
                         .width = side,
                         .height = side,
                         .captions = name_planes(self, layer)};
    char planes[64] = "";
    if (layer->planes > 1) {
        snprintf(planes, sizeof planes,
                 layer->planes > MAX_MAPS ? "the first %d of %d planes, " : "%d planes, ",
                 panel->count, layer->planes);
    }
    snprintf(panel->title, sizeof panel->title, "%s: %s%s",
             neocog_model_layer(self->model, index)->name, planes, what);
    return panel;
}

static neocog_status add_answer(inspection *self, const uint8_t *crop, int index)
{
    const ncg_layer *layer = &self->plan->layers[index];
    float *cells = NCG_TAKE(&self->arena, float, ncg_layer_cells(layer));
    if (!cells) {
        return ncg_fail_memory(&self->context->error);
    }
    char size[32];
    snprintf(size, sizeof size, "%d×%d", layer->side, layer->side);
    add_panel(self, index, layer->side, size)->values = cells;
    return neocog_activity(self->context, self->model, (neocog_crops){.pixels = crop, .count = 1},
                           index, cells);
}

/* A plane has a window of weights on each plane before. Its map holds them side by side. */
static void add_filter(inspection *self, int index)
{
    const ncg_layer *layer = &self->plan->layers[index];
    int window = layer->window;
    int inputs = self->plan->layers[layer->input].planes;
    int columns = NCG_MIN((int)ceil(sqrt(inputs)), MAX_MAP_SIDE / window);
    int shown = NCG_MIN(inputs, columns * columns);
    int side = columns * window;
    char what[128];
    snprintf(what, sizeof what,
             inputs == 1 ? "each with %d×%d weights"
                         : "each with %d×%d weights on each of %s%d planes before, side by side",
             window, window, shown < inputs ? "the first " : "the ", shown);
    ncg_panel *panel = add_panel(self, index, side, what);
    float *maps = NCG_TAKE(&self->arena, float, (size_t)panel->count *side *side);
    for (size_t plane = 0; maps && plane < (size_t)panel->count; plane++) {
        const float *a = layer->filter.a + plane * inputs * window * window;
        for (int row = 0; row < shown * window; row++, a += window) {
            int input = row / window;
            size_t y = plane * side + input / columns * window + row % window;
            memcpy(maps + y * side + input % columns * window, a, window * sizeof *a);
        }
    }
    panel->values = maps;
    panel->own_scales = true;
}

static void add_features(inspection *self, int index)
{
    const ncg_layer *layer = &self->plan->layers[index];
    if (ncg_layer_has_s_cells(layer)) {
        add_filter(self, index);
    } else if (ncg_layer_is_linear(layer)) {
        ncg_panel *panel = add_panel(self, index, 0, "each a row of weights on the planes before");
        panel->count = 1;
        panel->width = self->plan->layers[layer->input].planes;
        panel->height = layer->planes;
        panel->values = layer->filter.a;
    }
}

static neocog_status write_heading(inspection *self, const uint8_t *crop, ncg_buffer *heading)
{
    const neocog_model *model = self->model;
    ncg_buffer_printf(heading,
                      crop ? "How the %s network answers" : "What the %s network has learned",
                      neocog_model_network(model));
    if (!crop || neocog_model_people(model) == 0) {
        return NEOCOG_OK;
    }
    int32_t person;
    neocog_candidate best;
    NCG_TRY(neocog_recognize(self->context, model, (neocog_crops){.pixels = crop, .count = 1}, NULL,
                             &person, &best));
    ncg_buffer_printf(heading, ": %s, with a best score of %.3f",
                      person == NEOCOG_NOBODY ? "unknown" : neocog_model_name(model, person),
                      best.score);
    return NEOCOG_OK;
}

neocog_status neocog_inspect(neocog_context *context, const neocog_model *model,
                             const uint8_t *crop, const char *path)
{
    if (!model || !path) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "neocog_inspect needs a model and a path");
    }
    NCG_TRY(ncg_need_neocognitron(
        model, "be drawn layer by layer; `crop --model` shows what it sees of a face",
        &context->error));
    inspection self = {.context = context, .model = model, .plan = &model->network.plan};
    self.panels = NCG_TAKE(&self.arena, ncg_panel, self.plan->layer_count);
    ncg_buffer heading = {0};
    neocog_status status = write_heading(&self, crop, &heading);
    for (int index = 0; status == NEOCOG_OK && self.panels && index < self.plan->layer_count;
         index++) {
        if (crop) {
            status = add_answer(&self, crop, index);
        } else {
            add_features(&self, index);
        }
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

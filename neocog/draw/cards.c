#include "neocog/draw/cards.h"

#include <math.h>
#include <stdio.h>

#include "base/random.h"
#include "neocog/algebra/algebra.h"

enum { FIRST_CARDS = 24, WINDOWS = 4 };
enum { TILE = 54, TILE_GAP = 2, CARD = (1 + WINDOWS) * (TILE + TILE_GAP), BAR = 4 }; /* pixels */

static const ncg_colour OUTSIDE = {176, 184, 196};

void ncg_study_training_pictures(ncg_study *self)
{
    const neocog_faces *faces = self->sheet->model->pictures;
    size_t all = neocog_faces_count(faces);
    self->picture_count = NCG_MIN(all, NCG_STUDY_PICTURES);
    /* A set's classes may come in turn, so a fixed step could meet only one of them. */
    ncg_random random = {0};
    for (size_t i = 0; i < self->picture_count; i++) {
        size_t first = i * all / self->picture_count;
        size_t index =
            first + ncg_random_below(&random, (i + 1) * all / self->picture_count - first);
        self->pictures[i] = neocog_faces_picture(faces, index);
        self->classes[i] = neocog_faces_person(faces, index);
    }
}

static neocog_status search(ncg_study *self, ncg_responses *responses)
{
    for (size_t i = 0; i < self->picture_count; i++) {
        NCG_TRY(ncg_responses_run(responses, self->pictures[i]));
        for (int plane = 0; plane < self->count; plane++) {
            self->best[i * self->count + plane] = ncg_find_best_cell(responses, plane);
        }
        NCG_TRY(
            ncg_progress(self->sheet->context, "searching pictures", i + 1, self->picture_count));
    }
    return NEOCOG_OK;
}

neocog_status ncg_study_run(ncg_study *self)
{
    ncg_inspection *sheet = self->sheet;
    self->patterns = NCG_TAKE(&sheet->arena, ncg_pattern, self->count);
    self->best = NCG_TAKE(&sheet->arena, ncg_best_cell, self->picture_count * self->count);
    if (sheet->arena.failed) {
        return ncg_fail_memory(&sheet->context->error);
    }
    NCG_TRY(ncg_project(sheet->context, sheet->hierarchy, self->level, ncg_widest(sheet->hierarchy),
                        self->planes, self->count, self->patterns, &sheet->arena));
    ncg_responses responses;
    neocog_status status = ncg_responses_open(&responses, sheet->context, sheet->model, self->level,
                                              self->planes, self->count);
    status = status == NEOCOG_OK ? search(self, &responses) : status;
    ncg_responses_close(&responses);
    return status;
}

ncg_picture ncg_new_canvas(ncg_inspection *sheet, int width, int height)
{
    uint8_t *pixels = ncg_arena_take(&sheet->arena, (size_t)width * height, 3);
    ncg_picture canvas = {pixels, pixels ? width : 0, pixels ? height : 0, .channels = 3};
    ncg_fill(&canvas, (neocog_box){0, 0, width, height}, NCG_PAPER);
    return canvas;
}

void ncg_draw_part(ncg_picture *canvas, neocog_box place, neocog_picture picture, neocog_box part)
{
    int step = picture.channels == 3 ? 1 : 0;
    for (int y = 0; y < place.height; y++) {
        for (int x = 0; x < place.width; x++) {
            int row = part.y + (2 * y + 1) * part.height / (2 * place.height);
            int column = part.x + (2 * x + 1) * part.width / (2 * place.width);
            ncg_colour colour = OUTSIDE;
            if (row >= 0 && row < picture.height && column >= 0 && column < picture.width) {
                const uint8_t *pixel =
                    picture.pixels + ((size_t)row * picture.width + column) * picture.channels;
                colour = (ncg_colour){pixel[0], pixel[step], pixel[2 * step]};
            }
            ncg_fill(canvas, (neocog_box){place.x + x, place.y + y, 1, 1}, colour);
        }
    }
}

/* Mid-grey is zero. A few extreme values would leave the rest too faint, so those are cut off. */
static void draw_pattern(ncg_inspection *sheet, ncg_picture *canvas, const ncg_pattern *pattern)
{
    size_t area = (size_t)pattern->height * pattern->width;
    size_t count = area * pattern->channels;
    uint8_t *pixels = NCG_TAKE(&sheet->arena, uint8_t, count);
    if (!pixels) {
        return;
    }
    float reach = 2.5F * sqrtf(ncg_dot(pattern->values, pattern->values, count) / (float)count);
    for (size_t i = 0; i < count; i++) {
        float share = reach > 0 ? fminf(fmaxf(pattern->values[i] / reach, -1), 1) : 0;
        pixels[i % area * pattern->channels + i / area] = (uint8_t)(128 + 127 * share);
    }
    ncg_draw_part(canvas, (neocog_box){0, 0, TILE, TILE},
                  (neocog_picture){pixels, pattern->width, pattern->height, pattern->channels},
                  (neocog_box){0, 0, pattern->width, pattern->height});
}

/* The picture, among those not yet shown, where a plane is strongest; or `picture_count`. */
static size_t next_strongest(const ncg_study *self, int plane, bool *shown)
{
    size_t found = self->picture_count;
    float strongest = -INFINITY;
    for (size_t i = 0; i < self->picture_count; i++) {
        if (!shown[i] && self->best[i * self->count + plane].strength > strongest) {
            strongest = self->best[i * self->count + plane].strength;
            found = i;
        }
    }
    shown[found] = true;
    return found;
}

static ncg_picture draw_card(const ncg_study *self, int plane, const ncg_colour *bar)
{
    ncg_picture card = ncg_new_canvas(self->sheet, self->picture_count > 0 ? CARD : 2 * TILE,
                                      TILE + (bar ? BAR : 0));
    draw_pattern(self->sheet, &card, &self->patterns[plane]);
    bool shown[NCG_STUDY_PICTURES + 1] = {0};
    for (int tile = 1; tile <= WINDOWS; tile++) {
        size_t i = next_strongest(self, plane, shown);
        if (i < self->picture_count) {
            ncg_draw_part(&card, (neocog_box){tile * (TILE + TILE_GAP), 0, TILE, TILE},
                          self->pictures[i], self->best[i * self->count + plane].field);
        }
    }
    if (bar) {
        ncg_fill(&card, (neocog_box){0, TILE, CARD - TILE_GAP, BAR}, *bar);
    }
    return card;
}

void ncg_add_picture(ncg_panel *panel, ncg_picture picture, const char *caption)
{
    if (panel->pictures && panel->captions) {
        panel->pictures[panel->count] = picture;
        panel->captions[panel->count++] = caption;
    }
}

ncg_panel *ncg_make_room(ncg_inspection *sheet, ncg_panel *panel, int count, const char *legend)
{
    panel->pictures = NCG_TAKE(&sheet->arena, ncg_picture, count);
    panel->captions = NCG_TAKE(&sheet->arena, const char *, count);
    panel->legend = legend;
    return panel;
}

void ncg_add_card(const ncg_study *self, ncg_panel *panel, int plane, const ncg_colour *bar)
{
    const char *name = ncg_plane_name(self->sheet, self->level, self->planes[plane]);
    char caption[NCG_TITLE_BYTES];
    snprintf(caption, sizeof caption, "%d%s%.100s", self->planes[plane] + 1, name ? ": " : "",
             name ? name : "");
    ncg_add_picture(panel, draw_card(self, plane, bar),
                    ncg_arena_string(&self->sheet->arena, caption));
}

/* Planes that learning left unused have nothing to show. The others are taken evenly. */
static int choose_planes(ncg_study *self, int most)
{
    const ncg_level *level = &self->sheet->hierarchy->levels[self->level];
    int used = level->planes;
    for (; used > 1; used--) {
        ncg_plane_place last = ncg_find_plane(level, 0, used - 1);
        size_t size = ncg_connections(level, last.bank);
        if (ncg_dot(last.bank->a + last.index * size, last.bank->a + last.index * size, size) > 0) {
            break;
        }
    }
    self->count = NCG_MIN(used, most);
    for (int i = 0; i < self->count; i++) {
        self->planes[i] = i * used / self->count;
    }
    return used;
}

neocog_status ncg_show_preferences(ncg_inspection *sheet, int level)
{
    const ncg_level *filter = &sheet->hierarchy->levels[level];
    ncg_study self = {.sheet = sheet, .level = level};
    int used = choose_planes(&self, filter->stage == 1 ? FIRST_CARDS : NCG_STUDY_PLANES);
    ncg_study_training_pictures(&self);
    NCG_TRY(ncg_study_run(&self));
    char some[32] = "";
    if (self.count < used) {
        snprintf(some, sizeof some, "%d of ", self.count);
    }
    ncg_panel *panel = ncg_add_panel(sheet, "%s: what %sits %d planes%s prefer", filter->name, some,
                                     used, used < filter->planes ? " in use" : "");
    ncg_make_room(sheet, panel, self.count,
                  self.picture_count > 0
                      ? "first the weights, projected back to the input; then the windows of the "
                        "training pictures that excite the plane most"
                      : "the weights, projected back to the input; the model keeps no pictures");
    for (int plane = 0; plane < self.count; plane++) {
        ncg_add_card(&self, panel, plane, NULL);
    }
    return NEOCOG_OK;
}

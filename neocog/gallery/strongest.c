/* The chapter's read-out: each last C-cell stands for the person whose faces it wins most often. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "neocog/gallery/readout.h"
#include "neocog/model/cells.h"

enum { BATCH = 256, NAMES_SHOWN = 10 };

/* New pictures score lower than those that the planes learned, hence the margin. */
static const float OWN_SHARE_NAMED = 0.98F;
static const float OWN_MARGIN = 0.95F;

typedef struct {
    int32_t cell, person;
} win;

typedef struct {
    neocog_context *context;
    neocog_model *model;
    ncg_extractor extractor;
    ncg_arena arena;
    ncg_matrix cells; /* the last layer, for every picture and then every background picture */
} labeller;

static neocog_status run_faces(labeller *self, const neocog_faces *faces, size_t row)
{
    for (size_t first = 0; first < faces->count; first += BATCH) {
        size_t count = NCG_MIN(BATCH, faces->count - first);
        float *cells = ncg_row(self->cells, row + first);
        NCG_TRY(ncg_model_is_graph(self->model)
                    ? ncg_features_of_set(self->context, self->model, faces, first, count, cells)
                    : ncg_extract(&self->extractor, ncg_faces_crop(faces, first), count, cells));
        NCG_TRY(ncg_progress(self->context, "enrolling", row + first + count, self->cells.rows));
    }
    return NEOCOG_OK;
}

static int compare_wins(const void *one, const void *other)
{
    const win *a = one;
    const win *b = other;
    return a->cell != b->cell ? a->cell - b->cell : a->person - b->person;
}

static void assign_owners(labeller *self, win *wins)
{
    const neocog_faces *faces = self->model->pictures;
    size_t count = 0;
    for (size_t face = 0; face < faces->count; face++) {
        const float *u = ncg_row(self->cells, face);
        size_t winner = 0;
        for (size_t cell = 1; cell < self->cells.columns; cell++) {
            winner = u[cell] > u[winner] ? cell : winner;
        }
        if (u[winner] > 0) {
            wins[count++] = (win){(int32_t)winner, neocog_faces_person(faces, face)};
        }
    }
    qsort(wins, count, sizeof *wins, compare_wins);
    for (size_t i = 0, run = 0, most = 0; i < count; i++) {
        bool same_cell = i > 0 && wins[i].cell == wins[i - 1].cell;
        run = same_cell && wins[i].person == wins[i - 1].person ? run + 1 : 1;
        most = same_cell ? most : 0;
        if (run > most) {
            most = run;
            self->model->gallery.owner[wins[i].cell] = wins[i].person;
        }
    }
}

/* A rule that learned with labels has said whose each plane is. False if there was none. */
static bool take_owners(neocog_model *model)
{
    const ncg_hierarchy *hierarchy = &model->network.hierarchy;
    const int32_t *owner = hierarchy->levels[ncg_last_filter(hierarchy)].filter.owner;
    if (!owner || owner[0] == NEOCOG_NOBODY) {
        return false;
    }
    for (size_t cell = neocog_model_features(model); cell-- > 0;) {
        model->gallery.owner[cell] = owner[ncg_plane_of_feature(hierarchy, cell)];
    }
    return true;
}

static void warn_of_people_left_out(const labeller *self, bool *has_plane)
{
    const neocog_model *model = self->model;
    for (size_t cell = 0; cell < self->cells.columns; cell++) {
        if (model->gallery.owner[cell] != NEOCOG_NOBODY) {
            has_plane[model->gallery.owner[cell]] = true;
        }
    }
    ncg_buffer names = {0};
    int missing = 0;
    for (int32_t person = 0; person < model->pictures->people; person++) {
        if (!has_plane[person] && ++missing <= NAMES_SHOWN) {
            ncg_buffer_printf(&names, "%s%s", missing > 1 ? ", " : "",
                              neocog_model_name(model, person));
        }
    }
    if (missing > 0) {
        ncg_warn(self->context,
                 "%d of %d people won no plane of the last stage and will never be named (%s%s); "
                 "use --network robust, or fewer people",
                 missing, model->pictures->people, names.data ? (const char *)names.data : "",
                 missing > NAMES_SHOWN ? ", ..." : "");
    }
    ncg_buffer_release(&names);
}

/* The strongest cell that stands for the row's person, or with `others` for anybody else. */
static float strongest(const labeller *self, size_t row, bool others)
{
    int32_t person = neocog_faces_person(self->model->pictures, row);
    const int32_t *owner = self->model->gallery.owner;
    float best = 0;
    for (size_t cell = 0; cell < self->cells.columns; cell++) {
        if (owner[cell] != NEOCOG_NOBODY && (owner[cell] != person) == others) {
            best = fmaxf(best, ncg_row(self->cells, row)[cell]);
        }
    }
    return best;
}

/* To the other people's planes, a training face is a stranger. But this network scores strangers
 * much as it scores its own people, so a strict rate leaves most of those unnamed. Unless a rate
 * was asked for, the threshold therefore stops short of their scores. */
static void set_threshold(const labeller *self, bool rate_given, float *scores)
{
    ncg_thresholds *thresholds = &self->model->thresholds;
    float rate = thresholds->false_accept;
    size_t known = self->model->pictures->count;
    size_t first = self->model->pictures->people > 1 ? 0 : known;
    size_t strangers = self->cells.rows - first;

    size_t answered = 0;
    for (size_t row = 0; row < known; row++) {
        scores[answered] = strongest(self, row, false);
        answered += scores[answered] > 0;
    }
    float lenient = OWN_MARGIN * ncg_threshold_for(scores, answered, OWN_SHARE_NAMED);
    if (strangers == 0) {
        thresholds->naming = lenient;
        snprintf(thresholds->method, NCG_METHOD_BYTES,
                 "just under the one person's own scores; a guess: add --strangers");
        return;
    }
    for (size_t i = 0; i < strangers; i++) {
        scores[i] = strongest(self, first + i, true);
    }
    float strict = fmaxf(ncg_threshold_for(scores, known - first, rate),
                         ncg_threshold_for(scores + known - first, self->cells.rows - known, rate));
    thresholds->naming = rate_given ? strict : fminf(strict, lenient);
    size_t passing = 0;
    for (size_t i = 0; i < strangers; i++) {
        passing += scores[i] > thresholds->naming;
    }
    snprintf(thresholds->method, NCG_METHOD_BYTES,
             "%s%.0f%% of %zu pictures pass as strangers on other people's planes; %s",
             thresholds->naming < strict ? "just under the people's own scores, where " : "what ",
             100.0 * (double)passing / (double)strangers, strangers,
             thresholds->naming < strict ? "--false-accept sets a stricter one"
                                         : "rough, for this network tells strangers apart poorly");
}

static neocog_status label(labeller *self, bool rate_given)
{
    neocog_model *model = self->model;
    size_t rows = model->pictures->count + model->background->count;
    self->cells = ncg_matrix_take(&self->arena, rows, neocog_model_features(model));
    win *wins = NCG_TAKE(&self->arena, win, rows);
    float *scores = NCG_TAKE(&self->arena, float, rows);
    bool *has_plane = NCG_TAKE(&self->arena, bool, model->pictures->people);
    if (self->arena.failed) {
        return ncg_fail_memory(&self->context->error);
    }
    if (!ncg_model_is_graph(model)) {
        self->extractor = ncg_model_extractor(self->context, model, rows);
    }
    NCG_TRY(run_faces(self, model->pictures, 0));
    NCG_TRY(run_faces(self, model->background, model->pictures->count));
    ncg_extractor_stop(&self->extractor);
    NCG_TRY(ncg_model_allocate_gallery(model, 0, &self->context->error));
    if (!take_owners(model)) {
        assign_owners(self, wins);
    }
    warn_of_people_left_out(self, has_plane);
    set_threshold(self, rate_given, scores);
    return NEOCOG_OK;
}

neocog_status ncg_fit_strongest(neocog_context *context, neocog_model *model, bool rate_given)
{
    labeller self = {.context = context, .model = model};
    neocog_status status = label(&self, rate_given);
    ncg_extractor_stop(&self.extractor);
    ncg_arena_release(&self.arena);
    return status;
}

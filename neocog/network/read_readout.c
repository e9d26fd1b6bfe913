/* A description's [readout]. */
#include <string.h>

#include "neocog/network/sections.h"

static void read_moves(ncg_description *description, ncg_enrolment *enrolment)
{
    enum { COLUMNS = sizeof(ncg_move) / sizeof(float) };
    float table[NCG_MAX_MOVES * COLUMNS] = {0};
    int count = ncg_description_numbers(description, "moves", -28, 28, table, NCG_COUNT(table));
    memcpy(enrolment->moves, table, sizeof table);
    bool sound = count % COLUMNS == 0 && count <= (int)NCG_COUNT(table);
    for (; sound && enrolment->move_count < count / COLUMNS; enrolment->move_count++) {
        sound = enrolment->moves[enrolment->move_count].zoom >= 0.1F;
    }
    if (!sound) {
        ncg_description_fault(description, NEOCOG_ERROR_FORMAT, "moves",
                              "`moves` takes up to %d rows of dx, dy, zoom (0.1 or more), angle, "
                              "yaw and pitch",
                              NCG_MAX_MOVES);
    }
}

static void read_views(ncg_description *description, ncg_enrolment *enrolment, bool required)
{
    if (required || ncg_description_has(description, "mirror")) {
        enrolment->mirror = ncg_description_choice(description, "mirror", "no, yes") == 1;
    }
    if (required || ncg_description_has(description, "moves")) {
        read_moves(description, enrolment);
    }
}

static void read_cosine(ncg_sections *self, ncg_enrolment *enrolment)
{
    ncg_description *description = &self->description;
    if (self->unplanned) {
        ncg_description_fault(description, NEOCOG_ERROR_FORMAT, "kind",
                              "the whitened cosine is for faces on the plan, and cannot go with "
                              "line %d; write `kind = ridge`",
                              self->unplanned->line);
    }
    enrolment->rank = ncg_description_count(description, "rank", 0, NCG_MAX_WHITENED_RANK);
    enrolment->lambda = (float)ncg_description_number(description, "lambda", 0.001, 1000);
    enrolment->ridge = (float)ncg_description_number(description, "ridge", 0.01, 1e6);
    read_views(description, enrolment, true);
}

static void read_classifier(ncg_description *description, ncg_enrolment *enrolment)
{
    read_views(description, enrolment, false);
    /* Boosting goes by the order of a feature's values alone, and has no use for this. */
    if (ncg_description_has(description, "clip")) {
        enrolment->clip = (float)ncg_description_number(description, "clip", 0.1, 1000);
    }
    if (enrolment->kind == NCG_BY_BOOSTING) {
        enrolment->rounds = ncg_description_has(description, "rounds")
                                ? ncg_description_count(description, "rounds", 1, NCG_MAX_ROUNDS)
                                : 200;
        return;
    }
    enrolment->standardise = !ncg_description_has(description, "standardise") ||
                             ncg_description_choice(description, "standardise", "no, yes") == 1;
    const char *key = enrolment->kind == NCG_BY_SVM ? "cost" : "strength";
    enrolment->strength = ncg_description_has(description, key)
                              ? (float)ncg_description_number(description, key, 1e-4, 1e6)
                              : (float)(enrolment->kind == NCG_BY_SVM);
}

static void check_features(ncg_sections *self)
{
    const ncg_hierarchy *hierarchy = self->hierarchy;
    size_t features = ncg_hierarchy_features(hierarchy);
    if (hierarchy->width == 0 &&
        ncg_level_cells(hierarchy, hierarchy->level_count - 1, 1) != features) {
        ncg_description_fault(&self->description, NEOCOG_ERROR_FORMAT, NULL,
                              "the last layer's size changes with a picture's width; pool it with "
                              "`window = all` and `scales = all`, or give [input] a `width`");
    }
    if (features > NCG_MAX_FEATURES) {
        ncg_description_fault(&self->description, NEOCOG_ERROR_LIMIT, NULL,
                              "the last layer has %zu cells and the limit is %d; use fewer planes "
                              "or a smaller side",
                              features, NCG_MAX_FEATURES);
    }
}

void ncg_read_readout(ncg_sections *self)
{
    ncg_description *description = &self->description;
    ncg_enrolment *enrolment = &self->hierarchy->enrolment;
    bool mixed = ncg_last_level(self)->kind == NCG_LEVEL_MIX;
    self->ended = true;
    enrolment->kind = (ncg_classifier_kind)ncg_description_choice(
        description, "kind",
        mixed ? "whitened-cosine" : "whitened-cosine, strongest-plane, ridge, svm, boosting");
    if (enrolment->kind == NCG_BY_COSINE) {
        read_cosine(self, enrolment);
    } else if (enrolment->kind != NCG_BY_STRONGEST_PLANE) {
        read_classifier(description, enrolment);
    }
    check_features(self);
}

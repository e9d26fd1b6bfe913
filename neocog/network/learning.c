#include "neocog/network/learning.h"

#include <string.h>

enum { MAX_WHITENED_CONNECTIONS = 5000, MAX_SAMPLED_VALUES = 1 << 27 };

bool ncg_learning_needs_graph(const ncg_description_entry *entry)
{
    if (strcmp(entry->key, "learning") != 0) {
        return strcmp(entry->key, "learning-theta") == 0;
    }
    return strcmp(entry->value, "imprint") == 0 || strcmp(entry->value, "competition") == 0;
}

static void read_seed_cells(ncg_description *description, ncg_learner learner, ncg_seed_cells *rule)
{
    rule->rate = (float)ncg_description_number(description, "rate", 0.01, 1e6);
    rule->centre_only = ncg_description_choice(description, "columns", "all, centre") == 1;
    if (!learner.has_theta) {
        rule->active = (float)ncg_description_number(description, "active", 0.001, 1);
    }
}

static void read_competition(ncg_description *description, ncg_learner learner, bool whitened,
                             ncg_competition *rule)
{
    rule->samples = ncg_description_count(description, "samples", 1, 1000000);
    rule->rounds = ncg_description_count(description, "rounds", 0, 1000);
    if (whitened) {
        rule->ridge = (float)ncg_description_number(description, "ridge", 0.001, 1000);
    }
    if ((whitened && learner.connections > MAX_WHITENED_CONNECTIONS) ||
        learner.connections * (size_t)rule->samples > MAX_SAMPLED_VALUES) {
        ncg_description_fault(description, NEOCOG_ERROR_LIMIT, "samples",
                              "each cell has %zu connections, and this rule's limits are %d%s, and "
                              "%d for connections × samples; use a smaller window or fewer samples",
                              learner.connections, MAX_WHITENED_CONNECTIONS,
                              whitened ? "" : " with a `ridge`", MAX_SAMPLED_VALUES);
    }
}

static void read_growth(ncg_description *description, ncg_learning *learning)
{
    learning->grows = ncg_description_has(description, "learning-theta");
    if (learning->grows) {
        learning->theta =
            (float)ncg_description_number(description, "learning-theta", 0.001, 0.999);
    }
}

/* A layer of one scale needs no `scale`. */
static int read_scale(ncg_description *description, ncg_learner learner)
{
    if (learner.scales == 1 && !ncg_description_has(description, "scale")) {
        return 1;
    }
    return strcmp(ncg_description_text(description, "scale"), "all") == 0
               ? 0
               : ncg_description_count(description, "scale", 1, learner.scales);
}

/* So that changing one word turns a rule off. */
static void skip_rules(ncg_description *description)
{
    static const char *const keys[] = {"samples", "rounds",         "ridge",
                                       "labels",  "learning-theta", "scale"};
    for (size_t i = 0; i < NCG_COUNT(keys); i++) {
        ncg_description_skip(description, keys[i]);
    }
}

/* The rules that suit each output. */
static ncg_rule_kind read_kind(ncg_description *description, ncg_learner learner)
{
    static const char *const names[] = {[NCG_LEARN_NOTHING] = "none",
                                        [NCG_LEARN_SEED_CELLS] = "seed-cells",
                                        [NCG_LEARN_WHITENED_WINDOWS] = "whitened-windows",
                                        [NCG_LEARN_COMPETITION] = "competition",
                                        [NCG_LEARN_IMPRINT] = "imprint"};
    ncg_description_choice(description, "learning",
                           strcmp(learner.output, "divisive") == 0 ? "seed-cells"
                           : strcmp(learner.output, "distance") == 0
                               ? "imprint, none"
                               : "whitened-windows, none, imprint, competition");
    const char *name = ncg_description_text(description, "learning");
    size_t kind = NCG_COUNT(names) - 1;
    while (kind > 0 && strcmp(name, names[kind]) != 0) {
        kind--;
    }
    return (ncg_rule_kind)kind;
}

void ncg_read_learning(ncg_description *description, ncg_learner learner, ncg_learning *learning)
{
    learning->kind = read_kind(description, learner);
    switch (learning->kind) {
    case NCG_LEARN_SEED_CELLS:
        read_seed_cells(description, learner, &learning->seed_cells);
        read_growth(description, learning);
        break;
    case NCG_LEARN_WHITENED_WINDOWS:
        read_competition(description, learner, true, &learning->competition);
        break;
    case NCG_LEARN_COMPETITION:
        read_competition(description, learner, ncg_description_has(description, "ridge"),
                         &learning->competition);
        learning->competition.labels =
            ncg_description_has(description, "labels") &&
            ncg_description_choice(description, "labels", "no, yes") == 1;
        read_growth(description, learning);
        break;
    case NCG_LEARN_IMPRINT:
        learning->scale = read_scale(description, learner);
        break;
    default:
        skip_rules(description);
        break;
    }
}

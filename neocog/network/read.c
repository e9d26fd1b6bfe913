/* The order of a description's sections, whether it fits the plan, and the short sections. */
#include <math.h>
#include <string.h>

#include "neocog/network/sections.h"

static bool is_among(const char *word, const char *const *words)
{
    while (*words && strcmp(word, *words) != 0) {
        words++;
    }
    return *words != NULL;
}

static bool needs_graph(const char *section, const ncg_description_entry *entry)
{
    static const char *const keys[] = {"stride", "theta", "weights", "scales", "power", NULL};
    static const char *const values[] = {
        "repeat",  "threshold", "rectified", "absolute", "normalised", "distance", "sum",
        "maximum", "minimum",   "ridge",     "svm",      "boosting",   NULL};
    if (!entry->value) {
        return strcmp(entry->key, "input") == 0;
    }
    bool pools_otherwise = strcmp(section, "pool") == 0 && (strcmp(entry->key, "surround") == 0 ||
                                                            strcmp(entry->value, "all") == 0);
    return section[0] && (pools_otherwise || is_among(entry->key, keys) ||
                          is_among(entry->value, values) || ncg_learning_needs_graph(entry));
}

static const ncg_description_entry *first_unplanned(const ncg_description *description)
{
    const char *section = "";
    for (int i = 0; i < description->entry_count; i++) {
        const ncg_description_entry *entry = &description->entries[i];
        section = entry->value ? section : entry->key;
        if (needs_graph(section, entry)) {
            return entry;
        }
    }
    return NULL;
}

static void read_input(ncg_sections *self)
{
    ncg_description *description = &self->description;
    ncg_hierarchy *hierarchy = self->hierarchy;
    hierarchy->whole = true;
    hierarchy->height = ncg_description_count(description, "height", 1, NCG_MAX_INPUT_SIDE);
    hierarchy->width = strcmp(ncg_description_text(description, "width"), "any") == 0
                           ? 0
                           : ncg_description_count(description, "width", 1, NCG_MAX_INPUT_SIDE);
    hierarchy->levels[0].planes =
        ncg_description_choice(description, "colour", "grey, rgb") ? 3 : 1;
}

static ncg_blur read_blur(ncg_sections *self, const char *key)
{
    double sigma = ncg_description_number(&self->description, key, 0.3, NCG_MAX_BLUR_RADIUS / 3.0);
    int radius = (int)ceil(3 * sigma);
    float *taps = NCG_TAKE(self->arena, float, 2 * radius + 1);
    if (taps) {
        ncg_fill_gaussian(taps, 2 * radius + 1, -radius, 0, sigma);
    }
    return (ncg_blur){radius, taps};
}

static void read_contrast(ncg_sections *self)
{
    ncg_contrast *contrast = &ncg_add_level(self, NCG_LEVEL_CONTRAST)->contrast;
    contrast->gamma = (float)ncg_description_number(&self->description, "gamma", 0.05, 4);
    contrast->surround = read_blur(self, "surround");
    contrast->spread = read_blur(self, "spread");
    contrast->floor = (float)ncg_description_number(&self->description, "floor", 0.01, 100);
}

static void read_mix(ncg_sections *self)
{
    if (self->unplanned) {
        ncg_description_fault(&self->description, NEOCOG_ERROR_FORMAT, NULL,
                              "[mix] serves the whitened cosine, which cannot go with line %d; "
                              "remove this section, and read out with `kind = ridge`",
                              self->unplanned->line);
    }
    ncg_level *level = ncg_add_level(self, NCG_LEVEL_MIX);
    level->planes = ncg_description_count(&self->description, "planes", 1, level->planes);
    level->mix.a = ncg_take_weights(self, "planes", (size_t)level->planes * level[-1].planes);
    level->mix.ridge = (float)ncg_description_number(&self->description, "ridge", 0.001, 1000);
}

/* The sections that may follow those read so far. */
static const char *sections_allowed(const ncg_sections *self)
{
    const ncg_hierarchy *hierarchy = self->hierarchy;
    if (self->ended) {
        return "the end of the file";
    }
    switch (ncg_last_level(self)->kind) {
    case NCG_LEVEL_INPUT:
        return hierarchy->whole ? "[contrast] or [filter]" : "[input], [contrast] or [filter]";
    case NCG_LEVEL_CONTRAST:
        return "[filter]";
    case NCG_LEVEL_FILTER:
        return hierarchy->planned ? "[pool]" : "[pool], [filter] or [readout]";
    case NCG_LEVEL_POOL:
        return "[filter], [mix] or [readout]";
    default:
        return "[readout]";
    }
}

static void read_section(ncg_sections *self, const char *name)
{
    static const struct {
        const char *name;
        void (*read)(ncg_sections *self);
    } sections[] = {{"input", read_input},       {"contrast", read_contrast},
                    {"filter", ncg_read_filter}, {"pool", ncg_read_pool},
                    {"mix", read_mix},           {"readout", ncg_read_readout}};
    const char *allowed = sections_allowed(self);
    for (size_t i = 0; i < NCG_COUNT(sections); i++) {
        if (strcmp(name, sections[i].name) == 0 && strstr(allowed, name)) {
            sections[i].read(self);
            return;
        }
    }
    ncg_description_fault(&self->description, NEOCOG_ERROR_FORMAT, NULL,
                          "[%.40s] cannot stand here; what comes next must be %s", name, allowed);
}

void ncg_read_sections(ncg_sections *self)
{
    ncg_hierarchy *hierarchy = self->hierarchy;
    self->unplanned = first_unplanned(&self->description);
    hierarchy->planned = !self->unplanned;
    hierarchy->width = hierarchy->height = NEOCOG_SIDE;
    hierarchy->levels[hierarchy->level_count++] =
        (ncg_level){NCG_LEVEL_INPUT, "input", .planes = 1, .scales = 1, .groups = 1, .stride = 1};
    for (const char *name;
         ncg_sections_sound(self) && (name = ncg_description_next(&self->description));) {
        read_section(self, name);
    }
    if (!self->ended) {
        ncg_description_fault(&self->description, NEOCOG_ERROR_FORMAT, NULL,
                              "the description ends after the part that begins here; add %s",
                              sections_allowed(self));
    }
}

/* A description's [filter]: S-cells, and the V-cells that inhibit them. */
#include "neocog/network/sections.h"

static const double LEAST_THETA = 0.001, MOST_THETA = 0.999;

/* The planes are shared out evenly among the windows' sizes. */
static void read_banks(ncg_sections *self, ncg_level *level)
{
    ncg_description *description = &self->description;
    ncg_s_cells *filter = &level->filter;
    int windows[NCG_MAX_GROUPS];
    level->groups =
        ncg_read_window_sizes(self, windows, filter->output == NCG_S_DISTANCE ? NCG_MAX_GROUPS : 1);
    level->planes =
        ncg_description_count(description, "planes", level->groups,
                              self->hierarchy->planned ? NCG_MAX_PLANES : NCG_MAX_GRAPH_PLANES);
    for (; filter->bank_count < level->groups; filter->bank_count++) {
        ncg_s_bank *bank = &filter->banks[filter->bank_count];
        bank->window = windows[filter->bank_count];
        bank->planes =
            level->planes / level->groups + (filter->bank_count < level->planes % level->groups);
    }
}

static float *take_for_planes(ncg_sections *self, const ncg_level *level, float value)
{
    float *values = NCG_TAKE(self->arena, float, level->planes);
    for (int plane = 0; values && plane < level->planes; plane++) {
        values[plane] = value;
    }
    return values;
}

static void read_output(ncg_sections *self, ncg_level *level)
{
    ncg_description *description = &self->description;
    ncg_s_cells *filter = &level->filter;
    ncg_s_output output = filter->output;
    for (int i = 0; ncg_has_v_cells(output) && i < filter->bank_count; i++) {
        filter->banks[i].c = ncg_read_table(self, "c", filter->banks[i].window);
    }
    if (output == NCG_S_DIVISIVE || output == NCG_S_THRESHOLD) {
        bool learned = output == NCG_S_DIVISIVE && ncg_level_learns(level) &&
                       !ncg_description_has(description, "theta");
        double theta =
            learned ? 0.5 : ncg_description_number(description, "theta", LEAST_THETA, MOST_THETA);
        filter->theta = take_for_planes(self, level, (float)theta);
    }
    if (output == NCG_S_DIVISIVE) {
        filter->b = take_for_planes(self, level, ncg_level_learns(level) ? 0 : 1);
    }
    if (output == NCG_S_SUBTRACTIVE) {
        filter->inhibition = (float)ncg_description_number(description, "inhibition", 0, 1);
    }
    bool standardised = output == NCG_S_DISTANCE &&
                        ncg_description_has(description, "standardise") &&
                        ncg_description_choice(description, "standardise", "no, yes") == 1;
    if (output == NCG_S_SUBTRACTIVE || output == NCG_S_NORMALISED || standardised) {
        filter->softness = (float)ncg_description_number(description, "softness", 0.001, 1000);
    } else if (output == NCG_S_DISTANCE && ncg_description_has(description, "standardise")) {
        ncg_description_skip(description, "softness");
    }
}

static void read_learning(ncg_sections *self, ncg_level *level)
{
    ncg_description *description = &self->description;
    ncg_s_cells *filter = &level->filter;
    for (ncg_s_bank *bank = filter->banks; bank < filter->banks + filter->bank_count; bank++) {
        bank->a = ncg_take_weights(self, "planes", bank->planes * ncg_connections(level, bank));
    }
    filter->owner = NCG_TAKE(self->arena, int32_t, level->planes);
    for (int plane = 0; filter->owner && plane < level->planes; plane++) {
        filter->owner[plane] = NEOCOG_NOBODY;
    }
    ncg_learner learner = {.output = ncg_description_text(description, "output"),
                           .connections = ncg_connections(level, filter->banks),
                           .scales = level[-1].scales,
                           .groups = level->groups,
                           .has_theta = ncg_description_has(description, "theta"),
                           .planned = self->hierarchy->planned};
    ncg_read_learning(description, learner, &filter->learning);
}

static bool can_follow(ncg_sections *self)
{
    const ncg_level *below = ncg_last_level(self);
    if (below->stage == NCG_MAX_STAGES) {
        ncg_description_fault(&self->description, NEOCOG_ERROR_LIMIT, NULL,
                              "more stages than the limit of %d; remove some", NCG_MAX_STAGES);
    }
    if (below->groups > 1) {
        ncg_description_fault(&self->description, NEOCOG_ERROR_FORMAT, NULL,
                              "the planes before differ in size, since their windows do; give "
                              "those one `window`, or pool them with `window = all`");
    }
    ncg_check_cells(self, below, NULL);
    return ncg_sections_sound(self);
}

void ncg_read_filter(ncg_sections *self)
{
    ncg_description *description = &self->description;
    if (!can_follow(self)) {
        return;
    }
    ncg_level *level = ncg_add_level(self, NCG_LEVEL_FILTER);
    ncg_s_cells *filter = &level->filter;
    filter->output = (ncg_s_output)ncg_description_choice(description, "output", NCG_S_OUTPUTS);
    if (ncg_description_has(description, "weights")) {
        filter->source = (ncg_weight_source)ncg_description_choice(
            description, "weights", "learned, gabor, centre-surround");
    }
    (filter->source == NCG_GABOR_WEIGHTS      ? ncg_read_gabor
     : filter->source == NCG_SURROUND_WEIGHTS ? ncg_read_centre_surround
                                              : read_banks)(self, level);
    filter->most_planes = level->planes;
    level->edge =
        (ncg_edge_kind)ncg_description_choice(description, "edge", "inside, zeros, repeat");
    ncg_read_spacing(self, level, &level->stride, 1);
    if (level->side > 0 && filter->bank_count > 1) {
        ncg_description_fault(description, NEOCOG_ERROR_FORMAT, "side",
                              "`side` goes with one `window`; give a `stride` instead");
    }
    /* A patch may be larger than a small picture's maps, and its own need never be held. */
    if (filter->output != NCG_S_DISTANCE || level->side > 0) {
        ncg_check_fit(self, level, filter->banks[0].window);
        ncg_check_cells(self, level, ncg_level_learns(level) ? "planes" : NULL);
    }
    read_output(self, level);
    if (ncg_level_learns(level)) {
        read_learning(self, level);
    }
}

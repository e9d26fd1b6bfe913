/* The sections that hold the weights and the classifier of a model that runs on the graph. */
#include <math.h>

#include "neocog/store/reader.h"

/* Each plane's θ and b must be such as the equations can take. */
static void check_planes(ncg_reader *self, const ncg_level *level)
{
    const ncg_s_cells *filter = &level->filter;
    for (int plane = 0; plane < level->planes; plane++) {
        ncg_require(self, !filter->b || filter->b[plane] >= 0, "a weight-b is negative");
        ncg_require(self, !filter->theta || (filter->theta[plane] > 0 && filter->theta[plane] < 1),
                    "a theta is not between 0 and 1");
    }
}

void ncg_get_levels(ncg_reader *self, ncg_hierarchy *hierarchy)
{
    static const char bad_planes[] = "a layer has other planes than its description allows";
    for (int i = 0; i < hierarchy->level_count && !self->fault; i++) {
        const ncg_level *level = &hierarchy->levels[i];
        if (!ncg_level_learns(level)) {
            continue;
        }
        int planes = (int)ncg_get_count(self, (uint32_t)level->planes, bad_planes);
        ncg_require(self, planes == level->planes || (planes > 0 && level->groups == 1),
                    bad_planes);
        if (!self->fault && planes < level->planes) {
            ncg_keep_planes(hierarchy, i, planes);
        }
        ncg_weights arrays[NCG_MAX_LEVEL_ARRAYS];
        for (int j = 0, count = ncg_level_weights(level, arrays); j < count; j++) {
            ncg_get_floats_within(self, arrays[j].values, arrays[j].count, NCG_LARGEST_WEIGHT);
        }
        check_planes(self, level);
    }
}

static void get_stumps(ncg_reader *self, ncg_class_readout *classifier)
{
    for (size_t i = 0; i < classifier->classes * classifier->rounds && !self->fault; i++) {
        ncg_stump *stump = &classifier->stumps[i];
        stump->feature = (int32_t)ncg_get_count(self, (uint32_t)classifier->features - 1,
                                                "a stump reads a feature that is not there");
        ncg_get_floats(self, &stump->split, 1);
        ncg_get_floats(self, &stump->below, 1);
        ncg_get_floats(self, &stump->above, 1);
    }
}

void ncg_get_classifier(ncg_reader *self, ncg_class_readout *classifier)
{
    size_t features = classifier->features;
    if (classifier->kind == NCG_BY_BOOSTING) {
        get_stumps(self, classifier);
    } else if (classifier->kind == NCG_BY_STRONGEST_PLANE) {
        ncg_get_owners(self, classifier->owner, features, (int32_t)classifier->classes);
    } else {
        ncg_get_floats(self, classifier->mean, features);
        ncg_get_floats(self, classifier->deviation, features);
        ncg_get_floats(self, classifier->weights, classifier->classes * features);
        ncg_get_floats(self, classifier->bias, classifier->classes);
        for (size_t i = 0; i < features; i++) {
            ncg_require(self, classifier->deviation[i] >= 1e-9F, "a deviation is not positive");
        }
    }
}

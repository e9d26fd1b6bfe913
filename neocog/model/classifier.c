#include "neocog/model/classifier.h"

#include <math.h>
#include <string.h>

#include "neocog/algebra/algebra.h"

ncg_class_readout ncg_class_readout_new(const ncg_hierarchy *hierarchy, size_t classes,
                                        ncg_arena *arena)
{
    size_t features = ncg_hierarchy_features(hierarchy);
    ncg_class_readout made = {hierarchy->enrolment.kind, features, .classes = classes};
    if (made.kind == NCG_BY_BOOSTING) {
        made.rounds = (size_t)hierarchy->enrolment.rounds;
        made.stumps = NCG_TAKE(arena, ncg_stump, classes * made.rounds);
    } else if (made.kind == NCG_BY_STRONGEST_PLANE) {
        made.owner = NCG_TAKE(arena, int32_t, features);
        for (size_t i = 0; made.owner && i < features; i++) {
            made.owner[i] = NEOCOG_NOBODY;
        }
    } else {
        made.clip = hierarchy->enrolment.clip > 0 ? hierarchy->enrolment.clip : INFINITY;
        made.mean = NCG_TAKE(arena, float, features);
        made.deviation = NCG_TAKE(arena, float, features);
        made.weights = NCG_TAKE(arena, float, classes *features);
        made.bias = NCG_TAKE(arena, float, classes);
        for (size_t i = 0; made.deviation && i < features; i++) {
            made.deviation[i] = 1;
        }
    }
    return made;
}

void ncg_standardise(const ncg_class_readout *classifier, float *features)
{
    for (size_t i = 0; classifier->mean && i < classifier->features; i++) {
        float z = (features[i] - classifier->mean[i]) / classifier->deviation[i];
        features[i] = NCG_MAX(NCG_MIN(z, classifier->clip), -classifier->clip);
    }
}

static float margin(const ncg_class_readout *self, const float *features, size_t index)
{
    if (self->weights) {
        return self->bias[index] +
               ncg_dot(self->weights + index * self->features, features, self->features);
    }
    float sum = 0;
    const ncg_stump *stumps = self->stumps + index * self->rounds;
    for (const ncg_stump *stump = stumps; stump < stumps + self->rounds; stump++) {
        sum += features[stump->feature] > stump->split ? stump->above : stump->below;
    }
    return sum;
}

void ncg_classify(const ncg_class_readout *classifier, const float *features, float *scores)
{
    if (classifier->owner) {
        memset(scores, 0, classifier->classes * sizeof *scores);
        for (size_t i = 0; i < classifier->features; i++) {
            int32_t owner = classifier->owner[i];
            if (owner != NEOCOG_NOBODY) {
                scores[owner] = fmaxf(scores[owner], features[i]);
            }
        }
        return;
    }
    for (size_t i = 0; i < classifier->classes; i++) {
        float m = margin(classifier, features, i);
        scores[i] = classifier->kind == NCG_BY_RIDGE ? m : 0.5F + 0.5F * m / (1 + fabsf(m));
    }
}

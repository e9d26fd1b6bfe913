/* Thresholds for the cosine read-out: the score that the wanted share of held-out people exceed. A
 * few people say little about strangers at large, so it never falls below a floor. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "neocog/gallery/readout.h"

static const float FLOOR_RATE = 0.01F; /* the floors below were chosen for this rate */

/* More pictures of a person than this do not lower the floors. */
enum { ENOUGH_PICTURES = 5 };

/* The floors for galleries of up to so many people, from the smallest. */
static const struct floors {
    size_t people;
    float one_picture, enough_pictures;
    float share_of_own, most; /* of what the people's own pictures score */
} FLOORS[] = {
    {1, 0.28F, 0.25F, 0.5F, 0.30F},         {2, 0.31F, 0.25F, 0.5F, 0.30F},
    {5, 0.35F, 0.25F, 0.5F, 0.30F},         {NCG_FEW_PEOPLE - 1, 0.34F, 0.23F, 0.5F, 0.30F},
    {SIZE_MAX, 0.26F, 0.20F, 0.62F, 0.36F},
};

static int compare_floats(const void *one, const void *other)
{
    return (*(const float *)one > *(const float *)other) -
           (*(const float *)one < *(const float *)other);
}

float ncg_threshold_for(float *scores, size_t count, float rate)
{
    if (count == 0) {
        return 0;
    }
    qsort(scores, count, sizeof *scores, compare_floats);
    return scores[count - 1 - NCG_MIN((size_t)((double)rate * (double)count), count - 1)];
}

double ncg_deviations(double rate)
{
    double z = 0;
    for (int halving = 0; halving < 30; halving++) {
        double step = ldexp(8, -halving);
        z += erfc((z + step) / sqrt(2)) / 2 > rate ? step : 0;
    }
    return z;
}

float ncg_median(ncg_scores sample)
{
    return ncg_threshold_for(sample.scores, sample.count, 0.5F);
}

/* From 0, if everyone has enough pictures, to 1, if everyone has one. */
static float scarcity(const ncg_statistics *statistics)
{
    size_t missing = 0;
    for (size_t person = 0; person < statistics->enrolled; person++) {
        missing +=
            ENOUGH_PICTURES - NCG_MIN(statistics->subjects[person].pictures, ENOUGH_PICTURES);
    }
    return (float)missing / (float)((ENOUGH_PICTURES - 1) * statistics->enrolled);
}

/* The highest of three. */
static float naming_floor(const ncg_statistics *statistics, const ncg_holdout *holdout)
{
    const struct floors *floors = FLOORS;
    while (statistics->enrolled > floors->people) {
        floors++;
    }
    /* A template made of one picture holds that picture's light and pose, and so answers strangers
     * who share them. */
    float scarce = scarcity(statistics);
    float fixed = scarce * floors->one_picture + (1 - scarce) * floors->enough_pictures;
    /* A look-alike scores a good share of what the person does, and a few dozen people seldom
     * include one. Two pictures agree less than a picture does with its template. */
    float own = (1 + 0.2F * scarce) * ncg_median(holdout->own);
    float look_alike = fminf(floors->share_of_own * own, floors->most);
    /* Twenty held-out pictures cannot show what one stranger in a hundred scores, but they do show
     * the median, and the one is about twice the other. */
    float from_median = (1.6F + 0.5F * scarce) * ncg_median(holdout->enrolled);
    return fmaxf(fmaxf(fixed, look_alike), statistics->enrolled > 3 ? from_median : 0);
}

static float pair_floor(size_t people)
{
    return fmaxf(0.15F * powf((float)people, -0.2F), 0.07F);
}

static void explain(ncg_thresholds *thresholds, const ncg_holdout *holdout, float measured)
{
    size_t people = holdout->enrolled.people + holdout->background.people;
    char floor[64] = "";
    if (measured < thresholds->naming) {
        snprintf(floor, sizeof floor, "a floor against look-alikes, above the %.2f ", measured);
    }
    if (people == 0) {
        snprintf(thresholds->method, NCG_METHOD_BYTES,
                 "a fixed floor, since nobody could be held out; rough: add --strangers");
        return;
    }
    snprintf(thresholds->method, NCG_METHOD_BYTES,
             "%s%s %.3g%% of the views of %zu held-out people pass; %s", floor,
             floor[0] ? "that" : "what", 100.0 * thresholds->false_accept, people,
             people < NCG_FEW_PEOPLE ? "rough, from so few: add --strangers"
                                     : "real strangers may pass up to three times as often");
}

static float share_above(ncg_scores sample, float threshold)
{
    size_t above = 0;
    for (size_t i = 0; i < sample.count; i++) {
        above += sample.scores[i] > threshold;
    }
    return sample.count > 0 ? (float)above / (float)sample.count : NAN;
}

void ncg_set_thresholds(ncg_thresholds *thresholds, const ncg_statistics *statistics,
                        const ncg_holdout *holdout)
{
    float rate = thresholds->false_accept;
    float scale = (float)(ncg_deviations(rate) / ncg_deviations(FLOOR_RATE));
    /* Background people may be of another kind than the enrolled, and easier to tell apart. */
    float measured =
        fmaxf(ncg_threshold_for(holdout->enrolled.scores, holdout->enrolled.count, rate),
              ncg_threshold_for(holdout->background.scores, holdout->background.count, rate));
    thresholds->naming = fmaxf(measured, scale * naming_floor(statistics, holdout));
    thresholds->pairs = fmaxf(ncg_threshold_for(holdout->pairs.scores, holdout->pairs.count, rate),
                              scale * pair_floor(statistics->real));
    thresholds->named = share_above(holdout->own, thresholds->naming);
    explain(thresholds, holdout, measured);
}

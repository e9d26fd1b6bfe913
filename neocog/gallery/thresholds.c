/* Thresholds for the cosine read-out. Each fold's people are held out of a fresh fit and scored as
 * strangers, and the threshold is the score that the wanted share of them exceed. A few people say
 * little about strangers at large, so it never falls below a floor. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "neocog/gallery/readout.h"

static const float FLOOR_RATE = 0.01F; /* the floors below were chosen for this rate */

typedef struct {
    float *scores;
    size_t count, people;
} sample;

typedef struct {
    const ncg_survey *survey;
    ncg_arena arena;
    ncg_matrix probes;    /* one fold's views */
    size_t *portraits;    /* whose they are, picture by picture */
    ncg_matrix distorted; /* for those pictures that have it */
    ncg_matrix templates, scores;
    float *best;
    sample enrolled, background, pairs, own;
} examiner;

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

/* How many deviations a normal variable exceeds with that probability; 0 from one half up. */
static double deviations(double rate)
{
    double z = 0;
    for (int halving = 0; halving < 30; halving++) {
        double step = ldexp(8, -halving);
        z += erfc((z + step) / sqrt(2)) / 2 > rate ? step : 0;
    }
    return z;
}

/* A look-alike scores a good share of what the person does, and a few dozen people seldom include
 * one. So where people's own pictures agree well (`own`, a cosine), the floor rises with that; the
 * more so, the more people a stranger might resemble. */
static float naming_floor(size_t people, float own)
{
    if (people >= NCG_FEW_PEOPLE) {
        return fmaxf(0.20F, fminf(0.62F * own, 0.36F));
    }
    return fmaxf(people > NCG_FOLDS ? 0.23F : 0.25F, fminf(0.5F * own, 0.30F));
}

static float pair_floor(size_t people)
{
    return fmaxf(0.15F * powf((float)people, -0.2F), 0.07F);
}

/* Returns how many pictures the fold has. Each person's lie together. */
static size_t gather_probes(examiner *self, int fold)
{
    const ncg_survey *survey = self->survey;
    size_t features = survey->means.columns;
    size_t count = 0;
    self->distorted.rows = 0;
    for (size_t i = 0; i < survey->sampled; i++) {
        size_t person = (size_t)survey->portraits[i].person;
        if (person >= survey->real || survey->subjects[person].fold != fold) {
            continue;
        }
        for (size_t view = 0; view < survey->views; view++) {
            float *probe = ncg_row(self->probes, count * survey->views + view);
            memcpy(probe, ncg_row(survey->residuals, i * survey->views + view),
                   features * sizeof *probe);
            ncg_add_scaled(probe, 1, ncg_row(survey->means, person), features);
        }
        if (i < survey->paired) {
            memcpy(ncg_row(self->distorted, self->distorted.rows++), ncg_row(survey->distorted, i),
                   features * sizeof(float));
        }
        self->portraits[count++] = i;
    }
    self->probes.rows = count * survey->views;
    return count;
}

static size_t person_of(const examiner *self, size_t picture)
{
    return (size_t)self->survey->portraits[self->portraits[picture]].person;
}

static void score_block(examiner *self, const ncg_whitening *whitening, size_t people)
{
    ncg_matrix templates = ncg_rows(self->templates, 0, people);
    ncg_matrix scores = ncg_matrix_at(self->scores.at, self->probes.rows, people);
    ncg_make_templates(whitening, templates);
    ncg_multiply(whitening->algebra, scores, self->probes, ncg_transpose(templates));
    for (size_t probe = 0; probe < scores.rows; probe++) {
        for (size_t i = 0; i < people; i++) {
            self->best[probe] = NCG_MAX(self->best[probe], ncg_row(scores, probe)[i]);
        }
    }
}

static void score_strangers(examiner *self, const ncg_whitening *whitening, int fold)
{
    const ncg_survey *survey = self->survey;
    memset(self->best, 0, self->probes.rows * sizeof *self->best);
    size_t held = 0;
    for (size_t person = 0; person < survey->enrolled; person++) {
        if (survey->subjects[person].fold != fold) {
            memcpy(ncg_row(self->templates, held++), ncg_row(survey->means, person),
                   survey->means.columns * sizeof(float));
        }
        if (held == self->templates.rows || person + 1 == survey->enrolled) {
            score_block(self, whitening, held);
            held = 0;
        }
    }
    for (size_t probe = 0, last = SIZE_MAX; probe < self->probes.rows; probe++) {
        size_t person = person_of(self, probe / survey->views);
        sample *among = person < survey->enrolled ? &self->enrolled : &self->background;
        among->scores[among->count++] = self->best[probe];
        among->people += person != last;
        last = person;
    }
}

/* Each picture against the mean of its person's other pictures. */
static void score_own(examiner *self, size_t pictures)
{
    size_t views = self->survey->views;
    size_t features = self->probes.columns;
    float *sum = ncg_row(self->templates, 0);
    float *others = ncg_row(self->templates, 1);
    for (size_t first = 0, count; first < pictures; first += count) {
        count = self->survey->subjects[person_of(self, first)].sampled;
        if (count < 2 || person_of(self, first) >= self->survey->enrolled) {
            continue;
        }
        memset(sum, 0, features * sizeof *sum);
        for (size_t row = first * views; row < (first + count) * views; row++) {
            ncg_add_scaled(sum, 1, ncg_row(self->probes, row), features);
        }
        for (size_t picture = first; picture < first + count; picture++) {
            memcpy(others, sum, features * sizeof *sum);
            for (size_t view = 0; view < views; view++) {
                ncg_add_scaled(others, -1, ncg_row(self->probes, picture * views + view), features);
            }
            ncg_normalise(others, features);
            self->own.scores[self->own.count++] =
                ncg_dot(ncg_row(self->probes, picture * views), others, features);
        }
    }
}

static void score_pairs(examiner *self)
{
    size_t views = self->survey->views;
    for (size_t one = 0; one < self->distorted.rows; one++) {
        for (size_t other = 0; other < one; other++) {
            if (person_of(self, one) != person_of(self, other)) {
                self->pairs.scores[self->pairs.count++] = ncg_pair_score(
                    ncg_row(self->probes, one * views), ncg_row(self->distorted, one),
                    ncg_row(self->probes, other * views), ncg_row(self->distorted, other),
                    self->probes.columns);
            }
        }
    }
}

static neocog_status examine(neocog_context *context, const ncg_algebra *algebra,
                             const neocog_model *model, examiner *self)
{
    const ncg_survey *survey = self->survey;
    size_t features = survey->means.columns;
    size_t rows = survey->residuals.rows; /* a fold touches only its share of these */
    self->probes = ncg_matrix_take(&self->arena, rows, features);
    self->portraits = NCG_TAKE(&self->arena, size_t, survey->sampled);
    self->distorted = ncg_matrix_take(&self->arena, survey->paired, features);
    self->templates = ncg_matrix_take(&self->arena, NCG_WHITENING_BLOCK, features);
    self->scores = ncg_matrix_take(&self->arena, rows, NCG_WHITENING_BLOCK);
    self->best = NCG_TAKE(&self->arena, float, rows);
    self->enrolled.scores = NCG_TAKE(&self->arena, float, rows);
    self->background.scores = NCG_TAKE(&self->arena, float, rows);
    self->own.scores = NCG_TAKE(&self->arena, float, survey->sampled);
    self->pairs.scores = NCG_TAKE(&self->arena, float, survey->paired * survey->paired);
    if (self->arena.failed) {
        return ncg_fail_memory(&context->error);
    }
    for (int fold = 0; fold < NCG_FOLDS && gather_probes(self, fold) > 0; fold++) {
        NCG_TRY(ncg_progress(context, "setting the threshold", (size_t)fold, NCG_FOLDS));
        ncg_whitening whitening;
        neocog_status status = ncg_fit_without(&whitening, algebra, model, survey, fold);
        if (status == NEOCOG_OK) {
            ncg_whiten(&whitening, self->probes);
            ncg_whiten(&whitening, self->distorted);
            score_strangers(self, &whitening, fold);
            score_own(self, self->probes.rows / survey->views);
            score_pairs(self);
        }
        ncg_arena_release(&whitening.arena);
        NCG_TRY(status);
    }
    return ncg_progress(context, "setting the threshold", NCG_FOLDS, NCG_FOLDS);
}

static void explain(ncg_thresholds *thresholds, const examiner *self, float measured)
{
    size_t people = self->enrolled.people + self->background.people;
    char floor[64] = "";
    if (measured < thresholds->naming) {
        snprintf(floor, sizeof floor, "a floor against look-alikes, above the %.2f ", measured);
    }
    if (people == 0) {
        snprintf(thresholds->method, NCG_METHOD_BYTES,
                 "a fixed floor, since one person cannot be held out; rough: add --strangers");
        return;
    }
    snprintf(thresholds->method, NCG_METHOD_BYTES,
             "%s%s %.3g%% of the views of %zu held-out people pass; %s", floor,
             floor[0] ? "that" : "what", 100.0 * thresholds->false_accept, people,
             people < NCG_FEW_PEOPLE ? "rough, from so few: add --strangers"
                                     : "real strangers may pass up to three times as often");
}

neocog_status ncg_hold_out(neocog_context *context, const ncg_algebra *algebra, neocog_model *model,
                           const ncg_survey *survey)
{
    examiner self = {.survey = survey};
    neocog_status status = examine(context, algebra, model, &self);
    if (status == NEOCOG_OK) {
        ncg_thresholds *thresholds = &model->thresholds;
        float rate = thresholds->false_accept;
        float scale = (float)(deviations(rate) / deviations(FLOOR_RATE));
        /* Background people may be of another kind than the enrolled, and easier to tell apart. */
        float measured =
            fmaxf(ncg_threshold_for(self.enrolled.scores, self.enrolled.count, rate),
                  ncg_threshold_for(self.background.scores, self.background.count, rate));
        float own = ncg_threshold_for(self.own.scores, self.own.count, 0.5F);
        thresholds->naming = fmaxf(measured, scale * naming_floor(survey->enrolled, own));
        thresholds->pairs = fmaxf(ncg_threshold_for(self.pairs.scores, self.pairs.count, rate),
                                  scale * pair_floor(survey->real));
        explain(thresholds, &self, measured);
    }
    ncg_arena_release(&self.arena);
    return status;
}

#include "neocog/gallery/holdout.h"

#include <math.h>
#include <string.h>

#include "neocog/gallery/readout.h"

typedef struct {
    const ncg_statistics *statistics;
    ncg_holdout *holdout;
    ncg_arena arena;
    ncg_matrix probes;    /* one fold's views */
    size_t *portraits;    /* whose they are, picture by picture */
    ncg_matrix distorted; /* for those pictures that have it */
    ncg_matrix templates, scores;
    float *best;
} examiner;

/* Returns how many pictures the fold has. Each person's lie together. */
static size_t gather_probes(examiner *self, int fold)
{
    const ncg_statistics *statistics = self->statistics;
    size_t features = statistics->means.columns;
    size_t count = 0;
    self->distorted.rows = 0;
    for (size_t i = 0; i < statistics->sampled; i++) {
        size_t person = (size_t)statistics->portraits[i].person;
        if (person >= statistics->real || statistics->subjects[person].fold != fold) {
            continue;
        }
        for (size_t view = 0; view < statistics->views; view++) {
            float *probe = ncg_row(self->probes, count * statistics->views + view);
            memcpy(probe, ncg_row(statistics->residuals, i * statistics->views + view),
                   features * sizeof *probe);
            ncg_add_scaled(probe, 1, ncg_row(statistics->means, person), features);
        }
        if (i < statistics->paired) {
            memcpy(ncg_row(self->distorted, self->distorted.rows++),
                   ncg_row(statistics->distorted, i), features * sizeof(float));
        }
        self->portraits[count++] = i;
    }
    self->probes.rows = count * statistics->views;
    return count;
}

static size_t person_of(const examiner *self, size_t picture)
{
    return (size_t)self->statistics->portraits[self->portraits[picture]].person;
}

static ncg_resemblance *resemblance_of(const examiner *self, size_t picture)
{
    return &self->holdout->resemblances[self->portraits[picture]];
}

/* Scores the probes against the enrolled people from `first` on. */
static void score_block(examiner *self, const ncg_whitening *whitening, int fold, size_t first)
{
    const ncg_statistics *statistics = self->statistics;
    size_t people = NCG_MIN(self->templates.rows, statistics->enrolled - first);
    ncg_matrix templates = ncg_rows(self->templates, 0, people);
    ncg_matrix scores = ncg_matrix_at(self->scores.at, self->probes.rows, people);
    memcpy(templates.at, ncg_row(statistics->means, first),
           people * templates.columns * sizeof(float));
    ncg_make_templates(whitening, templates);
    ncg_multiply(whitening->algebra, scores, self->probes, ncg_transpose(templates));
    for (size_t probe = 0; probe < scores.rows; probe++) {
        size_t picture = probe / statistics->views;
        bool unmoved = probe % statistics->views == 0;
        neocog_candidate *other = &resemblance_of(self, picture)->other;
        for (size_t person = first; person < first + people; person++) {
            float score = ncg_row(scores, probe)[person - first];
            if (statistics->subjects[person].fold != fold &&
                !statistics->subjects[person].doubtful) {
                self->best[probe] = NCG_MAX(self->best[probe], score);
            }
            if (unmoved && person != person_of(self, picture) && score > other->score) {
                *other = (neocog_candidate){(int32_t)person, score};
            }
        }
    }
}

static void score_strangers(examiner *self, const ncg_whitening *whitening, int fold)
{
    const ncg_statistics *statistics = self->statistics;
    memset(self->best, 0, self->probes.rows * sizeof *self->best);
    for (size_t first = 0; first < statistics->enrolled; first += self->templates.rows) {
        score_block(self, whitening, fold, first);
    }
    for (size_t probe = 0, last = SIZE_MAX; probe < self->probes.rows; probe++) {
        size_t person = person_of(self, probe / statistics->views);
        ncg_scores *among =
            person < statistics->enrolled ? &self->holdout->enrolled : &self->holdout->background;
        among->scores[among->count++] = self->best[probe];
        among->people += person != last;
        last = person;
        if (person < statistics->enrolled) {
            size_t views = statistics->subjects[person].sampled * statistics->views;
            self->holdout->likeness[person] += self->best[probe] / (float)views;
        }
    }
}

/* Each picture against the mean of its person's other pictures. */
static void score_own(examiner *self, size_t pictures)
{
    size_t views = self->statistics->views;
    size_t features = self->probes.columns;
    ncg_scores *own = &self->holdout->own;
    float *sum = ncg_row(self->templates, 0);
    float *others = ncg_row(self->templates, 1);
    for (size_t first = 0, count; first < pictures; first += count) {
        count = self->statistics->subjects[person_of(self, first)].sampled;
        if (count < 2) {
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
            float score = ncg_dot(ncg_row(self->probes, picture * views), others, features);
            resemblance_of(self, picture)->own = score;
            if (person_of(self, picture) < self->statistics->enrolled) {
                own->scores[own->count++] = score;
            }
        }
    }
}

static void score_pairs(examiner *self)
{
    size_t views = self->statistics->views;
    ncg_scores *pairs = &self->holdout->pairs;
    for (size_t one = 0; one < self->distorted.rows; one++) {
        for (size_t other = 0; other < one; other++) {
            if (person_of(self, one) != person_of(self, other)) {
                pairs->scores[pairs->count++] = ncg_pair_score(
                    ncg_row(self->probes, one * views), ncg_row(self->distorted, one),
                    ncg_row(self->probes, other * views), ncg_row(self->distorted, other),
                    self->probes.columns);
            }
        }
    }
}

static bool allocate(examiner *self)
{
    const ncg_statistics *statistics = self->statistics;
    ncg_holdout *holdout = self->holdout;
    size_t features = statistics->means.columns;
    size_t rows = statistics->residuals.rows; /* a fold touches only its share of these */
    self->probes = ncg_matrix_take(&self->arena, rows, features);
    self->portraits = NCG_TAKE(&self->arena, size_t, statistics->sampled);
    self->distorted = ncg_matrix_take(&self->arena, statistics->paired, features);
    self->templates = ncg_matrix_take(&self->arena, NCG_WHITENING_BLOCK, features);
    self->scores = ncg_matrix_take(&self->arena, rows, NCG_WHITENING_BLOCK);
    self->best = NCG_TAKE(&self->arena, float, rows);
    holdout->enrolled.scores = NCG_TAKE(&holdout->arena, float, rows);
    holdout->background.scores = NCG_TAKE(&holdout->arena, float, rows);
    holdout->own.scores = NCG_TAKE(&holdout->arena, float, statistics->sampled);
    holdout->pairs.scores =
        NCG_TAKE(&holdout->arena, float, statistics->paired * statistics->paired);
    holdout->resemblances = NCG_TAKE(&holdout->arena, ncg_resemblance, statistics->sampled);
    holdout->likeness = NCG_TAKE(&holdout->arena, float, statistics->enrolled);
    return !self->arena.failed && !holdout->arena.failed;
}

static neocog_status examine(neocog_context *context, const ncg_algebra *algebra,
                             const neocog_model *model, examiner *self)
{
    const ncg_statistics *statistics = self->statistics;
    if (!allocate(self)) {
        return ncg_fail_memory(&context->error);
    }
    for (size_t i = 0; i < statistics->sampled; i++) {
        self->holdout->resemblances[i].other.person = NEOCOG_NOBODY;
    }
    for (size_t person = 0; person < statistics->enrolled; person++) {
        self->holdout->likeness[person] =
            statistics->subjects[person].fold == NCG_NO_FOLD ? NAN : 0;
    }
    for (int fold = 0; fold < NCG_FOLDS && gather_probes(self, fold) > 0; fold++) {
        NCG_TRY(ncg_progress(context, "setting the threshold", (size_t)fold, NCG_FOLDS));
        ncg_whitening whitening;
        neocog_status status = ncg_fit_without(&whitening, algebra, model, statistics, fold);
        if (status == NEOCOG_OK) {
            ncg_whiten(&whitening, self->probes);
            ncg_whiten(&whitening, self->distorted);
            score_strangers(self, &whitening, fold);
            score_own(self, self->probes.rows / statistics->views);
            score_pairs(self);
        }
        ncg_arena_release(&whitening.arena);
        NCG_TRY(status);
    }
    return ncg_progress(context, "setting the threshold", NCG_FOLDS, NCG_FOLDS);
}

neocog_status ncg_hold_out(neocog_context *context, const ncg_algebra *algebra,
                           const neocog_model *model, const ncg_statistics *statistics,
                           ncg_holdout *holdout)
{
    *holdout = (ncg_holdout){0};
    examiner self = {.statistics = statistics, .holdout = holdout};
    neocog_status status = examine(context, algebra, model, &self);
    ncg_arena_release(&self.arena);
    return status;
}

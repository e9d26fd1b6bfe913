/* Gentle boosting (Friedman, Hastie and Tibshirani), with y = 1 for a class and −1 for the rest.
 * Each round adds the stump f, a step in one feature, with the least Σ w·(y − f(x))², and then
 * multiplies each row's weight w by exp(−y·f(x)).
 *
 * On either side of its step the best f is Σ w·y / Σ w. So the best step has the largest sum, over
 * the two sides, of (Σ w·y)² / Σ w. */
#include <math.h>
#include <stdlib.h>

#include "neocog/gallery/classifiers.h"

enum { FEATURES_IN_TASK = 32 };

/* Marks a row whose value the next in order shares, so that no step can lie between them. */
static const uint32_t TIED = UINT32_C(1) << 31;

/* Keeps a side without weight from dividing by zero. */
static const double NO_WEIGHT = 1e-12;

typedef struct {
    double merit;
    ncg_stump stump;
} trial;

typedef struct {
    float value;
    uint32_t row;
} entry;

typedef struct {
    ncg_labelled set;
    size_t features, tasks;
    uint32_t *sorted; /* [feature][row]: the rows by rising value */
    entry *entries;   /* [worker][row], for sorting */
    double *pulls;    /* w·y for each row; the w sum to 1 */
    double total;     /* Σ w·y */
    trial *best;      /* for each task */
} booster;

static int by_value(const void *one, const void *other)
{
    const entry *a = one;
    const entry *b = other;
    return a->value != b->value ? (a->value > b->value ? 1 : -1) : a->row > b->row ? 1 : -1;
}

static void sort_feature(void *shared, size_t feature, int worker)
{
    const booster *self = shared;
    size_t count = self->set.count;
    entry *entries = self->entries + (size_t)worker * count;
    for (size_t row = 0; row < count; row++) {
        entries[row] = (entry){self->set.rows[row][feature], (uint32_t)row};
    }
    qsort(entries, count, sizeof *entries, by_value);
    for (size_t i = 0; i < count; i++) {
        bool tied = i + 1 == count || entries[i].value == entries[i + 1].value;
        self->sorted[feature * count + i] = entries[i].row | (tied ? TIED : 0);
    }
}

static void try_feature(const booster *self, size_t feature, trial *best)
{
    const uint32_t *sorted = self->sorted + feature * self->set.count;
    double weight = NO_WEIGHT;
    double pull = 0;
    for (size_t i = 0; i < self->set.count; i++) {
        double own = self->pulls[sorted[i] & ~TIED];
        weight += fabs(own);
        pull += own;
        double other_weight = 1 + 2 * NO_WEIGHT - weight;
        double other_pull = self->total - pull;
        double both = weight * other_weight;
        double merit = pull * pull * other_weight + other_pull * other_pull * weight;
        if (merit > best->merit * both && !(sorted[i] & TIED)) {
            float lower = self->set.rows[sorted[i]][feature];
            float upper = self->set.rows[sorted[i + 1] & ~TIED][feature];
            float middle = (lower + upper) / 2;
            *best = (trial){merit / both,
                            {(int32_t)feature, middle < upper ? middle : lower,
                             (float)(pull / weight), (float)(other_pull / other_weight)}};
        }
    }
}

/* It starts from the stump that has no step. */
static void try_features(void *shared, size_t task, int worker)
{
    (void)worker;
    const booster *self = shared;
    trial best = {self->total * self->total, {0, 0, (float)self->total, (float)self->total}};
    size_t end = NCG_MIN((task + 1) * FEATURES_IN_TASK, self->features);
    for (size_t feature = task * FEATURES_IN_TASK; feature < end; feature++) {
        try_feature(self, feature, &best);
    }
    self->best[task] = best;
}

static ncg_stump add_stump(booster *self, ncg_threads *threads)
{
    double sum = 0;
    for (size_t row = 0; row < self->set.count; row++) {
        sum += fabs(self->pulls[row]);
    }
    self->total = 0;
    for (size_t row = 0; row < self->set.count; row++) {
        self->pulls[row] /= sum;
        self->total += self->pulls[row];
    }
    ncg_parallel(threads, self->tasks, try_features, self);
    trial best = self->best[0];
    for (size_t task = 1; task < self->tasks; task++) {
        best = self->best[task].merit > best.merit ? self->best[task] : best;
    }
    ncg_stump stump = best.stump;
    double factors[2][2] = {{exp((double)stump.below), exp((double)stump.above)},
                            {exp(-(double)stump.below), exp(-(double)stump.above)}};
    for (size_t row = 0; row < self->set.count; row++) {
        self->pulls[row] *=
            factors[self->pulls[row] > 0][self->set.rows[row][stump.feature] > stump.split];
    }
    return stump;
}

static neocog_status boost(booster *self, neocog_context *context, ncg_class_readout *classifier)
{
    ncg_parallel(context->settings.threads, self->features, sort_feature, self);
    size_t stumps = classifier->classes * classifier->rounds;
    for (size_t i = 0; i < stumps; i++) {
        for (size_t row = 0; i % classifier->rounds == 0 && row < self->set.count; row++) {
            self->pulls[row] = self->set.classes[row] == (int32_t)(i / classifier->rounds) ? 1 : -1;
        }
        classifier->stumps[i] = add_stump(self, context->settings.threads);
        NCG_TRY(ncg_progress(context, "boosting", i + 1, stumps));
    }
    return NEOCOG_OK;
}

neocog_status ncg_fit_boosting(neocog_context *context, ncg_labelled set,
                               ncg_class_readout *classifier)
{
    ncg_arena arena = {0};
    size_t workers = (size_t)ncg_threads_count(context->settings.threads);
    booster self = {set, classifier->features,
                    .tasks = (classifier->features + FEATURES_IN_TASK - 1) / FEATURES_IN_TASK};
    self.sorted = NCG_TAKE(&arena, uint32_t, self.features * set.count);
    self.entries = NCG_TAKE(&arena, entry, workers * set.count);
    self.pulls = NCG_TAKE(&arena, double, set.count);
    self.best = NCG_TAKE(&arena, trial, self.tasks);
    neocog_status status =
        arena.failed ? ncg_fail_memory(&context->error) : boost(&self, context, classifier);
    ncg_arena_release(&arena);
    return status;
}

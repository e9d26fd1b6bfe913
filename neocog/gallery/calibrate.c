/* Holding a face network's threshold to the pictures at hand. To everyone else's templates, each
 * picture is a stranger. Relatives, children, or faces from one poor camera lie closer together
 * than the description expects, and this is where that shows. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "neocog/gallery/nearest_mean.h"
#include "neocog/gallery/readout.h"
#include "neocog/model/vectors.h"

enum {
    SAMPLE_PICTURES = 2000, /* of the enrolled: up to half of them new, the rest evenly spread */
    /* The nearest two people score as strangers for each other, in any gallery however well its
     * threshold is set. So this many more may pass than the rate allows. */
    SLACK = 2,
    MEDIAN_PEOPLE = 6, /* with fewer, one person under two names can set the median */
};

/* In deviations. A picture that passes for another person is doubted if it scores no more than the
 * first below what it does for its own, or passes by the second. It is misfiled if it scores the
 * third above what it does for its own. */
static const float AS_ALIKE = 0.25F, BEYOND_STRANGERS = 1, MISFILED = 0.5F;

typedef struct {
    size_t picture; /* among the model's pictures and then its background */
    int32_t person; /* among its people and then the background's */
    ncg_resemblance scores;
    bool witnessed; /* `scores.own` is known */
    bool doubtful;
} probe;

/* For a person's doubted pictures: whom most of them resemble, by Boyer and Moore's vote. */
typedef struct {
    int32_t other;
    size_t lead, votes, probes;
} ballot;

typedef struct {
    neocog_context *context;
    neocog_model *model;
    const ncg_means *means;
    size_t from;
    size_t count;
    probe *probes;
    float *scores;   /* [count], to sort */
    ballot *ballots; /* [people] */
} calibration;

static void score_probe(void *shared, size_t index, int worker)
{
    (void)worker;
    const calibration *self = shared;
    const neocog_model *model = self->model;
    probe *it = &self->probes[index];
    bool enrolled = it->picture < model->pictures->count;
    const neocog_faces *faces = enrolled ? model->pictures : model->background;
    size_t at = it->picture - (enrolled ? 0 : model->pictures->count);
    const float *vector = neocog_faces_vector(faces, at);
    it->person = neocog_faces_person(faces, at) + (enrolled ? 0 : model->pictures->people);
    it->scores.other = (neocog_candidate){NEOCOG_NOBODY, -1};
    for (int32_t person = 0; person < model->pictures->people; person++) {
        float score = ncg_vector_score(model, vector, person);
        if (person != it->person && score > it->scores.other.score) {
            it->scores.other = (neocog_candidate){person, score};
        }
    }
    it->witnessed = enrolled && self->means->counts[it->person] > 1;
    if (it->witnessed) {
        size_t features = self->means->sums.columns;
        float others[NCG_MAX_VECTOR];
        memcpy(others, ncg_row(self->means->sums, (size_t)it->person), features * sizeof(float));
        ncg_add_scaled(others, -1, vector, features);
        ncg_normalise(others, features);
        it->scores.own = ncg_dot(vector, others, features);
    }
}

/* Those of the enrolled or of the background that are not doubted. */
static ncg_scores gather(const calibration *self, bool enrolled)
{
    ncg_scores sample = {.scores = self->scores};
    for (const probe *it = self->probes; it < self->probes + self->count; it++) {
        if ((it->person < self->model->pictures->people) == enrolled && !it->doubtful &&
            it->scores.other.person != NEOCOG_NOBODY) {
            sample.scores[sample.count++] = it->scores.other.score;
        }
    }
    return sample;
}

/* What a picture must score for another person to be doubted at all. On pictures that suit the
 * network badly everyone scores high, which the median shows. */
static float least_score(const calibration *self)
{
    const ncg_face_network *network = ncg_model_face_network(self->model);
    double people = self->model->pictures->people;
    float least = ncg_expected_threshold(network, NCG_DESCRIBED_RATE / people);
    if (people >= MEDIAN_PEOPLE) {
        float typical = ncg_expected_threshold(network, 0.5 / people);
        least += fmaxf(ncg_median(gather(self, true)) - typical, 0);
    }
    return least;
}

static void doubt(const calibration *self)
{
    float deviation = ncg_model_face_network(self->model)->deviation;
    float least = least_score(self);
    for (probe *it = self->probes; it < self->probes + self->count; it++) {
        float other = it->scores.other.score;
        bool as_alike = it->witnessed && other > it->scores.own - AS_ALIKE * deviation;
        it->doubtful = other > least + (as_alike ? 0 : BEYOND_STRANGERS * deviation);
    }
}

static void count_votes(const calibration *self)
{
    const probe *end = self->probes + self->count;
    for (const probe *it = self->probes; it < end; it++) {
        if (it->witnessed && it->doubtful) {
            ballot *own = &self->ballots[it->person];
            own->other = own->lead == 0 ? it->scores.other.person : own->other;
            own->lead = own->other == it->scores.other.person ? own->lead + 1 : own->lead - 1;
        }
    }
    for (const probe *it = self->probes; it < end; it++) {
        if (it->witnessed) {
            ballot *own = &self->ballots[it->person];
            own->probes++;
            own->votes += it->doubtful && own->other == it->scores.other.person;
        }
    }
}

static bool is_double(const ballot *own)
{
    return own->votes > 1 && 2 * own->votes > own->probes;
}

/* To each other, one person's two names are no strangers, however little some pictures score. */
static void doubt_doubles(const calibration *self)
{
    count_votes(self);
    for (probe *it = self->probes; it < self->probes + self->count; it++) {
        int32_t other = it->scores.other.person;
        if (it->person < self->model->pictures->people && other != NEOCOG_NOBODY) {
            const ballot *own = &self->ballots[it->person];
            const ballot *theirs = &self->ballots[other];
            it->doubtful |= (is_double(own) && own->other == other) ||
                            (is_double(theirs) && theirs->other == it->person);
        }
    }
}

static void warn(const calibration *self)
{
    const neocog_model *model = self->model;
    float margin = MISFILED * ncg_model_face_network(model)->deviation;
    for (int32_t person = 0;
         self->from < model->pictures->count && person < model->pictures->people; person++) {
        const ballot *own = &self->ballots[person];
        const ballot *other = &self->ballots[own->other];
        bool told = own->other < person && is_double(other) && other->other == person;
        if (is_double(own) && !told) {
            ncg_warn_of_double(self->context, model, person, own->other);
        }
    }
    for (const probe *it = self->probes; it < self->probes + self->count; it++) {
        bool fresh =
            self->from == 0 || (it->picture >= self->from && it->picture < model->pictures->count);
        bool explained = it->witnessed && (is_double(&self->ballots[it->person]) ||
                                           it->scores.other.score < it->scores.own + margin);
        if (it->doubtful && fresh && !explained) {
            ncg_warn_of_picture(self->context, model, it->picture, it->scores.other);
        }
    }
}

static float measure(ncg_scores sample, float rate)
{
    if (sample.count <= SLACK) {
        return 0;
    }
    return ncg_threshold_for(sample.scores, sample.count, rate + SLACK / (float)sample.count);
}

static void set_thresholds(const calibration *self)
{
    ncg_thresholds *thresholds = &self->model->thresholds;
    int32_t people = self->model->pictures->people;
    float rate = thresholds->false_accept;
    float expected = thresholds->naming;
    float measured = measure(gather(self, true), rate);
    measured = fmaxf(measured, measure(gather(self, false), rate));
    int used = snprintf(thresholds->method, NCG_METHOD_BYTES,
                        "what the network's description expects %.3g%% of strangers to pass "
                        "among %d %s",
                        100.0 * rate, people, people == 1 ? "person" : "people");
    if (measured > expected) {
        thresholds->naming = measured;
        thresholds->pairs = fminf(thresholds->pairs + measured - expected, measured);
        snprintf(thresholds->method + used, NCG_METHOD_BYTES - (size_t)used,
                 " is %.3f, but these pictures score more for other people", expected);
    }
}

neocog_status ncg_calibrate(neocog_context *context, neocog_model *model, const ncg_means *means,
                            size_t from)
{
    size_t pictures = model->pictures->count;
    size_t sampled = NCG_MIN(pictures, SAMPLE_PICTURES);
    size_t fresh = from > 0 && from < pictures ? NCG_MIN(pictures - from, sampled / 2) : 0;
    calibration self = {context, model, means, from, .count = sampled + model->background->count};
    ncg_arena arena = {0};
    self.probes = NCG_TAKE(&arena, probe, self.count);
    self.scores = NCG_TAKE(&arena, float, self.count);
    self.ballots = NCG_TAKE(&arena, ballot, model->pictures->people);
    if (arena.failed) {
        ncg_arena_release(&arena);
        return ncg_fail_memory(&context->error);
    }
    size_t spread = sampled - fresh;
    for (size_t i = 0; i < self.count; i++) {
        self.probes[i].picture =
            i < spread ? i * (pictures - fresh) / spread : pictures + i - sampled;
    }
    ncg_parallel(context->settings.threads, self.count, score_probe, &self);
    doubt(&self);
    doubt_doubles(&self);
    warn(&self);
    set_thresholds(&self);
    ncg_arena_release(&arena);
    return NEOCOG_OK;
}

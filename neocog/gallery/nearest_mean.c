/* A face network's read-out. Its vectors need no whitening, which only makes them worse: a person's
 * template is the mean of their vectors, and a score is a cosine.
 *
 * Two strangers' cosine is taken to be normal, with the description's deviation d, and above its
 * threshold t once in a hundred. Among n people a stranger has n chances, so for a false-accept
 * rate r, with z the normal quantile, a person of k pictures asks for
 *
 *     t + d·(z(r/n) − z(0.01)) + AVERAGING·d·(1 − 1/k) + CROWDING·(c − the median c)
 *
 * The third term is there because a mean is nearer than one picture to everyone. In the last, c is
 * the mean cosine of the person's nearest rivals: where the network crowds known people together,
 * it puts strangers too. A model has one threshold, the least of these, and each template is
 * shortened to match. The gallery's own pictures may then raise it: see calibrate.c. */
#include <math.h>
#include <string.h>

#include "kernels/neocognitron/verdict.h"
#include "neocog/gallery/nearest_mean.h"
#include "neocog/gallery/readout.h"

static const float AVERAGING = 0.45F, CROWDING = 0.25F;

/* A threshold stays within these, so that there is a length to shorten a template to. */
static const float LEAST_THRESHOLD = 0.01F, MOST_THRESHOLD = 0.9999F;

enum { NEAREST_RIVALS = 3, MOST_RIVALS = 2048 };

static float within_bounds(float threshold)
{
    return fminf(fmaxf(threshold, LEAST_THRESHOLD), MOST_THRESHOLD);
}

float ncg_expected_threshold(const ncg_face_network *network, double rate)
{
    double deviations = ncg_deviations(rate) - ncg_deviations(NCG_DESCRIBED_RATE);
    return within_bounds(network->threshold + network->deviation * (float)deviations);
}

typedef struct {
    ncg_matrix means; /* of length 1 */
    float *crowding;
} neighbourhood;

static void measure_crowding(void *shared, size_t person, int worker)
{
    (void)worker;
    const neighbourhood *self = shared;
    float cosines[MOST_RIVALS];
    size_t count = NCG_MIN(self->means.rows, MOST_RIVALS);
    for (size_t rival = 0; rival < count; rival++) {
        cosines[rival] = rival == person
                             ? -1
                             : ncg_dot(ncg_row(self->means, person), ncg_row(self->means, rival),
                                       self->means.columns);
    }
    neocog_candidate nearest[NEAREST_RIVALS];
    ncg_best_candidates(cosines, (int)count, NEAREST_RIVALS, nearest);
    for (int i = 0; i < NEAREST_RIVALS; i++) {
        self->crowding[person] += nearest[i].score / NEAREST_RIVALS;
    }
}

/* Fills asked[people]. `scratch` is as long. */
static void ask_of_each(neocog_context *context, const neocog_model *model, ncg_matrix means,
                        const size_t *counts, float *asked, float *scratch)
{
    const ncg_face_network *network = ncg_model_face_network(model);
    size_t people = means.rows;
    if (people >= NCG_FEW_PEOPLE) {
        ncg_parallel(context->settings.threads, people, measure_crowding,
                     &(neighbourhood){means, asked});
    }
    memcpy(scratch, asked, people * sizeof *asked);
    float usual = ncg_median((ncg_scores){.scores = scratch, .count = people});
    float common = ncg_expected_threshold(network, model->thresholds.false_accept / (double)people);
    for (size_t person = 0; person < people; person++) {
        /* Bounded, for a person who is there under two names is no crowd. */
        float excess = fminf(fmaxf(asked[person] - usual, -network->deviation), network->deviation);
        float averaged = 1 - 1 / (float)counts[person];
        asked[person] =
            within_bounds(common + AVERAGING * network->deviation * averaged + CROWDING * excess);
    }
}

static neocog_status fit(neocog_context *context, neocog_model *model, size_t from,
                         ncg_arena *arena)
{
    const neocog_faces *faces = model->pictures;
    size_t people = (size_t)faces->people;
    size_t features = neocog_model_features(model);
    ncg_means gallery = {.sums = ncg_matrix_take(arena, people, features),
                         .counts = ncg_faces_counts(faces, arena)};
    float *asked = NCG_TAKE(arena, float, people);
    float *scratch = NCG_TAKE(arena, float, people);
    if (arena->failed) {
        return ncg_fail_memory(&context->error);
    }
    for (size_t i = 0; i < faces->count; i++) {
        ncg_add_scaled(ncg_row(gallery.sums, (size_t)neocog_faces_person(faces, i)), 1,
                       neocog_faces_vector(faces, i), features);
    }
    ncg_matrix templates = ncg_matrix_at(model->gallery.directions, people, features);
    memcpy(templates.at, gallery.sums.at, people * features * sizeof(float));
    ncg_normalise_rows(templates);

    ask_of_each(context, model, templates, gallery.counts, asked, scratch);
    float least = MOST_THRESHOLD;
    for (size_t person = 0; person < people; person++) {
        least = fminf(least, asked[person]);
    }
    for (size_t person = 0; person < people; person++) {
        ncg_scale(ncg_row(templates, person), least / asked[person], features);
    }
    model->thresholds.naming = least;
    return ncg_calibrate(context, model, &gallery, from);
}

neocog_status ncg_fit_nearest_mean(neocog_context *context, neocog_model *model, size_t from)
{
    NCG_TRY(ncg_model_allocate_gallery(model, 0, &context->error));
    model->thresholds.pairs =
        ncg_expected_threshold(ncg_model_face_network(model), model->thresholds.false_accept);
    if (model->pictures->people == 0) {
        return NEOCOG_OK;
    }
    ncg_arena arena = {0};
    neocog_status status = fit(context, model, from, &arena);
    ncg_arena_release(&arena);
    return status;
}

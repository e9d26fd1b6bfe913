/* People who stand apart from the rest of a gallery.
 *
 * If one person's pictures come from another camera, or have another light or framing, their
 * template holds that difference, and answers every stranger from the same source. No held-out
 * person shows it. But distortions of their pictures do, for those keep the source and change the
 * face. With d the mean score of the distortions, and z the normal quantile of the false-accept
 * rate, few such strangers score more than
 *
 *     0.08 + 0.06·z + 0.75·d
 *
 * Where d is well above the gallery's median, that becomes the person's own threshold. A model has
 * only one threshold, so their template is shortened by the ratio of the two. */
#include <math.h>

#include "neocog/gallery/readout.h"
#include "neocog/gallery/views.h"

enum {
    DISTORTIONS = 8,   /* for each person */
    BLOCK = 32,        /* people who are measured at once */
    COMPARED = 15,     /* when only some are guarded, this many others give the median */
    PAIR_PICTURES = 6, /* with fewer, two people often score nothing for each other by chance */
};

/* An ordinary person's d is at most so far above the median, or at most so high. */
static const struct {
    float margin, d;
} ORDINARY_AMONG_FEW = {0.02F, 0.22F}, ORDINARY_AMONG_MANY = {0.06F, 0.27F};
/* Past that, a person's threshold rises this much faster than d. */
static const float SLOPE = 3.3F;
/* The user is told when d's excess over the median, and the shortfall of the person's likeness to
 * the others under its median, come to this. */
static const float FAR_APART = 0.15F;
/* Two people have no median to stand out from, but from two sources they score less than this for
 * each other. */
static const float NOTHING_ALIKE = 0.05F;

typedef struct {
    neocog_context *context;
    neocog_model *model;
    const ncg_whitening *whitening;
    const ncg_holdout *holdout;
    ncg_arena arena;
    ncg_extractor extractor;
    ncg_warps distortions;
    const size_t *pictures; /* [people]: how many each has */
    size_t *places;         /* [people]: where each is among the measured, from 1; or 0 */
    size_t count;
    int32_t *measured; /* [count] */
    float *d;          /* [count] */
    uint8_t *crops;
    ncg_matrix cells, along;
    float *template;
} guard;

/* Spreads each person's distortions over their pictures. The decoys' distortions would score too
 * low, since the templates are turned away from them, so these are the next. */
static void distort(const guard *self, size_t first)
{
    const neocog_faces *faces = self->model->pictures;
    size_t seen[BLOCK] = {0};
    for (size_t i = 0; i < faces->count; i++) {
        int32_t person = neocog_faces_person(faces, i);
        size_t place = self->places[person];
        if (place <= first || place > first + BLOCK) {
            continue;
        }
        size_t slot = place - 1 - first;
        for (size_t j = 0; j < DISTORTIONS; j++) {
            if (j * self->pictures[person] / DISTORTIONS == seen[slot]) {
                ncg_warp(&self->distortions, NCG_DECOYS + j, ncg_faces_crop(faces, i),
                         self->crops + (slot * DISTORTIONS + j) * NEOCOG_CROP_BYTES);
            }
        }
        seen[slot]++;
    }
}

/* As the plan's read-out would score a row of `cells` for the person in `template`. */
static float score(const guard *self, size_t row)
{
    const float *f = ncg_row(self->cells, row);
    const float *along = ncg_row(self->along, row);
    size_t features = self->cells.columns;
    float squares = ncg_dot(f, f, features);
    float whitened = squares - ncg_dot(along, along, self->along.columns);
    return ncg_dot(f, self->template, features) /
           sqrtf(fmaxf(whitened, fmaxf(NCG_LENGTH_FLOOR * squares, 1e-20F)));
}

static neocog_status measure_block(guard *self, size_t first)
{
    size_t people = NCG_MIN(BLOCK, self->count - first);
    size_t features = self->cells.columns;
    self->cells.rows = self->along.rows = people * DISTORTIONS;
    distort(self, first);
    NCG_TRY(ncg_extract(&self->extractor, self->crops, self->cells.rows, self->cells.at));
    for (size_t row = 0; row < self->cells.rows; row++) {
        ncg_add_scaled(ncg_row(self->cells, row), -1, self->whitening->mean, features);
    }
    ncg_multiply(self->whitening->algebra, self->along, self->cells,
                 ncg_transpose(self->whitening->basis));
    for (size_t slot = 0; slot < people; slot++) {
        size_t person = (size_t)self->measured[first + slot];
        ncg_from_halves(self->template, self->model->gallery.templates + person * features,
                        features);
        float total = 0;
        for (size_t j = 0; j < DISTORTIONS; j++) {
            total += score(self, slot * DISTORTIONS + j);
        }
        self->d[first + slot] = total / DISTORTIONS;
    }
    return NEOCOG_OK;
}

/* Fewer pictures are nearer to their own distortions, so d is compared as if there were many. */
static float comparable_d(const guard *self, size_t index)
{
    float pictures = (float)self->pictures[self->measured[index]];
    return self->d[index] * pictures / (pictures + 0.5F);
}

static bool is_unlike_pair(const guard *self)
{
    const neocog_faces *faces = self->model->pictures;
    if (!self->holdout || faces->people != 2 || faces->count < PAIR_PICTURES) {
        return false;
    }
    ncg_scores scores = self->holdout->enrolled;
    return scores.people == 2 && ncg_threshold_for(scores.scores, scores.count, 0) < NOTHING_ALIKE;
}

static float highest_ordinary_d(const guard *self, float median)
{
    float many = fminf((float)(self->model->pictures->people - 1) / (NCG_FEW_PEOPLE - 1), 1);
    float few = 1 - many;
    return fmaxf(median + few * ORDINARY_AMONG_FEW.margin + many * ORDINARY_AMONG_MANY.margin,
                 few * ORDINARY_AMONG_FEW.d + many * ORDINARY_AMONG_MANY.d);
}

/* By at most `most`. */
static void raise_threshold(const guard *self, size_t index, float most)
{
    neocog_model *model = self->model;
    size_t features = self->cells.columns;
    float threshold = model->thresholds.naming;
    float z = (float)ncg_deviations(model->thresholds.false_accept);
    float own = fminf(0.08F + 0.06F * z + 0.75F * self->d[index], threshold + most);
    if (threshold > 0 && own > threshold) {
        ncg_scale_halves(model->gallery.templates + (size_t)self->measured[index] * features,
                         threshold / own, features);
    }
}

static void warn_of_person(const guard *self, int32_t person)
{
    ncg_warn(self->context,
             "the pictures of %s are unlike everyone else's (another camera, light or framing?), "
             "so strangers pictured that way may get that name; enroll other people pictured that "
             "way, or train with them as --strangers",
             neocog_model_name(self->model, person));
}

/* `scratch` has room for all who were measured. */
static void guard_first(const guard *self, size_t guarded, float *scratch)
{
    for (size_t i = 0; i < self->count; i++) {
        scratch[i] = comparable_d(self, i);
    }
    float median_d = ncg_median((ncg_scores){.scores = scratch, .count = self->count});
    const ncg_holdout *holdout = self->holdout;
    float median_likeness = holdout ? ncg_median(holdout->enrolled) : 0;
    bool unlike_pair = is_unlike_pair(self);
    for (size_t i = 0; i < guarded; i++) {
        int32_t person = self->measured[i];
        float d = comparable_d(self, i);
        float excess = d - median_d;
        float rise = SLOPE * (d - highest_ordinary_d(self, median_d));
        /* fmaxf() gives 0 for the NaN of someone who was not held out. */
        float shortfall = holdout ? fmaxf(median_likeness - holdout->likeness[person], 0) : 0;
        raise_threshold(self, i, unlike_pair ? INFINITY : rise);
        if (unlike_pair ||
            (rise > 0 && excess > ORDINARY_AMONG_MANY.margin && excess + shortfall > FAR_APART)) {
            warn_of_person(self, person);
        }
    }
}

static void choose(guard *self, int32_t person)
{
    self->measured[self->count++] = person;
    self->places[person] = self->count;
}

/* Those to be guarded come first, and it returns how many they are. */
static size_t choose_people(guard *self, const int32_t *was)
{
    int32_t people = self->model->pictures->people;
    for (int32_t person = 0; person < people; person++) {
        if (!was || was[person] == NEOCOG_NOBODY) {
            choose(self, person);
        }
    }
    size_t guarded = self->count;
    for (int32_t i = 0; guarded > 0 && i < COMPARED; i++) {
        int32_t person = i * people / COMPARED;
        if (self->places[person] == 0) {
            choose(self, person);
        }
    }
    return guarded;
}

static neocog_status guard_people(guard *self, const int32_t *was)
{
    ncg_arena *arena = &self->arena;
    size_t people = (size_t)self->model->pictures->people;
    size_t features = neocog_model_features(self->model);
    self->distortions = ncg_distortions(NCG_DECOYS + DISTORTIONS, arena);
    self->pictures = ncg_faces_counts(self->model->pictures, arena);
    self->places = NCG_TAKE(arena, size_t, people);
    self->measured = NCG_TAKE(arena, int32_t, people);
    self->d = NCG_TAKE(arena, float, people);
    self->crops = ncg_arena_take(arena, BLOCK * DISTORTIONS, NEOCOG_CROP_BYTES);
    self->cells = ncg_matrix_take(arena, BLOCK * DISTORTIONS, features);
    self->along = ncg_matrix_take(arena, BLOCK * DISTORTIONS, self->whitening->basis.rows);
    self->template = NCG_TAKE(arena, float, features);
    float *scratch = NCG_TAKE(arena, float, people);
    if (arena->failed) {
        return ncg_fail_memory(&self->context->error);
    }
    size_t guarded = choose_people(self, was);
    if (guarded == 0) {
        return NEOCOG_OK;
    }
    self->extractor = ncg_model_extractor(self->context, self->model, self->count * DISTORTIONS);
    for (size_t first = 0; first < self->count; first += BLOCK) {
        NCG_TRY(measure_block(self, first));
        NCG_TRY(ncg_progress(self->context, "checking the people",
                             NCG_MIN(first + BLOCK, self->count), self->count));
    }
    ncg_extractor_stop(&self->extractor);
    guard_first(self, guarded, scratch);
    return NEOCOG_OK;
}

neocog_status ncg_guard_outliers(neocog_context *context, neocog_model *model,
                                 const ncg_whitening *whitening, const ncg_holdout *holdout,
                                 const int32_t *was)
{
    guard self = {.context = context, .model = model, .whitening = whitening, .holdout = holdout};
    neocog_status status = model->pictures->people > 1 ? guard_people(&self, was) : NEOCOG_OK;
    ncg_extractor_stop(&self.extractor);
    ncg_arena_release(&self.arena);
    return status;
}

/* Only a sample's views are kept, so memory beyond the means does not grow with the gallery.
 *
 * A few people cannot show what faces have in common: with one, their mean is the face itself. So a
 * small gallery is joined by decoys, each a pair of one person's pictures under one distortion. */
#include "neocog/gallery/survey.h"

#include <string.h>

#include "base/random.h"
#include "neocog/gallery/batch.h"

enum {
    SAMPLE_PICTURES = 1000,
    SAMPLE_VALUES = 1 << 26,
    LEAST_QUOTA = 5, /* of a sampled person's pictures, if they have them */
    PAIRED_PICTURES = 120,
    DECOY_PICTURES = 2,
};

typedef struct {
    neocog_context *context;
    const neocog_model *model;
    const bool *doubtful;
    ncg_survey *survey;
    ncg_random random;
    ncg_runner runner;
    ncg_arena scratch;
    size_t *first;         /* [real + 1]: where each person's portraits begin in `grouped` */
    ncg_portrait *grouped; /* each person's in random order */
    size_t portrait_count;
} surveyor;

static ncg_portrait portrait_at(const neocog_model *model, size_t picture)
{
    bool enrolled = picture < model->pictures->count;
    const neocog_faces *faces = enrolled ? model->pictures : model->background;
    size_t index = picture - (enrolled ? 0 : model->pictures->count);
    int32_t person = neocog_faces_person(faces, index) + (enrolled ? 0 : model->pictures->people);
    return (ncg_portrait){ncg_faces_crop(faces, index), person, (uint32_t)picture};
}

/* Fills `kept` with the portraits that are not left out, and returns how many. */
static size_t keep_portraits(const surveyor *self, size_t count, ncg_portrait *kept)
{
    ncg_subject *subjects = self->survey->subjects;
    for (size_t person = 0; person < self->survey->real; person++) {
        subjects[person].doubtful = true;
    }
    for (size_t i = 0; i < count; i++) {
        kept[i] = portrait_at(self->model, i);
        subjects[kept[i].person].doubtful &= self->doubtful && self->doubtful[i];
    }
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        if (!self->doubtful || !self->doubtful[i] || subjects[kept[i].person].doubtful) {
            kept[left++] = kept[i];
        }
    }
    return left;
}

static neocog_status group_portraits(surveyor *self, size_t pictures)
{
    ncg_survey *survey = self->survey;
    ncg_portrait *kept = NCG_TAKE(&self->scratch, ncg_portrait, pictures);
    size_t *order = NCG_TAKE(&self->scratch, size_t, pictures);
    self->first = NCG_TAKE(&self->scratch, size_t, survey->real + 1);
    self->grouped = NCG_TAKE(&self->scratch, ncg_portrait, pictures);
    if (self->scratch.failed) {
        return ncg_fail_memory(&self->context->error);
    }
    size_t count = keep_portraits(self, pictures, kept);
    for (size_t i = 0; i < count; i++) {
        self->first[kept[i].person + 1]++;
    }
    for (size_t person = 0; person < survey->real; person++) {
        self->first[person + 1] += self->first[person];
    }
    ncg_random_order(&self->random, order, count);
    for (size_t i = 0; i < count; i++) {
        ncg_portrait portrait = kept[order[i]];
        ncg_subject *subject = &survey->subjects[portrait.person];
        self->grouped[self->first[portrait.person] + subject->pictures++] = portrait;
    }
    return NEOCOG_OK;
}

static void add_portraits(surveyor *self, size_t person, size_t from, size_t to)
{
    for (size_t i = from; i < to; i++) {
        self->survey->portraits[self->portrait_count++] = self->grouped[self->first[person] + i];
    }
}

/* People in random order, the enrolled and the background each dealt to the folds in turn. */
static neocog_status choose_sample(surveyor *self)
{
    ncg_survey *survey = self->survey;
    size_t *order = NCG_TAKE(&self->scratch, size_t, survey->real);
    if (!order) {
        return ncg_fail_memory(&self->context->error);
    }
    ncg_random_order(&self->random, order, survey->real);
    size_t room = NCG_MIN(SAMPLE_PICTURES, SAMPLE_VALUES / survey->views / survey->means.columns);
    size_t quota = NCG_MAX(LEAST_QUOTA, room / survey->real);
    size_t dealt[2] = {0, 0};
    for (size_t i = 0; i < survey->real; i++) {
        ncg_subject *subject = &survey->subjects[order[i]];
        bool enrolled = order[i] < survey->enrolled;
        subject->fold = NCG_NO_FOLD;
        if (self->portrait_count < room || (enrolled && survey->enrolled < NCG_FEW_PEOPLE)) {
            subject->sampled = NCG_MIN(subject->pictures, quota);
            add_portraits(self, order[i], 0, subject->sampled);
            /* Without the only person, there would be nobody to mistake them for. */
            if (!subject->doubtful && (!enrolled || survey->enrolled > 1)) {
                subject->fold = (int)(dealt[enrolled]++ % NCG_FOLDS);
            }
        }
    }
    survey->paired = NCG_MIN(self->portrait_count, PAIRED_PICTURES);
    return NEOCOG_OK;
}

/* A decoy is held out with the person whom it was made from. */
static neocog_status add_decoys(surveyor *self)
{
    ncg_survey *survey = self->survey;
    size_t decoys = survey->everyone - survey->real;
    ncg_warps distortions = ncg_distortions(decoys, &self->scratch);
    uint8_t *crop = ncg_arena_take(&survey->arena, decoys * DECOY_PICTURES, NEOCOG_CROP_BYTES);
    if (self->scratch.failed || !crop) {
        return ncg_fail_memory(&self->context->error);
    }
    for (size_t decoy = 0; decoy < decoys; decoy++) {
        size_t source = decoy % survey->enrolled;
        const ncg_subject *subject = &survey->subjects[source];
        survey->subjects[survey->real + decoy] = (ncg_subject){
            .fold = subject->fold, .pictures = DECOY_PICTURES, .sampled = DECOY_PICTURES};
        for (size_t i = 0; i < DECOY_PICTURES; i++, crop += NEOCOG_CROP_BYTES) {
            size_t picture = (decoy / survey->enrolled * DECOY_PICTURES + i) % subject->pictures;
            ncg_warp(&distortions, decoy, self->grouped[self->first[source] + picture].crop, crop);
            survey->portraits[self->portrait_count++] =
                (ncg_portrait){.crop = crop, .person = (int32_t)(survey->real + decoy)};
        }
    }
    return NEOCOG_OK;
}

static neocog_status measure_views(surveyor *self, ncg_batch *batch)
{
    ncg_survey *survey = self->survey;
    size_t features = survey->means.columns;
    for (size_t first = 0; first < self->portrait_count; first += batch->capacity) {
        size_t count = NCG_MIN(batch->capacity, self->portrait_count - first);
        NCG_TRY(ncg_run_batch(batch, survey->portraits + first, count));
        for (size_t i = 0; i < count; i++) {
            size_t person = (size_t)survey->portraits[first + i].person;
            ncg_add_batch_mean(batch, i, 1 / (float)survey->subjects[person].pictures,
                               ncg_row(survey->means, person));
        }
        if (first < survey->sampled) {
            memcpy(ncg_row(survey->residuals, first * survey->views), batch->features.at,
                   NCG_MIN(count, survey->sampled - first) * survey->views * features *
                       sizeof(float));
        }
        NCG_TRY(ncg_progress(self->context, "enrolling", first + count, self->portrait_count));
    }
    for (size_t row = 0; row < survey->residuals.rows; row++) {
        size_t person = (size_t)survey->portraits[row / survey->views].person;
        ncg_add_scaled(ncg_row(survey->residuals, row), -1, ncg_row(survey->means, person),
                       features);
    }
    return NEOCOG_OK;
}

static neocog_status measure_distortions(ncg_survey *survey, ncg_batch *batch)
{
    for (size_t first = 0; first < survey->paired; first += batch->capacity) {
        size_t count = NCG_MIN(batch->capacity, survey->paired - first);
        NCG_TRY(ncg_run_batch(batch, survey->portraits + first, count));
        for (size_t i = 0; i < count; i++) {
            ncg_add_batch_mean(batch, i, 1, ncg_row(survey->distorted, first + i));
        }
    }
    return NEOCOG_OK;
}

static neocog_status take(surveyor *self)
{
    neocog_context *context = self->context;
    const neocog_model *model = self->model;
    ncg_survey *survey = self->survey;
    size_t features = neocog_model_features(model);
    size_t pictures = model->pictures->count + model->background->count;
    ncg_batch views =
        ncg_make_batch(context, model, &self->runner,
                       ncg_views(&model->network.enrolment, &self->scratch), &self->scratch);
    ncg_batch distortions =
        ncg_make_batch(context, model, &self->runner,
                       ncg_distortions(NCG_PAIR_DISTORTIONS, &self->scratch), &self->scratch);
    survey->views = views.warps.count;
    survey->subjects = NCG_TAKE(&survey->arena, ncg_subject, survey->everyone);
    survey->means = ncg_matrix_take(&survey->arena, survey->everyone, features);
    survey->portraits =
        NCG_TAKE(&survey->arena, ncg_portrait, pictures + NCG_DECOYS * DECOY_PICTURES);
    if (survey->arena.failed || self->scratch.failed) {
        return ncg_fail_memory(&context->error);
    }
    NCG_TRY(group_portraits(self, pictures));
    NCG_TRY(choose_sample(self));
    NCG_TRY(add_decoys(self));
    survey->sampled = self->portrait_count;
    for (size_t person = 0; person < survey->real; person++) {
        add_portraits(self, person, survey->subjects[person].sampled,
                      survey->subjects[person].pictures);
    }
    survey->residuals = ncg_matrix_take(&survey->arena, survey->sampled * survey->views, features);
    survey->distorted = ncg_matrix_take(&survey->arena, survey->paired, features);
    if (survey->arena.failed) {
        return ncg_fail_memory(&context->error);
    }
    NCG_TRY(ncg_runner_start(context, &model->network.plan, self->portrait_count * survey->views,
                             &self->runner));
    NCG_TRY(measure_views(self, &views));
    return measure_distortions(survey, &distortions);
}

neocog_status ncg_survey_take(neocog_context *context, const neocog_model *model,
                              const bool *doubtful, ncg_survey *survey)
{
    *survey = (ncg_survey){.enrolled = (size_t)model->pictures->people};
    survey->real = survey->enrolled + (size_t)model->background->people;
    survey->everyone = survey->real + (survey->enrolled < NCG_FEW_PEOPLE ? NCG_DECOYS : 0);
    surveyor self = {.context = context,
                     .model = model,
                     .doubtful = doubtful,
                     .survey = survey,
                     .random = {model->seed}};
    neocog_status status = take(&self);
    ncg_runner_stop(&self.runner);
    ncg_arena_release(&self.scratch);
    return status;
}

neocog_status ncg_survey_person(neocog_context *context, const neocog_model *model,
                                const ncg_runner *runner, int32_t person, float *mean)
{
    ncg_arena arena = {0};
    ncg_batch batch = ncg_make_batch(context, model, runner,
                                     ncg_views(&model->network.enrolment, &arena), &arena);
    neocog_status status = arena.failed ? ncg_fail_memory(&context->error) : NEOCOG_OK;
    memset(mean, 0, batch.features.columns * sizeof *mean);
    float pictures = 0;
    for (size_t i = 0; status == NEOCOG_OK && i < model->pictures->count; i++) {
        ncg_portrait portrait = portrait_at(model, i);
        if (portrait.person == person) {
            status = ncg_run_batch(&batch, &portrait, 1);
            ncg_add_batch_mean(&batch, 0, 1, mean);
            pictures++;
        }
    }
    ncg_scale(mean, 1 / NCG_MAX(pictures, 1), batch.features.columns);
    ncg_arena_release(&arena);
    return status;
}

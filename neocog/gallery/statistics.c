/* Only a sample's views are kept, so memory beyond the means does not grow with the gallery.
 *
 * A few people cannot show what faces have in common: with one, their mean is the face itself. So a
 * small gallery is joined by decoys, each a pair of one person's pictures under one distortion. */
#include "neocog/gallery/statistics.h"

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
    ncg_statistics *statistics;
    ncg_random random;
    ncg_extractor extractor;
    ncg_arena scratch;
    size_t *first;         /* [real + 1]: where each person's portraits begin in `grouped` */
    ncg_portrait *grouped; /* each person's in random order */
    size_t portrait_count;
} gatherer;

static ncg_portrait portrait_at(const neocog_model *model, size_t picture)
{
    bool enrolled = picture < model->pictures->count;
    const neocog_faces *faces = enrolled ? model->pictures : model->background;
    size_t index = picture - (enrolled ? 0 : model->pictures->count);
    int32_t person = neocog_faces_person(faces, index) + (enrolled ? 0 : model->pictures->people);
    return (ncg_portrait){ncg_faces_crop(faces, index), person, (uint32_t)picture};
}

/* Fills `kept` with the portraits that are not left out, and returns how many. */
static size_t keep_portraits(const gatherer *self, size_t count, ncg_portrait *kept)
{
    ncg_subject *subjects = self->statistics->subjects;
    for (size_t person = 0; person < self->statistics->real; person++) {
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

static neocog_status group_portraits(gatherer *self, size_t pictures)
{
    ncg_statistics *statistics = self->statistics;
    ncg_portrait *kept = NCG_TAKE(&self->scratch, ncg_portrait, pictures);
    size_t *order = NCG_TAKE(&self->scratch, size_t, pictures);
    self->first = NCG_TAKE(&self->scratch, size_t, statistics->real + 1);
    self->grouped = NCG_TAKE(&self->scratch, ncg_portrait, pictures);
    if (self->scratch.failed) {
        return ncg_fail_memory(&self->context->error);
    }
    size_t count = keep_portraits(self, pictures, kept);
    for (size_t i = 0; i < count; i++) {
        self->first[kept[i].person + 1]++;
    }
    for (size_t person = 0; person < statistics->real; person++) {
        self->first[person + 1] += self->first[person];
    }
    ncg_random_order(&self->random, order, count);
    for (size_t i = 0; i < count; i++) {
        ncg_portrait portrait = kept[order[i]];
        ncg_subject *subject = &statistics->subjects[portrait.person];
        self->grouped[self->first[portrait.person] + subject->pictures++] = portrait;
    }
    return NEOCOG_OK;
}

static void add_portraits(gatherer *self, size_t person, size_t from, size_t to)
{
    for (size_t i = from; i < to; i++) {
        self->statistics->portraits[self->portrait_count++] =
            self->grouped[self->first[person] + i];
    }
}

/* People in random order, the enrolled and the background each dealt to the folds in turn. */
static neocog_status choose_sample(gatherer *self)
{
    ncg_statistics *statistics = self->statistics;
    size_t *order = NCG_TAKE(&self->scratch, size_t, statistics->real);
    if (!order) {
        return ncg_fail_memory(&self->context->error);
    }
    ncg_random_order(&self->random, order, statistics->real);
    size_t room =
        NCG_MIN(SAMPLE_PICTURES, SAMPLE_VALUES / statistics->views / statistics->means.columns);
    size_t quota = NCG_MAX(LEAST_QUOTA, room / statistics->real);
    size_t dealt[2] = {0, 0};
    for (size_t i = 0; i < statistics->real; i++) {
        ncg_subject *subject = &statistics->subjects[order[i]];
        bool enrolled = order[i] < statistics->enrolled;
        subject->fold = NCG_NO_FOLD;
        if (self->portrait_count < room || (enrolled && statistics->enrolled < NCG_FEW_PEOPLE)) {
            subject->sampled = NCG_MIN(subject->pictures, quota);
            add_portraits(self, order[i], 0, subject->sampled);
            /* Without the only person, there would be nobody to mistake them for. */
            if (!subject->doubtful && (!enrolled || statistics->enrolled > 1)) {
                subject->fold = (int)(dealt[enrolled]++ % NCG_FOLDS);
            }
        }
    }
    statistics->paired = NCG_MIN(self->portrait_count, PAIRED_PICTURES);
    return NEOCOG_OK;
}

/* A decoy is held out with the person whom it was made from. */
static neocog_status add_decoys(gatherer *self)
{
    ncg_statistics *statistics = self->statistics;
    size_t decoys = statistics->everyone - statistics->real;
    ncg_warps distortions = ncg_distortions(decoys, &self->scratch);
    uint8_t *crop = ncg_arena_take(&statistics->arena, decoys * DECOY_PICTURES, NEOCOG_CROP_BYTES);
    if (self->scratch.failed || !crop) {
        return ncg_fail_memory(&self->context->error);
    }
    for (size_t decoy = 0; decoy < decoys; decoy++) {
        size_t source = decoy % statistics->enrolled;
        const ncg_subject *subject = &statistics->subjects[source];
        statistics->subjects[statistics->real + decoy] = (ncg_subject){
            .fold = subject->fold, .pictures = DECOY_PICTURES, .sampled = DECOY_PICTURES};
        for (size_t i = 0; i < DECOY_PICTURES; i++, crop += NEOCOG_CROP_BYTES) {
            size_t picture =
                (decoy / statistics->enrolled * DECOY_PICTURES + i) % subject->pictures;
            ncg_warp(&distortions, decoy, self->grouped[self->first[source] + picture].crop, crop);
            statistics->portraits[self->portrait_count++] =
                (ncg_portrait){.crop = crop, .person = (int32_t)(statistics->real + decoy)};
        }
    }
    return NEOCOG_OK;
}

static neocog_status measure_views(gatherer *self, ncg_batch *batch)
{
    ncg_statistics *statistics = self->statistics;
    size_t features = statistics->means.columns;
    for (size_t first = 0; first < self->portrait_count; first += batch->capacity) {
        size_t count = NCG_MIN(batch->capacity, self->portrait_count - first);
        NCG_TRY(ncg_run_batch(batch, statistics->portraits + first, count));
        for (size_t i = 0; i < count; i++) {
            size_t person = (size_t)statistics->portraits[first + i].person;
            ncg_add_batch_mean(batch, i, 1 / (float)statistics->subjects[person].pictures,
                               ncg_row(statistics->means, person));
        }
        if (first < statistics->sampled) {
            memcpy(ncg_row(statistics->residuals, first * statistics->views), batch->features.at,
                   NCG_MIN(count, statistics->sampled - first) * statistics->views * features *
                       sizeof(float));
        }
        NCG_TRY(ncg_progress(self->context, "enrolling", first + count, self->portrait_count));
    }
    for (size_t row = 0; row < statistics->residuals.rows; row++) {
        size_t person = (size_t)statistics->portraits[row / statistics->views].person;
        ncg_add_scaled(ncg_row(statistics->residuals, row), -1, ncg_row(statistics->means, person),
                       features);
    }
    return NEOCOG_OK;
}

static neocog_status measure_distortions(ncg_statistics *statistics, ncg_batch *batch)
{
    for (size_t first = 0; first < statistics->paired; first += batch->capacity) {
        size_t count = NCG_MIN(batch->capacity, statistics->paired - first);
        NCG_TRY(ncg_run_batch(batch, statistics->portraits + first, count));
        for (size_t i = 0; i < count; i++) {
            ncg_add_batch_mean(batch, i, 1, ncg_row(statistics->distorted, first + i));
        }
    }
    return NEOCOG_OK;
}

static neocog_status take(gatherer *self)
{
    neocog_context *context = self->context;
    const neocog_model *model = self->model;
    ncg_statistics *statistics = self->statistics;
    size_t features = neocog_model_features(model);
    size_t pictures = model->pictures->count + model->background->count;
    ncg_batch views = ncg_make_batch(context, model, &self->extractor,
                                     ncg_views(&model->network.hierarchy.enrolment, &self->scratch),
                                     &self->scratch);
    ncg_batch distortions =
        ncg_make_batch(context, model, &self->extractor,
                       ncg_distortions(NCG_PAIR_DISTORTIONS, &self->scratch), &self->scratch);
    statistics->views = views.warps.count;
    statistics->subjects = NCG_TAKE(&statistics->arena, ncg_subject, statistics->everyone);
    statistics->means = ncg_matrix_take(&statistics->arena, statistics->everyone, features);
    statistics->portraits =
        NCG_TAKE(&statistics->arena, ncg_portrait, pictures + NCG_DECOYS * DECOY_PICTURES);
    if (statistics->arena.failed || self->scratch.failed) {
        return ncg_fail_memory(&context->error);
    }
    NCG_TRY(group_portraits(self, pictures));
    NCG_TRY(choose_sample(self));
    NCG_TRY(add_decoys(self));
    statistics->sampled = self->portrait_count;
    for (size_t person = 0; person < statistics->real; person++) {
        add_portraits(self, person, statistics->subjects[person].sampled,
                      statistics->subjects[person].pictures);
    }
    statistics->residuals =
        ncg_matrix_take(&statistics->arena, statistics->sampled * statistics->views, features);
    statistics->distorted = ncg_matrix_take(&statistics->arena, statistics->paired, features);
    if (statistics->arena.failed) {
        return ncg_fail_memory(&context->error);
    }
    self->extractor = ncg_model_extractor(context, model, self->portrait_count * statistics->views);
    NCG_TRY(measure_views(self, &views));
    return measure_distortions(statistics, &distortions);
}

neocog_status ncg_gather_statistics(neocog_context *context, const neocog_model *model,
                                    const bool *doubtful, ncg_statistics *statistics)
{
    *statistics = (ncg_statistics){.enrolled = (size_t)model->pictures->people};
    statistics->real = statistics->enrolled + (size_t)model->background->people;
    statistics->everyone =
        statistics->real + (statistics->enrolled < NCG_FEW_PEOPLE ? NCG_DECOYS : 0);
    gatherer self = {.context = context,
                     .model = model,
                     .doubtful = doubtful,
                     .statistics = statistics,
                     .random = {model->seed}};
    neocog_status status = take(&self);
    ncg_extractor_stop(&self.extractor);
    ncg_arena_release(&self.scratch);
    return status;
}

neocog_status ncg_measure_person(neocog_context *context, const neocog_model *model,
                                 ncg_extractor *extractor, int32_t person, float *mean)
{
    ncg_arena arena = {0};
    ncg_batch batch = ncg_make_batch(
        context, model, extractor, ncg_views(&model->network.hierarchy.enrolment, &arena), &arena);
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

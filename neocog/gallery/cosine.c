/* The whitened cosine read-out: fitted afresh, or extended to other people as it is. */
#include <string.h>

#include "neocog/gallery/readout.h"

/* However many pictures one person has, they must not become the mean face. */
enum { MOST_WEIGHT = 5 };

static bool is_held_out(const ncg_subject *subject, int fold)
{
    return fold != NCG_NO_FOLD && subject->fold == fold;
}

static void fill_mean(const ncg_survey *survey, int fold, float *mean)
{
    float total = 0;
    for (size_t person = 0; person < survey->everyone; person++) {
        const ncg_subject *subject = &survey->subjects[person];
        if (!is_held_out(subject, fold)) {
            float weight = (float)NCG_MIN(subject->pictures, MOST_WEIGHT);
            ncg_add_scaled(mean, weight, ncg_row(survey->means, person), survey->means.columns);
            total += weight;
        }
    }
    ncg_scale(mean, 1 / total, survey->means.columns);
}

neocog_status ncg_fit_without(ncg_whitening *whitening, const ncg_algebra *algebra,
                              const neocog_model *model, const ncg_survey *survey, int fold)
{
    *whitening = (ncg_whitening){0};
    ncg_arena scratch = {0};
    bool *unused = NCG_TAKE(&scratch, bool, survey->residuals.rows);
    if (!unused) {
        return ncg_fail_memory(algebra->error);
    }
    for (size_t row = 0; row < survey->residuals.rows; row++) {
        unused[row] =
            is_held_out(&survey->subjects[survey->portraits[row / survey->views].person], fold);
    }
    size_t freedom = 0;
    size_t people = 0;
    for (size_t person = 0; person < survey->everyone; person++) {
        const ncg_subject *subject = &survey->subjects[person];
        if (!is_held_out(subject, fold)) {
            freedom += subject->sampled > 0 ? subject->sampled * survey->views - 1 : 0;
            people++;
        }
    }
    const ncg_enrolment *enrolment = &model->network.enrolment;
    neocog_status status = ncg_whitening_fit(whitening, algebra, enrolment, survey->residuals,
                                             unused, freedom, &(ncg_random){model->seed});
    ncg_arena_release(&scratch);
    NCG_TRY(status);
    fill_mean(survey, fold, whitening->mean);
    NCG_TRY(ncg_rivals_begin(whitening, people));
    for (size_t person = 0, rival = 0; rival < whitening->rivals.rows; person++) {
        if (!is_held_out(&survey->subjects[person], fold)) {
            memcpy(ncg_row(whitening->rivals, rival++), ncg_row(survey->means, person),
                   survey->means.columns * sizeof(float));
        }
    }
    return ncg_rivals_settle(whitening, enrolment->ridge);
}

/* Turns the survey's means into templates where they lie. */
static neocog_status fit(neocog_context *context, const ncg_algebra *algebra, neocog_model *model,
                         ncg_survey *survey, ncg_whitening *whitening)
{
    NCG_TRY(ncg_survey_take(context, model, survey));
    NCG_TRY(ncg_hold_out(context, algebra, model, survey));
    NCG_TRY(ncg_fit_without(whitening, algebra, model, survey, NCG_NO_FOLD));
    NCG_TRY(ncg_model_allocate_gallery(model, (int)whitening->basis.rows, &context->error));
    ncg_gallery *gallery = &model->gallery;
    ncg_matrix rows = ncg_rows(survey->means, 0, survey->enrolled);
    ncg_whitening_store(whitening, gallery);
    ncg_to_halves(gallery->means, rows.at, rows.rows * rows.columns);
    ncg_make_templates(whitening, rows);
    ncg_store_templates(whitening, rows, gallery->templates);
    gallery->fitted = (uint32_t)model->pictures->count;
    return NEOCOG_OK;
}

neocog_status ncg_fit_cosine(neocog_context *context, neocog_model *model)
{
    if (model->pictures->people == 0) {
        return ncg_model_allocate_gallery(model, 0, &context->error);
    }
    ncg_algebra algebra;
    ncg_survey survey = {0};
    ncg_whitening whitening = {0};
    neocog_status status = ncg_algebra_open(&algebra, context->settings.threads, &context->error);
    if (status == NEOCOG_OK) {
        status = fit(context, &algebra, model, &survey, &whitening);
    }
    ncg_arena_release(&whitening.arena);
    ncg_arena_release(&survey.arena);
    ncg_algebra_close(&algebra);
    return status;
}

typedef struct {
    neocog_context *context;
    neocog_model *model;
    const neocog_model *before;
    const int32_t *was;
    ncg_algebra algebra;
    ncg_whitening whitening;
    ncg_runner runner;
    ncg_matrix block;
} extender;

static neocog_status carry_means(extender *self)
{
    const neocog_model *before = self->before;
    ncg_gallery *gallery = &self->model->gallery;
    size_t features = self->block.columns;
    for (int32_t person = 0; person < self->model->pictures->people; person++) {
        size_t to = (size_t)person * features;
        if (self->was[person] != NEOCOG_NOBODY) {
            size_t from = (size_t)self->was[person] * features;
            memcpy(gallery->means + to, before->gallery.means + from, features * sizeof(uint16_t));
            memcpy(gallery->templates + to, before->gallery.templates + from,
                   features * sizeof(uint16_t));
            continue;
        }
        if (!self->runner.engine) {
            NCG_TRY(ncg_runner_start(self->context, &before->network.plan, 1, &self->runner));
        }
        NCG_TRY(
            ncg_survey_person(self->context, self->model, &self->runner, person, self->block.at));
        ncg_to_halves(gallery->means + to, self->block.at, features);
    }
    return NEOCOG_OK;
}

static neocog_status extend(extender *self, bool forget)
{
    neocog_context *context = self->context;
    ncg_whitening *whitening = &self->whitening;
    ncg_gallery *gallery = &self->model->gallery;
    size_t features = neocog_model_features(self->model);
    size_t people = (size_t)self->model->pictures->people;
    NCG_TRY(ncg_algebra_open(&self->algebra, context->settings.threads, &context->error));
    NCG_TRY(ncg_whitening_load(whitening, &self->algebra, self->before));
    self->block = ncg_matrix_take(&whitening->arena, NCG_WHITENING_BLOCK, features);
    NCG_TRY(ncg_rivals_begin(whitening, people));
    NCG_TRY(ncg_model_allocate_gallery(self->model, self->before->gallery.rank, &context->error));
    ncg_whitening_store(whitening, gallery);
    gallery->fitted = self->before->gallery.fitted;
    NCG_TRY(carry_means(self));
    ncg_from_halves(whitening->rivals.at, gallery->means, whitening->rivals.rows * features);
    NCG_TRY(ncg_rivals_settle(whitening, self->model->network.enrolment.ridge));
    for (size_t first = 0, count; first < people; first += NCG_MAX(count, 1)) {
        for (count = 0; count < self->block.rows && first + count < people &&
                        (forget || self->was[first + count] == NEOCOG_NOBODY);) {
            count++;
        }
        ncg_matrix rows = ncg_rows(self->block, 0, count);
        ncg_from_halves(rows.at, gallery->means + first * features, count * features);
        ncg_make_templates(whitening, rows);
        ncg_store_templates(whitening, rows, gallery->templates + first * features);
    }
    return NEOCOG_OK;
}

neocog_status ncg_extend_cosine(neocog_context *context, neocog_model *model,
                                const neocog_model *before, const int32_t *was, bool forget)
{
    extender self = {.context = context, .model = model, .before = before, .was = was};
    model->thresholds = before->thresholds;
    neocog_status status = extend(&self, forget);
    ncg_runner_stop(&self.runner);
    ncg_arena_release(&self.whitening.arena);
    ncg_algebra_close(&self.algebra);
    return status;
}

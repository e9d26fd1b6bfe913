/* The whitened cosine read-out, fitted afresh. */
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

typedef struct {
    neocog_context *context;
    neocog_model *model;
    ncg_algebra algebra;
    ncg_survey survey;
    ncg_holdout holdout;
    ncg_whitening whitening;
    ncg_arena arena;
    ncg_matrix means; /* of the enrolled people, from all their pictures */
} fitter;

/* Takes the survey afresh, and sets the thresholds by it. */
static neocog_status calibrate(fitter *self, const bool *doubtful)
{
    ncg_arena_release(&self->survey.arena);
    ncg_arena_release(&self->holdout.arena);
    NCG_TRY(ncg_survey_take(self->context, self->model, doubtful, &self->survey));
    NCG_TRY(
        ncg_hold_out(self->context, &self->algebra, self->model, &self->survey, &self->holdout));
    ncg_set_thresholds(&self->model->thresholds, &self->survey, &self->holdout);
    return NEOCOG_OK;
}

/* Turns the means into templates where they lie. */
static neocog_status fill_gallery(fitter *self)
{
    neocog_model *model = self->model;
    ncg_whitening *whitening = &self->whitening;
    NCG_TRY(ncg_fit_without(whitening, &self->algebra, model, &self->survey, NCG_NO_FOLD));
    NCG_TRY(ncg_model_allocate_gallery(model, (int)whitening->basis.rows, &self->context->error));
    ncg_gallery *gallery = &model->gallery;
    ncg_matrix rows = self->means;
    ncg_whitening_store(whitening, gallery);
    ncg_to_halves(gallery->means, rows.at, rows.rows * rows.columns);
    ncg_make_templates(whitening, rows);
    ncg_store_templates(whitening, rows, gallery->templates);
    gallery->fitted = (uint32_t)model->pictures->count;
    return NEOCOG_OK;
}

/* A picture that looks misfiled may only be a hard one, enrolled to correct a mistake. So it stays
 * in its person's mean, and all else is fitted without it. */
static neocog_status calibrate_without(fitter *self, const bool *doubtful)
{
    ncg_matrix *means = &self->means;
    means->at =
        ncg_arena_copy(&self->arena, means->at, means->rows * means->columns, sizeof(float));
    return means->at ? calibrate(self, doubtful) : ncg_fail_memory(&self->context->error);
}

static neocog_status fit(fitter *self)
{
    neocog_context *context = self->context;
    neocog_model *model = self->model;
    size_t pictures = model->pictures->count + model->background->count;
    bool *doubtful = NCG_TAKE(&self->arena, bool, pictures);
    bool *examined = NCG_TAKE(&self->arena, bool, pictures);
    if (self->arena.failed) {
        return ncg_fail_memory(&context->error);
    }
    NCG_TRY(ncg_algebra_open(&self->algebra, context->settings.threads, &context->error));
    NCG_TRY(calibrate(self, NULL));
    self->means = ncg_rows(self->survey.means, 0, self->survey.enrolled);
    for (size_t i = 0; i < self->survey.sampled; i++) {
        ncg_portrait portrait = self->survey.portraits[i];
        examined[portrait.picture] |= (size_t)portrait.person < self->survey.real;
    }
    if (ncg_find_misfiled(context, model, &self->survey, &self->holdout, doubtful)) {
        NCG_TRY(calibrate_without(self, doubtful));
    }
    /* Only now, since one misfiled picture can make two people look like one. */
    if (ncg_find_doubles(context, model, &self->survey, &self->holdout, doubtful)) {
        NCG_TRY(calibrate_without(self, doubtful));
    }
    NCG_TRY(fill_gallery(self));
    ncg_arena_release(&self->survey.arena);
    NCG_TRY(ncg_guard_outliers(context, model, &self->whitening, &self->holdout, NULL));
    return ncg_warn_of_misfiled(context, model, 0, examined);
}

neocog_status ncg_fit_cosine(neocog_context *context, neocog_model *model)
{
    if (model->pictures->people == 0) {
        return ncg_model_allocate_gallery(model, 0, &context->error);
    }
    fitter self = {.context = context, .model = model};
    neocog_status status = fit(&self);
    ncg_arena_release(&self.arena);
    ncg_arena_release(&self.whitening.arena);
    ncg_arena_release(&self.holdout.arena);
    ncg_arena_release(&self.survey.arena);
    ncg_algebra_close(&self.algebra);
    return status;
}

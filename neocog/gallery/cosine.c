/* The whitened cosine read-out, fitted afresh. */
#include <string.h>

#include "neocog/gallery/readout.h"

typedef struct {
    neocog_context *context;
    neocog_model *model;
    ncg_algebra algebra;
    ncg_statistics statistics;
    ncg_holdout holdout;
    ncg_whitening whitening;
    ncg_arena arena;
    ncg_matrix means; /* of the enrolled people, from all their pictures */
} fitter;

/* Gathers the statistics afresh, and sets the thresholds by it. */
static neocog_status calibrate(fitter *self, const bool *doubtful)
{
    ncg_arena_release(&self->statistics.arena);
    ncg_arena_release(&self->holdout.arena);
    NCG_TRY(ncg_gather_statistics(self->context, self->model, doubtful, &self->statistics));
    NCG_TRY(ncg_hold_out(self->context, &self->algebra, self->model, &self->statistics,
                         &self->holdout));
    ncg_set_thresholds(&self->model->thresholds, &self->statistics, &self->holdout);
    return NEOCOG_OK;
}

/* Turns the means into templates where they lie. */
static neocog_status fill_gallery(fitter *self)
{
    neocog_model *model = self->model;
    ncg_whitening *whitening = &self->whitening;
    NCG_TRY(ncg_fit_without(whitening, &self->algebra, model, &self->statistics, NCG_NO_FOLD));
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
    self->means = ncg_rows(self->statistics.means, 0, self->statistics.enrolled);
    for (size_t i = 0; i < self->statistics.sampled; i++) {
        ncg_portrait portrait = self->statistics.portraits[i];
        examined[portrait.picture] |= (size_t)portrait.person < self->statistics.real;
    }
    if (ncg_find_misfiled(context, model, &self->statistics, &self->holdout, doubtful)) {
        NCG_TRY(calibrate_without(self, doubtful));
    }
    /* Only now, since one misfiled picture can make two people look like one. */
    if (ncg_find_doubles(context, model, &self->statistics, &self->holdout, doubtful)) {
        NCG_TRY(calibrate_without(self, doubtful));
    }
    NCG_TRY(fill_gallery(self));
    ncg_arena_release(&self->statistics.arena);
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
    ncg_arena_release(&self.statistics.arena);
    ncg_algebra_close(&self.algebra);
    return status;
}

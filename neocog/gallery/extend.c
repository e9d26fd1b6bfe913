/* The whitened cosine read-out, extended to other people without fitting it again. */
#include <math.h>
#include <string.h>

#include "base/half.h"
#include "neocog/gallery/readout.h"
typedef struct {
    neocog_context *context;
    neocog_model *model;
    const neocog_model *before;
    const int32_t *was;
    ncg_algebra algebra;
    ncg_whitening whitening;
    ncg_extractor extractor;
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
        NCG_TRY(ncg_measure_person(self->context, self->model, &self->extractor, person,
                                   self->block.at));
        ncg_to_halves(gallery->means + to, self->block.at, features);
    }
    return NEOCOG_OK;
}

static float length_of(const uint16_t *halves, size_t count)
{
    float squares = 0;
    for (size_t i = 0; i < count; i++) {
        float value = ncg_half_to_float(halves[i]);
        squares += value * value;
    }
    return sqrtf(squares);
}

/* A template that was shortened, so as to ask a higher score of its person, stays as short. */
static void carry_lengths(const extender *self)
{
    static const float ROUNDING = 0.98F; /* other rivals change a length by less */
    size_t features = self->block.columns;
    for (int32_t person = 0; person < self->model->pictures->people; person++) {
        if (self->was[person] == NEOCOG_NOBODY) {
            continue;
        }
        uint16_t *remade = self->model->gallery.templates + (size_t)person * features;
        const uint16_t *old =
            self->before->gallery.templates + (size_t)self->was[person] * features;
        float ratio = length_of(old, features) / length_of(remade, features);
        if (ratio < ROUNDING) {
            ncg_scale_halves(remade, ratio, features);
        }
    }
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
    self->extractor = ncg_model_extractor(context, self->before, 1);
    NCG_TRY(carry_means(self));
    ncg_from_halves(whitening->rivals.at, gallery->means, whitening->rivals.rows * features);
    NCG_TRY(ncg_rivals_settle(whitening, self->model->network.hierarchy.enrolment.ridge));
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
    if (forget) {
        carry_lengths(self);
    }
    ncg_extractor_stop(&self->extractor);
    NCG_TRY(ncg_guard_outliers(context, self->model, whitening, NULL, self->was));
    return ncg_warn_of_misfiled(context, self->model, self->before->pictures->count, NULL);
}

neocog_status ncg_extend_cosine(neocog_context *context, neocog_model *model,
                                const neocog_model *before, const int32_t *was, bool forget)
{
    extender self = {.context = context, .model = model, .before = before, .was = was};
    model->thresholds = before->thresholds;
    neocog_status status = extend(&self, forget);
    ncg_extractor_stop(&self.extractor);
    ncg_arena_release(&self.whitening.arena);
    ncg_algebra_close(&self.algebra);
    return status;
}

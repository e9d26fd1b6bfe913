/* The body of a model file of version 1: a Neocognitron and its crops, one part after another. */
#include <stdlib.h>
#include <string.h>

#include "neocog/store/reader.h"

/* Version 1 has no field for the search, so it stands in a last line of the description, which the
 * programs that know nothing of it take for a comment. This takes that line off. */
static unsigned long cut_search(char *text)
{
    size_t end = strlen(text);
    size_t digits = end > 0 && text[end - 1] == '\n' ? end - 1 : 0;
    while (digits > 0 && text[digits - 1] >= '0' && text[digits - 1] <= '9') {
        digits--;
    }
    size_t length = strlen(NCG_SEARCH_COMMENT);
    if (digits < length || strncmp(text + digits - length, NCG_SEARCH_COMMENT, length) != 0) {
        return NCG_SEARCH_PLAIN;
    }
    text[digits - length] = '\0';
    return strtoul(text + digits, NULL, 10);
}

static neocog_status compile(const char *stored, const char *path, neocog_model *model,
                             ncg_error *error)
{
    char *text = strdup(stored);
    if (!text) {
        return ncg_fail_memory(error);
    }
    unsigned long search = cut_search(text);
    neocog_status status = ncg_network_compile(&model->network, text, "its network", error);
    free(text);
    return status == NEOCOG_OK ? ncg_set_search(model, search, path, error)
                               : ncg_fail(error, status, "%s: %s", path, error->text);
}

static neocog_status get_network(ncg_reader *self, const char *path, neocog_model *model,
                                 ncg_error *error)
{
    const char *text = ncg_get_description(self);
    if (self->fault) {
        return NEOCOG_OK;
    }
    NCG_TRY(compile(text, path, model, error));
    const ncg_network *network = &model->network;
    ncg_require(self, network->hierarchy.planned, "its network is not one for version 1");
    for (int i = 0; i < network->stage_count; i++) {
        const ncg_stage *stage = &network->stages[i];
        const ncg_layer *filter = ncg_stage_filter(network, i);
        ncg_get(self, stage->a, ncg_layer_weights(&network->plan, filter), sizeof(float));
        if (stage->b) {
            ncg_get(self, stage->b, (size_t)filter->planes, sizeof(float));
            ncg_get(self, stage->theta, (size_t)filter->planes, sizeof(float));
        }
        NCG_TRY(ncg_stage_check(network, i, path, error));
    }
    if (network->mix) {
        ncg_get_floats(self, network->mix,
                       ncg_layer_weights(&network->plan, ncg_plan_last(&network->plan)));
    }
    return NEOCOG_OK;
}

static neocog_status get_owners(ncg_reader *self, neocog_model *model, ncg_error *error)
{
    size_t features = neocog_model_features(model);
    NCG_TRY(ncg_model_allocate_gallery(model, 0, error));
    ncg_get_owners(self, model->gallery.owner, features, model->pictures->people);
    return NEOCOG_OK;
}

static neocog_status get_whitening(ncg_reader *self, neocog_model *model, ncg_error *error)
{
    ncg_gallery *gallery = &model->gallery;
    size_t features = neocog_model_features(model);
    size_t people = (size_t)model->pictures->people;
    gallery->fitted = ncg_get_count(self, NCG_MAX_PICTURES, "it was fitted to too many pictures");
    size_t rank =
        ncg_get_count(self, NCG_MAX_WHITENED_RANK, "its whitening's rank is past the limit");
    ncg_require(self, (rank + 2 * people) * features * sizeof(uint16_t) <= self->left,
                "it ends before its contents do");
    if (self->fault) {
        return NEOCOG_OK;
    }
    NCG_TRY(ncg_model_allocate_gallery(model, (int)rank, error));
    ncg_get_floats(self, gallery->mean, features);
    ncg_get_floats(self, gallery->gain, rank);
    for (size_t i = 0; i < rank; i++) {
        ncg_require(self, gallery->gain[i] >= 0 && gallery->gain[i] <= 1,
                    "a gain is not from 0 to 1");
    }
    ncg_get_halves(self, gallery->basis, rank * features);
    ncg_get_halves(self, gallery->means, people * features);
    ncg_get_halves(self, gallery->templates, people * features);
    return NEOCOG_OK;
}

neocog_status ncg_model_parse(const uint8_t *body, size_t size, const char *path,
                              neocog_model *model, ncg_error *error)
{
    ncg_reader self = {.next = body, .left = size};
    NCG_TRY(get_network(&self, path, model, error));
    bool cosine = model->network.readout == NCG_READOUT_COSINE;
    ncg_get_settings(&self, model);
    NCG_TRY(ncg_get_faces(&self, model->pictures, cosine, error));
    NCG_TRY(ncg_get_faces(&self, model->background, true, error));
    if (!self.fault) {
        NCG_TRY(cosine ? get_whitening(&self, model, error) : get_owners(&self, model, error));
    }
    return ncg_finish_reading(&self, path, error);
}

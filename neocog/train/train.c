/* Training: the stages without labels, one after another, and then the read-out. */
#include "neocog/gallery/readout.h"
#include "neocog/train/learners.h"

enum { BACKGROUND_PICTURES = 500, BACKGROUND_EACH = 10 };
static const double DEFAULT_FALSE_ACCEPT = 0.01;

static neocog_status learn_stages(neocog_context *context, neocog_model *model)
{
    ncg_network *network = &model->network;
    neocog_crops crops = neocog_faces_crops(model->pictures);
    ncg_random random = {model->seed};
    for (int stage = 0; stage < network->stage_count; stage++) {
        bool divisive = ncg_stage_filter(network, stage)->filter.output == NCG_FILTER_DIVISIVE;
        NCG_TRY((divisive ? ncg_learn_seed_cells
                          : ncg_learn_whitened_windows)(context, network, stage, crops, &random));
        NCG_TRY(ncg_stage_check(network, stage, network->name, &context->error));
    }
    return network->mix ? ncg_learn_mix(context, network, crops, &random) : NEOCOG_OK;
}

static neocog_status keep_background(neocog_context *context, neocog_model *model,
                                     const neocog_faces *strangers, size_t *kept)
{
    for (int32_t person = 0; person < strangers->people; person++) {
        const char *name = neocog_faces_name(strangers, person);
        if (neocog_model_find(model, name) != NEOCOG_NOBODY) {
            ncg_warn(context, "%s is both enrolled and among the strangers, and counts as enrolled",
                     name);
            kept[person] = BACKGROUND_EACH;
        }
    }
    neocog_faces *background = model->background;
    for (size_t i = 0; i < strangers->count && background->count < BACKGROUND_PICTURES; i++) {
        if (kept[neocog_faces_person(strangers, i)]++ < BACKGROUND_EACH) {
            NCG_TRY(ncg_faces_keep(background, strangers, i, &context->error));
        }
    }
    ncg_note(context, "the model keeps the strangers as background (pictures: %zu, people: %d)",
             background->count, background->people);
    return NEOCOG_OK;
}

static neocog_status keep_faces(neocog_context *context, neocog_model *model,
                                const neocog_faces *faces, const neocog_faces *strangers)
{
    model->pictures->cropping = faces->cropping;
    for (size_t i = 0; i < faces->count; i++) {
        NCG_TRY(ncg_faces_keep(model->pictures, faces, i, &context->error));
    }
    if (!strangers) {
        return NEOCOG_OK;
    }
    ncg_arena arena = {0};
    size_t *kept = NCG_TAKE(&arena, size_t, strangers->people);
    neocog_status status =
        kept ? keep_background(context, model, strangers, kept) : ncg_fail_memory(&context->error);
    ncg_arena_release(&arena);
    return status;
}

static neocog_status train(neocog_context *context, const neocog_faces *faces,
                           const neocog_train_options *options, neocog_model *model)
{
    ncg_error *error = &context->error;
    if (!faces || faces->count == 0) {
        return ncg_fail(error, NEOCOG_ERROR_DATA, "there are no faces to train on; add some");
    }
    if (options->from && options->network) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                        "--from keeps a model's network, so --network cannot go with it; drop one");
    }
    model->seed = options->seed;
    model->thresholds.false_accept =
        (float)(options->false_accept == 0 ? DEFAULT_FALSE_ACCEPT : options->false_accept);
    if (!(model->thresholds.false_accept > 0 && model->thresholds.false_accept <= 1)) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                        "the false-accept rate cannot be %g; give a share between 0 and 1, such as "
                        "0.01",
                        options->false_accept);
    }
    NCG_TRY(options->from
                ? ncg_network_copy(&model->network, &options->from->network, error)
                : ncg_network_load(&model->network, options->network ? options->network : "robust",
                                   error));
    NCG_TRY(ncg_review_faces(context, faces, 0));
    NCG_TRY(keep_faces(context, model, faces, options->strangers));
    if (!options->from) {
        NCG_TRY(learn_stages(context, model));
    }
    return model->network.readout == NCG_READOUT_COSINE
               ? ncg_fit_cosine(context, model)
               : ncg_fit_strongest(context, model, options->false_accept != 0);
}

neocog_status neocog_train(neocog_context *context, const neocog_faces *faces,
                           const neocog_train_options *options, neocog_model **model)
{
    neocog_train_options chosen;
    ncg_read_options(&chosen, sizeof chosen, options);
    NCG_TRY(ncg_model_new(model, &context->error));
    neocog_status status = train(context, faces, &chosen, *model);
    status = ncg_memory_was_for(&context->error, status, "training on %zu pictures",
                                faces ? faces->count : 0);
    return ncg_model_finish(*model, status, model);
}

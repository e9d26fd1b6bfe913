/* Training: the stages without labels, one after another, and then the read-out. A face network has
 * learned already, and only its read-out is fitted. */
#include <math.h>
#include <string.h>

#include "neocog/gallery/classifiers.h"
#include "neocog/gallery/nearest_mean.h"
#include "neocog/gallery/readout.h"
#include "neocog/model/vectors.h"
#include "neocog/train/learners.h"

enum { BACKGROUND_PICTURES = 500, BACKGROUND_EACH = 10 };
static const double DEFAULT_FALSE_ACCEPT = 0.01;

/* If `robust` names less than this share of its held-out photos, the user hears of a better way. */
static const float FEW_NAMED = 0.8F;

static neocog_status learn_stages(neocog_context *context, neocog_model *model)
{
    ncg_network *network = &model->network;
    ncg_random random = {model->seed};
    if (ncg_runs_on_graph(network)) {
        neocog_expect(context, model->pictures->count);
    }
    for (int level = 0; level < network->hierarchy.level_count; level++) {
        if (ncg_level_learns(&network->hierarchy.levels[level])) {
            NCG_TRY(ncg_learn_level(context, network, level, model->pictures, &random));
        }
    }
    for (int stage = 0; stage < network->stage_count; stage++) {
        NCG_TRY(ncg_stage_check(network, stage, network->name, &context->error));
    }
    return network->mix
               ? ncg_learn_mix(context, network, neocog_faces_crops(model->pictures), &random)
               : NEOCOG_OK;
}

static neocog_status keep_background(neocog_context *context, neocog_model *model,
                                     const neocog_faces *strangers, size_t *kept)
{
    for (int32_t person = 0; person < strangers->people; person++) {
        const char *name = neocog_faces_name(strangers, person);
        if (neocog_model_find(model, name) != NEOCOG_NOBODY) {
            ncg_warn(context, "%s is both enrolled and among the strangers, and counts as enrolled",
                     name);
            kept[person] = BACKGROUND_PICTURES;
        }
    }
    neocog_faces *background = model->background;
    size_t each = ncg_faces_are_whole(strangers) ? BACKGROUND_PICTURES : BACKGROUND_EACH;
    for (size_t i = 0; i < strangers->count && background->count < BACKGROUND_PICTURES; i++) {
        if (kept[neocog_faces_person(strangers, i)]++ < each) {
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
    if (faces->cropping.mode == NEOCOG_FACES_AUTO && !faces->network) { /* the caller's own crops */
        model->pictures->cropping.search = NCG_SEARCH_LATEST;
    }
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

/* A face network came with the faces, and `name` can only confirm it. */
static neocog_status take_named_network(neocog_model *model, const char *name, const char *text,
                                        const neocog_faces *faces, ncg_error *error)
{
    if (faces->network && strcmp(text, faces->network->text) == 0) {
        ncg_model_use_face_network(model, faces->network);
        return NEOCOG_OK;
    }
    if (ncg_describes_face_network(text)) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                        "%s: this face network takes its own aligned pictures, and these faces "
                        "were not made for it; read them with it as the read options' `network`",
                        name);
    }
    return ncg_network_compile(&model->network, text, name, error);
}

static neocog_status take_network(neocog_model *model, const neocog_faces *faces,
                                  const neocog_train_options *options, ncg_error *error)
{
    if (options->from) {
        return ncg_model_copy_network(model, options->from, error);
    }
    if (!options->network && faces->network) {
        ncg_model_use_face_network(model, faces->network);
        return NEOCOG_OK;
    }
    const char *name = options->network ? options->network : "robust";
    ncg_buffer text = {0};
    neocog_status status = ncg_read_description(name, &text, error);
    if (status == NEOCOG_OK) {
        status = take_named_network(model, name, (const char *)text.data, faces, error);
    }
    ncg_buffer_release(&text);
    return status;
}

/* Only of photos: on small crops under hard light, `robust` is the better network. */
static void suggest_face_network(neocog_context *context, const neocog_model *model)
{
    static const char commands[] = "run `neocog fetch yunet resnet29`, and then `neocog train DATA "
                                   "--network resnet29 -o MODEL`";
    if (strcmp(model->network.name, "robust") != 0 ||
        model->pictures->cropping.mode != NEOCOG_FACES_DETECT) {
        return;
    }
    float named = model->thresholds.named;
    if (isnan(named)) {
        ncg_note(context,
                 "from one photo of each person, robust names few others, and a pretrained "
                 "network far more; %s",
                 commands);
    } else if (named < FEW_NAMED) {
        ncg_note(context,
                 "robust will name few such photos: it named %.0f%% of those that it held out. A "
                 "pretrained network names far more; %s",
                 100.0 * named, commands);
    }
}

static neocog_status fit(neocog_context *context, neocog_model *model,
                         const neocog_train_options *options)
{
    if (ncg_model_face_network(model)) {
        return ncg_fit_nearest_mean(context, model, 0);
    }
    if (model->network.hierarchy.enrolment.kind == NCG_BY_SVM) {
        NCG_TRY(ncg_load_svm(&context->error));
    }
    if (!options->from) {
        NCG_TRY(learn_stages(context, model));
    }
    if (model->network.readout == NCG_READOUT_NONE) {
        /* Classes are not people: unless the user says otherwise, every picture is of one. */
        if (options->false_accept == 0 && model->background->count == 0) {
            model->thresholds.false_accept = 1;
        }
        return ncg_fit_classifier(context, model);
    }
    if (model->network.readout == NCG_READOUT_STRONGEST) {
        return ncg_fit_strongest(context, model, options->false_accept != 0);
    }
    NCG_TRY(ncg_fit_cosine(context, model));
    suggest_face_network(context, model);
    return NEOCOG_OK;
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
    NCG_TRY(take_network(model, faces, options, error));
    NCG_TRY(ncg_check_faces_suit(model, faces, error));
    if (options->strangers) {
        NCG_TRY(ncg_check_faces_suit(model, options->strangers, error));
    }
    NCG_TRY(ncg_review_faces(context, faces, 0));
    NCG_TRY(keep_faces(context, model, faces, options->strangers));
    return fit(context, model, options);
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

/* Changing who is known. Each change builds a new model from the crops that the old one holds. */
#include <string.h>

#include "neocog/gallery/readout.h"

/* Up to these many pictures, a change fits the read-out afresh. Past them it keeps the whitening
 * and the thresholds, until the gallery has grown or shrunk by a quarter. */
enum { REFIT_ON_ENROLLING = 200, REFIT_ON_REMOVING = 1000 };

/* What a change leaves out of a set. */
typedef struct {
    int32_t person;
    size_t picture;
} omission;

static const omission NOTHING = {NEOCOG_NOBODY, SIZE_MAX};

static bool is_omitted(const neocog_faces *faces, size_t index, omission omitted)
{
    return index == omitted.picture || neocog_faces_person(faces, index) == omitted.person;
}

static neocog_status copy_people(neocog_model *model, const neocog_model *before, omission omitted,
                                 ncg_error *error)
{
    NCG_TRY(ncg_network_copy(&model->network, &before->network, error));
    model->seed = before->seed;
    model->thresholds.false_accept = before->thresholds.false_accept;
    const neocog_faces *pictures = before->pictures;
    model->pictures->cropping = pictures->cropping;
    for (int32_t person = 0, entered; person < pictures->people; person++) {
        if (person != omitted.person) {
            NCG_TRY(ncg_faces_enter(model->pictures, neocog_faces_name(pictures, person), &entered,
                                    error));
        }
    }
    for (size_t i = 0; i < pictures->count; i++) {
        if (!is_omitted(pictures, i, omitted)) {
            NCG_TRY(ncg_faces_keep(model->pictures, pictures, i, error));
        }
    }
    return NEOCOG_OK;
}

/* Someone who has been enrolled is a stranger no longer. */
static neocog_status copy_background(neocog_model *model, const neocog_faces *background,
                                     omission omitted, ncg_error *error)
{
    for (size_t i = 0; i < background->count; i++) {
        const char *name = ncg_faces_name_at(background, i);
        if (!is_omitted(background, i, omitted) &&
            neocog_model_find(model, name) == NEOCOG_NOBODY) {
            NCG_TRY(ncg_faces_keep(model->background, background, i, error));
        }
    }
    return NEOCOG_OK;
}

/* For each person, who they were if their count of pictures is as it was. */
static void match_people(const neocog_model *model, const neocog_model *before, int32_t *was,
                         int32_t *balance)
{
    for (size_t i = 0; i < before->pictures->count; i++) {
        balance[neocog_faces_person(before->pictures, i)]++;
    }
    for (int32_t person = 0; person < model->pictures->people; person++) {
        was[person] = neocog_model_find(before, neocog_model_name(model, person));
    }
    for (size_t i = 0; i < model->pictures->count; i++) {
        int32_t earlier = was[neocog_faces_person(model->pictures, i)];
        if (earlier != NEOCOG_NOBODY) {
            balance[earlier]--;
        }
    }
    for (int32_t person = 0; person < model->pictures->people; person++) {
        if (was[person] != NEOCOG_NOBODY && balance[was[person]] != 0) {
            was[person] = NEOCOG_NOBODY;
        }
    }
}

static neocog_status update_cosine(neocog_context *context, neocog_model *model,
                                   const neocog_model *before)
{
    size_t count = model->pictures->count;
    size_t fitted = before->gallery.fitted;
    bool removing = count < before->pictures->count;
    if (count <= (removing ? REFIT_ON_REMOVING : REFIT_ON_ENROLLING) ||
        NCG_MIN(model->pictures->people, before->pictures->people) < NCG_FEW_PEOPLE ||
        4 * count > 5 * fitted || 4 * count < 3 * fitted) {
        return ncg_fit_cosine(context, model);
    }
    ncg_arena arena = {0};
    int32_t *was = NCG_TAKE(&arena, int32_t, model->pictures->people);
    int32_t *balance = NCG_TAKE(&arena, int32_t, before->pictures->people);
    neocog_status status = arena.failed ? ncg_fail_memory(&context->error) : NEOCOG_OK;
    if (status == NEOCOG_OK) {
        match_people(model, before, was, balance);
        status = ncg_extend_cosine(context, model, before, was, removing);
    }
    ncg_arena_release(&arena);
    return status;
}

static bool holds(const neocog_faces *faces, const neocog_faces *other, size_t index)
{
    int32_t person = ncg_faces_find(faces, ncg_faces_name_at(other, index));
    for (size_t i = 0; person != NEOCOG_NOBODY && i < faces->count; i++) {
        if (neocog_faces_person(faces, i) == person &&
            memcmp(ncg_faces_crop(faces, i), ncg_faces_crop(other, index), NEOCOG_CROP_BYTES) ==
                0) {
            return true;
        }
    }
    return false;
}

static neocog_status add_pictures(neocog_context *context, neocog_model *model,
                                  const neocog_model *before, const neocog_faces *faces)
{
    NCG_TRY(copy_people(model, before, NOTHING, &context->error));
    for (size_t i = 0; i < faces->count; i++) {
        if (holds(model->pictures, faces, i)) {
            ncg_note(context, "%s: skipped, because %s has this picture already",
                     ncg_faces_mention(faces, i), ncg_faces_name_at(faces, i));
        } else {
            NCG_TRY(ncg_faces_keep(model->pictures, faces, i, &context->error));
        }
    }
    NCG_TRY(copy_background(model, before->background, NOTHING, &context->error));
    return ncg_review_faces(context, model->pictures, before->pictures->count);
}

neocog_status neocog_enroll(neocog_context *context, const neocog_model *model,
                            const neocog_faces *faces, neocog_model **updated)
{
    *updated = NULL;
    if (!model || !faces || faces->count == 0) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "enrolling needs a model and at least one face");
    }
    if (model->network.readout != NCG_READOUT_COSINE) {
        return ncg_fail(&context->error, NEOCOG_ERROR_UNSUPPORTED,
                        "the %s network learns its people in its last stage, so it cannot enroll; "
                        "train again with everyone's pictures, or use --network robust",
                        model->network.name);
    }
    neocog_model *made;
    NCG_TRY(ncg_model_new(&made, &context->error));
    neocog_status status = add_pictures(context, made, model, faces);
    if (status == NEOCOG_OK && made->pictures->count == model->pictures->count) {
        neocog_model_free(made);
        *updated = ncg_model_hold(model);
        return NEOCOG_OK;
    }
    if (status == NEOCOG_OK) {
        status = update_cosine(context, made, model);
    }
    return ncg_model_finish(made, status, updated);
}

/* A last plane's weights are a picture of its person, so those that stood for them alone go too. */
static neocog_status update_strongest(neocog_model *model, const neocog_model *before,
                                      int32_t removed, ncg_error *error)
{
    NCG_TRY(ncg_model_allocate_gallery(model, 0, error));
    model->thresholds = before->thresholds;
    const ncg_plan *plan = &model->network.plan;
    const ncg_stage *stage = &model->network.stages[model->network.stage_count - 1];
    size_t connections = ncg_plan_connections(plan, &plan->layers[stage->filter]);
    int area = ncg_plan_last(plan)->side * ncg_plan_last(plan)->side;
    for (int plane = 0; plane < ncg_plan_last(plan)->planes; plane++) {
        bool needed = removed == NEOCOG_NOBODY;
        for (int cell = plane * area; cell < (plane + 1) * area; cell++) {
            const char *name = neocog_model_name(before, before->gallery.owner[cell]);
            model->gallery.owner[cell] =
                name ? ncg_faces_find_exact(model->pictures, name) : NEOCOG_NOBODY;
            needed |= model->gallery.owner[cell] != NEOCOG_NOBODY;
        }
        if (!needed) {
            memset(stage->a + (size_t)plane * connections, 0, connections * sizeof(float));
        }
        if (!needed && stage->b) {
            stage->b[plane] = 0;
        }
    }
    return NEOCOG_OK;
}

static neocog_status omit(neocog_context *context, neocog_model *model, const neocog_model *before,
                          omission omitted)
{
    NCG_TRY(copy_people(model, before, omitted, &context->error));
    NCG_TRY(copy_background(model, before->background, NOTHING, &context->error));
    return model->network.readout == NCG_READOUT_COSINE
               ? update_cosine(context, model, before)
               : update_strongest(model, before, omitted.person, &context->error);
}

/* Strangers are kept only for what they add to the read-out, so it is fitted afresh without them.
 * With NULL for `omitted`, all go. */
static neocog_status omit_strangers(neocog_context *context, neocog_model *model,
                                    const neocog_model *before, const omission *omitted)
{
    NCG_TRY(copy_people(model, before, NOTHING, &context->error));
    if (omitted) {
        NCG_TRY(copy_background(model, before->background, *omitted, &context->error));
    }
    return model->network.readout == NCG_READOUT_COSINE
               ? ncg_fit_cosine(context, model)
               : update_strongest(model, before, NEOCOG_NOBODY, &context->error);
}

/* `faces` is the model's pictures or its background. */
static neocog_status remove_from(neocog_context *context, const neocog_model *model,
                                 const neocog_faces *faces, const omission *omitted,
                                 neocog_model **updated)
{
    neocog_model *made;
    NCG_TRY(ncg_model_new(&made, &context->error));
    neocog_status status = faces == model->pictures ? omit(context, made, model, *omitted)
                                                    : omit_strangers(context, made, model, omitted);
    return ncg_model_finish(made, status, updated);
}

/* Among the enrolled, or failing that among the strangers. */
static neocog_status find_person(neocog_context *context, const neocog_model *model,
                                 const char *name, const neocog_faces **faces, int32_t *person)
{
    if (!model || !name) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "removing needs a model and a person's name");
    }
    *faces = neocog_model_find(model, name) != NEOCOG_NOBODY ? model->pictures : model->background;
    *person = ncg_faces_find(*faces, name);
    if (*person == NEOCOG_NOBODY) {
        ncg_check_name(context, name);
        return ncg_fail(&context->error, NEOCOG_ERROR_DATA,
                        "the model knows nobody called \"%s\"; `info` lists its people", name);
    }
    return NEOCOG_OK;
}

neocog_status neocog_remove(neocog_context *context, const neocog_model *model, const char *person,
                            neocog_model **updated)
{
    *updated = NULL;
    const neocog_faces *faces = NULL;
    omission omitted = NOTHING;
    NCG_TRY(find_person(context, model, person, &faces, &omitted.person));
    return remove_from(context, model, faces, &omitted, updated);
}

neocog_status neocog_remove_picture(neocog_context *context, const neocog_model *model,
                                    const char *person, uint32_t id, neocog_model **updated)
{
    *updated = NULL;
    const neocog_faces *faces = NULL;
    int32_t owner = NEOCOG_NOBODY;
    NCG_TRY(find_person(context, model, person, &faces, &owner));
    omission omitted = {owner, SIZE_MAX};
    for (size_t i = 0; i < faces->count; i++) {
        if (neocog_faces_person(faces, i) != owner) {
            continue;
        }
        if (omitted.picture == SIZE_MAX && ncg_faces_id(faces, i) == id) {
            omitted.picture = i;
        } else {
            omitted.person = NEOCOG_NOBODY;
        }
    }
    if (omitted.picture == SIZE_MAX) {
        return ncg_fail(&context->error, NEOCOG_ERROR_DATA,
                        "%s has no picture with that ID; `info --pictures` lists them", person);
    }
    return remove_from(context, model, faces, &omitted, updated);
}

neocog_status neocog_remove_strangers(neocog_context *context, const neocog_model *model,
                                      const char *person, neocog_model **updated)
{
    *updated = NULL;
    if (!model) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT, "removing needs a model");
    }
    if (!person && model->background->count == 0) {
        *updated = ncg_model_hold(model);
        return NEOCOG_OK;
    }
    if (!person) {
        return remove_from(context, model, model->background, NULL, updated);
    }
    omission omitted = {ncg_faces_find(model->background, person), SIZE_MAX};
    if (omitted.person == NEOCOG_NOBODY) {
        return ncg_fail(&context->error, NEOCOG_ERROR_DATA,
                        "the model keeps no stranger called \"%s\"; `info --pictures` lists them",
                        person);
    }
    return remove_from(context, model, model->background, &omitted, updated);
}

neocog_status neocog_remove_stranger_picture(neocog_context *context, const neocog_model *model,
                                             uint32_t id, neocog_model **updated)
{
    *updated = NULL;
    if (!model) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT, "removing needs a model");
    }
    for (size_t i = 0; i < model->background->count; i++) {
        if (ncg_faces_id(model->background, i) == id) {
            return remove_from(context, model, model->background, &(omission){NEOCOG_NOBODY, i},
                               updated);
        }
    }
    return ncg_fail(&context->error, NEOCOG_ERROR_DATA,
                    "no stranger's picture has that ID; `info --pictures` lists them");
}

/* Taking people, pictures and strangers out of a model. */
#include <string.h>

#include "neocog/gallery/change.h"
#include "neocog/gallery/classifiers.h"
#include "neocog/gallery/nearest_mean.h"

/* A last plane's weights are a picture of its person, so those that stood for them alone go too. */
static neocog_status update_strongest(neocog_model *model, const neocog_model *before,
                                      int32_t removed, ncg_error *error)
{
    NCG_TRY(ncg_model_allocate_gallery(model, 0, error));
    model->thresholds = before->thresholds;
    const ncg_hierarchy *hierarchy = &model->network.hierarchy;
    bool needed[NCG_MAX_GRAPH_PLANES] = {false};
    for (size_t cell = neocog_model_features(model); cell-- > 0;) {
        const char *name = neocog_model_name(before, before->gallery.owner[cell]);
        int32_t owner = name ? ncg_faces_find_exact(model->pictures, name) : NEOCOG_NOBODY;
        model->gallery.owner[cell] = owner;
        needed[ncg_plane_of_feature(hierarchy, cell)] |= owner != NEOCOG_NOBODY;
    }
    int planes = hierarchy->levels[hierarchy->level_count - 1].planes;
    for (int plane = 0; removed != NEOCOG_NOBODY && plane < planes; plane++) {
        if (!needed[plane]) {
            ncg_network_clear_plane(&model->network, plane);
        }
    }
    return NEOCOG_OK;
}

static neocog_status omit(neocog_context *context, neocog_model *model, const neocog_model *before,
                          ncg_omission omitted)
{
    NCG_TRY(ncg_copy_people(model, before, omitted, &context->error));
    NCG_TRY(ncg_copy_background(model, before->background, NCG_NOTHING, &context->error));
    return model->network.readout != NCG_READOUT_STRONGEST
               ? ncg_update_readout(context, model, before)
               : update_strongest(model, before, omitted.person, &context->error);
}

/* Strangers are kept only for what they add to the read-out, so it is fitted afresh without them.
 * With NULL for `omitted`, all go. */
static neocog_status omit_strangers(neocog_context *context, neocog_model *model,
                                    const neocog_model *before, const ncg_omission *omitted)
{
    NCG_TRY(ncg_copy_people(model, before, NCG_NOTHING, &context->error));
    if (omitted) {
        NCG_TRY(ncg_copy_background(model, before->background, *omitted, &context->error));
    }
    if (ncg_model_face_network(model)) {
        return ncg_fit_nearest_mean(context, model, model->pictures->count);
    }
    if (model->network.readout == NCG_READOUT_NONE) {
        return ncg_fit_classifier(context, model);
    }
    return model->network.readout == NCG_READOUT_COSINE
               ? ncg_fit_cosine(context, model)
               : update_strongest(model, before, NEOCOG_NOBODY, &context->error);
}

/* `faces` is the model's pictures or its background. With NULL for `omitted`, all strangers go. */
static neocog_status remove_from(neocog_context *context, const neocog_model *model,
                                 const neocog_faces *faces, const ncg_omission *omitted,
                                 neocog_model **updated)
{
    neocog_model *made;
    NCG_TRY(ncg_model_new(&made, &context->error));
    neocog_status status = omitted && faces == model->pictures
                               ? omit(context, made, model, *omitted)
                               : omit_strangers(context, made, model, omitted);
    status = ncg_memory_was_for(&context->error, status, "fitting a gallery of %zu pictures",
                                model->pictures->count);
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
    ncg_omission omitted = NCG_NOTHING;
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
    ncg_omission omitted = {owner, SIZE_MAX};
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
    ncg_omission omitted = {ncg_faces_find(model->background, person), SIZE_MAX};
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
            return remove_from(context, model, model->background, &(ncg_omission){NEOCOG_NOBODY, i},
                               updated);
        }
    }
    return ncg_fail(&context->error, NEOCOG_ERROR_DATA,
                    "no stranger's picture has that ID; `info --pictures` lists them");
}

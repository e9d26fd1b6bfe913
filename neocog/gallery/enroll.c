/* Adding people and pictures to a model. */
#include "neocog/gallery/change.h"
#include "neocog/model/vectors.h"

static bool holds(const neocog_faces *faces, const neocog_faces *other, size_t index)
{
    int32_t person = ncg_faces_find(faces, ncg_faces_name_at(other, index));
    for (size_t i = 0; person != NEOCOG_NOBODY && i < faces->count; i++) {
        if (neocog_faces_person(faces, i) == person && ncg_faces_same(faces, i, other, index)) {
            return true;
        }
    }
    return false;
}

static neocog_status add_pictures(neocog_context *context, neocog_model *model,
                                  const neocog_model *before, const neocog_faces *faces)
{
    NCG_TRY(ncg_copy_people(model, before, NCG_NOTHING, &context->error));
    for (size_t i = 0; i < faces->count; i++) {
        if (holds(model->pictures, faces, i)) {
            ncg_note(context, "%s: skipped, because %s has this picture already",
                     ncg_faces_mention(faces, i), ncg_faces_name_at(faces, i));
        } else {
            NCG_TRY(ncg_faces_keep(model->pictures, faces, i, &context->error));
        }
    }
    NCG_TRY(ncg_copy_background(model, before->background, NCG_NOTHING, &context->error));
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
    if (model->network.readout == NCG_READOUT_STRONGEST) {
        return ncg_fail(&context->error, NEOCOG_ERROR_UNSUPPORTED,
                        "the %s network learns its people in its last stage, so it cannot enroll; "
                        "train again with everyone's pictures, or use --network robust",
                        model->network.name);
    }
    NCG_TRY(ncg_check_faces_suit(model, faces, &context->error));
    neocog_model *made;
    NCG_TRY(ncg_model_new(&made, &context->error));
    neocog_status status = add_pictures(context, made, model, faces);
    if (status == NEOCOG_OK && made->pictures->count == model->pictures->count) {
        neocog_model_free(made);
        *updated = ncg_model_hold(model);
        return NEOCOG_OK;
    }
    if (status == NEOCOG_OK) {
        status = ncg_update_readout(context, made, model);
    }
    status = ncg_memory_was_for(&context->error, status, "fitting a gallery of %zu pictures",
                                model->pictures->count + faces->count);
    return ncg_model_finish(made, status, updated);
}

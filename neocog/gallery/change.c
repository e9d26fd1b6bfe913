#include "neocog/gallery/change.h"

#include "neocog/gallery/classifiers.h"
#include "neocog/gallery/nearest_mean.h"

/* Up to these many pictures, a change fits the read-out afresh. Past them it keeps the whitening
 * and the thresholds, until the gallery has grown or shrunk by a quarter. */
enum { REFIT_ON_ENROLLING = 200, REFIT_ON_REMOVING = 1000 };

static bool is_omitted(const neocog_faces *faces, size_t index, ncg_omission omitted)
{
    return index == omitted.picture || neocog_faces_person(faces, index) == omitted.person;
}

neocog_status ncg_copy_people(neocog_model *model, const neocog_model *before, ncg_omission omitted,
                              ncg_error *error)
{
    NCG_TRY(ncg_model_copy_network(model, before, error));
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

neocog_status ncg_copy_background(neocog_model *model, const neocog_faces *background,
                                  ncg_omission omitted, ncg_error *error)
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

/* Each person is one more whom a stranger may resemble, so a threshold holds only for about as many
 * people as it was set for. Pictures and people are both kept in the order in which they came. */
static bool has_outgrown(const neocog_model *model, const neocog_model *before)
{
    size_t count = model->pictures->count;
    size_t fitted = before->gallery.fitted;
    int32_t fitted_people = 0;
    for (size_t i = 0; i < NCG_MIN(fitted, count); i++) {
        fitted_people = NCG_MAX(fitted_people, neocog_faces_person(model->pictures, i) + 1);
    }
    return 4 * count > 5 * fitted || 4 * model->pictures->people > 5 * fitted_people;
}

neocog_status ncg_update_readout(neocog_context *context, neocog_model *model,
                                 const neocog_model *before)
{
    size_t count = model->pictures->count;
    size_t fitted = before->gallery.fitted;
    bool removing = count < before->pictures->count;
    if (ncg_model_face_network(model)) {
        return ncg_fit_nearest_mean(context, model, before->pictures->count);
    }
    if (ncg_model_is_graph(model)) {
        return ncg_fit_classifier(context, model);
    }
    if (count <= (removing ? REFIT_ON_REMOVING : REFIT_ON_ENROLLING) ||
        NCG_MIN(model->pictures->people, before->pictures->people) < NCG_FEW_PEOPLE ||
        has_outgrown(model, before) || 4 * count < 3 * fitted) {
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

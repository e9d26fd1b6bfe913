#include "neocog/gallery/evaluation.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>

#include "neocog/context/context.h"
#include "neocog/model/cells.h"
#include "neocog/model/vectors.h"

neocog_status neocog_evaluation_new(neocog_context *context, const neocog_model *model,
                                    const neocog_evaluation_options *options,
                                    neocog_evaluation **evaluation)
{
    *evaluation = NULL;
    if (!model) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT, "an evaluation needs a model");
    }
    neocog_evaluation_options chosen;
    ncg_read_options(&chosen, sizeof chosen, options);
    neocog_evaluation *made = calloc(1, sizeof *made);
    if (made) {
        made->people = NCG_TAKE(&made->arena, neocog_tally, (size_t)neocog_model_people(model));
    }
    if (!made || made->arena.failed) {
        free(made);
        return ncg_memory_was_for(&context->error, ncg_fail_memory(&context->error),
                                  "evaluating %d people", neocog_model_people(model));
    }
    made->model = model;
    made->keep_mistakes = chosen.keep_mistakes;
    ncg_read_options(&made->match, sizeof made->match, chosen.match);
    made->match.top = 1;
    *evaluation = made;
    return NEOCOG_OK;
}

void neocog_evaluation_free(neocog_evaluation *evaluation)
{
    if (evaluation) {
        tdestroy(evaluation->confusion_tree, free);
        ncg_buffer_release(&evaluation->confusions);
        ncg_buffer_release(&evaluation->mistakes);
        ncg_arena_release(&evaluation->arena);
        free(evaluation);
    }
}

static int compare_people(const void *first, const void *second)
{
    const neocog_confusion *one = first;
    const neocog_confusion *other = second;
    return one->person != other->person ? one->person - other->person
                                        : one->taken_for - other->taken_for;
}

const neocog_confusion *ncg_find_confusion(const neocog_evaluation *evaluation, int32_t person,
                                           int32_t taken_for)
{
    neocog_confusion key = {.person = person, .taken_for = taken_for};
    neocog_confusion **found = tfind(&key, &evaluation->confusion_tree, compare_people);
    return found ? *found : NULL;
}

/* False without memory. */
static bool count_confusion(neocog_evaluation *evaluation, int32_t person, int32_t taken_for,
                            bool named)
{
    neocog_confusion *pair = (neocog_confusion *)ncg_find_confusion(evaluation, person, taken_for);
    if (!pair) {
        pair = malloc(sizeof *pair);
        if (pair) {
            *pair = (neocog_confusion){.person = person, .taken_for = taken_for};
        }
        if (!pair || !ncg_buffer_reserve(&evaluation->confusions, sizeof(void *)) ||
            !tsearch(pair, &evaluation->confusion_tree, compare_people)) {
            free(pair);
            return false;
        }
        ncg_buffer_add(&evaluation->confusions, &pair, sizeof(void *));
    }
    pair->pictures++;
    pair->named += named;
    return true;
}

/* False without memory. */
static bool keep_mistake(neocog_evaluation *evaluation, const neocog_result *result, bool stranger)
{
    if (evaluation->mistake_count++ >= NCG_MAX_MISTAKES || !evaluation->keep_mistakes) {
        return true;
    }
    const neocog_face *face = result->faces[0];
    ncg_arena *arena = &evaluation->arena;
    ncg_mistake mistake = {.crop = ncg_arena_copy(arena, face->crop, NEOCOG_CROP_BYTES, 1),
                           .file = ncg_arena_string(arena, result->file ? result->file : ""),
                           .label = ncg_arena_string(arena, result->label),
                           .taken_for = face->candidates[0].person,
                           .score = face->candidates[0].score,
                           .named = face->person != NEOCOG_NOBODY,
                           .stranger = stranger};
    if (!arena->failed) {
        ncg_buffer_add(&evaluation->mistakes, &mistake, sizeof mistake);
    }
    return !arena->failed && !evaluation->mistakes.failed;
}

/* A score of exactly zero is silence: nobody is then first, whoever is listed. */
static neocog_candidate best_of(const neocog_face *face)
{
    bool answered = face && face->candidate_count > 0 && face->candidates[0].score != 0;
    return answered ? face->candidates[0] : (neocog_candidate){.person = NEOCOG_NOBODY};
}

static void count_picture(neocog_tally *tally, const neocog_result *result, int32_t person)
{
    const neocog_face *face = result->face_count > 0 ? result->faces[0] : NULL;
    bool known = person != NEOCOG_NOBODY;
    bool named = face && face->person != NEOCOG_NOBODY;
    tally->pictures += known;
    tally->first += known && best_of(face).person == person;
    tally->named += known && named && face->person == person;
    tally->misnamed += known && named && face->person != person;
    tally->strangers += !known;
    tally->accepted += !known && named;
    tally->faceless += !face && result->status == NEOCOG_OK;
    tally->failures += result->status != NEOCOG_OK;
}

neocog_status neocog_evaluation_add(neocog_context *context, neocog_evaluation *evaluation,
                                    const neocog_result *result)
{
    if (!result->label) {
        evaluation->total.failures++;
        return NEOCOG_OK;
    }
    int32_t person = neocog_model_find(evaluation->model, result->label);
    bool stranger = person == NEOCOG_NOBODY;
    if (stranger) {
        ncg_check_name(context, result->label);
    }
    count_picture(&evaluation->total, result, person);
    if (!stranger) {
        count_picture(&evaluation->people[person], result, person);
    }
    if (result->face_count == 0) {
        return NEOCOG_OK;
    }
    neocog_candidate best = best_of(result->faces[0]);
    ncg_outcome outcome = best.person == person ? NCG_RIGHT_FIRST : NCG_WRONG_FIRST;
    float bin = fminf(fmaxf((best.score + 1) * NCG_BINS_PER_UNIT, 0), NCG_BINS - 1);
    evaluation->scores[stranger ? NCG_STRANGER : outcome][(int)bin]++;

    bool named = result->faces[0]->person != NEOCOG_NOBODY;
    bool mistaken = best.person != NEOCOG_NOBODY && (stranger ? named : best.person != person);
    if (mistaken && !(count_confusion(evaluation, person, best.person, named) &&
                      keep_mistake(evaluation, result, stranger))) {
        return ncg_fail_memory(&context->error);
    }
    return NEOCOG_OK;
}

static neocog_status classify(neocog_context *context, const neocog_evaluation *evaluation,
                              const neocog_faces *faces, int32_t *people, neocog_candidate *best)
{
    enum { BATCH = 64 };
    const neocog_model *model = evaluation->model;
    float *features = calloc(BATCH * neocog_model_features(model), sizeof *features);
    neocog_status status = features ? NEOCOG_OK : ncg_fail_memory(&context->error);
    for (size_t first = 0; status == NEOCOG_OK && first < faces->count; first += BATCH) {
        neocog_vectors batch = {features, .count = NCG_MIN(BATCH, faces->count - first)};
        status = ncg_features_of_set(context, model, faces, first, batch.count, features);
        if (status == NEOCOG_OK) {
            status = neocog_recognize_vectors(context, model, batch, &evaluation->match,
                                              people + first, best + first);
        }
        if (status == NEOCOG_OK) {
            status = ncg_progress(context, "recognising", first + batch.count, faces->count);
        }
    }
    free(features);
    return status;
}

static neocog_status recognise(neocog_context *context, const neocog_evaluation *evaluation,
                               const neocog_faces *faces, int32_t *people, neocog_candidate *best)
{
    const neocog_model *model = evaluation->model;
    NCG_TRY(ncg_check_faces_suit(model, faces, &context->error));
    if (ncg_model_is_graph(model)) {
        return classify(context, evaluation, faces, people, best);
    }
    return ncg_model_face_network(model)
               ? neocog_recognize_vectors(context, model, ncg_faces_vectors(faces),
                                          &evaluation->match, people, best)
               : neocog_recognize(context, model, neocog_faces_crops(faces), &evaluation->match,
                                  people, best);
}

neocog_status neocog_evaluation_add_faces(neocog_context *context, neocog_evaluation *evaluation,
                                          const neocog_faces *faces)
{
    ncg_arena arena = {0};
    int32_t *people = NCG_TAKE(&arena, int32_t, faces->count);
    neocog_candidate *best = NCG_TAKE(&arena, neocog_candidate, faces->count);
    neocog_status status = arena.failed ? ncg_fail_memory(&context->error)
                                        : recognise(context, evaluation, faces, people, best);
    for (size_t i = 0; i < faces->count && status == NEOCOG_OK; i++) {
        uint8_t crop[NEOCOG_CROP_BYTES];
        const neocog_face *face = &(neocog_face){
            .crop = crop, .person = people[i], .candidate_count = 1, .candidates = &best[i]};
        neocog_result result = {.file = neocog_faces_source(faces, i),
                                .label = ncg_faces_name_at(faces, i),
                                .face_count = 1,
                                .faces = &face};
        status = ncg_faces_as_crop(faces, i, crop)
                     ? neocog_evaluation_add(context, evaluation, &result)
                     : ncg_fail_memory(&context->error);
    }
    ncg_arena_release(&arena);
    return status;
}

const neocog_tally *neocog_evaluation_total(const neocog_evaluation *evaluation)
{
    return &evaluation->total;
}

const neocog_tally *neocog_evaluation_person(const neocog_evaluation *evaluation, int32_t person)
{
    bool known = person >= 0 && person < neocog_model_people(evaluation->model);
    return known ? &evaluation->people[person] : NULL;
}

static int compare_commonness(const void *first, const void *second)
{
    const neocog_confusion *one = *(neocog_confusion *const *)first;
    const neocog_confusion *other = *(neocog_confusion *const *)second;
    if (one->pictures != other->pictures) {
        return one->pictures > other->pictures ? -1 : 1;
    }
    if (one->named != other->named) {
        return one->named > other->named ? -1 : 1;
    }
    return compare_people(one, other);
}

size_t neocog_evaluation_confusions(neocog_evaluation *evaluation, neocog_confusion *confusions,
                                    size_t capacity)
{
    neocog_confusion **all = (neocog_confusion **)evaluation->confusions.data;
    size_t count = evaluation->confusions.size / sizeof(void *);
    if (count > 1 && capacity > 0) {
        qsort(all, count, sizeof(void *), compare_commonness);
    }
    for (size_t i = 0; i < NCG_MIN(count, capacity); i++) {
        confusions[i] = *all[i];
    }
    return count;
}

/* Pictures that look like someone else. To the hold-out, such a picture is a stranger who scores as
 * high as the person themselves, and a single one would set the threshold. */
#include <inttypes.h>
#include <math.h>

#include "neocog/gallery/readout.h"
#include "neocog/model/run.h"

enum { BATCH = 256 };

/* A picture is misfiled if it scores less than this share, for its own person, of what it scores
 * for another. */
static const float MISFILED = 0.6F;
/* But not if it scores this share of what pictures usually do for their own person: then it is the
 * original, and the other person has the copy. */
static const float AT_HOME = 0.75F;
/* Two names are one person's if most pictures under one score this share as much for the other. */
static const float ONE_PERSON = 0.8F;

/* What a picture must score for another person to be doubted at all. The fewer pictures its own
 * person has, the less they say against it, and the more a shared light or pose can score. */
static float least_score(size_t pictures)
{
    return fmaxf(0.15F + 0.42F / (float)pictures, 0.22F);
}

void ncg_warn_of_picture(neocog_context *context, const neocog_model *model, size_t picture,
                         neocog_candidate other)
{
    bool enrolled = picture < model->pictures->count;
    const neocog_faces *faces = enrolled ? model->pictures : model->background;
    size_t index = picture - (enrolled ? 0 : model->pictures->count);
    ncg_warn(
        context,
        "%s, under %s%s, looks like %s (score %.2f); if it is misfiled, move it, or take it out "
        "with `remove --picture %" PRIu32 "`",
        ncg_faces_mention(faces, index), enrolled ? "" : "the stranger ",
        ncg_faces_name_at(faces, index), neocog_model_name(model, other.person), other.score,
        ncg_faces_id(faces, index));
}

/* Whom most of one person's pictures resemble about as much as they do each other; or nobody. */
static int32_t find_double(const ncg_resemblance *pictures, size_t count, float least)
{
    for (size_t i = 0; count > 1 && i < count; i++) {
        size_t votes = 0;
        for (size_t j = 0; j < count; j++) {
            neocog_candidate other = pictures[j].other;
            votes += other.person == pictures[i].other.person && other.score > least &&
                     other.score > ONE_PERSON * pictures[j].own;
        }
        if (2 * votes > count) {
            return pictures[i].other.person;
        }
    }
    return NEOCOG_NOBODY;
}

void ncg_warn_of_double(neocog_context *context, const neocog_model *model, int32_t person,
                        int32_t other)
{
    int32_t people = model->pictures->people;
    ncg_warn(
        context,
        "most pictures under %s%s look like %s; if they are one person, keep them under one name",
        person < people ? "" : "the stranger ",
        person < people ? neocog_model_name(model, person)
                        : neocog_faces_name(model->background, person - people),
        neocog_model_name(model, other));
}

static void doubt_person(const neocog_model *model, int32_t person, bool *doubtful)
{
    bool enrolled = person < model->pictures->people;
    const neocog_faces *faces = enrolled ? model->pictures : model->background;
    person -= enrolled ? 0 : model->pictures->people;
    doubtful += enrolled ? 0 : model->pictures->count;
    for (size_t i = 0; i < faces->count; i++) {
        doubtful[i] |= neocog_faces_person(faces, i) == person;
    }
}

/* A weak network scores everyone high, which only a gallery of some size can show. */
static float common_score(const neocog_model *model, const ncg_holdout *holdout)
{
    return model->pictures->people > NCG_FOLDS ? 2 * ncg_median(holdout->enrolled) : 0;
}

bool ncg_find_misfiled(neocog_context *context, const neocog_model *model,
                       const ncg_statistics *statistics, const ncg_holdout *holdout, bool *doubtful)
{
    float common = common_score(model, holdout);
    float usual_own = ncg_median(holdout->own);
    bool found = false;
    for (size_t i = 0; i < statistics->sampled; i++) {
        ncg_portrait portrait = statistics->portraits[i];
        ncg_resemblance scores = holdout->resemblances[i];
        float least = fmaxf(least_score(statistics->subjects[portrait.person].sampled), common);
        if (scores.other.score > least && scores.own < MISFILED * scores.other.score &&
            scores.own <= fmaxf(AT_HOME * usual_own, 0)) {
            ncg_warn_of_picture(context, model, portrait.picture, scores.other);
            doubtful[portrait.picture] = found = true;
        }
    }
    return found;
}

bool ncg_find_doubles(neocog_context *context, const neocog_model *model,
                      const ncg_statistics *statistics, const ncg_holdout *holdout, bool *doubtful)
{
    float common = common_score(model, holdout);
    bool found = false;
    for (size_t first = 0, count; first < statistics->sampled; first += count) {
        int32_t person = statistics->portraits[first].person;
        count = statistics->subjects[person].sampled;
        int32_t other =
            find_double(holdout->resemblances + first, count, fmaxf(least_score(count), common));
        if (other != NEOCOG_NOBODY && !statistics->subjects[other].doubtful) {
            ncg_warn_of_double(context, model, person, other);
            doubt_person(model, person, doubtful);
            found = true;
        }
    }
    return found;
}

/* A picture is a part of its own person's template, so it takes much for another to come first. */
static void judge(neocog_context *context, const neocog_model *model, size_t picture,
                  const neocog_candidate best[2], const size_t *counts)
{
    int32_t person = neocog_faces_person(model->pictures, picture);
    bool own_first = best[0].person == person;
    neocog_candidate other = best[own_first];
    if (other.score > least_score(own_first ? 1 : counts[person])) {
        ncg_warn_of_picture(context, model, picture, other);
    }
}

static neocog_status recognise(neocog_context *context, const neocog_model *model, size_t from,
                               const bool *examined, const size_t *counts, ncg_ranker *ranker)
{
    const neocog_faces *faces = model->pictures;
    neocog_candidate best[BATCH][2];
    for (size_t first = from; first < faces->count; first += BATCH) {
        while (examined && first < faces->count && examined[first]) {
            first++;
        }
        if (first == faces->count) {
            break;
        }
        size_t count = NCG_MIN(BATCH, faces->count - first);
        ranker->expected = faces->count - first;
        NCG_TRY(ncg_rank(ranker, ncg_faces_crop(faces, first), count, 2, best[0]));
        for (size_t i = 0; i < count; i++) {
            if (!examined || !examined[first + i]) {
                judge(context, model, first + i, best[i], counts);
            }
        }
        NCG_TRY(ncg_progress(context, "checking the pictures", first + count - from,
                             faces->count - from));
    }
    return NEOCOG_OK;
}

neocog_status ncg_warn_of_misfiled(neocog_context *context, const neocog_model *model, size_t from,
                                   const bool *examined)
{
    ncg_arena arena = {0};
    ncg_ranker ranker = {.context = context, .model = model};
    const size_t *counts = ncg_faces_counts(model->pictures, &arena);
    neocog_status status = counts ? recognise(context, model, from, examined, counts, &ranker)
                                  : ncg_fail_memory(&context->error);
    ncg_ranker_stop(&ranker);
    ncg_arena_release(&arena);
    return status;
}

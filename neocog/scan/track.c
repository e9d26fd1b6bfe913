/* A face continues a track if it is like the track and expected there: it overlaps the last box,
 * and has no other name by itself than the last face had. Otherwise it must be very like the track.
 * Overlap alone would join two people across a cut. A wrong join costs a name and a wrong break
 * costs little, so "like" is stricter than for two photos. */
#include "neocog/scan/track.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/neocognitron/verdict.h"
#include "neocog/algebra/algebra.h"
#include "neocog/context/context.h"
#include "neocog/model/model.h"
#include "neocog/picture/box.h"
#include "neocog/video/video.h"

static const double LEAST_OVERLAP = 0.2;
static const float GOOD_QUALITY = 0.5F;
/* Above a face network's threshold, in its deviations; and what the poorest face is let off. */
static const float LIKE = 1, VERY_LIKE = 2, POOR_ALLOWANCE = 3;
/* For a Neocognitron: shares of the way from its threshold for pairs to 1. */
static const float LIKE_SHARE = 0.1F, VERY_LIKE_SHARE = 0.5F;

static size_t aligned_bytes(const neocog_face *face)
{
    return (size_t)face->aligned.width * face->aligned.height * face->aligned.channels;
}

ncg_track *ncg_track_new(const neocog_face *face, int32_t number, size_t frame, double time)
{
    ncg_track *track = calloc(1, sizeof *track);
    if (!track) {
        return NULL;
    }
    size_t length = face->vector_length;
    track->first = frame;
    track->last_person = NEOCOG_NOBODY;
    track->face = (neocog_face){.crop = NCG_TAKE(&track->arena, uint8_t, NEOCOG_CROP_BYTES),
                                .person = NEOCOG_NOBODY,
                                .aligned = face->aligned,
                                .vector = length ? NCG_TAKE(&track->arena, float, length) : NULL,
                                .vector_length = length,
                                .track = number,
                                .is_best = 1,
                                .start = time};
    track->face.aligned.pixels = NCG_TAKE(&track->arena, uint8_t, aligned_bytes(face));
    track->vectors = ncg_arena_take(&track->working, NCG_BEST_FRAMES + 1, length * sizeof(float));
    track->crops = ncg_arena_take(&track->working, NCG_BEST_FRAMES, NEOCOG_CROP_BYTES);
    if (track->arena.failed || track->working.failed) {
        ncg_track_free(track);
        return NULL;
    }
    return track;
}

void ncg_track_free(ncg_track *track)
{
    ncg_arena_release(&track->arena);
    ncg_arena_release(&track->working);
    free(track);
}

static float needed_likeness(const ncg_namer *namer, bool expected, float quality)
{
    const ncg_face_network *network = namer->network;
    if (!network) {
        float same = namer->model ? namer->model->thresholds.pairs : 0;
        return same + (expected ? LIKE_SHARE : VERY_LIKE_SHARE) * (1 - same);
    }
    float poorness = fmaxf(1 - quality / GOOD_QUALITY, 0);
    float deviations = expected ? LIKE - POOR_ALLOWANCE * poorness : VERY_LIKE;
    return network->threshold + deviations * network->deviation;
}

double ncg_track_affinity(const ncg_track *track, const ncg_namer *namer, const neocog_face *face)
{
    double overlap = ncg_box_overlap(track->last_box, face->box);
    size_t length = face->vector_length;
    /* A classifier's features do not say whether two frames show one thing, so each stands alone.
     */
    if (namer->frame.whole || (namer->model && ncg_model_is_graph(namer->model))) {
        return 0;
    }
    if (length == 0) {
        return overlap - LEAST_OVERLAP;
    }
    float likeness =
        fmaxf(ncg_dot(face->vector, track->face.vector, length),
              ncg_dot(face->vector, track->vectors + NCG_BEST_FRAMES * length, length));
    bool named_apart = face->person != NEOCOG_NOBODY && track->last_person != NEOCOG_NOBODY &&
                       face->person != track->last_person;
    float needed = needed_likeness(namer, overlap > LEAST_OVERLAP && !named_apart,
                                   fminf(face->quality, track->face.quality));
    return likeness > needed ? overlap + (likeness - needed) / (1 - needed) : 0;
}

static void take_as_best(ncg_track *track, const neocog_face *face, double time)
{
    neocog_face *best = &track->face;
    best->box = face->box;
    best->confidence = face->confidence;
    best->quality = face->quality;
    best->time = time;
    memcpy(best->points, face->points, sizeof best->points);
    memcpy((uint8_t *)best->crop, face->crop, NEOCOG_CROP_BYTES);
    memcpy((uint8_t *)best->aligned.pixels, face->aligned.pixels, aligned_bytes(face));
}

/* The track's vector is the mean of its best faces', weighed by their merits. */
static void average(ncg_track *track)
{
    size_t length = track->face.vector_length;
    float *mean = (float *)track->face.vector;
    if (track->kept == 1) {
        memcpy(mean, track->vectors, length * sizeof *mean);
        return;
    }
    for (size_t i = 0; i < length; i++) {
        mean[i] = 0;
        for (size_t kept = 0; kept < track->kept; kept++) {
            mean[i] += track->merits[kept] * track->vectors[kept * length + i];
        }
    }
    ncg_normalise(mean, length);
}

void ncg_track_add(ncg_track *track, const neocog_face *face, size_t frame, double time)
{
    track->last = frame;
    track->last_time = time;
    track->last_box = face->box;
    track->last_person = face->person != NEOCOG_NOBODY ? face->person : track->last_person;
    float merit = face->quality * face->confidence;
    size_t worst = 0;
    bool is_best = true;
    for (size_t i = 0; i < track->kept; i++) {
        worst = track->merits[i] < track->merits[worst] ? i : worst;
        is_best &= merit > track->merits[i];
    }
    if (is_best) {
        take_as_best(track, face, time);
    }
    size_t length = face->vector_length;
    if (length > 0 && (is_best || face->quality >= GOOD_QUALITY)) {
        memcpy(track->vectors + NCG_BEST_FRAMES * length, face->vector, length * sizeof(float));
    }
    if (track->kept == NCG_BEST_FRAMES && merit <= track->merits[worst]) {
        return;
    }
    size_t place = track->kept < NCG_BEST_FRAMES ? track->kept++ : worst;
    track->merits[place] = merit;
    memcpy(track->crops + place * NEOCOG_CROP_BYTES, face->crop, NEOCOG_CROP_BYTES);
    if (length > 0) {
        memcpy(track->vectors + place * length, face->vector, length * sizeof(float));
        average(track);
    }
}

/* A Neocognitron names the track by the mean of its best crops' scores. */
static neocog_status name_by_crops(ncg_track *track, const ncg_namer *namer, neocog_candidate *best)
{
    neocog_context *context = namer->context;
    neocog_match_options match;
    NCG_TRY(ncg_read_match(namer->model, &namer->match, &match, &context->error));
    int32_t people = neocog_model_people(namer->model);
    float *scores = ncg_arena_take(&track->working, track->kept, (size_t)people * sizeof(float));
    if (!scores) {
        return ncg_fail_memory(&context->error);
    }
    NCG_TRY(neocog_scores(context, namer->model,
                          (neocog_crops){.pixels = track->crops, .count = track->kept}, scores));
    for (int32_t person = 0; person < people; person++) {
        for (size_t i = 1; i < track->kept; i++) {
            scores[person] += scores[i * (size_t)people + (size_t)person];
        }
        scores[person] /= (float)track->kept;
    }
    ncg_best_candidates(scores, people, match.top, best);
    neocog_face *face = &track->face;
    bool blank = ncg_dot(face->vector, face->vector, face->vector_length) == 0;
    face->person = best->score > match.threshold && !blank ? best->person : NEOCOG_NOBODY;
    return NEOCOG_OK;
}

static neocog_status name_track(ncg_track *track, const ncg_namer *namer)
{
    neocog_face *face = &track->face;
    neocog_candidate *best = NCG_TAKE(&track->arena, neocog_candidate, (size_t)namer->match.top);
    if (!best) {
        return ncg_fail_memory(&namer->context->error);
    }
    NCG_TRY(!neocog_model_takes_crops(namer->model)
                ? neocog_recognize_vectors(namer->context, namer->model,
                                           (neocog_vectors){face->vector, 1, &face->quality},
                                           &namer->match, &face->person, best)
                : name_by_crops(track, namer, best));
    ncg_give_candidates(face, best, namer->match.top);
    return NEOCOG_OK;
}

neocog_status ncg_track_close(ncg_track *track, const ncg_namer *namer, double limit)
{
    track->closed = true;
    track->face.end =
        fmax(fmin(track->last_time + 1.0 / NCG_FRAMES_A_SECOND, limit), track->last_time);
    neocog_status status = namer->model ? name_track(track, namer) : NEOCOG_OK;
    ncg_arena_release(&track->working);
    return status;
}

/* Two faces in one photo are two people, so an album holds its own sample of strangers. The
 * network's description expects one pair in a hundred to pass its threshold. If clearly more do,
 * those close pairs mark the faces that it confuses: the ones near several of them. Among these
 * faces the median distance of a pair, as a share of the usual one, scales every reach. */
#include "neocog/grouping/tightening.h"

#include <math.h>
#include <string.h>

#include "neocog/gallery/readout.h"

enum {
    SAMPLE_PAIRS = 4096,
    PARTNERS = 4, /* of one face, so that a crowd's photo does not fill the sample */
    MOST_LANDMARKS = 128,
    WITNESSES = 3, /* the close pairs that a face must lie near */
};

/* A face is near a close pair within so many times the close pairs' mean distance. */
static const float NEAR_PAIR = 1.2F;
/* In deviations above the threshold: the least that counts as near, and where the median pair of
 * strangers lies. */
static const float LEAST_NEAR = 0.4F, USUAL_MEDIAN = -2;
static const float LEAST_SCALE = 0.1F;

typedef struct {
    size_t count;
    uint32_t *faces; /* [count][2] */
    float *cosines;
} sample;

static bool is_witness(const ncg_pile_face *face)
{
    return !ncg_is_poor(face) && !face->repeat;
}

/* Puts every `step`th pair in the sample, if there is one, and returns how many there are in all.
 */
static size_t list_pairs(const ncg_pile *pile, const ncg_sets *photos, size_t step, sample *pairs)
{
    size_t total = 0;
    for (size_t photo = 0; photo < photos->count; photo++) {
        ncg_members faces = ncg_members_of(photos, photo);
        for (size_t i = 0; i + 1 < faces.count; i++) {
            for (size_t j = i + 1; j < faces.count && j <= i + PARTNERS; j++) {
                const ncg_pile_face *one = &pile->faces[faces.at[i]];
                const ncg_pile_face *other = &pile->faces[faces.at[j]];
                if (is_witness(one) && is_witness(other) && ncg_are_together(one, other) &&
                    total++ % step == 0 && pairs) {
                    pairs->faces[2 * pairs->count] = faces.at[i];
                    pairs->faces[2 * pairs->count++ + 1] = faces.at[j];
                }
            }
        }
    }
    return total;
}

/* A face beside its own copy, as on a screen, is left out: it gets the cosine −1. */
static void score_pairs(const ncg_pile *pile, sample *pairs)
{
    for (size_t i = 0; i < pairs->count; i++) {
        float cosine = ncg_cosine_of(pile, pairs->faces[2 * i], pairs->faces[2 * i + 1]);
        pairs->cosines[i] = ncg_is_repeat(1 - cosine, 1 - pile->threshold) ? -1 : cosine;
    }
}

static void place_landmarks(const ncg_pile *pile, const sample *pairs, ncg_tightening *self,
                            float *sum)
{
    size_t step = (self->close + MOST_LANDMARKS - 1) / MOST_LANDMARKS;
    float distances = 0;
    for (size_t i = 0, met = 0; i < pairs->count; i++) {
        if (pairs->cosines[i] > pile->threshold && met++ % step == 0) {
            distances += 1 - pairs->cosines[i];
            memset(sum, 0, pile->features * sizeof *sum);
            ncg_add_face(pile, pairs->faces[2 * i], 1, sum);
            ncg_add_face(pile, pairs->faces[2 * i + 1], 1, sum);
            ncg_narrow(sum, 0.5F, pile->features,
                       self->midpoints + self->landmarks++ * pile->features);
        }
    }
    self->near = 1 - fminf(NEAR_PAIR * distances / (float)self->landmarks,
                           ncg_distance_at(pile, LEAST_NEAR));
}

static neocog_status measure_scale(neocog_context *context, const ncg_pile *pile, sample *pairs,
                                   ncg_tightening *self, ncg_arena *arena)
{
    const uint16_t *ends = ncg_gather_vectors(pile, pairs->faces, 2 * pairs->count, arena);
    float *scales = NCG_TAKE(arena, float, 2 * pairs->count);
    if (arena->failed) {
        return ncg_fail_memory(&context->error);
    }
    self->scale = 0; /* for now, only to mark the faces */
    NCG_TRY(ncg_tighten(context, pile, self, ends, 2 * pairs->count, scales));
    ncg_scores among = {.scores = pairs->cosines};
    for (size_t i = 0; i < pairs->count; i++) {
        if (scales[2 * i] < 1 && scales[2 * i + 1] < 1 && pairs->cosines[i] > -1) {
            among.scores[among.count++] = pairs->cosines[i];
        }
    }
    float share =
        among.count < WITNESSES ? 1 : (1 - ncg_median(among)) / ncg_distance_at(pile, USUAL_MEDIAN);
    self->scale = fminf(fmaxf(share, LEAST_SCALE), 1);
    return NEOCOG_OK;
}

neocog_status ncg_measure_tightening(neocog_context *context, const ncg_pile *pile,
                                     const ncg_sets *photos, ncg_tightening *tightening,
                                     ncg_arena *arena)
{
    sample pairs = {.faces = NCG_TAKE(arena, uint32_t, (size_t)2 * SAMPLE_PAIRS),
                    .cosines = NCG_TAKE(arena, float, SAMPLE_PAIRS)};
    float *scratch = NCG_TAKE(arena, float, pile->features);
    *tightening = (ncg_tightening){
        .midpoints = NCG_TAKE(arena, uint16_t, MOST_LANDMARKS * pile->features), .scale = 1};
    if (arena->failed) {
        return ncg_fail_memory(&context->error);
    }
    list_pairs(pile, photos, list_pairs(pile, photos, 1, NULL) / SAMPLE_PAIRS + 1, &pairs);
    score_pairs(pile, &pairs);
    tightening->pairs = pairs.count;
    for (size_t i = 0; i < pairs.count; i++) {
        tightening->close += pairs.cosines[i] > pile->threshold;
    }
    /* Chance seldom gives three standard deviations more than is expected. */
    double expected = NCG_DESCRIBED_RATE * (double)pairs.count;
    if ((double)tightening->close < expected + 3 * sqrt(expected) + WITNESSES - 1) {
        return NEOCOG_OK;
    }
    place_landmarks(pile, &pairs, tightening, scratch);
    return measure_scale(context, pile, &pairs, tightening, arena);
}

neocog_status ncg_tighten(neocog_context *context, const ncg_pile *pile,
                          const ncg_tightening *tightening, const uint16_t *vectors, size_t count,
                          float *scales)
{
    ncg_arena arena = {0};
    ncg_neighbour_job job = {pile->features,
                             vectors,
                             tightening->midpoints,
                             tightening->scale < 1 ? count : 0,
                             tightening->landmarks,
                             .visible = tightening->landmarks,
                             .least = tightening->near,
                             .wanted = WITNESSES};
    neocog_status status = ncg_find_neighbours(context, &job, NULL, &arena);
    for (size_t i = 0; i < count && status == NEOCOG_OK; i++) {
        bool near =
            i < job.query_count && job.found[(i + 1) * WITNESSES - 1].target != NCG_NO_NEIGHBOUR;
        scales[i] = near ? tightening->scale : 1;
    }
    ncg_arena_release(&arena);
    return status;
}

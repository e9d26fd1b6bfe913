/* Comparing faces with one another, not with the gallery. */
#include <math.h>
#include <string.h>

#include "kernels/neocognitron/verdict.h"
#include "neocog/gallery/readout.h"
#include "neocog/gallery/views.h"
#include "neocog/model/run.h"
#include "neocog/model/vectors.h"

/* Two pictures unlike the gallery's (another camera, another light) resemble each other for that
 * alone. So does each resemble the other's distortions, which show someone else in the same
 * conditions. That much is taken as the zero of the scale. */
float ncg_pair_score(const float *one, const float *one_distorted, const float *other,
                     const float *other_distorted, size_t features)
{
    float zero =
        (ncg_dot(one, other_distorted, features) + ncg_dot(other, one_distorted, features)) / 2;
    zero = fminf(fmaxf(zero, 0), 0.99F);
    return (ncg_dot(one, other, features) - zero) / (1 - zero);
}

static neocog_status whiten(neocog_context *context, const neocog_model *model, ncg_matrix rows)
{
    ncg_algebra algebra;
    ncg_whitening whitening = {0};
    neocog_status status = ncg_algebra_open(&algebra, context->settings.threads, &context->error);
    if (status == NEOCOG_OK) {
        status = ncg_whitening_load(&whitening, &algebra, model);
    }
    if (status == NEOCOG_OK) {
        ncg_whiten(&whitening, rows);
    }
    ncg_arena_release(&whitening.arena);
    ncg_algebra_close(&algebra);
    return status;
}

neocog_status neocog_features(neocog_context *context, const neocog_model *model,
                              neocog_crops crops, float *features)
{
    NCG_TRY(ncg_check_batch(context, model, crops, features));
    NCG_TRY(neocog_activity(context, model, crops, neocog_model_layers(model) - 1, features));
    ncg_matrix rows = ncg_matrix_at(features, crops.count, neocog_model_features(model));
    if (model->network.readout == NCG_READOUT_COSINE) {
        return ncg_memory_was_for(&context->error, whiten(context, model, rows),
                                  "comparing %zu faces", crops.count);
    }
    ncg_normalise_rows(rows);
    return NEOCOG_OK;
}

static neocog_status score_pair(neocog_context *context, const neocog_model *model,
                                const uint8_t *const pair[2], float *score, ncg_arena *arena)
{
    enum { EACH = 1 + NCG_PAIR_DISTORTIONS };
    size_t features = neocog_model_features(model);
    ncg_warps distortions = ncg_distortions(NCG_PAIR_DISTORTIONS, arena);
    uint8_t *crops = ncg_arena_take(arena, 2 * EACH, NEOCOG_CROP_BYTES);
    ncg_matrix cells = ncg_matrix_take(arena, 2 * EACH, features);
    ncg_matrix rows = ncg_matrix_take(arena, 4, features); /* each crop, then its distortions */
    if (arena->failed) {
        return ncg_fail_memory(&context->error);
    }
    for (size_t i = 0; i < 2; i++) {
        uint8_t *crop = memcpy(crops + i * EACH * NEOCOG_CROP_BYTES, pair[i], NEOCOG_CROP_BYTES);
        ncg_warp_all(&distortions, crop, crop + NEOCOG_CROP_BYTES);
    }
    NCG_TRY(neocog_activity(context, model, (neocog_crops){.pixels = crops, .count = cells.rows},
                            neocog_model_layers(model) - 1, cells.at));
    for (size_t i = 0; i < cells.rows; i++) {
        bool distorted = i % EACH > 0;
        ncg_add_scaled(ncg_row(rows, i / EACH * 2 + distorted),
                       distorted ? 1.0F / NCG_PAIR_DISTORTIONS : 1, ncg_row(cells, i), features);
    }
    NCG_TRY(whiten(context, model, rows));
    *score = ncg_pair_score(ncg_row(rows, 0), ncg_row(rows, 1), ncg_row(rows, 2), ncg_row(rows, 3),
                            features);
    return NEOCOG_OK;
}

neocog_status neocog_verify(neocog_context *context, const neocog_model *model,
                            const uint8_t *first, const uint8_t *second,
                            const neocog_match_options *options, neocog_verdict *verdict)
{
    if (!model || !first || !second || !verdict) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "neocog_verify needs a model, two crops and a verdict to fill");
    }
    NCG_TRY(ncg_check_verifies(model, &context->error));
    NCG_TRY(ncg_need_neocognitron(
        model, "compare 57x57 crops; give two faces' vectors to neocog_verify_vectors()",
        &context->error));
    if (model->network.readout != NCG_READOUT_COSINE) {
        return ncg_fail(
            &context->error, NEOCOG_ERROR_UNSUPPORTED,
            "the %s network can only name the people it was trained on, not compare two "
            "faces; train a model with --network robust",
            model->network.name);
    }
    if (model->pictures->people == 0) {
        return ncg_fail(&context->error, NEOCOG_ERROR_DATA,
                        "the model knows nobody, so it has no threshold; enroll someone first");
    }
    neocog_match_options match;
    ncg_read_options(&match, sizeof match, options);
    *verdict = (neocog_verdict){.threshold = match.has_threshold ? match.threshold
                                                                 : model->thresholds.pairs};
    ncg_arena arena = {0};
    neocog_status status = score_pair(context, model, (const uint8_t *const[]){first, second},
                                      &verdict->score, &arena);
    ncg_arena_release(&arena);
    verdict->same = status == NEOCOG_OK && verdict->score > verdict->threshold &&
                    !ncg_featureless(first) && !ncg_featureless(second);
    return ncg_memory_was_for(&context->error, status, "comparing two faces");
}

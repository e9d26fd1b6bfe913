/* From crops to names, scores and cells. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "neocog/context/context.h"
#include "neocog/model/model.h"
#include "neocog/model/run.h"

neocog_status ncg_check_batch(neocog_context *context, const neocog_model *model,
                              neocog_crops crops, const void *output)
{
    if (!model || (crops.count > 0 && (!crops.pixels || !output))) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "a model, the crops or the array for the results is NULL");
    }
    return ncg_need_neocognitron(model,
                                 "take 57x57 crops; scan the pictures, or give their faces' "
                                 "vectors to neocog_recognize_vectors()",
                                 &context->error);
}

static neocog_status check_people(const neocog_model *model, ncg_error *error)
{
    if (model->pictures->people == 0) {
        return ncg_fail(error, NEOCOG_ERROR_DATA,
                        "the model knows nobody; give it people with `train DATA --from MODEL`");
    }
    return NEOCOG_OK;
}

static neocog_status check_scoring(neocog_context *context, const neocog_model *model,
                                   neocog_crops crops, const void *output)
{
    NCG_TRY(ncg_check_batch(context, model, crops, output));
    return check_people(model, &context->error);
}

neocog_status ncg_read_match(const neocog_model *model, const neocog_match_options *options,
                             neocog_match_options *match, ncg_error *error)
{
    NCG_TRY(check_people(model, error));
    ncg_read_options(match, sizeof *match, options);
    float threshold = match->has_threshold ? match->threshold : model->thresholds.naming;
    if (match->top < 0 || isnan(threshold)) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                        "`top` must be positive and the threshold a number");
    }
    match->top = NCG_MAX(match->top, 1);
    match->threshold = fmaxf(threshold, 0);
    return NEOCOG_OK;
}

neocog_status neocog_recognize(neocog_context *context, const neocog_model *model,
                               neocog_crops crops, const neocog_match_options *options,
                               int32_t *people, neocog_candidate *candidates)
{
    neocog_match_options match;
    NCG_TRY(ncg_check_batch(context, model, crops, people));
    NCG_TRY(ncg_read_match(model, options, &match, &context->error));
    ncg_arena arena = {0};
    ncg_job job = {.crops = crops,
                   .layer = NCG_TO_SCORES,
                   .top = candidates ? match.top : 1,
                   .best =
                       candidates ? candidates : NCG_TAKE(&arena, neocog_candidate, crops.count),
                   .featureless = NCG_TAKE(&arena, uint8_t, crops.count),
                   .batch_invariant = context->batch_invariant};
    neocog_status status =
        arena.failed ? ncg_fail_memory(&context->error) : ncg_run(context, model, &job);
    for (size_t face = 0; status == NEOCOG_OK && face < crops.count; face++) {
        neocog_candidate best = job.best[face * (size_t)job.top];
        bool named = best.score > match.threshold && !job.featureless[face];
        people[face] = named ? best.person : NEOCOG_NOBODY;
    }
    ncg_arena_release(&arena);
    return status;
}

neocog_status neocog_scores(neocog_context *context, const neocog_model *model, neocog_crops crops,
                            float *scores)
{
    NCG_TRY(check_scoring(context, model, crops, scores));
    return ncg_run(context, model,
                   &(ncg_job){.crops = crops, .layer = NCG_TO_SCORES, .scores = scores});
}

neocog_status neocog_activity(neocog_context *context, const neocog_model *model,
                              neocog_crops crops, int layer, float *cells)
{
    NCG_TRY(ncg_check_batch(context, model, crops, cells));
    NCG_TRY(ncg_check_layer(model, layer, &context->error));
    return ncg_run(context, model, &(ncg_job){.crops = crops, .layer = layer, .cells = cells});
}

neocog_status neocog_profile(neocog_context *context, const neocog_model *model, neocog_crops crops,
                             neocog_stage_cost *costs, int capacity)
{
    NCG_TRY(check_scoring(context, model, crops, costs));
    int stages = model->network.stage_count;
    if (!costs || capacity <= stages || costs->size < sizeof costs->size) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "neocog_profile needs room for %d costs, with `size` set in the first",
                        stages + 1);
    }
    neocog_stage_cost ours[NCG_MAX_STAGES + 1] = {0};
    ncg_job job = {.crops = crops, .layer = NCG_TO_SCORES, .top = 1, .costs = ours};
    job.best = calloc(crops.count + 1, sizeof *job.best);
    neocog_status status =
        job.best ? ncg_run(context, model, &job) : ncg_fail_memory(&context->error);
    free(job.best);
    const ncg_plan *plan = &model->network.plan;
    size_t size = costs->size;
    for (int i = 0; status == NEOCOG_OK && i <= stages; i++) {
        ours[i].size = size;
        ours[i].operations =
            ncg_plan_operations(plan, i + 1) + (i == 0 ? ncg_plan_operations(plan, 0) : 0);
        memcpy((char *)costs + (size_t)i * size, &ours[i], NCG_MIN(size, sizeof ours[i]));
    }
    return status;
}

/* Running a model to its scores. */
#ifndef NCG_MODEL_RUN_H
#define NCG_MODEL_RUN_H

#include "neocog/context/context.h"
#include "neocog/model/model.h"

/* Refuses a caller's NULL where a model, crops or their results belong. */
neocog_status ncg_check_batch(neocog_context *context, const neocog_model *model,
                              neocog_crops crops, const void *output);

/* Runs a job through a model. The context keeps the engine for the next job. */
neocog_status ncg_run(neocog_context *context, const neocog_model *model, const ncg_job *job);

/* Finds best candidates with an engine of its own, so that it can serve a model that is still being
 * built. It starts at its first batch, by which the first three members must be set. */
typedef struct {
    neocog_context *context;
    const neocog_model *model;
    size_t expected; /* faces in all */
    ncg_runner runner;
} ncg_ranker;

/* Fills best[count][top]. */
neocog_status ncg_rank(ncg_ranker *ranker, const uint8_t *crops, size_t count, int top,
                       neocog_candidate *best);
void ncg_ranker_stop(ncg_ranker *ranker);

#endif

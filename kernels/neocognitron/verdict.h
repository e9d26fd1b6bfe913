/* The steps after the last product, which every host back end shares and the GPU's must match. */
#ifndef NCG_KERNELS_NEOCOGNITRON_VERDICT_H
#define NCG_KERNELS_NEOCOGNITRON_VERDICT_H

#include <stdbool.h>

#include "kernels/neocognitron/backend.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A crop is featureless, and so no face, if it is blank or noise. Over its pixels x:
 *
 *   spread = N·Σx² − (Σx)², for N = side² pixels: N² times the variance
 *   rough  = Σ (x − x′)² over the 2·side·(side − 2) pairs that lie two apart in a row or a column
 *
 * Blank: a variance under 1. Noise: pixels two apart correlate by less than 0.35, that is
 * rough/pairs > 1.3·variance. All in integers, so that every back end decides alike. */
enum { NCG_ROUGH_LAG = 2 };

#define NCG_CROP_AREA ((int64_t)NEOCOG_CROP_BYTES)
#define NCG_ROUGH_PAIRS (2 * NEOCOG_SIDE * (NEOCOG_SIDE - NCG_ROUGH_LAG))
#define NCG_SPREAD(sum, squares) (NCG_CROP_AREA * (int64_t)(squares) - (int64_t)(sum) * (sum))
#define NCG_FEATURELESS(sum, squares, rough)                                                       \
    (NCG_SPREAD(sum, squares) < NCG_CROP_AREA * NCG_CROP_AREA ||                                   \
     (int64_t)(rough)*NCG_CROP_AREA * NCG_CROP_AREA * 10 >                                         \
         NCG_SPREAD(sum, squares) * NCG_ROUGH_PAIRS * 13)

bool ncg_featureless(const uint8_t *crop);

/* scores[outputs] from answers[readout->answers], as plan.h defines them. */
void ncg_owned_scores(const ncg_readout *readout, const float *answers, float *scores);

/* The `top` highest of scores[count], best first and the lowest index on a tie; then
 * {NEOCOG_NOBODY, 0}. */
void ncg_best_candidates(const float *scores, int count, int top, neocog_candidate *best);

/* Fills whichever of the job's outputs were asked for, for one face. `scores` is scratch for
 * readout->outputs values. */
void ncg_deliver(const ncg_readout *readout, const ncg_job *job, size_t face, const float *answers,
                 float *scores);

#ifdef __cplusplus
}
#endif
#endif

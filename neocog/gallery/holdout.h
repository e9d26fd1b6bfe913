/* Cross-validation by people: each fold's people are held out of a fresh fit, and scored against
 * it as strangers would be. */
#ifndef NCG_GALLERY_HOLDOUT_H
#define NCG_GALLERY_HOLDOUT_H

#include "neocog/gallery/statistics.h"

typedef struct {
    float *scores;
    size_t count, people;
} ncg_scores;

/* Whom a held-out picture resembles. */
typedef struct {
    float own;              /* its person's other pictures; 0 if there are none */
    neocog_candidate other; /* the best of the other enrolled people, or NEOCOG_NOBODY */
} ncg_resemblance;

/* After any failure too, release `arena`. */
typedef struct {
    ncg_arena arena;
    ncg_scores enrolled, background; /* each view's best score among those not held out */
    ncg_scores own;                  /* of the enrolled people who have several pictures */
    ncg_scores pairs;                /* what neocog_verify() would give two people */
    ncg_resemblance *resemblances;   /* [sampled pictures] */
    float *
        likeness; /* [enrolled]: the mean of each one's share of `enrolled`; NaN if there is none */
} ncg_holdout;

neocog_status ncg_hold_out(neocog_context *context, const ncg_algebra *algebra,
                           const neocog_model *model, const ncg_statistics *statistics,
                           ncg_holdout *holdout);

#endif

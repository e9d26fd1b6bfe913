/* The read-out of a network that runs on the graph: from features x to a score for each class.
 *
 *   ridge, svm   m = bias + Σ weight·(x − mean)/deviation, that quotient kept within ±clip
 *   boosting     m = Σ over the class's stumps of (x[feature] > split ? above : below)
 *
 * Ridge regression's score is m, which it fits to 1 for the right class and to 0 for the others.
 * The other two fit m to ±1, and their score is ½ + ½·m/(1 + |m|). The strongest plane's score is
 * the largest x that the class owns. */
#ifndef NCG_MODEL_CLASSIFIER_H
#define NCG_MODEL_CLASSIFIER_H

#include "neocog/network/hierarchy.h"

typedef struct {
    int32_t feature;
    float split, below, above;
} ncg_stump;

typedef struct {
    ncg_classifier_kind kind;
    size_t features, classes;
    float clip;
    float *mean, *deviation; /* [features] */
    float *weights, *bias;   /* [classes][features], and [classes] */
    size_t rounds;
    ncg_stump *stumps; /* [classes][rounds] */
    int32_t *owner;    /* [features]: a class, or NEOCOG_NOBODY */
} ncg_class_readout;

/* With the arrays of its kind, all zeros but for deviations of 1 and owners of nobody. Test the
 * arena's `failed`. */
ncg_class_readout ncg_class_readout_new(const ncg_hierarchy *hierarchy, size_t classes,
                                        ncg_arena *arena);

/* Turns a linear classifier's features into (x − mean)/deviation. */
void ncg_standardise(const ncg_class_readout *classifier, float *features);

/* Fills scores[classes]. A linear classifier's features are standardised already. */
void ncg_classify(const ncg_class_readout *classifier, const float *features, float *scores);

#endif

/* The ways of fitting a classifier, each class against all other pictures. */
#ifndef NCG_GALLERY_CLASSIFIERS_H
#define NCG_GALLERY_CLASSIFIERS_H

#include "neocog/gallery/examples.h"

/* Fits the read-out and the threshold of a model that runs on the graph, whose levels have learned.
 */
neocog_status ncg_fit_classifier(neocog_context *context, neocog_model *model);

/* Refuses a read-out whose library is missing. */
neocog_status ncg_load_svm(ncg_error *error);

/* Scores of pictures by classifiers that were fitted without them. */
typedef struct {
    size_t *pictures;  /* places in the examples' order, all held */
    ncg_matrix scores; /* [picture][class] */
} ncg_held_out;

/* The held rows are standardised, and it may change them. It fills `held_out` if asked, or if it
 * needs that to choose its strength. */
neocog_status ncg_fit_ridge(const ncg_examples *examples, ncg_class_readout *classifier,
                            const ncg_held_out *held_out, bool asked);

/* Some of the examples' rows, and their classes. */
typedef struct {
    size_t count;
    const float **rows;
    int32_t *classes;
} ncg_labelled;

neocog_status ncg_fit_svm(neocog_context *context, ncg_labelled set, double cost,
                          ncg_class_readout *classifier);
neocog_status ncg_fit_boosting(neocog_context *context, ncg_labelled set,
                               ncg_class_readout *classifier);

#endif

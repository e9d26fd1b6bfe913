/* Fitting a read-out and its thresholds to the people of a model whose stages have learned. This is
 * where labels are first used. Each function allocates the model's gallery. */
#ifndef NCG_GALLERY_READOUT_H
#define NCG_GALLERY_READOUT_H

#include "neocog/context.h"
#include "neocog/gallery/survey.h"
#include "neocog/gallery/whitening.h"

/* `rate_given`: the false-accept rate is the user's own, not the default. */
neocog_status ncg_fit_strongest(neocog_context *context, neocog_model *model, bool rate_given);
neocog_status ncg_fit_cosine(neocog_context *context, neocog_model *model);

/* Keeps the whitening and the thresholds of `before`, and the mean of each person p for whom
 * was[p] says who they were there. Where it says NEOCOG_NOBODY, the mean is measured. With
 * `forget`, no template is kept, since each holds a trace of its rivals. */
neocog_status ncg_extend_cosine(neocog_context *context, neocog_model *model,
                                const neocog_model *before, const int32_t *was, bool forget);

/* Fits the whitening and its rivals to everyone who is not in `fold`. */
neocog_status ncg_fit_without(ncg_whitening *whitening, const ncg_algebra *algebra,
                              const neocog_model *model, const ncg_survey *survey, int fold);

/* Sets the model's thresholds by holding out each fold in turn. */
neocog_status ncg_hold_out(neocog_context *context, const ncg_algebra *algebra, neocog_model *model,
                           const ncg_survey *survey);

/* The score that at most the share `rate` of these exceed; 0 if there are none. It sorts them. */
float ncg_threshold_for(float *scores, size_t count, float rate);

/* What neocog_verify() calls the score, from the whitened features of two crops and of the mean of
 * each one's distortions. */
float ncg_pair_score(const float *one, const float *one_distorted, const float *other,
                     const float *other_distorted, size_t features);

/* Warns of faults among the pictures from index `from` on, and if that is 0, of what the set's
 * shape will cost. */
neocog_status ncg_review_faces(neocog_context *context, const neocog_faces *faces, size_t from);

#endif

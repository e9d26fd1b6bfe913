/* Fitting a read-out and its thresholds to the people of a model whose stages have learned. This is
 * where labels are first used. Each function allocates the model's gallery. */
#ifndef NCG_GALLERY_READOUT_H
#define NCG_GALLERY_READOUT_H

#include "neocog/context/context.h"
#include "neocog/gallery/holdout.h"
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
                              const neocog_model *model, const ncg_statistics *statistics,
                              int fold);

/* For the rate that `thresholds` holds. It sorts the scores. */
void ncg_set_thresholds(ncg_thresholds *thresholds, const ncg_statistics *statistics,
                        const ncg_holdout *holdout);

/* How many deviations a normal variable exceeds with that probability; 0 from one half up. */
double ncg_deviations(double rate);

/* Once the templates and the thresholds are there: asks a higher score of the people who stand
 * apart from the rest. Give it the hold-out of a fresh fit; or `was`, to look only at those for
 * whom it says NEOCOG_NOBODY. */
neocog_status ncg_guard_outliers(neocog_context *context, neocog_model *model,
                                 const ncg_whitening *whitening, const ncg_holdout *holdout,
                                 const int32_t *was);

/* The warnings themselves. `picture` counts through the model's pictures and then its background,
 * and `person` through their people likewise. */
void ncg_warn_of_picture(neocog_context *context, const neocog_model *model, size_t picture,
                         neocog_candidate other);
void ncg_warn_of_double(neocog_context *context, const neocog_model *model, int32_t person,
                        int32_t other);

/* Warns of each held-out picture that looks like someone else, and marks it in `doubtful`, which
 * is indexed as ncg_portrait's `picture`. Returns whether there were any. */
bool ncg_find_misfiled(neocog_context *context, const neocog_model *model,
                       const ncg_statistics *statistics, const ncg_holdout *holdout,
                       bool *doubtful);
/* The same for all the pictures of a person who seems to be enrolled under another name. */
bool ncg_find_doubles(neocog_context *context, const neocog_model *model,
                      const ncg_statistics *statistics, const ncg_holdout *holdout, bool *doubtful);
/* Warns of pictures that were not held out, by what the finished model says of them: those from
 * index `from` on, but for any marked in `examined`, which may be NULL. */
neocog_status ncg_warn_of_misfiled(neocog_context *context, const neocog_model *model, size_t from,
                                   const bool *examined);

/* The score that at most the share `rate` of these exceed; 0 if there are none. It sorts them. */
float ncg_threshold_for(float *scores, size_t count, float rate);
float ncg_median(ncg_scores sample);

/* What neocog_verify() calls the score, from the whitened features of two crops and of the mean of
 * each one's distortions. */
float ncg_pair_score(const float *one, const float *one_distorted, const float *other,
                     const float *other_distorted, size_t features);

/* Warns of faults among the pictures from index `from` on, and if that is 0, of what the set's
 * shape will cost. */
neocog_status ncg_review_faces(neocog_context *context, const neocog_faces *faces, size_t from);

#endif

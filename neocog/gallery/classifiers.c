/* What fitting any classifier takes: the features, standardising them, and a threshold. */
#include "neocog/gallery/classifiers.h"

#include <math.h>
#include <stdio.h>

#include "neocog/gallery/readout.h"

/* Ridge regression holds no more features than RIDGE_HELD, and lets the rest pass through. */
enum { RIDGE_HELD = 1 << 26, MOST_HELD_OUT = 1000, FOLDS = 5 };

/* A variance is raised by this share of the mean one, lest a feature that hardly ever answers count
 * for too much. */
static const double VARIANCE_FLOOR = 0.01;

static void measure(ncg_matrix rows, bool scaled, ncg_class_readout *classifier, double *sums)
{
    double *squares = sums + rows.columns;
    for (size_t row = 0; row < rows.rows; row++) {
        for (size_t i = 0; i < rows.columns; i++) {
            double offset = ncg_row(rows, row)[i] - rows.at[i];
            sums[i] += offset;
            squares[i] += offset * offset;
        }
    }
    double typical = 0;
    for (size_t i = 0; i < rows.columns; i++) {
        double offset = sums[i] / (double)rows.rows;
        classifier->mean[i] = (float)(rows.at[i] + offset);
        squares[i] = fmax(squares[i] / (double)rows.rows - offset * offset, 0);
        typical += squares[i] / (double)rows.columns;
    }
    for (size_t i = 0; i < rows.columns; i++) {
        double variance = scaled ? squares[i] + VARIANCE_FLOOR * typical : typical;
        classifier->deviation[i] = typical > 1e-12 ? (float)sqrt(variance) : 1;
    }
}

/* Fits to all rows but those of the pictures in `fold`, which may be -1. */
static neocog_status fit_without(const ncg_examples *examples, int fold, ncg_labelled set,
                                 ncg_class_readout *classifier)
{
    for (size_t row = 0; row < examples->rows.rows; row++) {
        size_t picture = row / examples->views;
        if ((int)(picture % FOLDS) != fold) {
            set.rows[set.count] = ncg_row(examples->rows, row);
            set.classes[set.count++] = examples->classes[picture];
        }
    }
    double cost = examples->model->network.hierarchy.enrolment.strength;
    return set.count == 0                   ? NEOCOG_OK
           : classifier->kind == NCG_BY_SVM ? ncg_fit_svm(examples->context, set, cost, classifier)
                                            : ncg_fit_boosting(examples->context, set, classifier);
}

static neocog_status fit_by_folds(ncg_examples *examples, ncg_class_readout *classifier,
                                  const ncg_held_out *held_out, bool asked)
{
    ncg_labelled set = {.rows = NCG_TAKE(&examples->arena, const float *, examples->rows.rows),
                        .classes = NCG_TAKE(&examples->arena, int32_t, examples->rows.rows)};
    if (examples->arena.failed) {
        return ncg_fail_memory(&examples->context->error);
    }
    for (int fold = 0; asked && fold < FOLDS; fold++) {
        NCG_TRY(fit_without(examples, fold, set, classifier));
        for (size_t i = 0; i < held_out->scores.rows; i++) {
            size_t picture = held_out->pictures[i];
            if ((int)(picture % FOLDS) == fold) {
                ncg_classify(classifier, ncg_row(examples->rows, picture * examples->views),
                             ncg_row(held_out->scores, i));
            }
        }
    }
    return fit_without(examples, -1, set, classifier);
}

/* Strangers show what an unknown class scores. Without any, a picture stands for one to the classes
 * that are not its own. */
static void set_threshold(const ncg_examples *examples, const ncg_held_out *held_out, float *best,
                          ncg_thresholds *thresholds)
{
    size_t strangers = 0;
    for (size_t i = 0; i < held_out->scores.rows; i++) {
        strangers += examples->classes[held_out->pictures[i]] == NEOCOG_NOBODY;
    }
    size_t count = 0;
    for (size_t i = 0; i < held_out->scores.rows; i++) {
        int32_t own = examples->classes[held_out->pictures[i]];
        if (strangers == 0 || own == NEOCOG_NOBODY) {
            for (size_t other = 0; other < held_out->scores.columns; other++) {
                float score = (int32_t)other == own ? 0 : ncg_row(held_out->scores, i)[other];
                best[count] = fmaxf(best[count], score);
            }
            count++;
        }
    }
    thresholds->naming = ncg_threshold_for(best, count, thresholds->false_accept);
    snprintf(thresholds->method, NCG_METHOD_BYTES, "what %g%% of %zu held-out %s",
             100.0 * thresholds->false_accept, count,
             strangers > 0 ? "strangers pass"
                           : "pictures pass for a class that is not theirs; a class that was never "
                             "seen will pass more often, so add --strangers");
}

static neocog_status fit(ncg_examples *examples, neocog_model *model)
{
    ncg_class_readout *classifier = &model->classifier;
    ncg_arena *arena = &examples->arena;
    size_t sampled = NCG_MIN(examples->held, MOST_HELD_OUT);
    ncg_held_out held_out = {NCG_TAKE(arena, size_t, sampled),
                             ncg_matrix_take(arena, sampled, classifier->classes)};
    double *sums = NCG_TAKE(arena, double, 2 * classifier->features);
    float *best = NCG_TAKE(arena, float, sampled);
    if (arena->failed) {
        return ncg_fail_memory(&examples->context->error);
    }
    for (size_t i = 0; i < sampled; i++) {
        held_out.pictures[i] = i * examples->held / sampled;
    }
    if (classifier->mean) {
        measure(examples->rows, model->network.hierarchy.enrolment.standardise, classifier, sums);
    }
    for (size_t row = 0; row < examples->rows.rows; row++) {
        ncg_standardise(classifier, ncg_row(examples->rows, row));
    }
    bool asked = model->thresholds.false_accept < 1;
    NCG_TRY(classifier->kind == NCG_BY_RIDGE
                ? ncg_fit_ridge(examples, classifier, &held_out, asked)
                : fit_by_folds(examples, classifier, &held_out, asked));
    if (asked) {
        set_threshold(examples, &held_out, best, &model->thresholds);
    }
    return NEOCOG_OK;
}

neocog_status ncg_fit_classifier(neocog_context *context, neocog_model *model)
{
    NCG_TRY(ncg_model_allocate_gallery(model, 0, &context->error));
    snprintf(model->thresholds.method, NCG_METHOD_BYTES,
             "none, so each picture gets its best class; --false-accept or --strangers sets one");
    if (model->pictures->people == 0) {
        return NEOCOG_OK;
    }
    ncg_examples examples;
    neocog_status status = ncg_examples_start(
        &examples, context, model, model->classifier.kind == NCG_BY_RIDGE ? RIDGE_HELD : SIZE_MAX);
    if (status == NEOCOG_OK) {
        status = fit(&examples, model);
    }
    ncg_arena_release(&examples.arena);
    return status;
}

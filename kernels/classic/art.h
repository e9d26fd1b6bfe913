/* Fuzzy ART with fast learning (Carpenter, Grossberg and Rosen, 1991). A row a of d numbers from 0
 * to 1 is coded as x = (a, 1 − a). With ∧ the lesser of each pair and |·| the sum, a category w has
 *
 *   overlap |x ∧ w|     match overlap / d     choice overlap / (0.001 + |w|)
 *
 * To learn, a row takes the category of greatest choice among those whose match reaches the
 * vigilance, or the oldest of several, and w becomes x ∧ w. If there is none, x is a new category.
 * To recall, it takes the greatest choice of all, and nothing changes.
 *
 * The numbers are whole multiples of 1/`one`. Sums are then exact in any order, so all back ends
 * make the same categories. */
#ifndef NCG_KERNELS_CLASSIC_ART_H
#define NCG_KERNELS_CLASSIC_ART_H

#include "base/memory.h"
#include "kernels/anywhere.h"
#include "kernels/classic/progress.h"
#include "kernels/settings.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    const float *rows; /* [count][columns] */
    size_t count;
    int columns;
    const double *least, *scale; /* a = (row − least) · scale, cut off at 0 and 1 */
    int32_t one;

    bool learn;
    int32_t vigilance;      /* the least overlap that matches */
    size_t most_categories; /* learning stops soon after it has more */
    ncg_buffer *weights;    /* [categories][2·columns] of int32_t; empty before learning */

    int32_t *labels; /* [count] */
    ncg_classic_progress progress;
} ncg_art_job;

typedef struct {
    neocog_status (*run)(const ncg_art_job *job, const ncg_settings *settings, ncg_error *error);
} ncg_art_backend;

extern const ncg_art_backend ncg_art_reference, ncg_art_cpu, ncg_art_cuda;

/* A power of two: as fine as a float, unless a sum would then pass 2³⁰. */
static inline int32_t ncg_art_one(int columns)
{
    int32_t one = 1 << 24;
    while ((int64_t)one * columns > 1 << 30) {
        one /= 2;
    }
    return one;
}

static inline size_t ncg_art_categories(const ncg_art_job *job)
{
    return job->weights->size / (2 * sizeof(int32_t) * (size_t)job->columns);
}

/* A number of a. */
NCG_ANYWHERE int32_t ncg_art_code(const ncg_art_job *job, size_t row, int column)
{
    double a = (job->rows[row * job->columns + column] - job->least[column]) * job->scale[column];
    return (int32_t)((a < 0 ? 0 : a > 1 ? 1 : a) * job->one + 0.5);
}

/* The divisor of a choice, from |w|. */
NCG_ANYWHERE double ncg_art_divisor(int32_t size, int32_t one)
{
    return 0.001 * one + size;
}

/* Start from a choice of −1. */
typedef struct {
    double choice;
    int32_t category;
} ncg_art_best;

NCG_ANYWHERE void ncg_art_offer(ncg_art_best *best, double choice, int32_t category)
{
    if (choice > best->choice || (choice == best->choice && category < best->category)) {
        best->choice = choice;
        best->category = category;
    }
}

#ifdef __cplusplus
}
#endif
#endif

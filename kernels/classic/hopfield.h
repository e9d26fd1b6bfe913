/* Hopfield's network of N neurons, each +1 or −1. With P patterns as the rows of X, its weights are
 *
 *   by Hebb's rule           W = XᵀX − P·I
 *   by the pseudo-inverse    W = XᵀMX, where the mixing M is the inverse of XXᵀ
 *
 * W is never formed: a state s has the overlaps m = Xs, and the fields Xᵀm − P·s or XᵀMm. That
 * takes 2NP products in place of N². In a step, all the neurons whose fields are against them turn
 * at once. Recall ends when none does, or when a state is that of two steps before. */
#ifndef NCG_KERNELS_CLASSIC_HOPFIELD_H
#define NCG_KERNELS_CLASSIC_HOPFIELD_H

#include <stdint.h>

#include "kernels/anywhere.h"
#include "kernels/classic/progress.h"
#include "kernels/settings.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { NCG_HOPFIELD_MAX_PATTERNS = 4096, NCG_HOPFIELD_MAX_NEURONS = 1 << 20 };

typedef struct {
    const float *patterns; /* [count][neurons] */
    int count, neurons;
    const float *mixing; /* [count][count], or NULL for Hebb's rule */
} ncg_hopfield_net;

typedef struct {
    int32_t nearest, overlap; /* the pattern, and its m */
    int32_t steps;            /* those that turned a neuron */
    int32_t settled;          /* a further step would turn none */
} ncg_hopfield_result;

typedef struct {
    ncg_hopfield_net net;
    int8_t *states; /* [probes][neurons]: before, any number above 0 is +1 */
    size_t probes;
    int most_steps;
    ncg_hopfield_result *results;
    ncg_classic_progress progress;
} ncg_hopfield_job;

typedef struct {
    /* Learns the mixing. */
    neocog_status (*invert)(const ncg_hopfield_net *net, const ncg_settings *settings,
                            float *mixing, ncg_error *error);
    neocog_status (*recall)(const ncg_hopfield_job *job, const ncg_settings *settings,
                            ncg_error *error);
} ncg_hopfield_backend;

extern const ncg_hopfield_backend ncg_hopfield_reference, ncg_hopfield_cpu, ncg_hopfield_cuda;

/* XXᵀ is inverted by Gauss and Jordan's elimination. A pivot is its pattern's squared distance from
 * the span of those before. This is its reciprocal, or 0 to leave out one that adds nothing. */
NCG_ANYWHERE double ncg_hopfield_reciprocal(double pivot, int neurons)
{
    return pivot > 1e-7 * neurons ? 1 / pivot : 0;
}

/* The entry (i, j) of a matrix after the elimination's step k. */
NCG_ANYWHERE double ncg_hopfield_eliminate(const double *matrix, int count, int neurons, int k,
                                           int i, int j)
{
    double reciprocal = ncg_hopfield_reciprocal(matrix[k * count + k], neurons);
    double above = (j == k ? 1 : matrix[k * count + j]) * reciprocal;
    return i == k ? above : (j == k ? 0 : matrix[i * count + j]) - matrix[i * count + k] * above;
}

/* A pattern's negative is as stable as itself, so the nearest has the greatest |m|. */
NCG_ANYWHERE void ncg_hopfield_find_nearest(const int32_t *overlaps, int count,
                                            ncg_hopfield_result *result)
{
    int32_t best = -1;
    for (int p = 0; p < count; p++) {
        int32_t rank = overlaps[p] > 0 ? 2 * overlaps[p] + 1 : -2 * overlaps[p];
        if (rank > best) {
            best = rank;
            result->nearest = p;
            result->overlap = overlaps[p];
        }
    }
}

#ifdef __cplusplus
}
#endif
#endif

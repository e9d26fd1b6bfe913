/* Kohonen's self-organising map: a grid of units, each with a vector of weights w. A row x is won
 * by the nearest unit, or the first of several. The winner draws its neighbours along by
 *
 *   h = reach[|columns apart|] · reach[|rows apart|]
 *
 *   batch    each stage is a pass: every w becomes Σ h·x / Σ h, over all rows
 *   online   each stage is `steps` rows drawn at random: every w moves by rate · h · (x − w)
 *
 * All back ends round alike, and so learn the same map. */
#ifndef NCG_KERNELS_CLASSIC_SOM_H
#define NCG_KERNELS_CLASSIC_SOM_H

#include "kernels/classic/noise.h"
#include "kernels/classic/progress.h"
#include "kernels/settings.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { NCG_SOM_MAX_SIDE = 1000 };

typedef struct {
    const float *rows; /* [count][columns]; to learn, all within ±2 */
    size_t count;
    int columns;
    int width, height;
    float *weights; /* [height][width][columns], before and after */

    int stages;         /* 0 only finds the winners */
    const float *reach; /* [stages][NCG_SOM_MAX_SIDE] */
    const float *rates; /* [stages] to learn online, and else NULL */
    uint64_t steps, seed;

    int32_t *winners;    /* [count], of the finished map */
    int32_t *runners_up; /* likewise, or NULL */
    ncg_classic_progress progress;
} ncg_som_job;

typedef struct {
    neocog_status (*run)(const ncg_som_job *job, const ncg_settings *settings, ncg_error *error);
} ncg_som_backend;

extern const ncg_som_backend ncg_som_reference, ncg_som_cpu, ncg_som_cuda;

/* −|w|²/2. The nearest unit is the one for which this plus x·w is greatest. */
NCG_ANYWHERE float ncg_som_bias(const float *w, int columns)
{
    float square = 0;
    for (int k = 0; k < columns; k++) {
        square += w[k] * w[k];
    }
    return -square / 2;
}

/* x, rounded just so far that sums of `count` such terms are exact in any order. */
NCG_ANYWHERE double ncg_som_term(float x, size_t count)
{
    double rounder = 8 * (double)count;
    return (x + rounder) - rounder;
}

/* Σ reach[|i − place|] · line[i], along one side of the grid. */
NCG_ANYWHERE double ncg_som_blur(const double *line, size_t stride, int length, int place,
                                 const float *reach)
{
    double sum = 0;
    for (int i = 0; i < length; i++) {
        sum += reach[i < place ? place - i : i - place] * line[i * stride];
    }
    return sum;
}

/* The row of an online step, counted through all stages. */
NCG_ANYWHERE const float *ncg_som_drawn(const ncg_som_job *job, uint64_t step)
{
    uint32_t bits = ncg_noise_at(job->seed, 0, step, 0).bits[0];
    return job->rows + (size_t)ncg_noise_below(bits, (uint32_t)job->count) * job->columns;
}

/* rate · h */
NCG_ANYWHERE float ncg_som_pull(const float *reach, float rate, int across, int down)
{
    return rate * reach[down < 0 ? -down : down] * reach[across < 0 ? -across : across];
}

#ifdef __cplusplus
}
#endif
#endif

#include "kernels/neocognitron/verdict.h"

#include <math.h>
#include <string.h>

static int32_t squared_differences(const uint8_t *one, const uint8_t *other, int count)
{
    int32_t total = 0;
    for (int i = 0; i < count; i++) {
        int16_t difference = (int16_t)(one[i] - other[i]);
        total += difference * difference;
    }
    return total;
}

bool ncg_featureless(const uint8_t *crop)
{
    enum { DOWN = NCG_ROUGH_LAG * NEOCOG_SIDE };
    int32_t sum = 0;
    int32_t squares = 0;
    for (int i = 0; i < NEOCOG_CROP_BYTES; i++) {
        sum += crop[i];
        squares += crop[i] * crop[i];
    }
    int32_t rough = squared_differences(crop, crop + DOWN, NEOCOG_CROP_BYTES - DOWN);
    for (const uint8_t *row = crop; row < crop + NEOCOG_CROP_BYTES; row += NEOCOG_SIDE) {
        rough += squared_differences(row, row + NCG_ROUGH_LAG, NEOCOG_SIDE - NCG_ROUGH_LAG);
    }
    return NCG_FEATURELESS(sum, squares, rough);
}

void ncg_owned_scores(const ncg_readout *readout, const float *answers, float *scores)
{
    for (int i = 0; i < readout->outputs; i++) {
        scores[i] = -INFINITY;
    }
    for (int i = 0; i < readout->answers; i++) {
        int32_t owner = readout->owner[i];
        if (owner >= 0 && answers[i] > scores[owner]) {
            scores[owner] = answers[i];
        }
    }
    for (int i = 0; i < readout->outputs; i++) {
        scores[i] = isinf(scores[i]) ? 0 : scores[i];
    }
}

void ncg_best_candidates(const float *scores, int count, int top, neocog_candidate *best)
{
    int held = 0;
    for (int i = 0; i < count; i++) {
        if (held == top && scores[i] <= best[top - 1].score) {
            continue;
        }
        int place = held < top ? held++ : top - 1;
        for (; place > 0 && scores[i] > best[place - 1].score; place--) {
            best[place] = best[place - 1];
        }
        best[place] = (neocog_candidate){i, scores[i]};
    }
    for (; held < top; held++) {
        best[held] = (neocog_candidate){NEOCOG_NOBODY, 0};
    }
}

void ncg_deliver(const ncg_readout *readout, const ncg_job *job, size_t face, const float *answers,
                 float *scores)
{
    size_t outputs = (size_t)readout->outputs;
    ncg_owned_scores(readout, answers, scores);
    if (job->scores) {
        memcpy(job->scores + face * outputs, scores, outputs * sizeof *scores);
    }
    if (job->best) {
        ncg_best_candidates(scores, readout->outputs, job->top, job->best + face * job->top);
    }
    if (job->featureless) {
        job->featureless[face] = ncg_featureless(job->crops.pixels + face * NEOCOG_CROP_BYTES);
    }
}

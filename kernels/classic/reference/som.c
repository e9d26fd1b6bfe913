#include "kernels/classic/som.h"

#include "base/memory.h"

static int32_t nearest(const ncg_som_job *job, const float *x, const float *biases, int except)
{
    int32_t winner = 0;
    float best = -INFINITY;
    for (int unit = 0; unit < job->width * job->height; unit++) {
        float score = biases[unit];
        for (int k = 0; k < job->columns; k++) {
            score = fmaf(x[k], job->weights[(size_t)unit * job->columns + k], score);
        }
        if (score > best && unit != except) {
            best = score;
            winner = unit;
        }
    }
    return winner;
}

static void find_winners(const ncg_som_job *job, float *biases, int32_t *runners_up)
{
    for (int unit = 0; unit < job->width * job->height; unit++) {
        biases[unit] = ncg_som_bias(job->weights + (size_t)unit * job->columns, job->columns);
    }
    for (size_t row = 0; row < job->count; row++) {
        const float *x = job->rows + row * job->columns;
        job->winners[row] = nearest(job, x, biases, -1);
        if (runners_up) {
            runners_up[row] = nearest(job, x, biases, job->winners[row]);
        }
    }
}

/* For each unit, `sums` has the sum of the rows that it won, and then their number. */
static void move_to_means(const ncg_som_job *job, const float *reach, double *sums, double *blurred)
{
    size_t depth = (size_t)job->columns + 1;
    size_t line = depth * job->width;
    size_t all = line * job->height;
    memset(sums, 0, all * sizeof *sums);
    for (size_t row = 0; row < job->count; row++) {
        double *sum = sums + job->winners[row] * depth;
        for (int k = 0; k < job->columns; k++) {
            sum[k] += ncg_som_term(job->rows[row * job->columns + k], job->count);
        }
        sum[job->columns]++;
    }
    for (size_t i = 0; i < all; i++) {
        blurred[i] = ncg_som_blur(sums + i % line, line, job->height, (int)(i / line), reach);
    }
    for (size_t i = 0; i < all; i++) {
        sums[i] = ncg_som_blur(blurred + i / line * line + i % depth, depth, job->width,
                               (int)(i % line / depth), reach);
    }
    for (size_t unit = 0; unit < all / depth; unit++) {
        const double *sum = sums + unit * depth;
        for (int k = 0; k < job->columns && sum[job->columns] > 0; k++) {
            job->weights[unit * job->columns + k] = (float)(sum[k] / sum[job->columns]);
        }
    }
}

static void learn_row(const ncg_som_job *job, const float *x, const float *reach, float rate)
{
    int winner = 0;
    float least = INFINITY;
    for (int unit = 0; unit < job->width * job->height; unit++) {
        float square = 0;
        for (int k = 0; k < job->columns; k++) {
            float apart = x[k] - job->weights[(size_t)unit * job->columns + k];
            square = fmaf(apart, apart, square);
        }
        if (square < least) {
            least = square;
            winner = unit;
        }
    }
    for (int unit = 0; unit < job->width * job->height; unit++) {
        float *w = job->weights + (size_t)unit * job->columns;
        float pull = ncg_som_pull(reach, rate, unit % job->width - winner % job->width,
                                  unit / job->width - winner / job->width);
        for (int k = 0; k < job->columns; k++) {
            w[k] = fmaf(pull, x[k] - w[k], w[k]);
        }
    }
}

static neocog_status run(const ncg_som_job *job, const ncg_settings *settings, ncg_error *error)
{
    (void)settings;
    ncg_arena arena = {0};
    size_t units = (size_t)job->width * job->height;
    size_t all = units * (job->columns + 1);
    float *biases = NCG_TAKE(&arena, float, units);
    double *sums = NCG_TAKE(&arena, double, 2 * all);
    neocog_status status = arena.failed ? ncg_fail_memory(error) : NEOCOG_OK;
    for (int stage = 0; status == NEOCOG_OK && stage < job->stages; stage++) {
        const float *reach = job->reach + (size_t)stage * NCG_SOM_MAX_SIDE;
        for (uint64_t step = 0; job->rates && step < job->steps; step++) {
            learn_row(job, ncg_som_drawn(job, stage * job->steps + step), reach, job->rates[stage]);
        }
        if (!job->rates) {
            find_winners(job, biases, NULL);
            move_to_means(job, reach, sums, sums + all);
        }
        status = ncg_classic_report(job->progress, (size_t)stage + 1, (size_t)job->stages);
    }
    if (status == NEOCOG_OK) {
        find_winners(job, biases, job->runners_up);
    }
    ncg_arena_release(&arena);
    return status;
}

const ncg_som_backend ncg_som_reference = {run};

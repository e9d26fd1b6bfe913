#include "kernels/classic/art.h"

/* −1 if none matches. */
static int32_t choose(const ncg_art_job *job, const int32_t *x)
{
    ncg_art_best best = {-1, -1};
    const int32_t *w = (const int32_t *)job->weights->data;
    for (size_t category = 0; category < ncg_art_categories(job); category++) {
        int32_t overlap = 0;
        int32_t size = 0;
        for (int k = 0; k < 2 * job->columns; k++, w++) {
            overlap += NCG_MIN(x[k], *w);
            size += *w;
        }
        if (!job->learn || overlap >= job->vigilance) {
            ncg_art_offer(&best, overlap / ncg_art_divisor(size, job->one), (int32_t)category);
        }
    }
    return best.category;
}

static neocog_status take_rows(const ncg_art_job *job, int32_t *x, ncg_error *error)
{
    size_t depth = 2 * (size_t)job->columns;
    for (size_t row = 0; row < job->count && ncg_art_categories(job) <= job->most_categories;
         row++) {
        for (int k = 0; k < job->columns; k++) {
            x[k] = ncg_art_code(job, row, k);
            x[job->columns + k] = job->one - x[k];
        }
        job->labels[row] = choose(job, x);
        if (job->labels[row] < 0) {
            job->labels[row] = (int32_t)ncg_art_categories(job);
            ncg_buffer_add(job->weights, x, depth * sizeof *x);
        }
        if (job->weights->failed) {
            return ncg_fail_memory(error);
        }
        int32_t *w = (int32_t *)job->weights->data + job->labels[row] * depth;
        for (size_t k = 0; job->learn && k < depth; k++) {
            w[k] = NCG_MIN(w[k], x[k]);
        }
        NCG_TRY(ncg_classic_report(job->progress, row + 1, job->count));
    }
    return NEOCOG_OK;
}

static neocog_status run(const ncg_art_job *job, const ncg_settings *settings, ncg_error *error)
{
    (void)settings;
    ncg_arena arena = {0};
    int32_t *x = NCG_TAKE(&arena, int32_t, 2 * (size_t)job->columns);
    neocog_status status = x ? take_rows(job, x, error) : ncg_fail_memory(error);
    ncg_arena_release(&arena);
    return status;
}

const ncg_art_backend ncg_art_reference = {run};

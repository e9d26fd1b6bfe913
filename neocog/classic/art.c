/* Fuzzy ART on a table. It saves the "weights"; as "bounds", the numbers of each column that count
 * as 0 and as 1; and for each category its "members" and the row that it "began" at. */
#include "kernels/classic/art.h"

#include <math.h>

#include "base/clock.h"
#include "neocog/classic/art_plot.h"
#include "neocog/context/form.h"

enum { MOST_CATEGORIES = 250000, MOST_WEIGHTS = 1 << 28, SAMPLED_ROWS = 4096 };

/* Seconds for a row's number against a category's. To learn, a GPU also takes GPU_ROW a row. */
static const double CORE_PAIR = 4e-11, GPU_PAIR = 2e-13, GPU_ROW = 4e-6;

static neocog_status make_job(neocog_context *context, const neocog_classic *network,
                              ncg_float_rows rows, ncg_arena *arena, ncg_art_job *job)
{
    size_t columns = (size_t)rows.columns;
    const float *bounds = ncg_classic_shaped(network, "bounds", 2, columns);
    double *least = NCG_TAKE(arena, double, columns);
    double *scale = NCG_TAKE(arena, double, columns);
    *job = (ncg_art_job){rows.values,
                         rows.rows,
                         rows.columns,
                         least,
                         scale,
                         ncg_art_one(rows.columns),
                         .most_categories = NCG_MIN(MOST_WEIGHTS / (2 * columns), MOST_CATEGORIES),
                         .labels = NCG_TAKE(arena, int32_t, rows.rows)};
    if (!bounds || arena->failed) {
        return ncg_fail_memory(&context->error);
    }
    for (size_t k = 0; k < columns; k++) {
        least[k] = bounds[k];
        scale[k] = bounds[columns + k] > least[k] ? 1 / (bounds[columns + k] - least[k]) : 1;
    }
    return NEOCOG_OK;
}

/* `categories` is how many a row will meet, on average. */
static neocog_status run(neocog_context *context, ncg_art_job *job, double categories)
{
    static const ncg_art_backend *const forms[] = {&ncg_art_reference, &ncg_art_cpu, &ncg_art_cuda};
    double pairs = (double)job->count * categories * 2 * (job->columns + 4);
    ncg_classic_form form;
    NCG_TRY(ncg_choose_classic_form(context, pairs * CORE_PAIR,
                                    pairs * GPU_PAIR + job->learn * (double)job->count * GPU_ROW,
                                    &form));
    job->progress = ncg_classic_progress_of(context, job->learn);
    return forms[form]->run(job, &context->settings, &context->error);
}

/* For `auto`: learns the first rows, and supposes that categories go on coming by the same power of
 * the rows. It is not worth that for a short table. */
static double expect_categories(neocog_context *context, ncg_art_job sample)
{
    double times = (double)sample.count / SAMPLED_ROWS;
    if (context->backend || times < 8 || !ncg_isa_available(context->settings.isa)) {
        return (double)sample.count / 8;
    }
    ncg_buffer weights = {0};
    sample.weights = &weights;
    sample.count = SAMPLED_ROWS;
    double early = 1, all = 1;
    if (ncg_art_cpu.run(&sample, &context->settings, &context->error) == NEOCOG_OK) {
        all = (double)ncg_art_categories(&sample);
        for (size_t row = 0; row < SAMPLED_ROWS / 2; row++) {
            early = fmax(early, sample.labels[row] + 1);
        }
    }
    ncg_buffer_release(&weights);
    double power = fmin(log2(all / early), 1);
    return all * pow(times, power) / (1 + power);
}

static void add_bounds(ncg_float_rows rows, neocog_classic *network)
{
    size_t columns = (size_t)rows.columns;
    float *least = ncg_classic_add(network, "bounds", 2, columns, NCG_SAVED);
    if (!least) {
        return;
    }
    float *most = least + columns;
    for (size_t k = 0; k < columns; k++) {
        least[k] = most[k] = rows.values[k];
    }
    for (size_t i = 0; i < rows.rows * columns; i += columns) {
        for (size_t k = 0; k < columns; k++) {
            least[k] = NCG_MIN(least[k], rows.values[i + k]);
            most[k] = NCG_MAX(most[k], rows.values[i + k]);
        }
    }
    double scaled = rows.columns;
    for (size_t k = 0; k < columns; k++) {
        if (least[k] >= 0 && most[k] <= 1) {
            least[k] = 0;
            most[k] = 1;
            scaled--;
        }
    }
    ncg_classic_add_figure(network, "scaled_columns", scaled);
}

static void add_results(const ncg_art_job *job, neocog_classic *network)
{
    size_t categories = ncg_art_categories(job);
    size_t depth = 2 * (size_t)job->columns;
    float *weights = ncg_classic_add(network, "weights", categories, depth, NCG_SAVED);
    float *members = ncg_classic_add(network, "members", 1, categories, NCG_SAVED);
    float *began = ncg_classic_add(network, "began", 1, categories, NCG_SAVED);
    float *labels = ncg_classic_add(network, "labels", 1, job->count, NCG_NOT_SAVED);
    for (size_t i = 0; labels && i < categories * depth; i++) {
        weights[i] = (float)((const int32_t *)job->weights->data)[i] / (float)job->one;
    }
    for (size_t row = job->count; labels && row-- > 0;) {
        labels[row] = (float)job->labels[row];
        members[job->labels[row]]++;
        began[job->labels[row]] = (float)(row + 1);
    }
    ncg_classic_add_figure(network, "categories", (double)categories);
    ncg_classic_add_figure(network, "rows", (double)job->count);
}

/* The least overlap whose match, in double precision, reaches the vigilance. */
static int32_t least_overlap(double vigilance, double whole)
{
    double overlap = floor(vigilance * whole);
    return (int32_t)overlap + (overlap / whole < vigilance);
}

static neocog_status learn(neocog_context *context, const neocog_table *table,
                           const neocog_art_options *given, ncg_arena *arena, ncg_buffer *weights,
                           neocog_classic *network)
{
    neocog_art_options options;
    ncg_read_options(&options, sizeof options, given);
    if (!(options.vigilance >= 0 && options.vigilance <= 1)) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "the vigilance is %g; give one from 0 to 1", options.vigilance);
    }
    ncg_float_rows rows;
    ncg_art_job job;
    NCG_TRY(ncg_classic_take_inputs(context, network, table, options.columns, NULL, arena, &rows));
    double start = ncg_seconds();
    add_bounds(rows, network);
    NCG_TRY(make_job(context, network, rows, arena, &job));
    job.learn = true;
    job.vigilance = least_overlap(options.vigilance, (double)job.one * job.columns);
    job.weights = weights;
    NCG_TRY(run(context, &job, expect_categories(context, job)));
    if (ncg_art_categories(&job) > job.most_categories) {
        return ncg_fail(&context->error, NEOCOG_ERROR_LIMIT,
                        "%s: its rows make more than the limit of %zu categories; lower the "
                        "vigilance",
                        table->name, job.most_categories);
    }
    add_results(&job, network);
    ncg_classic_add_figure(network, "seconds", ncg_seconds() - start);
    return NEOCOG_OK;
}

neocog_status neocog_art_learn(neocog_context *context, const neocog_table *table,
                               const neocog_art_options *options, neocog_classic **network)
{
    NCG_TRY(ncg_classic_begin(context, &ncg_art_kind, network));
    ncg_arena arena = {0};
    ncg_buffer weights = {0};
    neocog_status status = learn(context, table, options, &arena, &weights, *network);
    ncg_buffer_release(&weights);
    ncg_arena_release(&arena);
    return ncg_classic_end(context, status, network);
}

static bool check(const neocog_classic *network)
{
    size_t categories = 0;
    size_t columns = (size_t)ncg_classic_input_count(network);
    neocog_classic_array(network, "weights", &categories, NULL);
    const float *weights = ncg_classic_shaped(network, "weights", categories, 2 * columns);
    bool fits = weights && categories > 0 && categories <= MOST_CATEGORIES &&
                categories * 2 * columns <= MOST_WEIGHTS &&
                ncg_classic_shaped(network, "bounds", 2, columns) &&
                ncg_classic_shaped(network, "members", 1, categories) &&
                ncg_classic_shaped(network, "began", 1, categories);
    for (size_t i = 0; fits && i < categories * columns; i++) {
        const float *w = weights + i / columns * columns + i;
        fits = w[0] >= 0 && w[columns] >= 0 && w[0] + w[columns] <= 1;
    }
    return fits;
}

typedef struct {
    const ncg_art_job *job;
    double *numbers;
} answering;

static void answer_rows(void *shared, size_t index, int worker)
{
    (void)worker;
    const answering *self = shared;
    const ncg_art_job *job = self->job;
    for (size_t row = 1024 * index; row < NCG_MIN(1024 * (index + 1), job->count); row++) {
        const int32_t *w =
            (const int32_t *)job->weights->data + (size_t)job->labels[row] * 2 * job->columns;
        int32_t overlap = 0;
        for (int k = 0; k < job->columns; k++) {
            int32_t a = ncg_art_code(job, row, k);
            overlap += NCG_MIN(a, w[k]) + NCG_MIN(job->one - a, w[job->columns + k]);
        }
        self->numbers[2 * row] = job->labels[row];
        self->numbers[2 * row + 1] = overlap / ((double)job->one * job->columns);
    }
}

static neocog_status apply(neocog_context *context, const neocog_classic *network,
                           const neocog_table *table, ncg_arena *arena, neocog_table **answers)
{
    ncg_float_rows rows;
    ncg_art_job job;
    NCG_TRY(ncg_classic_read_inputs(context, network, table, arena, &rows));
    NCG_TRY(make_job(context, network, rows, arena, &job));
    size_t categories, depth;
    const float *saved = neocog_classic_array(network, "weights", &categories, &depth);
    int32_t *weights = NCG_TAKE(arena, int32_t, (size_t)categories * depth);
    if (!weights) {
        return ncg_fail_memory(&context->error);
    }
    for (size_t i = 0; i < categories * depth; i++) {
        weights[i] = (int32_t)(saved[i] * (float)job.one);
    }
    job.weights = &(ncg_buffer){(uint8_t *)weights, .size = categories * depth * sizeof *weights};
    NCG_TRY(run(context, &job, (double)categories));
    answering self = {&job, NULL};
    NCG_TRY(ncg_table_new(context, job.count, 2, &self.numbers, answers));
    (*answers)->column[0].heading = "category";
    (*answers)->column[1].heading = "match";
    ncg_parallel(context->settings.threads, (job.count + 1023) / 1024, answer_rows, &self);
    return NEOCOG_OK;
}

const ncg_classic_kind ncg_art_kind = {"art", check, apply, ncg_art_plot};

/* Kohonen's map of a table. The back ends see each number as (x − mean) / deviation / extent, which
 * keeps their products exact enough and finite. The deviations are 1 unless the columns are scaled.
 * The saved "codebook" has the units' weights on that scale. */
#include "kernels/classic/som.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/random.h"
#include "neocog/classic/network.h"
#include "neocog/context/form.h"
#include "neocog/draw/plot.h"

enum { USUAL_SIDE = 20, USUAL_PASSES = 20, MOST_PASSES = 10000, ONLINE_STAGES = 200 };
enum { MOST_WEIGHTS = 1 << 26 };

/* Seconds for a row's number against a unit's. Online, a GPU also takes GPU_STEP for each row. */
static const double CORE_BATCH = 3e-11, CORE_ONLINE = 2e-10, GPU_BATCH = 1e-13, GPU_STEP = 4e-6;

typedef struct {
    const float *means, *deviations;
    double extent;
} scaling;

static scaling scaling_of(const neocog_classic *network)
{
    size_t columns = (size_t)ncg_classic_input_count(network);
    const float *extent = ncg_classic_shaped(network, "extent", 1, 1);
    return (scaling){ncg_classic_shaped(network, "means", 1, columns),
                     ncg_classic_shaped(network, "deviations", 1, columns), extent ? *extent : 0};
}

static float positive(double length)
{
    return length > 0 ? (float)fmin(fmax(length, FLT_MIN), FLT_MAX) : 1;
}

static void add_scaling(ncg_float_rows rows, bool scale, ncg_arena *arena, neocog_classic *network)
{
    size_t columns = (size_t)rows.columns;
    float *means = ncg_classic_add(network, "means", 1, columns, NCG_SAVED);
    float *deviations = ncg_classic_add(network, "deviations", 1, columns, NCG_SAVED);
    struct {
        double sum, squares, farthest; /* from the first row */
    } *of = ncg_arena_take(arena, columns, sizeof *of);
    if (!deviations || !of) {
        return;
    }
    for (size_t row = 0; row < rows.rows; row++) {
        for (size_t k = 0; k < columns; k++) {
            double apart = (double)rows.values[row * columns + k] - rows.values[k];
            of[k].sum += apart;
            of[k].squares += apart * apart;
            of[k].farthest = NCG_MAX(of[k].farthest, fabs(apart));
        }
    }
    double extent = 0;
    for (size_t k = 0; k < columns; k++) {
        double mean = of[k].sum / (double)rows.rows;
        means[k] = (float)(rows.values[k] + mean);
        deviations[k] = scale ? positive(sqrt(of[k].squares / (double)rows.rows - mean * mean)) : 1;
        extent = fmax(extent, of[k].farthest / deviations[k]);
    }
    ncg_classic_add_copy(network, "extent", &(float){positive(extent)}, 1, 1, NCG_SAVED);
}

/* Gives the job its rows, and room for their winners. */
static bool take_rows(ncg_float_rows rows, scaling by, ncg_arena *arena, ncg_som_job *job)
{
    size_t columns = (size_t)rows.columns;
    float *values = NCG_TAKE(arena, float, (size_t)rows.rows *columns);
    double *factors = NCG_TAKE(arena, double, columns);
    job->winners = NCG_TAKE(arena, int32_t, 2 * rows.rows);
    if (arena->failed) {
        return false;
    }
    for (size_t k = 0; k < columns; k++) {
        factors[k] = 1 / (by.deviations[k] * by.extent);
    }
    for (size_t i = 0; i < rows.rows * columns; i += columns) {
        for (size_t k = 0; k < columns; k++) {
            double x = ((double)rows.values[i + k] - by.means[k]) * factors[k];
            values[i + k] = (float)NCG_MIN(NCG_MAX(x, -1e30), 1e30);
        }
    }
    job->rows = values;
    job->count = rows.rows;
    job->columns = rows.columns;
    return true;
}

static neocog_status run(neocog_context *context, const ncg_som_job *job)
{
    static const ncg_som_backend *const forms[] = {&ncg_som_reference, &ncg_som_cpu, &ncg_som_cuda};
    double weights = (double)job->width * job->height * job->columns;
    double searches = (double)job->count * (job->rates ? 2 : job->stages + 2);
    double steps = job->rates ? (double)job->steps * job->stages : 0;
    /* Online, the CPU has the use of only one core. */
    double core = weights * (searches * CORE_BATCH + steps * CORE_ONLINE * context->processors);
    double gpu = (searches + 50 * steps) * weights * GPU_BATCH + steps * GPU_STEP;
    ncg_classic_form form;
    NCG_TRY(ncg_choose_classic_form(context, core, gpu, &form));
    return forms[form]->run(job, &context->settings, &context->error);
}

static double distance(const ncg_som_job *job, const float *x, int unit)
{
    const float *w = job->weights + (size_t)unit * job->columns;
    double square = 0;
    for (int k = 0; k < job->columns; k++) {
        square += ((double)x[k] - w[k]) * ((double)x[k] - w[k]);
    }
    return sqrt(square);
}

/* The radius and the rate fall by the same factor in each stage. */
static bool plan(const neocog_som_options *options, ncg_arena *arena, ncg_som_job *job)
{
    uint64_t steps = job->count * (uint64_t)options->passes;
    job->stages = options->online ? (int)NCG_MIN(steps, ONLINE_STAGES) : options->passes;
    job->steps = (steps - 1) / (uint64_t)job->stages + 1;
    float *reach = NCG_TAKE(arena, float, (size_t)job->stages *NCG_SOM_MAX_SIDE);
    float *rates = NCG_TAKE(arena, float, job->stages);
    for (int stage = 0; !arena->failed && stage < job->stages; stage++) {
        double time = job->stages > 1 ? stage / (job->stages - 1.0) : 1;
        double radius =
            options->first_radius * pow(options->last_radius / options->first_radius, time);
        for (int apart = 0; apart < NCG_MIN(4.5 * radius, NCG_SOM_MAX_SIDE); apart++) {
            reach[stage * NCG_SOM_MAX_SIDE + apart] = (float)exp(-pow(apart / radius, 2) / 2);
        }
        rates[stage] = (float)(options->rate * pow(0.2, time));
    }
    job->reach = reach;
    job->rates = options->online ? rates : NULL;
    return !arena->failed;
}

/* Each unit's mean distance from its eight neighbours. */
static void add_u_matrix(const ncg_som_job *job, double extent, neocog_classic *network)
{
    float *u = ncg_classic_add(network, "u_matrix", job->height, job->width, NCG_SAVED);
    for (int unit = 0; u && unit < job->width * job->height; unit++) {
        double sum = 0;
        int neighbours = -1;
        for (int i = 0; i < 9; i++) {
            int x = unit % job->width + i % 3 - 1;
            int y = unit / job->width + i / 3 - 1;
            if (x >= 0 && x < job->width && y >= 0 && y < job->height) {
                sum +=
                    distance(job, job->weights + (size_t)unit * job->columns, y * job->width + x);
                neighbours++;
            }
        }
        u[unit] = (float)fmin(sum / neighbours * extent, FLT_MAX);
    }
}

static void add_results(const ncg_som_job *job, scaling by, neocog_classic *network)
{
    size_t units = (size_t)job->width * job->height;
    float *hits = ncg_classic_add(network, "hits", job->height, job->width, NCG_SAVED);
    float *labels = ncg_classic_add(network, "labels", 1, job->count, NCG_NOT_SAVED);
    float *weights = ncg_classic_add(network, "weights", units, job->columns, NCG_NOT_SAVED);
    double distances = 0, torn = 0, used = 0;
    for (size_t row = 0; weights && row < job->count; row++) {
        int unit = job->winners[row];
        int next = job->runners_up[row];
        labels[row] = (float)unit;
        used += hits[unit]++ == 0;
        distances += distance(job, job->rows + row * job->columns, unit);
        torn += abs(unit % job->width - next % job->width) > 1 ||
                abs(unit / job->width - next / job->width) > 1;
    }
    for (size_t i = 0; weights && i < units * job->columns; i++) {
        size_t k = i % job->columns;
        weights[i] = (float)(job->weights[i] * by.extent * by.deviations[k] + by.means[k]);
    }
    add_u_matrix(job, by.extent, network);
    double rows = (double)job->count;
    ncg_classic_add_figure(network, "quantization_error", distances / rows * by.extent);
    ncg_classic_add_figure(network, "topographic_error", torn / rows);
    ncg_classic_add_figure(network, "units_used", used);
    ncg_classic_add_figure(network, "rows", rows);
}

static neocog_status read_options(const neocog_som_options *given, neocog_som_options *own,
                                  ncg_error *error)
{
    ncg_read_options(own, sizeof *own, given);
    own->width = own->width ? own->width : USUAL_SIDE;
    own->height = own->height ? own->height : USUAL_SIDE;
    own->passes = own->passes ? own->passes : USUAL_PASSES;
    own->rate = own->rate != 0 ? own->rate : 0.5;
    own->last_radius = own->last_radius != 0 ? own->last_radius : 0.85;
    int longer = NCG_MAX(own->width, own->height);
    if (own->first_radius == 0) {
        own->first_radius = fmax(longer / 4.0, own->last_radius);
    }
    if (NCG_MIN(own->width, own->height) < 1 || longer < 2 || longer > NCG_SOM_MAX_SIDE) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                        "a grid of %dx%d cannot be: give sides from 1 to %d, and 2 units or more",
                        own->width, own->height, NCG_SOM_MAX_SIDE);
    }
    if (own->passes < 1 || own->passes > MOST_PASSES || !(own->rate > 0 && own->rate <= 1) ||
        !(own->last_radius >= 0.01 && own->first_radius >= own->last_radius &&
          own->first_radius <= NCG_SOM_MAX_SIDE)) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                        "a map needs 1 to %d passes, a rate above 0 and up to 1, and radii from "
                        "0.01 to %d of which the first is not the smaller",
                        MOST_PASSES, NCG_SOM_MAX_SIDE);
    }
    return NEOCOG_OK;
}

static neocog_status learn(neocog_context *context, const neocog_table *table,
                           const neocog_som_options *given, ncg_arena *arena,
                           neocog_classic *network)
{
    neocog_som_options options;
    ncg_float_rows rows;
    NCG_TRY(read_options(given, &options, &context->error));
    NCG_TRY(ncg_classic_take_inputs(context, network, table, options.columns, NULL, arena, &rows));
    double start = ncg_seconds();
    size_t units = (size_t)options.width * options.height;
    size_t columns = (size_t)rows.columns;
    if (units * columns > MOST_WEIGHTS) {
        return ncg_fail(&context->error, NEOCOG_ERROR_LIMIT,
                        "%s: %zu units of %zu columns are past the limit of %d weights; use a "
                        "smaller grid",
                        table->name, units, columns, MOST_WEIGHTS);
    }
    add_scaling(rows, options.scale, arena, network);
    ncg_som_job job = {.width = options.width,
                       .height = options.height,
                       .seed = options.seed,
                       .weights = ncg_classic_add(network, "codebook", units, columns, NCG_SAVED),
                       .progress = ncg_classic_progress_of(context, true)};
    scaling by = scaling_of(network);
    if (!job.weights || !take_rows(rows, by, arena, &job) || !plan(&options, arena, &job)) {
        return ncg_fail_memory(&context->error);
    }
    job.runners_up = job.winners + job.count;
    ncg_random random = {options.seed};
    for (size_t unit = 0; unit < units; unit++) {
        memcpy(job.weights + unit * columns,
               job.rows + ncg_random_below(&random, job.count) * columns, columns * sizeof(float));
    }
    NCG_TRY(run(context, &job));
    add_results(&job, by, network);
    ncg_classic_add_figure(network, "passes", options.passes);
    ncg_classic_add_figure(network, "seconds", ncg_seconds() - start);
    return NEOCOG_OK;
}

neocog_status neocog_som_learn(neocog_context *context, const neocog_table *table,
                               const neocog_som_options *options, neocog_classic **network)
{
    NCG_TRY(ncg_classic_begin(context, &ncg_som_kind, network));
    ncg_arena arena = {0};
    neocog_status status = learn(context, table, options, &arena, *network);
    ncg_arena_release(&arena);
    return ncg_classic_end(context, status, network);
}

static bool check(const neocog_classic *network)
{
    size_t height = 0, width = 0;
    size_t columns = (size_t)ncg_classic_input_count(network);
    neocog_classic_array(network, "hits", &height, &width);
    const float *codebook = ncg_classic_shaped(network, "codebook", height * width, columns);
    scaling by = scaling_of(network);
    bool fits = codebook && by.means && by.deviations && by.extent > 0 && height * width > 1 &&
                NCG_MAX(width, height) <= NCG_SOM_MAX_SIDE &&
                ncg_classic_shaped(network, "u_matrix", height, width);
    for (size_t i = 0; fits && i < height * width * columns; i++) {
        fits = fabsf(codebook[i]) <= 4 && by.deviations[i % columns] > 0;
    }
    return fits;
}

static neocog_status apply(neocog_context *context, const neocog_classic *network,
                           const neocog_table *table, ncg_arena *arena, neocog_table **answers)
{
    ncg_float_rows rows;
    NCG_TRY(ncg_classic_read_inputs(context, network, table, arena, &rows));
    size_t height, width;
    neocog_classic_array(network, "hits", &height, &width);
    scaling by = scaling_of(network);
    /* Without stages, nothing is written to the weights. */
    ncg_som_job job = {.width = (int)width,
                       .height = (int)height,
                       .weights = (float *)neocog_classic_array(network, "codebook", NULL, NULL)};
    if (!take_rows(rows, by, arena, &job)) {
        return ncg_fail_memory(&context->error);
    }
    NCG_TRY(run(context, &job));
    static const char *const headings[] = {"unit", "x", "y", "distance"};
    double *numbers;
    NCG_TRY(ncg_table_new(context, job.count, NCG_COUNT(headings), &numbers, answers));
    for (size_t i = 0; i < NCG_COUNT(headings); i++) {
        (*answers)->column[i].heading = headings[i];
    }
    for (size_t row = 0; row < job.count; row++) {
        div_t place = div(job.winners[row], job.width);
        *numbers++ = job.winners[row];
        *numbers++ = place.rem;
        *numbers++ = place.quot;
        *numbers++ = distance(&job, job.rows + row * job.columns, job.winners[row]) * by.extent;
    }
    return NEOCOG_OK;
}

static neocog_status plot(neocog_context *context, const neocog_classic *network, const char *path)
{
    static const char *const panels[][2] = {{"u_matrix", "U-matrix: distance from the neighbours"},
                                            {"hits", "Rows won by each unit"}};
    size_t height, width;
    neocog_classic_array(network, "hits", &height, &width);
    char heading[64];
    snprintf(heading, sizeof heading, "Kohonen's map of %zu × %zu units", width, height);
    ncg_plot page;
    NCG_TRY(ncg_plot_begin(context, &page, heading, 2, 1));
    for (size_t i = 0; i < NCG_COUNT(panels); i++) {
        const float *values = ncg_classic_shaped(network, panels[i][0], height, width);
        ncg_plot_panel(&page, (ncg_axes){panels[i][1],
                                         "x",
                                         "y",
                                         {-0.5, (double)width - 0.5},
                                         {(double)height - 0.5, -0.5},
                                         .whole_x = true,
                                         .whole_y = true,
                                         .square = true});
        ncg_plot_heat(&page, values, (int)width, (int)height,
                      ncg_interval_of(values, width * height));
    }
    return ncg_plot_finish(&page, path);
}

const ncg_classic_kind ncg_som_kind = {"som", check, apply, plot};

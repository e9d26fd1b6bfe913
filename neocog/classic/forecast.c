/* Forecasting a series one step ahead. The perceptron sees a window of the last changes and gives
 * the next, so an output of zero is "the last value again"; or with `levels` it sees and gives the
 * values themselves. Besides a perceptron's arrays it saves "levels", as 0 or 1. */
#include <string.h>

#include "neocog/classic/perceptron.h"

typedef struct {
    double *values;
    size_t count;
    size_t lead; /* the values that the first window takes */
    bool levels;
    ncg_float_rows windows; /* window i is followed by the value lead + i */
} series;

/* What the perceptron's numbers for a value are measured from. */
static double base_of(const series *self, size_t place)
{
    return self->levels ? 0 : self->values[place - 1];
}

static float term_at(const series *self, size_t place)
{
    return (float)fmin(fmax(self->values[place] - base_of(self, place), -1e38), 1e38);
}

/* It must have `spare` values more than the first window takes. */
static neocog_status read_series(const neocog_table *table, int column, int width, size_t spare,
                                 ncg_arena *arena, series *self, ncg_error *error)
{
    self->count = table->rows;
    self->lead = (size_t)width + !self->levels;
    self->values = NCG_TAKE(arena, double, self->count);
    for (size_t row = 0; self->values && row < self->count; row++) {
        NCG_TRY(ncg_table_get(table, row, column, &self->values[row], error));
    }
    if (self->count < self->lead + spare) {
        return ncg_fail(error, NEOCOG_ERROR_DATA,
                        "%s: it has %zu values, and a window of %d needs %zu; give a longer series",
                        table->name, self->count, width, self->lead + spare);
    }
    size_t rows = self->count - self->lead + 1;
    float *windows = NCG_TAKE(arena, float, (size_t)width *rows);
    if (arena->failed) {
        return ncg_fail_memory(error);
    }
    for (size_t i = 0; i < rows * width; i++) {
        windows[i] = term_at(self, !self->levels + i / width + i % width);
    }
    self->windows = (ncg_float_rows){windows, rows, width};
    return NEOCOG_OK;
}

/* "tested" has rows of the true values, the forecasts, and the values before. */
static void test(const series *self, size_t first, const float *outputs, neocog_classic *network)
{
    size_t count = self->count - first;
    float *tested = ncg_classic_add(network, "tested", 3, count, NCG_NOT_SAVED);
    double error = 0;
    double naive_error = 0;
    for (size_t i = 0; tested && i < count; i++) {
        double forecast = base_of(self, first + i) + outputs[i];
        tested[i] = (float)self->values[first + i];
        tested[count + i] = (float)forecast;
        tested[2 * count + i] = (float)self->values[first + i - 1];
        error += fabs(forecast - self->values[first + i]);
        naive_error += fabs(self->values[first + i - 1] - self->values[first + i]);
    }
    ncg_classic_add_figure(network, "mae", error / (double)count);
    ncg_classic_add_figure(network, "naive_mae", naive_error / (double)count);
    ncg_classic_add_figure(network, "next", base_of(self, self->count) + outputs[count]);
}

/* The first run of just four digits, or NULL. */
static const char *find_year(const char *cell)
{
    for (size_t digits = 0; *cell; cell += NCG_MAX(digits, (size_t)1)) {
        digits = strspn(cell, "0123456789");
        if (digits == 4) {
            return cell;
        }
    }
    return NULL;
}

/* A date that begins with its year is compared whole, and any other by its year. */
static void warn_if_backwards(neocog_context *context, const neocog_table *table)
{
    for (int i = 0; table->row && i < table->columns; i++) {
        const char *first = neocog_table_text(table, 0, i);
        const char *last = neocog_table_text(table, table->rows - 1, i);
        const char *from = table->column[i].numbers == 0 ? find_year(first) : NULL;
        const char *to = find_year(last);
        if (from && to && (from == first ? strverscmp(from, to) : strncmp(from, to, 4)) > 0) {
            ncg_warn(
                context,
                "%s: column %d runs back from %.30s to %.30s, so this forecasts the past; sort "
                "the rows oldest first",
                table->name, i + 1, first, last);
            return;
        }
    }
}

static neocog_status choose_column(neocog_context *context, const neocog_table *table,
                                   const char *name, const ncg_topology *topology, ncg_arena *arena,
                                   ncg_selection *chosen)
{
    if (topology->net.layers[topology->net.output].size != 1) {
        return ncg_fail(&context->error, NEOCOG_ERROR_DATA,
                        "%s: a forecast has one output; end the topology with a layer of 1",
                        topology->source);
    }
    NCG_TRY(ncg_table_select(context, table, name, NULL, arena, chosen));
    return chosen->count == 1
               ? NEOCOG_OK
               : ncg_fail(&context->error, NEOCOG_ERROR_DATA,
                          "%s: %d columns could be the series; name one with --column", table->name,
                          chosen->count);
}

static neocog_status learn(neocog_context *context, const neocog_table *table,
                           const neocog_mlp_options *given, ncg_arena *arena,
                           neocog_classic *network)
{
    neocog_mlp_options options;
    ncg_topology *topology;
    ncg_selection chosen;
    NCG_TRY(ncg_perceptron_options(context, given, arena, &options, &topology));
    NCG_TRY(choose_column(context, table, options.target, topology, arena, &chosen));
    warn_if_backwards(context, table);
    size_t tested = (size_t)lrint(fmax(options.test, 0) * (double)table->rows);
    series self = {.levels = options.levels != 0};
    NCG_TRY(read_series(table, chosen.places[0], topology->net.layers[0].size, tested + 1, arena,
                        &self, &context->error));
    ncg_classic_note_inputs(network, table, &chosen);
    ncg_classic_add_copy(network, "levels", &(float){self.levels}, 1, 1, NCG_SAVED);

    size_t learned = self.count - tested - self.lead;
    float *targets = NCG_TAKE(arena, float, learned);
    if (!targets) {
        return ncg_fail_memory(&context->error);
    }
    for (size_t i = 0; i < learned; i++) {
        targets[i] = term_at(&self, self.lead + i);
    }
    ncg_examples examples = {table->name, self.windows, targets, 0};
    examples.inputs.rows = learned;
    NCG_TRY(ncg_perceptron_learn(context, &options, topology, &examples, arena, network));
    ncg_classic_add_figure(network, "tested_rows", (double)tested);

    const char *learned_on = context->backend_used;
    size_t first = tested > 0 ? learned : 0;
    ncg_float_rows outputs;
    NCG_TRY(ncg_perceptron_run(context, network, self.windows, first, arena, &outputs));
    context->backend_used = learned_on;
    test(&self, self.lead + first, outputs.values, network);
    return NEOCOG_OK;
}

neocog_status neocog_forecast_learn(neocog_context *context, const neocog_table *table,
                                    const neocog_mlp_options *options, neocog_classic **network)
{
    NCG_TRY(ncg_classic_begin(context, &ncg_forecast_kind, network));
    ncg_arena arena = {0};
    neocog_status status = learn(context, table, options, &arena, *network);
    ncg_arena_release(&arena);
    return ncg_classic_end(context, status, network);
}

static bool check(const neocog_classic *network)
{
    ncg_arena arena = {0};
    const ncg_topology *topology = ncg_perceptron_topology(network, &arena);
    bool fits = topology && topology->net.layers[topology->net.output].size == 1 &&
                ncg_classic_input_count(network) == 1 &&
                ncg_classic_shaped(network, "levels", 1, 1);
    ncg_arena_release(&arena);
    return fits;
}

static neocog_status apply(neocog_context *context, const neocog_classic *network,
                           const neocog_table *table, ncg_arena *arena, neocog_table **answers)
{
    ncg_selection chosen;
    NCG_TRY(ncg_classic_find_inputs(context, network, table, arena, &chosen));
    const ncg_topology *topology = ncg_perceptron_topology(network, arena);
    if (!topology) {
        return ncg_fail_memory(&context->error);
    }
    warn_if_backwards(context, table);
    series self = {.levels = *ncg_classic_shaped(network, "levels", 1, 1) != 0};
    NCG_TRY(read_series(table, chosen.places[0], topology->net.layers[0].size, 0, arena, &self,
                        &context->error));
    ncg_float_rows outputs;
    NCG_TRY(ncg_perceptron_run(context, network, self.windows, 0, arena, &outputs));
    double *forecasts;
    NCG_TRY(ncg_table_new(context, self.count, 1, &forecasts, answers));
    (*answers)->column[0].heading = "next";
    for (size_t next = 1; next <= self.count; next++) {
        forecasts[next - 1] =
            next < self.lead ? NAN : base_of(&self, next) + outputs.values[next - self.lead];
    }
    return NEOCOG_OK;
}

const ncg_classic_kind ncg_forecast_kind = {"forecast", check, apply, ncg_forecast_plot};

#include "neocog/classic/hopfield.h"

#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "kernels/classic/hopfield.h"
#include "neocog/context/form.h"
#include "neocog/draw/plot.h"

enum { USUAL_STEPS = 100, MOST_STEPS = 100000, MOST_NUMBERS = 1 << 28, PANELS = 3 };

/* Seconds for a pattern's neuron in the recall of one probe, and for an entry in one step of
 * inverting. A GPU has a hundred or so probes under way at once. */
static const double CORE_NEURON = 1e-10, GPU_NEURON = 3e-12, CORE_ENTRY = 2e-10, GPU_ENTRY = 5e-12;

static const ncg_hopfield_backend *const FORMS[] = {&ncg_hopfield_reference, &ncg_hopfield_cpu,
                                                    &ncg_hopfield_cuda};

static ncg_hopfield_net net_of(const neocog_classic *network)
{
    size_t count, neurons;
    const float *patterns = neocog_classic_array(network, "patterns", &count, &neurons);
    return (ncg_hopfield_net){patterns, (int)count, (int)neurons,
                              ncg_classic_shaped(network, "mixing", count, count)};
}

static bool within_limits(size_t count, size_t neurons)
{
    return count > 0 && count <= NCG_HOPFIELD_MAX_PATTERNS && neurons <= NCG_HOPFIELD_MAX_NEURONS &&
           count * neurons <= MOST_NUMBERS;
}

neocog_status ncg_hopfield_add_patterns(neocog_context *context, const char *name, size_t count,
                                        size_t neurons, neocog_classic *network, float **patterns)
{
    if (!within_limits(count, neurons)) {
        return ncg_fail(&context->error, NEOCOG_ERROR_LIMIT,
                        "%s: %zu patterns of %zu neurons are past the limit of %d patterns, %d "
                        "neurons or %d in all; give fewer or smaller ones",
                        name, count, neurons, NCG_HOPFIELD_MAX_PATTERNS, NCG_HOPFIELD_MAX_NEURONS,
                        MOST_NUMBERS);
    }
    ncg_classic_add_figure(network, "patterns", (double)count);
    ncg_classic_add_figure(network, "neurons", (double)neurons);
    *patterns = ncg_classic_add(network, "patterns", count, neurons, NCG_SAVED);
    return *patterns ? NEOCOG_OK : ncg_fail_memory(&context->error);
}

neocog_status ncg_hopfield_store(neocog_context *context, const neocog_hopfield_options *given,
                                 neocog_classic *network)
{
    neocog_hopfield_options options;
    ncg_read_options(&options, sizeof options, given);
    if (options.most_steps < 0 || options.most_steps > MOST_STEPS) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "a recall cannot have %d steps; give 1 to %d", options.most_steps,
                        MOST_STEPS);
    }
    float steps = (float)(options.most_steps ? options.most_steps : USUAL_STEPS);
    ncg_classic_add_copy(network, "most_steps", &steps, 1, 1, NCG_SAVED);
    ncg_hopfield_net net = net_of(network);
    double entries = options.hebb ? 0 : pow(net.count, 3);
    ncg_classic_form form;
    NCG_TRY(ncg_choose_classic_form(context, entries * CORE_ENTRY, entries * GPU_ENTRY, &form));
    float *mixing =
        options.hebb ? NULL : ncg_classic_add(network, "mixing", net.count, net.count, NCG_SAVED);
    if (network->arena.failed) {
        return ncg_fail_memory(&context->error);
    }
    return mixing ? FORMS[form]->invert(&net, &context->settings, mixing, &context->error)
                  : NEOCOG_OK;
}

static neocog_status learn(neocog_context *context, const neocog_table *table,
                           const neocog_hopfield_options *options, ncg_arena *arena,
                           neocog_classic *network)
{
    ncg_float_rows rows;
    float *patterns;
    NCG_TRY(ncg_classic_take_inputs(context, network, table, NULL, NULL, arena, &rows));
    double start = ncg_seconds();
    NCG_TRY(ncg_hopfield_add_patterns(context, table->name, rows.rows, (size_t)rows.columns,
                                      network, &patterns));
    for (size_t i = 0; i < rows.rows * rows.columns; i++) {
        patterns[i] = (float)(2 * (rows.values[i] > 0) - 1);
    }
    NCG_TRY(ncg_hopfield_store(context, options, network));
    ncg_classic_add_figure(network, "seconds", ncg_seconds() - start);
    return NEOCOG_OK;
}

neocog_status neocog_hopfield_learn(neocog_context *context, const neocog_table *table,
                                    const neocog_hopfield_options *options,
                                    neocog_classic **network)
{
    NCG_TRY(ncg_classic_begin(context, &ncg_hopfield_kind, network));
    ncg_arena arena = {0};
    neocog_status status = learn(context, table, options, &arena, *network);
    ncg_arena_release(&arena);
    return ncg_classic_end(context, status, network);
}

neocog_status ncg_hopfield_settle(neocog_context *context, const neocog_classic *network,
                                  int most_steps, int8_t *states, size_t count,
                                  neocog_recollection *results)
{
    ncg_arena arena = {0};
    ncg_hopfield_job job = {net_of(network),
                            NULL,
                            count,
                            most_steps,
                            NCG_TAKE(&arena, ncg_hopfield_result, count),
                            ncg_classic_progress_of(context, false)};
    job.states = states;
    double size = (double)job.net.count * job.net.neurons;
    ncg_classic_form form;
    neocog_status status =
        job.results ? ncg_choose_classic_form(context, size * (double)count * CORE_NEURON,
                                              size * fmax((double)count, 100) * GPU_NEURON, &form)
                    : ncg_fail_memory(&context->error);
    if (status == NEOCOG_OK) {
        status = FORMS[form]->recall(&job, &context->settings, &context->error);
    }
    for (size_t i = 0; status == NEOCOG_OK && i < count; i++) {
        ncg_hopfield_result own = job.results[i];
        results[i] = (neocog_recollection){own.nearest, own.overlap, own.steps, own.settled};
    }
    ncg_arena_release(&arena);
    return status;
}

neocog_status neocog_hopfield_recall(neocog_context *context, const neocog_classic *network,
                                     int8_t *states, size_t count, neocog_recollection *results)
{
    if (network->kind != &ncg_hopfield_kind) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "a network of the kind %s recalls no patterns", network->kind->name);
    }
    int most_steps = (int)*ncg_classic_shaped(network, "most_steps", 1, 1);
    return ncg_hopfield_settle(context, network, most_steps, states, count, results);
}

static bool check(const neocog_classic *network)
{
    size_t count = 0, neurons = 0;
    const float *patterns = neocog_classic_array(network, "patterns", &count, &neurons);
    const float *steps = ncg_classic_shaped(network, "most_steps", 1, 1);
    const float *width = ncg_classic_shaped(network, "width", 1, 1);
    bool fits = patterns && within_limits(count, neurons) && steps && *steps >= 1 &&
                *steps <= MOST_STEPS &&
                (width ? *width >= 1 && *width <= (float)neurons && neurons % (size_t)*width == 0
                       : (size_t)ncg_classic_input_count(network) == neurons) &&
                (net_of(network).mixing || !neocog_classic_array(network, "mixing", NULL, NULL));
    for (size_t i = 0; fits && i < count * neurons; i++) {
        fits = fabsf(patterns[i]) == 1;
    }
    return fits;
}

/* A network of pictures takes any table with a column for each pixel. */
static neocog_status read_probes(neocog_context *context, const neocog_classic *network,
                                 const neocog_table *table, ncg_arena *arena, ncg_float_rows *rows)
{
    if (!ncg_classic_shaped(network, "width", 1, 1)) {
        return ncg_classic_read_inputs(context, network, table, arena, rows);
    }
    ncg_selection chosen;
    NCG_TRY(ncg_table_select(context, table, NULL, NULL, arena, &chosen));
    if (chosen.count != net_of(network).neurons) {
        return ncg_fail(&context->error, NEOCOG_ERROR_DATA,
                        "%s: it has %d columns of numbers, and the pictures have %d pixels; give "
                        "each picture as one row",
                        table->name, chosen.count, net_of(network).neurons);
    }
    return ncg_table_floats(context, table, &chosen, arena, rows);
}

/* A pattern that was a picture is answered by its file's name. */
static void name_patterns(const neocog_classic *network, neocog_table *answers)
{
    size_t count;
    const char *const *names = ncg_classic_texts(network, "names", &count);
    const char **copies = NCG_TAKE(&answers->arena, const char *, count);
    for (size_t i = 0; copies && i < count; i++) {
        copies[i] = ncg_arena_string(&answers->arena, names[i]);
    }
    answers->column[0].names = count == (size_t)net_of(network).count ? copies : NULL;
}

static neocog_status apply(neocog_context *context, const neocog_classic *network,
                           const neocog_table *table, ncg_arena *arena, neocog_table **answers)
{
    ncg_float_rows rows;
    NCG_TRY(read_probes(context, network, table, arena, &rows));
    int8_t *states = NCG_TAKE(arena, int8_t, (size_t)rows.rows * rows.columns);
    neocog_recollection *results = NCG_TAKE(arena, neocog_recollection, rows.rows);
    if (arena->failed) {
        return ncg_fail_memory(&context->error);
    }
    for (size_t i = 0; i < rows.rows * rows.columns; i++) {
        states[i] = (int8_t)(rows.values[i] > 0);
    }
    NCG_TRY(neocog_hopfield_recall(context, network, states, rows.rows, results));
    static const char *const headings[] = {"nearest", "overlap", "steps", "settled"};
    double *numbers;
    NCG_TRY(ncg_table_new(context, rows.rows, NCG_COUNT(headings), &numbers, answers));
    for (size_t i = 0; i < NCG_COUNT(headings); i++) {
        (*answers)->column[i].heading = headings[i];
    }
    name_patterns(network, *answers);
    for (size_t row = 0; row < rows.rows; row++) {
        *numbers++ = results[row].nearest;
        *numbers++ = (double)results[row].overlap / rows.columns;
        *numbers++ = results[row].steps;
        *numbers++ = results[row].settled;
    }
    return NEOCOG_OK;
}

/* Without a width, the neurons go in rows of the squarest picture that they fill. */
static void plot_state(ncg_plot *page, const neocog_classic *network, const char *title,
                       const float *state, ncg_picture *picture)
{
    const float *given = ncg_classic_shaped(network, "width", 1, 1);
    int neurons = net_of(network).neurons;
    int width = (int)(given ? *given : ceil(sqrt(neurons)));
    while (neurons % width != 0) {
        width++;
    }
    picture->width = width;
    picture->height = neurons / width;
    for (int n = 0; n < neurons; n++) {
        picture->pixels[n] = state[n] > 0 ? UINT8_MAX : 0;
    }
    ncg_plot_panel(page, (ncg_axes){title, .x = {0, width}, .y = {0, picture->height},
                                    .square = true, .bare = true});
    ncg_plot_picture(page, picture);
}

static void plot_overlaps(ncg_plot *page, ncg_hopfield_net net, const float *states)
{
    ncg_plot_panel(page, (ncg_axes){"Overlap with each pattern",
                                    "pattern",
                                    NULL,
                                    {-0.5, net.count - 0.5},
                                    {-1.05, 1.05},
                                    PANELS,
                                    .whole_x = true});
    for (size_t after = 0; after < 2; after++) {
        ncg_colour colour = ncg_ink_colour(after ? NCG_BLUE : NCG_ORANGE);
        ncg_plot_legend(page, colour, after ? "recalled" : "given");
        for (size_t p = 0; p < (size_t)net.count; p++) {
            double overlap = 0;
            for (size_t n = 0; n < (size_t)net.neurons; n++) {
                overlap += net.patterns[p * net.neurons + n] * states[after * net.neurons + n];
            }
            ncg_plot_dot(page, (double)p, overlap / net.neurons, after ? 6 : 9, colour);
        }
    }
}

/* A recall, whose "states" are the given one and the last; or else the first patterns. */
static neocog_status plot(neocog_context *context, const neocog_classic *network, const char *path)
{
    ncg_hopfield_net net = net_of(network);
    const float *states = neocog_classic_array(network, "states", NULL, NULL);
    char text[96];
    snprintf(text, sizeof text, "Hopfield's network: %d pattern%s in %d neurons", net.count,
             net.count > 1 ? "s" : "", net.neurons);
    ncg_picture picture = {0};
    ncg_plot page;
    neocog_status status =
        ncg_picture_shape(&picture, net.neurons, 1, 1)
            ? ncg_plot_begin(context, &page, text, PANELS, states || net.count > PANELS ? 2 : 1)
            : ncg_fail_memory(&context->error);
    if (status == NEOCOG_OK && states) {
        size_t nearest = (size_t)neocog_classic_figure(network, "nearest");
        plot_state(&page, network, "Given", states, &picture);
        plot_state(&page, network, "Recalled", states + net.neurons, &picture);
        plot_state(&page, network, "The nearest pattern", net.patterns + nearest * net.neurons,
                   &picture);
        plot_overlaps(&page, net, states);
    }
    for (int p = 0; status == NEOCOG_OK && !states && p < NCG_MIN(net.count, 2 * PANELS); p++) {
        snprintf(text, sizeof text, "Pattern %d", p);
        plot_state(&page, network, text, net.patterns + (size_t)p * net.neurons, &picture);
    }
    ncg_picture_release(&picture);
    return status == NEOCOG_OK ? ncg_plot_finish(&page, path) : status;
}

const ncg_classic_kind ncg_hopfield_kind = {"hopfield", check, apply, plot};

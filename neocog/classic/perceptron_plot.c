/* A perceptron's plot: its topology across the top, and below it the losses and the test. */
#include <stdio.h>

#include "neocog/classic/perceptron.h"
#include "neocog/draw/plot.h"

enum { SHOWN_NEURONS = 12, LABELLED_CLASSES = 16, SHOWN_VALUES = 100, TITLE_BYTES = 160 };

/* Where a layer stands. Layers as far from the input share a column. */
typedef struct {
    int column, shown;
    double top, gap; /* of its neurons, as shares of the panel's height */
} placing;

static int place_layers(const ncg_mlp_net *net, placing *placed)
{
    int stacked[NCG_MLP_MAX_LAYERS] = {0};
    int rank[NCG_MLP_MAX_LAYERS];
    int columns = 0;
    for (int i = 0; i < net->layer_count; i++) {
        placed[i].column = 0;
        for (const ncg_mlp_link *link = net->links; link < net->links + net->link_count; link++) {
            if (link->to == i && link->delay == 0) {
                placed[i].column = NCG_MAX(placed[i].column, placed[link->from].column + 1);
            }
        }
        rank[i] = stacked[placed[i].column]++;
        columns = NCG_MAX(columns, placed[i].column + 1);
    }
    for (int i = 0; i < net->layer_count; i++) {
        double room = 1.0 / stacked[placed[i].column];
        double height = fmax(room - 0.2, room / 4); /* less a loop above and the name below */
        placed[i].shown = NCG_MIN(net->layers[i].size, NCG_MAX((int)(SHOWN_NEURONS * room), 1));
        placed[i].gap = fmin(height / placed[i].shown, 0.11);
        placed[i].top = 1 - room * (rank[i] + 0.5) + placed[i].gap * (placed[i].shown - 1) / 2;
    }
    return columns;
}

static ncg_colour weight_colour(float weight, float largest)
{
    ncg_colour full = ncg_ink_colour(weight < 0 ? NCG_BLUE : NCG_RED);
    float share = 0.15F + 0.85F * fabsf(weight) / largest;
    return (ncg_colour){(uint8_t)(255 - share * (float)(255 - full.red)),
                        (uint8_t)(255 - share * (float)(255 - full.green)),
                        (uint8_t)(255 - share * (float)(255 - full.blue))};
}

/* A line for each weight between the neurons that are shown. */
static void draw_weights(ncg_plot *plot, const float *weights, size_t pitch, placing from,
                         placing to)
{
    float largest = 0;
    for (int n = 0; n < from.shown * to.shown; n++) {
        largest = fmaxf(largest, fabsf(weights[n / from.shown * pitch + n % from.shown]));
    }
    for (int n = 0; n < from.shown * to.shown; n++) {
        int i = n % from.shown;
        int j = n / from.shown;
        if (weights[j * pitch + i] != 0) {
            ncg_plot_segment(plot, from.column, from.top - i * from.gap, to.column,
                             to.top - j * to.gap, weight_colour(weights[j * pitch + i], largest));
        }
    }
}

/* One arc above the layers, for a link that has a delay or passes over a column. `level` counts the
 * arcs that came before it between the same layers. */
static void draw_arc(ncg_plot *plot, placing from, placing to, int delay, int level)
{
    enum { PIECES = 32 };
    ncg_colour colour = ncg_ink_colour(delay > 0 ? NCG_GREEN : NCG_GREY);
    double spread =
        from.column == to.column ? 0.06 * (plot->axes.x.most + 0.2) * (level + 2) / 2 : 0;
    double y0 = from.top + 0.03;
    double y1 = to.top + 0.03;
    double peak = fmax(y0, y1) + (from.column == to.column ? 0.07 : 0.11) + 0.06 * level;
    double control = (8 * peak - y0 - y1) / 6;
    float x[PIECES + 1];
    float y[PIECES + 1];
    for (int i = 0; i <= PIECES; i++) {
        double t = (double)i / PIECES;
        double s = 1 - t;
        x[i] = (float)(from.column + (to.column - from.column) * t * t * (3 - 2 * t) +
                       3 * spread * s * t * (s - t));
        y[i] = (float)(s * s * s * y0 + 3 * s * t * control + t * t * t * y1);
    }
    ncg_plot_line(plot, x, y, PIECES + 1, colour);
    ncg_plot_dot(plot, x[PIECES - 1], y[PIECES - 1], 7, colour);
    char text[TITLE_BYTES];
    snprintf(text, sizeof text, "delay %d", delay);
    ncg_plot_label(plot, x[PIECES / 2], peak + 0.03, delay > 0 ? text : "", colour);
}

static void draw_layer(ncg_plot *plot, const ncg_topology *topology, int index, placing placed,
                       bool classifies)
{
    const ncg_mlp_layer *layer = &topology->net.layers[index];
    ncg_colour ink = ncg_ink_colour(NCG_INK);
    for (int i = 0; i < placed.shown; i++) {
        ncg_plot_dot(plot, placed.column, placed.top - i * placed.gap, 14, ink);
        ncg_plot_dot(plot, placed.column, placed.top - i * placed.gap, 11,
                     ncg_ink_colour(NCG_WHITE));
    }
    const char *function = classifies && index == topology->net.output
                               ? layer->size > 1 ? "softmax" : "sigmoid"
                               : ncg_mlp_function_name(layer->function);
    char text[TITLE_BYTES];
    snprintf(text, sizeof text, "%s: %d %s", topology->names[index], layer->size,
             index > 0 ? function : "");
    double bottom = placed.top - (placed.shown - 1) * placed.gap;
    bool partly = placed.shown < layer->size;
    ncg_plot_label(plot, placed.column, bottom - 0.04, partly ? "\u22ee" : "", ink);
    ncg_plot_label(plot, placed.column, bottom - (partly ? 0.095 : 0.06), text, ink);
}

static void draw_topology(ncg_plot *plot, const neocog_classic *network,
                          const ncg_topology *topology)
{
    const ncg_mlp_net *net = &topology->net;
    placing placed[NCG_MLP_MAX_LAYERS] = {0};
    int columns = place_layers(net, placed);
    ncg_plot_panel(
        plot, (ncg_axes){.title = "The topology, with the weights of each layer's first neurons",
                         .x = {-0.2, columns - 0.8},
                         .y = {0, 1.1},
                         .columns = 2,
                         .bare = true});
    ncg_plot_legend(plot, ncg_ink_colour(NCG_RED), "positive");
    ncg_plot_legend(plot, ncg_ink_colour(NCG_BLUE), "negative");
    ncg_plot_legend(plot, ncg_ink_colour(NCG_GREY), "a link past a layer, towards its dot");
    for (int i = 0; i < net->link_count; i++) {
        const ncg_mlp_link *link = &net->links[i];
        int level = 0;
        for (const ncg_mlp_link *other = net->links; other < link; other++) {
            level += other->from == link->from && other->to == link->to && other->delay > 0;
        }
        if (link->delay == 0 && placed[link->to].column == placed[link->from].column + 1) {
            draw_weights(plot, ncg_perceptron_link(network, net, i),
                         (size_t)net->layers[link->from].size + 1, placed[link->from],
                         placed[link->to]);
        } else {
            draw_arc(plot, placed[link->from], placed[link->to], link->delay, level);
        }
    }
    size_t classes;
    ncg_classic_texts(network, "classes", &classes);
    for (int i = 0; i < net->layer_count; i++) {
        draw_layer(plot, topology, i, placed[i], classes > 0);
    }
}

static void draw_losses(ncg_plot *plot, const neocog_classic *network)
{
    size_t rows;
    size_t passes;
    const float *losses = neocog_classic_array(network, "losses", &rows, &passes);
    ncg_interval span = ncg_interval_of(losses, rows * passes);
    bool log_y = span.most > 10 * span.least;
    ncg_plot_panel(plot, (ncg_axes){.title = "Learning",
                                    .x_label = "pass",
                                    .y_label = "loss",
                                    .x = {1, (double)passes},
                                    .y = log_y ? span : ncg_interval_around(span, span),
                                    .whole_x = true,
                                    .log_y = log_y});
    for (size_t i = 0; i < NCG_MIN(rows, (size_t)2); i++) {
        ncg_colour colour = ncg_ink_colour(i == 0 ? NCG_BLUE : NCG_ORANGE);
        ncg_plot_line(plot, NULL, losses + i * passes, passes, colour);
        ncg_plot_legend(plot, colour, i == 0 ? "rows learned" : "rows that validate");
    }
}

static neocog_status begin(neocog_context *context, const neocog_classic *network,
                           const char *heading, ncg_plot *plot)
{
    ncg_arena arena = {0};
    const ncg_topology *topology = ncg_perceptron_topology(network, &arena);
    neocog_status status =
        topology ? ncg_plot_begin(context, plot, heading, 2, 2) : ncg_fail_memory(&context->error);
    if (status == NEOCOG_OK) {
        draw_topology(plot, network, topology);
        draw_losses(plot, network);
    }
    ncg_arena_release(&arena);
    return status;
}

static void draw_confusion(ncg_plot *plot, const float *counts, const char *const *names,
                           int classes, const char *title)
{
    ncg_plot_panel(plot, (ncg_axes){.title = title,
                                    .x_label = "predicted",
                                    .y_label = "true class",
                                    .x = {0, classes},
                                    .y = {classes, 0},
                                    .square = true,
                                    .bare = true});
    ncg_interval scale = {0, ncg_interval_of(counts, (size_t)classes * classes).most};
    ncg_plot_heat(plot, counts, classes, classes, scale);
    for (int i = 0; classes <= LABELLED_CLASSES && i < classes; i++) {
        char text[TITLE_BYTES];
        snprintf(text, sizeof text, "%.10s", names[i]);
        ncg_plot_label(plot, -0.1 * classes, i + 0.5, text, ncg_ink_colour(NCG_INK));
        snprintf(text, sizeof text, "%.*s", 44 / classes, names[i]);
        ncg_plot_label(plot, i + 0.5, 1.04 * classes, text, ncg_ink_colour(NCG_INK));
        for (int j = 0; j < classes; j++) {
            float count = counts[i * classes + j];
            snprintf(text, sizeof text, "%.0f", count);
            ncg_plot_label(plot, j + 0.5, i + 0.5, count > 0 ? text : "",
                           ncg_ink_colour(count > scale.most / 2 ? NCG_WHITE : NCG_INK));
        }
    }
}

static void draw_predictions(ncg_plot *plot, const float *pairs, size_t count, const char *title)
{
    ncg_interval span =
        ncg_interval_around(ncg_interval_of(pairs, count), ncg_interval_of(pairs + count, count));
    ncg_plot_panel(
        plot,
        (ncg_axes){
            .title = title, .x_label = "true value", .y_label = "predicted", .x = span, .y = span});
    ncg_plot_segment(plot, span.least, span.least, span.most, span.most, ncg_ink_colour(NCG_GREY));
    for (size_t i = 0; i < count; i++) {
        ncg_plot_dot(plot, pairs[i], pairs[count + i], count > 2000 ? 2 : 4,
                     ncg_ink_colour(NCG_BLUE));
    }
}

static const char *rows_measured(const neocog_classic *network)
{
    return neocog_classic_figure(network, "tested_rows") > 0 ? "Held out" : "The rows learned";
}

neocog_status ncg_mlp_plot(neocog_context *context, const neocog_classic *network, const char *path)
{
    size_t classes;
    size_t count;
    const char *const *names = ncg_classic_texts(network, "classes", &classes);
    const float *tested = neocog_classic_array(network, "tested", NULL, &count);
    double accuracy = neocog_classic_figure(network, "accuracy");
    double error = neocog_classic_figure(network, "mae");
    ncg_plot plot;
    NCG_TRY(begin(context, network, "A perceptron", &plot));
    char title[TITLE_BYTES];
    if (tested && !isnan(accuracy)) {
        snprintf(title, sizeof title, "%s: %.1f%% right", rows_measured(network), 100 * accuracy);
        draw_confusion(&plot, tested, names, (int)classes, title);
    } else if (tested && !isnan(error)) {
        snprintf(title, sizeof title, "%s: a mean error of %.4g", rows_measured(network), error);
        draw_predictions(&plot, tested, count, title);
    }
    return ncg_plot_finish(&plot, path);
}

neocog_status ncg_forecast_plot(neocog_context *context, const neocog_classic *network,
                                const char *path)
{
    size_t count;
    const float *tested = neocog_classic_array(network, "tested", NULL, &count);
    double error = neocog_classic_figure(network, "mae");
    ncg_plot plot;
    NCG_TRY(begin(context, network, "A forecast one step ahead", &plot));
    if (tested && !isnan(error)) {
        size_t shown = NCG_MIN(count, (size_t)SHOWN_VALUES);
        const float *truth = tested + count - shown;
        char title[TITLE_BYTES];
        snprintf(title, sizeof title, "Mean error %.3g; of the last value again, %.3g", error,
                 neocog_classic_figure(network, "naive_mae"));
        ncg_interval span = ncg_interval_around(ncg_interval_of(truth, shown),
                                                ncg_interval_of(truth + count, shown));
        ncg_plot_panel(&plot, (ncg_axes){.title = title,
                                         .x_label = "steps before the end",
                                         .x = {(double)shown - 1, 0},
                                         .y = span,
                                         .whole_x = true});
        ncg_plot_line(&plot, NULL, truth + 2 * count, shown, ncg_ink_colour(NCG_GREY));
        ncg_plot_line(&plot, NULL, truth + count, shown, ncg_ink_colour(NCG_ORANGE));
        for (size_t i = 0; i < shown; i++) {
            ncg_plot_dot(&plot, (double)(shown - 1 - i), truth[i], 3, ncg_ink_colour(NCG_INK));
        }
        ncg_plot_legend(&plot, ncg_ink_colour(NCG_INK), "the series");
        ncg_plot_legend(&plot, ncg_ink_colour(NCG_ORANGE), "the forecast");
        ncg_plot_legend(&plot, ncg_ink_colour(NCG_GREY), "the last value");
    }
    return ncg_plot_finish(&plot, path);
}

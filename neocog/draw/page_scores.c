/* A histogram of best scores: known people's rise from the axis and strangers' hang below it, each
 * side to its own scale. Scores are in bins here, and places in whole pixels, which no locale
 * spells with a comma. */
#include <math.h>

#include "neocog/draw/page.h"

enum { WIDTH = 900, MARGIN = 40, TOP = 28, SIDE_HEIGHT = 130, MOST_BARS = 90, MOST_TICKS = 12 };

typedef struct {
    const neocog_evaluation *evaluation;
    int first, end;    /* the bins shown */
    int step;          /* bins in a bar */
    size_t tallest[2]; /* of known people, and of strangers */
} chart;

/* The first of 1, 2, 5, 10, 20, ... of which `most` cover the span. */
static int round_step(int span, int most)
{
    static const int multiples[] = {1, 2, 5};
    int step = 1;
    for (int i = 1, decade = 1; step * most < span; i++) {
        decade *= i % 3 == 0 ? 10 : 1;
        step = multiples[i % 3] * decade;
    }
    return step;
}

static size_t bar_count(const chart *plot, ncg_outcome outcome, int first)
{
    size_t count = 0;
    for (int bin = first; bin < NCG_MIN(first + plot->step, NCG_BINS); bin++) {
        count += plot->evaluation->scores[outcome][bin];
    }
    return count;
}

static chart fit_chart(const neocog_evaluation *evaluation, double threshold_bin)
{
    chart plot = {evaluation, (int)threshold_bin, (int)threshold_bin + 1, .step = 1};
    for (int bin = 0; bin < NCG_BINS; bin++) {
        for (ncg_outcome outcome = 0; outcome < NCG_OUTCOMES; outcome++) {
            if (evaluation->scores[outcome][bin] > 0) {
                plot.first = NCG_MIN(plot.first, bin);
                plot.end = NCG_MAX(plot.end, bin + 1);
            }
        }
    }
    plot.step = round_step(plot.end - plot.first, MOST_BARS);
    plot.first = NCG_MAX(plot.first / plot.step - 1, 0) * plot.step;
    plot.end = (plot.end / plot.step + 2) * plot.step;
    for (int bin = plot.first; bin < plot.end; bin += plot.step) {
        size_t known =
            bar_count(&plot, NCG_RIGHT_FIRST, bin) + bar_count(&plot, NCG_WRONG_FIRST, bin);
        size_t strangers = bar_count(&plot, NCG_STRANGER, bin);
        plot.tallest[0] = NCG_MAX(plot.tallest[0], known);
        plot.tallest[1] = NCG_MAX(plot.tallest[1], strangers);
    }
    return plot;
}

static int x_of(const chart *plot, double bin)
{
    return MARGIN +
           (int)lround((bin - plot->first) * (WIDTH - 2 * MARGIN) / (plot->end - plot->first));
}

static double score_of(int bin)
{
    return (double)(bin - NCG_BINS_PER_UNIT) / NCG_BINS_PER_UNIT;
}

/* `base` is the height that the bar stands on. Returns its own; one picture always shows. */
static int add_bar(ncg_buffer *page, const chart *plot, ncg_outcome outcome, int bin, int base)
{
    static const char *const classes[] = {"right", "wrong", "stranger"};
    size_t count = bar_count(plot, outcome, bin);
    bool hangs = outcome == NCG_STRANGER;
    size_t tallest = plot->tallest[hangs];
    if (count == 0 || tallest == 0) {
        return 0;
    }
    int height = NCG_MAX((int)(count * SIDE_HEIGHT / tallest), 2);
    int left = x_of(plot, bin);
    ncg_buffer_printf(page,
                      "<rect class=\"%s\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\">"
                      "<title>%zu from %g to %g</title></rect>\n",
                      classes[outcome], left, TOP + SIDE_HEIGHT + (hangs ? 1 : -base - height),
                      x_of(plot, bin + plot->step) - left - 1, height, count, score_of(bin),
                      score_of(bin + plot->step));
    return height;
}

static void add_axes(ncg_buffer *page, const chart *plot, int bottom)
{
    int tick = round_step(plot->end - plot->first, MOST_TICKS);
    for (int bin = (plot->first + tick - 1) / tick * tick; bin <= plot->end; bin += tick) {
        int x = x_of(plot, bin);
        ncg_buffer_printf(
            page, "<path class=\"grid\" d=\"M%d %dV%d\"/><text x=\"%d\" y=\"%d\">%g</text>\n", x,
            TOP, bottom + 4, x, bottom + 20, score_of(bin));
    }
    ncg_buffer_printf(page, "<path class=\"axis\" d=\"M%d %dH%d\"/>\n", MARGIN, TOP + SIDE_HEIGHT,
                      WIDTH - MARGIN);
    for (int side = 0; side < 2; side++) {
        if (plot->tallest[side] > 0) {
            ncg_buffer_printf(page, "<text class=\"count\" x=\"%d\" y=\"%d\">%zu</text>\n",
                              MARGIN - 6, side ? bottom : TOP + 10, plot->tallest[side]);
        }
    }
}

void ncg_page_scores(ncg_buffer *page, const neocog_evaluation *evaluation, float threshold)
{
    double threshold_bin = fmin(fmax((threshold + 1.0) * NCG_BINS_PER_UNIT, 0), NCG_BINS - 1);
    chart plot = fit_chart(evaluation, threshold_bin);
    bool has_strangers = plot.tallest[1] > 0;
    int bottom = TOP + (1 + has_strangers) * SIDE_HEIGHT;
    ncg_buffer_printf(
        page,
        "<h2>Scores against the threshold</h2>\n<p>How many pictures had each best "
        "score. Those to the right of the threshold get a name.</p>\n"
        "<p class=\"legend\"><i class=\"right\"></i>known, right person first "
        "<i class=\"wrong\"></i>known, another first %s</p>\n"
        "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"Histogram of scores\">\n",
        has_strangers ? "<i class=\"stranger\"></i>strangers, below the axis"
                      : "(there were no strangers)",
        WIDTH, bottom + 28);
    add_axes(page, &plot, bottom);
    for (int bin = plot.first; bin < plot.end; bin += plot.step) {
        add_bar(page, &plot, NCG_RIGHT_FIRST, bin, add_bar(page, &plot, NCG_WRONG_FIRST, bin, 0));
        add_bar(page, &plot, NCG_STRANGER, bin, 0);
    }
    int x = x_of(&plot, threshold_bin);
    ncg_buffer_printf(page,
                      "<path class=\"threshold\" d=\"M%d %dV%d\"/>"
                      "<text x=\"%d\" y=\"%d\">threshold %.3g</text>\n</svg>\n",
                      x, TOP - 8, bottom, NCG_MIN(NCG_MAX(x, 60), WIDTH - 60), TOP - 14,
                      (double)threshold);
}

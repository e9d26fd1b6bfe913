#include "neocog/draw/plot.h"

#include <math.h>
#include <stdio.h>

#include "neocog/context/context.h"
#include "neocog/picture/write.h"

/* In pixels. A panel's frame lies within its cell of the grid by the four margins. */
enum { WIDTH = 1200, HEADING_HEIGHT = 52, CELL_HEIGHT = 440 };
enum { LEFT = 76, RIGHT = 72, TOP = 56, BOTTOM = 52, TICK = 4, SCALE_WIDTH = 12 };
enum { HEADING_SIZE = 22, TITLE_SIZE = 15, SMALL_SIZE = 12 };

static const ncg_colour GRID = {232, 232, 232};

ncg_colour ncg_ink_colour(ncg_ink ink)
{
    static const ncg_colour colours[] = {{24, 100, 170}, {226, 120, 20},  {30, 140, 90},
                                         {190, 36, 50},  {165, 165, 165}, {28, 28, 28},
                                         {255, 255, 255}};
    return colours[ink];
}

/* `align` is the share of the text's width that lies left of x. Returns that width. */
static int put_text(ncg_plot *plot, const char *text, int x, int baseline, int size, double align,
                    ncg_colour colour)
{
    ncg_text_place place = {x, baseline, size, WIDTH - LEFT, colour};
    int width = text ? ncg_draw_text(&plot->pen, NULL, text, place) : 0;
    place.x -= (int)(align * width);
    return text ? ncg_draw_text(&plot->pen, &plot->picture, text, place) : 0;
}

static int put_small(ncg_plot *plot, const char *text, int x, int baseline, double align)
{
    return put_text(plot, text, x, baseline, SMALL_SIZE, align, ncg_ink_colour(NCG_INK));
}

neocog_status ncg_plot_begin(neocog_context *context, ncg_plot *plot, const char *heading,
                             int columns, int rows)
{
    *plot = (ncg_plot){.context = context, .columns = columns};
    int height = HEADING_HEIGHT + rows * CELL_HEIGHT;
    neocog_status status = ncg_pen_open(&plot->pen, &context->error);
    if (status == NEOCOG_OK && !ncg_picture_shape(&plot->picture, WIDTH, height, 3)) {
        status = ncg_fail_memory(&context->error);
    }
    if (status != NEOCOG_OK) {
        ncg_pen_release(&plot->pen);
        return status;
    }
    ncg_fill(&plot->picture, (neocog_box){0, 0, WIDTH, height}, ncg_ink_colour(NCG_WHITE));
    put_text(plot, heading, 24, 38, HEADING_SIZE, 0, ncg_ink_colour(NCG_INK));
    return NEOCOG_OK;
}

neocog_status ncg_plot_finish(ncg_plot *plot, const char *path)
{
    neocog_status status = ncg_write_picture(plot->context, &plot->picture, path);
    ncg_picture_release(&plot->picture);
    ncg_pen_release(&plot->pen);
    return status;
}

ncg_interval ncg_interval_of(const float *values, size_t count)
{
    ncg_interval span = {INFINITY, -INFINITY};
    for (size_t i = 0; i < count; i++) {
        if (isfinite(values[i])) {
            span = (ncg_interval){fmin(span.least, values[i]), fmax(span.most, values[i])};
        }
    }
    return span;
}

ncg_interval ncg_interval_around(ncg_interval one, ncg_interval other)
{
    ncg_interval span = {fmin(one.least, other.least), fmax(one.most, other.most)};
    double margin = (span.most - span.least) / 25;
    return (ncg_interval){span.least - margin, span.most + margin};
}

/* One that has a length. It may run backwards. */
static ncg_interval usable(ncg_interval span)
{
    if (!isfinite(span.most - span.least)) {
        return (ncg_interval){0, 1};
    }
    double margin = fmax(fabs(span.least) / 100, span.least == 0);
    bool empty = fabs(span.most - span.least) <= margin * 1e-7;
    return empty ? (ncg_interval){span.least - margin, span.most + margin} : span;
}

static double share_of(ncg_interval span, double value)
{
    return (value - span.least) / (span.most - span.least);
}

static double across(const ncg_plot *plot, double x)
{
    return plot->frame.x + share_of(plot->axes.x, x) * plot->frame.width;
}

static double down(const ncg_plot *plot, double y)
{
    double share = share_of(plot->axes.y, plot->axes.log_y ? log10(y) : y);
    return plot->frame.y + (1 - share) * plot->frame.height;
}

/* At multiples of 1, 2 or 5 times a power of ten. */
static void draw_ticks(ncg_plot *plot, bool upright, ncg_interval span, bool whole)
{
    neocog_box frame = plot->frame;
    double least = fmin(span.least, span.most);
    double most = fmax(span.least, span.most);
    double rough = (most - least) / fmax(upright ? frame.height / 40 : frame.width / 70, 2);
    double step = pow(10, floor(log10(rough)));
    step *= rough > 5 * step ? 10 : rough > 2 * step ? 5 : rough > step ? 2 : 1;
    step = whole ? fmax(step, 1) : step;
    for (long i = lrint(ceil(least / step)); (double)i * step <= most + step * 1e-6; i++) {
        double value = (double)i * step;
        value = upright && plot->axes.log_y ? pow(10, value) : value;
        char text[32];
        snprintf(text, sizeof text, "%.7g", value);
        if (upright) {
            int y = (int)down(plot, value);
            ncg_fill(&plot->picture, (neocog_box){frame.x - TICK, y, frame.width + TICK, 1}, GRID);
            put_small(plot, text, frame.x - 2 * TICK, y + 4, 1);
        } else {
            int x = (int)across(plot, value);
            ncg_fill(&plot->picture, (neocog_box){x, frame.y, 1, frame.height + TICK}, GRID);
            put_small(plot, text, x, frame.y + frame.height + 19, 0.5);
        }
    }
}

static void draw_outline(ncg_plot *plot, neocog_box box)
{
    for (int far = 0; far < 2; far++) {
        neocog_box side = {box.x - 1 + far * (box.width + 1), box.y - 1, 1, box.height + 2};
        neocog_box edge = {box.x, box.y - 1 + far * (box.height + 1), box.width, 1};
        ncg_fill(&plot->picture, side, ncg_ink_colour(NCG_GREY));
        ncg_fill(&plot->picture, edge, ncg_ink_colour(NCG_GREY));
    }
}

void ncg_plot_panel(ncg_plot *plot, ncg_axes axes)
{
    if (axes.log_y) {
        axes.y = (ncg_interval){floor(log10(fmax(axes.y.least, 1e-12))), ceil(log10(axes.y.most))};
    }
    axes.x = usable(axes.x);
    axes.y = usable(axes.y);
    int taken = NCG_MAX(axes.columns, 1);
    int cell_width = WIDTH / plot->columns;
    neocog_box frame = {plot->cells_used % plot->columns * cell_width + LEFT,
                        HEADING_HEIGHT + plot->cells_used / plot->columns * CELL_HEIGHT + TOP,
                        taken * cell_width - LEFT - RIGHT, CELL_HEIGHT - TOP - BOTTOM};
    if (axes.square) {
        double shape = fabs((axes.x.most - axes.x.least) / (axes.y.most - axes.y.least));
        frame.width = (int)fmax(fmin(frame.width, frame.height * shape), SCALE_WIDTH);
        frame.height = (int)fmax(fmin(frame.height, frame.width / shape), SCALE_WIDTH);
    }
    plot->cells_used += taken;
    plot->axes = axes;
    plot->frame = frame;
    put_text(plot, axes.title, frame.x, frame.y - 30, TITLE_SIZE, 0, ncg_ink_colour(NCG_INK));
    put_small(plot, axes.x_label, frame.x + frame.width / 2, frame.y + frame.height + 38, 0.5);
    int label_width = put_small(plot, axes.y_label, frame.x - LEFT / 2, frame.y - 10, 0);
    plot->legend_x = frame.x + NCG_MAX(label_width - LEFT / 2 + 24, 0);
    if (!axes.bare) {
        draw_ticks(plot, false, axes.x, axes.whole_x);
        draw_ticks(plot, true, axes.y, axes.whole_y || axes.log_y);
        draw_outline(plot, frame);
    }
}

void ncg_plot_legend(ncg_plot *plot, ncg_colour colour, const char *name)
{
    ncg_fill(&plot->picture, (neocog_box){plot->legend_x, plot->frame.y - 16, 14, 4}, colour);
    plot->legend_x += put_small(plot, name, plot->legend_x + 19, plot->frame.y - 10, 0) + 36;
}

/* A stroke with round ends between two points in pixels, smoothed, and cut off at the frame. */
static void stroke(ncg_plot *plot, double x0, double y0, double x1, double y1, double width,
                   ncg_colour colour)
{
    neocog_box frame = plot->frame;
    double dx = x1 - x0;
    double dy = y1 - y0;
    double reach = width / 2 + 0.5;
    if (!isfinite(dx + dy)) {
        return;
    }
    int top = (int)fmin(fmax(fmin(y0, y1) - reach, frame.y), plot->picture.height);
    int bottom = (int)fmax(fmin(fmax(y0, y1) + reach + 1, frame.y + frame.height), 0);
    int left = (int)fmin(fmax(fmin(x0, x1) - reach, frame.x), WIDTH);
    int right = (int)fmax(fmin(fmax(x0, x1) + reach + 1, frame.x + frame.width), 0);
    double inverse = 1 / fmax(dx * dx + dy * dy, 1e-9);
    for (int y = top; y < NCG_MIN(bottom, plot->picture.height); y++) {
        for (int x = left; x < right; x++) {
            double u = x + 0.5 - x0;
            double v = y + 0.5 - y0;
            double along = NCG_MIN(NCG_MAX((u * dx + v * dy) * inverse, 0), 1);
            u -= along * dx;
            v -= along * dy;
            if (u * u + v * v < reach * reach) {
                double coverage = fmin(reach - sqrt(u * u + v * v), 1);
                ncg_blend_pixel(&plot->picture, x, y, colour, (int)(255 * coverage));
            }
        }
    }
}

void ncg_plot_segment(ncg_plot *plot, double x0, double y0, double x1, double y1, ncg_colour colour)
{
    stroke(plot, across(plot, x0), down(plot, y0), across(plot, x1), down(plot, y1), 1.3, colour);
}

void ncg_plot_line(ncg_plot *plot, const float *x, const float *y, size_t count, ncg_colour colour)
{
    ncg_interval span = plot->axes.x;
    double step = (span.most - span.least) / fmax((double)count - 1, 1);
    for (size_t i = 1; i < count; i++) {
        double right = x ? x[i] : span.least + (double)i * step;
        ncg_plot_segment(plot, x ? x[i - 1] : right - step, y[i - 1], right, y[i], colour);
    }
    if (count == 1) {
        ncg_plot_dot(plot, x ? x[0] : span.least + step / 2, y[0], 6, colour);
    }
}

void ncg_plot_dot(ncg_plot *plot, double x, double y, double diameter, ncg_colour colour)
{
    stroke(plot, across(plot, x), down(plot, y), across(plot, x), down(plot, y), diameter, colour);
}

void ncg_plot_label(ncg_plot *plot, double x, double y, const char *text, ncg_colour colour)
{
    put_text(plot, text, (int)across(plot, x), (int)down(plot, y) + 4, SMALL_SIZE, 0.5, colour);
}

/* From pale yellow through teal to dark blue, darkening evenly. */
static ncg_colour heat_colour(double share)
{
    static const float stops[][3] = {
        {255, 253, 225}, {175, 222, 180}, {70, 175, 190}, {36, 95, 165}, {14, 28, 84}};
    double place = 4 * fmin(fmax(share, 0), 1);
    int stop = NCG_MIN((int)place, 3);
    uint8_t mixed[3];
    for (int i = 0; i < 3; i++) {
        mixed[i] =
            (uint8_t)(stops[stop][i] + (place - stop) * (stops[stop + 1][i] - stops[stop][i]));
    }
    return (ncg_colour){mixed[0], mixed[1], mixed[2]};
}

void ncg_plot_heat(ncg_plot *plot, const float *values, int width, int height, ncg_interval scale)
{
    neocog_box frame = plot->frame;
    neocog_box bar = {frame.x + frame.width + 10, frame.y, SCALE_WIDTH, frame.height};
    scale = usable(scale);
    for (int y = 0; y < frame.height; y++) {
        const float *row = values + (size_t)y * height / frame.height * width;
        for (int x = 0; x < frame.width; x++) {
            ncg_fill(&plot->picture, (neocog_box){frame.x + x, frame.y + y, 1, 1},
                     heat_colour(share_of(scale, row[(size_t)x * width / frame.width])));
        }
        ncg_fill(&plot->picture, (neocog_box){bar.x, bar.y + y, bar.width, 1},
                 heat_colour(1 - (double)y / frame.height));
    }
    draw_outline(plot, bar);
    for (int top = 0; top < 2; top++) {
        char text[32];
        snprintf(text, sizeof text, "%.4g", top ? scale.most : scale.least);
        put_small(plot, text, bar.x + bar.width + 5, top ? bar.y + 9 : bar.y + bar.height, 0);
    }
}

void ncg_plot_picture(ncg_plot *plot, const ncg_picture *picture)
{
    neocog_box frame = plot->frame;
    size_t next = picture->channels > 1;
    for (int y = 0; y < frame.height; y++) {
        for (int x = 0; x < frame.width; x++) {
            const uint8_t *pixel =
                ncg_picture_at(picture, (int)((int64_t)x * picture->width / frame.width),
                               (int)((int64_t)y * picture->height / frame.height));
            ncg_fill(&plot->picture, (neocog_box){frame.x + x, frame.y + y, 1, 1},
                     (ncg_colour){pixel[0], pixel[next], pixel[2 * next]});
        }
    }
    draw_outline(plot, frame);
}

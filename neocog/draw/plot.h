/* Plots: a page with a grid of panels, each with axes and with lines, dots or a heat map. */
#ifndef NCG_DRAW_PLOT_H
#define NCG_DRAW_PLOT_H

#include "neocog/draw/draw.h"

typedef struct {
    double least, most;
} ncg_interval;

typedef struct {
    const char *title, *x_label, *y_label; /* any may be NULL */
    ncg_interval x, y;                     /* `least` is at the left, and at the bottom */
    int columns;                           /* of the page's grid that it takes; default 1 */
    bool whole_x, whole_y;                 /* ticks only at whole numbers */
    bool log_y;
    bool square; /* a unit is as long across as up */
    bool bare;   /* no frame and no ticks */
} ncg_axes;

typedef struct {
    neocog_context *context;
    ncg_pen pen;
    ncg_picture picture;
    int columns, cells_used;
    /* The panel being drawn. */
    ncg_axes axes;
    neocog_box frame;
    int legend_x;
} ncg_plot;

typedef enum { NCG_BLUE, NCG_ORANGE, NCG_GREEN, NCG_RED, NCG_GREY, NCG_INK, NCG_WHITE } ncg_ink;
ncg_colour ncg_ink_colour(ncg_ink ink);

/* After a success, ncg_plot_finish() must follow. It writes the file and releases the plot. */
neocog_status ncg_plot_begin(neocog_context *context, ncg_plot *plot, const char *heading,
                             int columns, int rows);
neocog_status ncg_plot_finish(ncg_plot *plot, const char *path);

/* The least and greatest of the finite values. */
ncg_interval ncg_interval_of(const float *values, size_t count);
/* What covers both, and a little more. */
ncg_interval ncg_interval_around(ncg_interval one, ncg_interval other);

/* Begins the next panel. What follows is placed by its axes. */
void ncg_plot_panel(ncg_plot *plot, ncg_axes axes);
/* Names a colour, above the panel. */
void ncg_plot_legend(ncg_plot *plot, ncg_colour colour, const char *name);

/* Without `x`, the points lie evenly from one end of the axis to the other. */
void ncg_plot_line(ncg_plot *plot, const float *x, const float *y, size_t count, ncg_colour colour);
void ncg_plot_segment(ncg_plot *plot, double x0, double y0, double x1, double y1,
                      ncg_colour colour);
/* Sizes are in pixels. Many small dots make a raster. */
void ncg_plot_dot(ncg_plot *plot, double x, double y, double diameter, ncg_colour colour);
void ncg_plot_label(ncg_plot *plot, double x, double y, const char *text, ncg_colour colour);

/* These fill the panel, with the first row at the top. A heat map has its scale beside it. */
void ncg_plot_heat(ncg_plot *plot, const float *values, int width, int height, ncg_interval scale);
void ncg_plot_picture(ncg_plot *plot, const ncg_picture *picture);

#endif

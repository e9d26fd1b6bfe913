#include "neocog/draw/sheet.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "neocog/context/context.h"
#include "neocog/picture/write.h"

/* In pixels. A panel of one map takes a quarter of the width, and any other all of it. */
enum { WIDTH = 1200, MARGIN = 24, GAP = 6, INNER = WIDTH - 2 * MARGIN, QUARTER = INNER / 4 };
enum { MAP_SIDE = 80, LONE_MAP_SIDE = 200, HEADING_SIZE = 22, TITLE_SIZE = 15, SMALL_SIZE = 11 };
enum {
    HEADING_HEIGHT = 64,
    TITLE_HEIGHT = 44,
    CAPTION_HEIGHT = 16,
    PANEL_GAP = 14,
    PICTURE_GAP = 10
};

static const ncg_colour INK = {28, 28, 28};
static const ncg_colour FAINT_INK = {80, 80, 80};

typedef struct {
    float least, most;
} range;

typedef struct {
    int zoom, columns;
    int step_across, step_down;
    int width, height;
} layout;

static layout lay_out(const ncg_panel *panel)
{
    bool lone = panel->count == 1;
    layout grid = {.zoom = (lone ? LONE_MAP_SIDE : MAP_SIDE) / panel->height};
    grid.zoom = NCG_MAX(NCG_MIN(grid.zoom, (lone ? INNER : QUARTER - GAP) / panel->width), 1);
    grid.step_across = panel->width * grid.zoom + GAP;
    grid.step_down = panel->height * grid.zoom + (lone ? 0 : CAPTION_HEIGHT) + GAP;
    grid.columns = NCG_MAX((INNER + GAP) / grid.step_across, 1);
    grid.width =
        lone && grid.step_across <= QUARTER && panel->width == panel->height ? QUARTER : INNER;
    grid.height = TITLE_HEIGHT + (panel->count + grid.columns - 1) / grid.columns * grid.step_down;
    return grid;
}

static range range_of(const float *values, size_t count)
{
    range found = {0, 0};
    for (size_t i = 0; i < count; i++) {
        found = (range){fminf(found.least, values[i]), fmaxf(found.most, values[i])};
    }
    return found;
}

static ncg_colour colour_of(float value, range scale, bool has_sign)
{
    float largest = fmaxf(scale.most, -scale.least);
    float share = largest > 0 ? fminf(fabsf(value) / largest, 1) : 0;
    if (!has_sign) {
        uint8_t grey = (uint8_t)(255 * share + 0.5F);
        return (ncg_colour){grey, grey, grey};
    }
    ncg_colour full = value < 0 ? (ncg_colour){24, 84, 160} : (ncg_colour){178, 24, 43};
    return (ncg_colour){(uint8_t)(255 - share * (float)(255 - full.red)),
                        (uint8_t)(255 - share * (float)(255 - full.green)),
                        (uint8_t)(255 - share * (float)(255 - full.blue))};
}

static void draw_heading(ncg_pen *pen, ncg_picture *sheet, const char *title, const char *legend,
                         neocog_box place)
{
    ncg_draw_text(pen, sheet, title,
                  (ncg_text_place){place.x, place.y + 16, TITLE_SIZE, place.width, INK});
    ncg_draw_text(pen, sheet, legend,
                  (ncg_text_place){place.x, place.y + 34, SMALL_SIZE, place.width, FAINT_INK});
}

static void draw_title(ncg_pen *pen, ncg_picture *sheet, const ncg_panel *panel, range all,
                       neocog_box place)
{
    char legend[NCG_TITLE_BYTES];
    bool has_sign = all.least < 0;
    if (panel->own_scales) {
        snprintf(legend, sizeof legend, "%s; each on its own scale",
                 has_sign ? "blue is negative and red positive" : "black is 0");
    } else {
        snprintf(legend, sizeof legend, "from %.3g (%s) to %.3g (%s)", all.least,
                 has_sign ? "blue" : "black", all.most, has_sign ? "red" : "white");
    }
    draw_heading(pen, sheet, panel->title, legend, place);
}

static void draw_panel(ncg_pen *pen, ncg_picture *sheet, const ncg_panel *panel, int left, int top)
{
    layout grid = lay_out(panel);
    size_t cells = (size_t)panel->width * panel->height;
    range all = range_of(panel->values, cells * panel->count);
    draw_title(pen, sheet, panel, all, (neocog_box){left, top, grid.width, TITLE_HEIGHT});
    for (int map = 0; map < panel->count; map++) {
        const float *values = panel->values + map * cells;
        range scale = panel->own_scales ? range_of(values, cells) : all;
        int x = left + map % grid.columns * grid.step_across;
        int y = top + TITLE_HEIGHT + map / grid.columns * grid.step_down;
        for (int i = 0; i < (int)cells; i++) {
            neocog_box cell = {x + i % panel->width * grid.zoom, y + i / panel->width * grid.zoom,
                               grid.zoom, grid.zoom};
            ncg_fill(sheet, cell, colour_of(values[i], scale, all.least < 0));
        }
        char number[16];
        snprintf(number, sizeof number, "%d", map + 1);
        const char *caption =
            panel->captions && panel->captions[map] ? panel->captions[map] : number;
        ncg_text_place under = {x, y + panel->height * grid.zoom + SMALL_SIZE + 1, SMALL_SIZE,
                                grid.step_across - GAP, FAINT_INK};
        ncg_draw_text(pen, sheet, panel->count > 1 ? caption : "", under);
    }
}

/* In rows, as words in a paragraph. Returns the panel's height; with no sheet it only measures. */
static int draw_pictures(ncg_pen *pen, ncg_picture *sheet, const ncg_panel *panel, int top)
{
    if (sheet) {
        draw_heading(pen, sheet, panel->title, panel->legend,
                     (neocog_box){MARGIN, top, INNER, TITLE_HEIGHT});
    }
    int x = 0;
    int y = TITLE_HEIGHT;
    int bottom = y;
    for (int i = 0; i < panel->count; i++) {
        const ncg_picture *picture = &panel->pictures[i];
        if (x + picture->width > INNER) {
            x = 0;
            y = bottom;
        }
        for (int row = 0; sheet && row < picture->height; row++) {
            memcpy(ncg_picture_at(sheet, MARGIN + x, top + y + row),
                   ncg_picture_at(picture, 0, row), (size_t)NCG_MIN(picture->width, INNER) * 3);
        }
        if (sheet) {
            ncg_draw_text(pen, sheet, panel->captions[i],
                          (ncg_text_place){MARGIN + x, top + y + picture->height + SMALL_SIZE + 1,
                                           SMALL_SIZE, picture->width, FAINT_INK});
        }
        x += picture->width + PICTURE_GAP;
        bottom = NCG_MAX(bottom, y + picture->height + CAPTION_HEIGHT + GAP);
    }
    return bottom;
}

/* Returns the sheet's height. With no sheet it only measures. */
static int draw_panels(ncg_pen *pen, ncg_picture *sheet, const ncg_panel *panels, int count)
{
    int used = 0;
    int top = HEADING_HEIGHT;
    int bottom = top;
    for (int i = 0; i < count; i++) {
        layout grid = panels[i].pictures ? (layout){.width = INNER} : lay_out(&panels[i]);
        if (used + grid.width > INNER) {
            used = 0;
            top = bottom + PANEL_GAP;
        }
        if (panels[i].pictures) {
            grid.height = draw_pictures(pen, sheet, &panels[i], top);
        } else if (sheet) {
            draw_panel(pen, sheet, &panels[i], MARGIN + used, top);
        }
        used += grid.width;
        bottom = NCG_MAX(bottom, top + grid.height);
    }
    return bottom + MARGIN - GAP;
}

neocog_status ncg_write_sheet(neocog_context *context, const char *heading, const ncg_panel *panels,
                              int count, const char *path)
{
    ncg_error *error = &context->error;
    int height = draw_panels(NULL, NULL, panels, count);
    ncg_pen pen = {0};
    ncg_picture sheet = {0};
    neocog_status status = ncg_pen_open(&pen, error);
    if (status == NEOCOG_OK && !ncg_picture_shape(&sheet, WIDTH, height, 3)) {
        status = ncg_memory_was_for(error, ncg_fail_memory(error), "a sheet of %d by %d pixels",
                                    WIDTH, height);
    }
    if (status == NEOCOG_OK) {
        ncg_fill(&sheet, (neocog_box){0, 0, sheet.width, sheet.height}, NCG_PAPER);
        ncg_draw_text(&pen, &sheet, heading,
                      (ncg_text_place){MARGIN, MARGIN + HEADING_SIZE, HEADING_SIZE, INNER, INK});
        draw_panels(&pen, &sheet, panels, count);
        status = ncg_write_picture(context, &sheet, path);
    }
    ncg_picture_release(&sheet);
    ncg_pen_release(&pen);
    return status;
}

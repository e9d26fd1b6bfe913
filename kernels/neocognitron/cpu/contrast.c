/* The layers before the first stage: the input and the contrast, by the equations of plan.h.
 * Each is one plane of [row][column], and one thread computes all of it for a face.
 *
 * A Gaussian blur of the plane x, with its edge repeated, is G·x·Gᵀ for a band matrix G that
 * holds the taps. So it is done as two matrix products. */
#include <math.h>
#include <string.h>

#include "kernels/neocognitron/cpu/program.h"

enum { SIDE = NEOCOG_SIDE, WIDE = 64, AREA = SIDE * WIDE, LEVELS = 256 };
enum { BAND_ROWS = 6, BAND_COLUMNS = 32 };

typedef struct {
    int radius;
    _Alignas(64) float matrix[AREA], transposed[AREA];
} blur;

typedef struct {
    blur surround, spread;
    float powers[LEVELS];
    int row_offsets[SIDE];
    float floor;
    const ncg_held_layer *output;
} contrast;

static void run_input(const void *setup, const ncg_workspace *work, ncg_span units)
{
    (void)units;
    const ncg_held_layer *output = setup;
    ncg_span span = output->cells.span;
    for (int row = span.first; row < span.first + span.count; row++) {
        const uint8_t *pixels = work->crop + row * SIDE + span.first;
        float *x = work->face + ncg_grid_at(&output->cells, row, span.first);
        for (int i = 0; i < span.count; i++) {
            x[i] = (float)pixels[i] / 255;
        }
        ncg_finish_row(output, work, row);
    }
}

void ncg_add_input(ncg_program *program)
{
    ncg_program_add(program, run_input, ncg_program_hold(program, 0), 1);
}

/* The cells that a blur of `count` cells from `first` reads. */
static ncg_span band(const blur *g, int first, int count)
{
    int low = NCG_MAX(first - g->radius, 0);
    return (ncg_span){low, NCG_MIN(first + count + g->radius, SIDE) - low};
}

/* All three are [SIDE][WIDE]; `to` may be `from`. */
static void apply(const contrast *c, const blur *g, const ncg_cpu_isa *isa, const float *from,
                  float *between, float *to)
{
    ncg_product p = {.offsets = c->row_offsets, .rows = 1, .a_stride = WIDE, .sums_stride = WIDE};
    p.width = WIDE;
    for (int row = 0; row < SIDE; row += BAND_ROWS) {
        p.cells = NCG_MIN(BAND_ROWS, SIDE - row);
        ncg_span read = band(g, row, p.cells);
        p.x = g->matrix + row * WIDE + read.first;
        p.run = read.count;
        p.a = from + read.first * WIDE;
        p.sums = between + row * WIDE;
        isa->product(&p);
    }
    p.cells = SIDE;
    p.width = BAND_COLUMNS;
    for (int column = 0; column < WIDE; column += BAND_COLUMNS) {
        ncg_span read = band(g, column, BAND_COLUMNS);
        p.x = between + read.first;
        p.run = read.count;
        p.a = g->transposed + read.first * WIDE + column;
        p.sums = to + column;
        isa->product(&p);
    }
}

static float mean(const float *r)
{
    float columns[WIDE] = {0};
    for (int row = 0; row < SIDE; row++) {
        for (int i = 0; i < WIDE; i++) {
            columns[i] += r[row * WIDE + i];
        }
    }
    float total = 0;
    for (int i = 0; i < SIDE; i++) {
        total += columns[i];
    }
    return total / (SIDE * SIDE);
}

static void run_contrast(const void *setup, const ncg_workspace *work, ncg_span units)
{
    (void)units;
    const contrast *c = setup;
    float *e = work->spare;
    float *r = e + AREA;
    float *between = r + AREA;
    float first = c->powers[work->crop[0]];
    for (int row = 0; row < SIDE; row++) {
        for (int i = 0; i < SIDE; i++) {
            e[row * WIDE + i] = c->powers[work->crop[row * SIDE + i]] - first;
        }
        memset(e + row * WIDE + SIDE, 0, (WIDE - SIDE) * sizeof *e);
    }
    apply(c, &c->surround, work->isa, e, between, r);
    for (int i = 0; i < AREA; i++) {
        e[i] -= r[i];
        r[i] = e[i] * e[i];
    }
    apply(c, &c->spread, work->isa, r, between, r);
    work->isa->root(r, AREA);

    float least = c->floor * mean(r) + NCG_CONTRAST_EPSILON;
    ncg_span span = c->output->cells.span;
    for (int row = span.first; row < span.first + span.count; row++) {
        float *x = work->face + ncg_grid_at(&c->output->cells, row, span.first);
        int at = row * WIDE + span.first;
        for (int i = 0; i < span.count; i++) {
            x[i] = e[at + i] / (r[at + i] + least);
        }
        ncg_finish_row(c->output, work, row);
    }
}

static void fill_blur(blur *g, const ncg_blur *from)
{
    g->radius = from->radius;
    for (int i = 0; i < SIDE; i++) {
        for (int tap = -g->radius; tap <= g->radius; tap++) {
            int j = NCG_MIN(NCG_MAX(i + tap, 0), SIDE - 1);
            g->matrix[i * WIDE + j] += from->taps[tap + g->radius];
            g->transposed[j * WIDE + i] = g->matrix[i * WIDE + j];
        }
    }
}

void ncg_add_contrast(ncg_program *program, int layer)
{
    const ncg_contrast *from = &program->plan->layers[layer].contrast;
    contrast *c = NCG_TAKE(&program->arena, contrast, 1);
    if (!c) {
        return;
    }
    fill_blur(&c->surround, &from->surround);
    fill_blur(&c->spread, &from->spread);
    for (int level = 0; level < LEVELS; level++) {
        c->powers[level] = powf((float)level / 255, from->gamma);
    }
    for (int row = 0; row < SIDE; row++) {
        c->row_offsets[row] = row * WIDE;
    }
    c->floor = from->floor;
    c->output = ncg_program_hold(program, layer);
    ncg_program_spare(program, 3 * AREA);
    ncg_program_add(program, run_contrast, c, 1);
}

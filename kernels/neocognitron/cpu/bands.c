/* A subtractive filter of one plane at stride 1 and its separable pool, six rows at a time. The
 * S-layer is never stored.
 *
 * Down the columns the sums y[i] = Σₖ a[k]·x[i + k] are taken by Toom-Cook's method. With Lₚ the
 * Lagrange polynomial of the point p among twelve,
 *
 *   y[i] = Σₚ pⁱ · (Σₖ a[k]·pᵏ) · (Σₙ Lₚ[n]·x[n])
 *
 * which is 12 multiplications for six rows in place of 42. Along the rows, two neighbouring
 * cells take 11 in place of 14 (see vector/band.h).
 *
 * The input is one plane of [row][column], and the C-cells lie as [row][column][plane], with the
 * planes in the lanes of vectors. Threads share the work by bands of six rows and by vectors of
 * planes. */
#include "kernels/neocognitron/cpu/filter.h"
#include "kernels/neocognitron/cpu/pool.h"

enum { ROWS = NCG_BAND_ROWS, WINDOW = NCG_BAND_WINDOW, POINTS = NCG_BAND_POINTS };
enum { WEIGHTS = NCG_BAND_WEIGHTS, STRIDE = NCG_BAND_STRIDE, WIDE = 60 };
enum { AT_INFINITY = 1, SMALLEST_WINDOW = 4 };

/* The method's rounding comes from all twelve rows, and an S-cell divides it by v + softness. */
static const float LEAST_SOFTNESS = 0.1F;

typedef struct {
    const ncg_layer *layer;
    ncg_span span;
    const ncg_held_layer *input;
    float lagrange[POINTS][POINTS];
    int point_offsets[POINTS];
    ncg_span reach[NCG_MAX_SIDE];
    const float *taps[NCG_MAX_SIDE];
    ncg_band band;
    ncg_grid pooled;
} bands;

bool ncg_bands_suit(const ncg_plan *plan, int layer, int target)
{
    const ncg_layer *filter = &plan->layers[layer];
    const ncg_pool *pool = &filter[1].pool;
    return layer < target && filter->stage == 1 && ncg_has_unit_stride(filter) &&
           filter->window >= SMALLEST_WINDOW && filter->window <= WINDOW &&
           filter->filter.output == NCG_FILTER_SUBTRACTIVE &&
           filter->filter.softness >= LEAST_SOFTNESS && pool->axis && pool->output == NCG_POOL_RMS;
}

static double point(int i)
{
    return i == 0 ? 0 : NCG_BAND_POINT(i / 2 - 1) * (i % 2 ? -1 : 1);
}

/* For ∞, the polynomial that vanishes at all the other points. */
static void fill_lagrange(int at, float *result)
{
    double terms[POINTS] = {1};
    for (int other = 0; other < POINTS; other++) {
        if (other == at || other == AT_INFINITY) {
            continue;
        }
        double divisor = at == AT_INFINITY ? 1 : point(at) - point(other);
        for (int n = POINTS - 1; n >= 0; n--) {
            terms[n] = ((n > 0 ? terms[n - 1] : 0) - point(other) * terms[n]) / divisor;
        }
    }
    for (int n = 0; n < POINTS; n++) {
        result[n] = (float)terms[n];
    }
}

/* A column of a window as a polynomial of degree 6, at a point. */
static float evaluate(const float *column, int window, int at)
{
    if (at == AT_INFINITY) {
        return window == WINDOW ? column[(WINDOW - 1) * window] : 0;
    }
    double value = 0;
    for (int k = window - 1; k >= 0; k--) {
        value = value * point(at) + column[k * window];
    }
    return (float)value;
}

static void pack_weights(const ncg_layer *layer, int lanes, float *a)
{
    int window = layer->window;
    for (int plane = 0; plane < layer->planes; plane++) {
        const float *from = layer->filter.a + plane * window * window;
        float *to = a + plane / lanes * lanes * POINTS * WEIGHTS + plane % lanes;
        for (int at = 0; at < POINTS; at++, to += WEIGHTS * lanes) {
            for (int k = 0; k < window; k++) {
                to[k * lanes] = evaluate(from + k, window, at);
            }
            for (int k = 0; k < WEIGHTS - WINDOW; k++) {
                to[(WINDOW + k) * lanes] = to[2 * k * lanes] + to[(2 * k + 1) * lanes];
                to[(2 * k + 1) * lanes] *= -1;
            }
        }
    }
}

/* What all of a band's planes share. Parts that a narrow window, or a band that overhangs the last
 * row, does not fill must be finite. */
typedef struct {
    _Alignas(64) float x[POINTS + 1][STRIDE];
    float steps[POINTS][STRIDE], bias[ROWS][STRIDE], scale[ROWS][STRIDE];
} band_input;

static void read_band(const bands *b, const ncg_workspace *work, int row, band_input *to)
{
    const ncg_layer *layer = b->layer;
    const ncg_grid *input = &b->input->cells;
    const int *start = layer->start + b->span.first;
    int rows = NCG_MIN(ROWS, b->span.count - row);
    work->isa->product(&(ncg_product){
        .x = b->lagrange[0],
        .offsets = b->point_offsets,
        .cells = POINTS,
        .rows = 1,
        .run = rows + layer->window - 1,
        .a = work->face + ncg_grid_at(input, start[row], start[0]),
        .width = ncg_round_up(b->span.count + layer->window - 1, work->isa->lanes),
        .a_stride = input->row_stride,
        .sums = to->x[0],
        .sums_stride = STRIDE,
    });
    work->isa->add(to->steps[0], to->x[0], -1, to->x[0] + 1, POINTS * STRIDE);
    float softness = layer->filter.softness;
    float inhibition = layer->filter.inhibition;
    for (int i = 0; i < rows; i++) {
        float v[WIDE] = {0};
        ncg_inhibition_row(layer - 1, b->input, b->span, work, row + i, v);
        for (int column = 0; column < WIDE; column++) {
            to->scale[i][column] = 1 / (v[column] + softness);
            to->bias[i][column] = -inhibition * v[column];
        }
    }
}

/* A unit is one vector of planes in one band. */
static void run_bands(const void *setup, const ncg_workspace *work, ncg_span units)
{
    const bands *b = setup;
    band_input input = {0};
    ncg_band band = b->band;
    band.x = input.x[0];
    band.steps = input.steps[0];
    band.bias = input.bias[0];
    band.scale = input.scale[0];
    int vectors = band.pitch / work->isa->lanes;
    int end = units.first + units.count;
    for (int unit = units.first; unit < end; unit += band.vectors.count) {
        int row = unit / vectors * ROWS;
        read_band(b, work, row, &input);
        band.vectors = (ncg_span){unit % vectors, NCG_MIN(vectors - unit % vectors, end - unit)};
        band.pooled = work->face + ncg_grid_at(&b->pooled, b->span.first + row, b->span.first);
        work->isa->band(&band);
    }
}

static void fill_reach(bands *b, const ncg_layer *pool, ncg_span pooled)
{
    for (int i = 0; i < pooled.count; i++) {
        int cell = pooled.first + i;
        ncg_span taps = ncg_taps_inside(pool, cell, b->span);
        b->reach[i] = (ncg_span){pool->start[cell] + taps.first - b->span.first, taps.count};
        b->taps[i] = pool->pool.axis + cell * pool->window + taps.first;
    }
}

void ncg_add_bands(ncg_program *program, int layer)
{
    const ncg_layer *shape = &program->plan->layers[layer];
    int pitch = ncg_round_up(shape->planes, program->isa->lanes);
    bands *b = NCG_TAKE(&program->arena, bands, 1);
    float *a = ncg_program_floats(program, (size_t)pitch * POINTS * WEIGHTS);
    if (!b || !a) {
        return;
    }
    b->layer = shape;
    b->span = program->needed[layer];
    b->input = &program->layers[shape->input];
    for (int at = 0; at < POINTS; at++) {
        fill_lagrange(at, b->lagrange[at]);
        b->point_offsets[at] = at * POINTS;
    }
    pack_weights(shape, program->isa->lanes, a);
    ncg_span pooled = program->needed[layer + 1];
    fill_reach(b, shape + 1, pooled);
    b->band = (ncg_band){.a = a,
                         .columns = b->span.count,
                         .pitch = pitch,
                         .pooled_columns = pooled.count,
                         .reach = b->reach,
                         .taps = b->taps};

    int rows = ncg_round_up(b->span.count, ROWS);
    b->pooled = (ncg_grid){.row_stride = pooled.count * pitch, .pitch = pitch, .span = b->span};
    b->pooled.origin = ncg_program_reserve(program, (size_t)rows * b->pooled.row_stride) -
                       ncg_grid_at(&b->pooled, b->span.first, b->span.first);
    /* For a column: half of 11 multiply-adds at each point, and the way from the points to the
     * rows. */
    int each = 11 * POINTS + (POINTS / 2 - 1) * (2 + 2 * ROWS);
    int band_count = rows / ROWS;
    ncg_program_count(program, layer, band_count * b->span.count * each);
    ncg_program_add(program, run_bands, b, band_count * pitch / program->isa->lanes);
    ncg_add_pool_down(program, layer + 1, b->pooled);
}

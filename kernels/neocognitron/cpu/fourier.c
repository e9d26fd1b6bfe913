/* A filter over many planes, by the discrete Fourier transform of tiles of its input.
 *
 * At each frequency the sum over a window becomes one complex product summed over the input
 * planes. Tiles are small, so the transforms are products too, with the real basis of
 * spectrum.h: first down the columns, then along the rows. Frequencies u and v then have four
 * slots cc, cs, sc and ss, and
 *
 *   X(u, ±v) = (cc ∓ ss) + i·(sc ± cs)
 *
 * The same two butterflies lead back from the products to the slots of the sums.
 *
 * Rounding is spread evenly over a tile, while an S-cell divides by its own v. So a cell whose
 * window is much fainter than its tile is summed directly.
 *
 * The input and the S-cells lie as [row][column][plane], with the planes in the lanes of
 * vectors. There are three steps, which threads share by columns of the input, by pairs of
 * frequencies, and by rows of cells. */
#include <string.h>

#include "kernels/neocognitron/cpu/spectrum.h"

enum { MAX_AREA = NCG_MAX_TILES * NCG_MAX_TILES, SHORT_RUN = 16 };

typedef struct {
    const ncg_cpu_filter *filter;
    ncg_tiling tiling;
    ncg_spectra spectra;
    int tiles;                                 /* in both axes together */
    float basis[NCG_MAX_TILE][NCG_MAX_TILE];   /* [slot][n] */
    float inverse[NCG_MAX_SIDE][NCG_MAX_TILE]; /* [cell][slot] */
    int row_offsets[NCG_MAX_SIDE];             /* of the rows of either */
    float faint;                               /* v² below this × a tile's mean energy */
    ncg_span read;                             /* the input's needed rows and columns */
    ptrdiff_t columns;                         /* [tile row][slot][column][input pitch] */
    ptrdiff_t sums;                            /* [slot][slot][tile][pitch] */
    ncg_grid output;
} fourier;

bool ncg_fourier_suits(const ncg_plan *plan, int layer, ncg_span cells)
{
    const ncg_layer *filter = &plan->layers[layer];
    return filter->stage > 1 && ncg_choose_tiling(plan, filter, cells).size > 0;
}

/* to[i] = Σₙ matrix[i][n]·from[n], for `count` rows of the basis or the inverse. */
static ncg_product transform(const fourier *f, const float *matrix, int count, int length)
{
    return (ncg_product){
        .x = matrix, .offsets = f->row_offsets, .cells = count, .rows = 1, .run = length};
}

/* A unit is a column of the input. */
static void run_columns(const void *setup, const ncg_workspace *work, ncg_span units)
{
    const fourier *f = setup;
    const ncg_grid *input = &f->filter->connections.input->cells;
    int size = f->tiling.size;
    int line = f->read.count * input->pitch;
    for (int i = 0; i < f->tiling.count; i++) {
        ncg_span rows = f->tiling.tiles[i].read;
        ncg_product p = transform(f, f->basis[0], size, rows.count);
        p.a = work->face + ncg_grid_at(input, rows.first, f->read.first + units.first);
        p.a_stride = input->row_stride;
        p.width = units.count * input->pitch;
        p.sums = work->face + f->columns + (ptrdiff_t)i * size * line + units.first * input->pitch;
        p.sums_stride = line;
        work->isa->product(&p);
    }
}

/* The rows' transform for some slots of each axis, to x[down slot][any slot][tile][input pitch]. */
static void transform_rows(const fourier *f, const ncg_workspace *work, ncg_span down,
                           ncg_span across, float *x)
{
    int size = f->tiling.size;
    int pitch = f->filter->connections.input->cells.pitch;
    for (int slot = 0; slot < down.count; slot++) {
        for (int tile = 0; tile < f->tiles; tile++) {
            ncg_span columns = f->tiling.tiles[tile % f->tiling.count].read;
            ptrdiff_t line = tile / f->tiling.count * size + down.first + slot;
            ncg_product p = transform(f, f->basis[across.first], across.count, columns.count);
            p.a = work->face + f->columns +
                  (line * f->read.count + columns.first - f->read.first) * pitch;
            p.a_stride = pitch;
            p.width = pitch;
            p.sums = x + ((slot * size + across.first) * f->tiles + tile) * pitch;
            p.sums_stride = f->tiles * pitch;
            work->isa->product(&p);
        }
    }
}

static int product_stride(const fourier *f)
{
    return f->spectra.width + f->spectra.lanes;
}

static size_t product_floats(const fourier *f)
{
    return (size_t)2 * f->tiles * product_stride(f);
}

/* work->spare[real, imaginary][tile] = x·weights. The constant frequency is most of every sum, and
 * its rounding is the same in all of a tile's cells, which a pool adds up: so it goes in short
 * runs.
 */
static void sum_over_planes(const fourier *f, const ncg_workspace *work, const float *weights,
                            const float *x, int imaginary)
{
    const ncg_spectra *spectra = &f->spectra;
    int pitch = f->filter->connections.input->cells.pitch;
    int offsets[2 * MAX_AREA];
    for (int tile = 0; tile < f->tiles; tile++) {
        offsets[tile] = tile * pitch;
        offsets[f->tiles + tile] = (imaginary * f->tiles + tile) * pitch;
    }
    ncg_product p = {.offsets = offsets,
                     .cells = imaginary ? 2 * f->tiles : f->tiles,
                     .rows = 1,
                     .sums_stride = product_stride(f)};
    int run = imaginary ? spectra->input_planes : SHORT_RUN;
    for (int i = 0; i < spectra->strips; i++) {
        ncg_span strip = ncg_strip(spectra, i);
        p.width = p.a_stride = strip.count;
        p.sums = work->spare + strip.first;
        for (int first = 0; first < spectra->input_planes; first += run) {
            p.x = x + first;
            p.run = NCG_MIN(run, spectra->input_planes - first);
            p.a = weights + strip.first * spectra->input_planes + first * strip.count;
            p.add = first > 0;
            work->isa->product(&p);
        }
    }
}

/* One frequency's product, from slot 0 of x and y and slot `imaginary`, which is 0 for none. */
static void multiply(const fourier *f, const ncg_workspace *work, const float *weights,
                     const float *x, float *y, int imaginary)
{
    const ncg_connections *c = &f->filter->connections;
    sum_over_planes(f, work, weights, x, imaginary);
    int planes = c->layer->planes;
    for (int tile = 0; tile < f->tiles; tile++, y += c->pitch) {
        const float *by_real = work->spare + tile * product_stride(f);
        if (!imaginary) {
            memcpy(y, by_real, c->pitch * sizeof *y);
            continue;
        }
        const float *by_imaginary = by_real + f->tiles * product_stride(f);
        work->isa->add(y, by_real, -1, by_imaginary + planes, c->pitch);
        work->isa->add(y + (ptrdiff_t)imaginary * f->tiles * c->pitch, by_imaginary, 1,
                       by_real + planes, c->pitch);
    }
}

static void butterflies(const fourier *f, const ncg_cpu_isa *isa, float *cc, int pitch)
{
    int slot = f->tiles * pitch;
    float *sc = cc + f->tiling.size * slot;
    isa->butterfly(cc, sc + slot, slot);
    isa->butterfly(sc, cc + slot, slot);
}

/* Frequencies (u, ±v). `x` is their slot cc. */
static void multiply_pair(const fourier *f, const ncg_workspace *work, int u, int v, float *x)
{
    const ncg_connections *c = &f->filter->connections;
    const float *const *weights = f->spectra.weights[u][v];
    int size = f->tiling.size;
    ncg_span down = ncg_slots(size, u);
    ncg_span across = ncg_slots(size, v);
    ptrdiff_t slot = (ptrdiff_t)f->tiles * c->pitch;
    float *y = work->face + f->sums + (down.first * size + across.first) * slot;
    if (down.count == 1 || across.count == 1) {
        multiply(f, work, weights[0], x, y, down.count == 2 ? size : across.count - 1);
        return;
    }
    /* The butterflies leave X(u, v) in ss and sc, and X(u, −v) in cc and cs. */
    int input_pitch = c->input->cells.pitch;
    butterflies(f, work->isa, x, input_pitch);
    multiply(f, work, weights[0], x + (size + 1) * f->tiles * input_pitch, y + (size + 1) * slot,
             -1);
    multiply(f, work, weights[1], x, y, 1);
    butterflies(f, work->isa, y, c->pitch);
}

/* A unit is a pair (u, v). */
static void run_products(const void *setup, const ncg_workspace *work, ncg_span units)
{
    const fourier *f = setup;
    int size = f->tiling.size;
    int side = size / 2 + 1;
    int slot = f->tiles * f->filter->connections.input->cells.pitch;
    float *x = work->spare + product_floats(f);
    /* The lanes that pad the planes are filled from past the end of each product. */
    memset(work->spare, 0, product_floats(f) * sizeof *x);
    for (int u = units.first / side; u * side < units.first + units.count; u++) {
        int first = NCG_MAX(units.first - u * side, 0);
        int end = NCG_MIN(units.first + units.count - u * side, side);
        ncg_span across = ncg_slots(size, first);
        across.count = NCG_MIN(ncg_slots(size, end).first, size) - across.first;
        transform_rows(f, work, ncg_slots(size, u), across, x);
        for (int v = first; v < end; v++) {
            multiply_pair(f, work, u, v, x + ncg_slots(size, v).first * slot);
        }
    }
}

static float mean_energy(const fourier *f, const ncg_workspace *work, ncg_span rows,
                         ncg_span columns)
{
    const ncg_grid *energy = &f->filter->connections.input->energy;
    float total = 0;
    for (int row = 0; row < rows.count; row++) {
        const float *line = work->face + ncg_grid_at(energy, rows.first + row, columns.first);
        float sum = 0;
        for (int i = 0; i < columns.count; i++) {
            sum += line[i];
        }
        total += sum;
    }
    return total / (float)(f->tiling.size * f->tiling.size);
}

/* From a row's sums to its S-cells. `faint` is the least v² for each tile across. */
static void finish_row(const fourier *f, const ncg_workspace *work, int row, const float *faint,
                       float *s)
{
    const ncg_connections *c = &f->filter->connections;
    float v[NCG_MAX_SIDE];
    ncg_inhibition_row(c->layer - 1, c->input, c->span, work, row, v);
    for (int tile = 0; tile < f->tiling.count; tile++) {
        ncg_span cells = f->tiling.tiles[tile].cells;
        for (int i = cells.first; i < cells.first + cells.count; i++) {
            if (v[i] * v[i] < faint[tile]) {
                ncg_connected_sums(c, work, (ncg_span){row * c->span.count + i, 1},
                                   s + i * c->pitch);
            }
        }
    }
    work->isa->respond(&f->filter->response, s, v, c->span.count);
}

/* For some rows of cells, all in one row of tiles. */
static void transform_back(const fourier *f, const ncg_workspace *work, int tile_row, ncg_span rows)
{
    const ncg_tiling *tiling = &f->tiling;
    int size = tiling->size;
    int pitch = f->output.pitch;
    int line = tiling->count * pitch;
    for (int slot = 0; slot < size; slot++) {
        ncg_product p = transform(f, f->inverse[rows.first], rows.count, size);
        p.a = work->face + f->sums + slot * f->tiles * pitch + tile_row * line;
        p.a_stride = size * f->tiles * pitch;
        p.width = line;
        p.sums = work->spare + slot * line;
        p.sums_stride = size * line;
        work->isa->product(&p);
    }
    float faint[NCG_MAX_TILES] = {0};
    for (int tile = 0; tile < tiling->count; tile++) {
        faint[tile] =
            f->faint * mean_energy(f, work, tiling->tiles[tile_row].read, tiling->tiles[tile].read);
    }
    int first = f->output.span.first;
    for (int i = 0; i < rows.count; i++) {
        float *s = work->face + ncg_grid_at(&f->output, first + rows.first + i, first);
        for (int tile = 0; tile < tiling->count; tile++) {
            ncg_span cells = tiling->tiles[tile].cells;
            ncg_product p = transform(f, f->inverse[cells.first], cells.count, size);
            p.a = work->spare + i * size * line + tile * pitch;
            p.a_stride = line;
            p.width = pitch;
            p.sums = s + cells.first * pitch;
            p.sums_stride = pitch;
            work->isa->product(&p);
        }
        finish_row(f, work, rows.first + i, faint, s);
    }
}

/* A unit is a row of cells. */
static void run_cells(const void *setup, const ncg_workspace *work, ncg_span units)
{
    const fourier *f = setup;
    for (int tile = 0; tile < f->tiling.count; tile++) {
        ncg_span cells = f->tiling.tiles[tile].cells;
        int first = NCG_MAX(cells.first, units.first);
        int end = NCG_MIN(cells.first + cells.count, units.first + units.count);
        if (first < end) {
            transform_back(f, work, tile, (ncg_span){first, end - first});
        }
    }
}

static void fill_bases(fourier *f)
{
    const ncg_connections *c = &f->filter->connections;
    int size = f->tiling.size;
    for (int i = 0; i < size * size; i++) {
        f->basis[i / size][i % size] = ncg_basis(size, i / size, i % size);
    }
    for (const ncg_tile *tile = f->tiling.tiles; tile < f->tiling.tiles + f->tiling.count; tile++) {
        for (int i = tile->cells.first; i < tile->cells.first + tile->cells.count; i++) {
            int n = c->layer->start[c->span.first + i] - tile->read.first;
            for (int slot = 0; slot < size; slot++) {
                f->inverse[i][slot] = f->basis[slot][n];
            }
        }
    }
    for (int i = 0; i < NCG_MAX_SIDE; i++) {
        f->row_offsets[i] = i * NCG_MAX_TILE;
    }
}

/* A window may be 8 times fainter than its tile, and less where 1/(1−θ) magnifies the error. */
static float faint_share(const ncg_layer *layer)
{
    float ratio = 8;
    for (int i = 0; layer->filter.output == NCG_FILTER_DIVISIVE && i < layer->planes; i++) {
        ratio = NCG_MIN(ratio, 1.5F + 20 * (1 - layer->filter.theta[i]));
    }
    float weight = 0;
    for (int i = 0; i < layer->window * layer->window; i++) {
        weight += layer[-1].inhibition.c[i];
    }
    return weight / (ratio * ratio);
}

/* For one plane of the filter, with its share of the input's transform. */
static double multiply_adds(const fourier *f)
{
    const ncg_connections *c = &f->filter->connections;
    double size = f->tiling.size;
    double real = f->tiling.size % 2 ? 1 : 4;
    double products = f->tiles * (2 * size * size - real) * c->input_planes;
    double forth = size * size * (f->tiling.count * f->read.count + f->tiles * size);
    double back = c->span.count * size * (f->tiling.count * size + c->span.count);
    return products + forth * c->input_planes / c->layer->planes + back;
}

void ncg_add_fourier(ncg_program *program, int layer)
{
    fourier *f = NCG_TAKE(&program->arena, fourier, 1);
    const ncg_cpu_filter *filter = ncg_cpu_filter_new(program, layer);
    if (!f || !filter) {
        return;
    }
    const ncg_connections *c = &filter->connections;
    f->filter = filter;
    f->tiling = ncg_choose_tiling(program->plan, c->layer, c->span);
    f->tiles = f->tiling.count * f->tiling.count;
    f->faint = faint_share(c->layer);
    fill_bases(f);
    ncg_transform_weights(program, c, f->tiling.size, &f->spectra);

    ncg_span last = f->tiling.tiles[f->tiling.count - 1].read;
    f->read.first = f->tiling.tiles[0].read.first;
    f->read.count = last.first + last.count - f->read.first;
    size_t size = f->tiling.size;
    size_t input_pitch = c->input->cells.pitch;
    f->columns = ncg_program_reserve(program, f->tiling.count * size * f->read.count * input_pitch);
    f->sums = ncg_program_reserve(program, size * size * f->tiles * c->pitch);
    f->output = ncg_program_hold(program, layer)->cells;
    ncg_program_spare(program, product_floats(f) + 2 * size * f->tiles * input_pitch);
    ncg_program_spare(program, size * size * f->tiling.count * c->pitch);

    ncg_program_count(program, layer, 2 * multiply_adds(f));

    int side = f->tiling.size / 2 + 1;
    ncg_program_add(program, run_columns, f, f->read.count);
    ncg_program_add(program, run_products, f, side * side)->units_in_cache = side;
    ncg_program_add(program, run_cells, f, c->span.count);
}

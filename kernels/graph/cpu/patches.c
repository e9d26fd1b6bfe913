/* HMAX's S2b and C2b: each patch's least distance from any window of any band,
 *
 *   min ‖x − p‖² = min (‖x‖² − 2x·p) + ‖p‖²,   with the patches' mean taken from both x and p.
 *
 * Standardising a window changes its ‖x‖², and gives its product a gain.
 *
 * The places of each band are cut into pieces that fit a tile of 32×32. A piece with many places
 * gets its products by Fourier transforms (see spectra.h), for about the cost of 20 places of a
 * patch of side 16. One with few takes them directly. Either way only the least is kept.
 *
 * A task takes some patches of one size through all of one picture. It makes a few pieces ready at
 * a time, so that they and one vector of patches stay in the cache. */
#include <string.h>

#include "kernels/graph/cpu/pieces.h"

enum { SIZE = NCG_PATCH_TILE, SLOTS = 6 };

/* ---- A task ---- */

/* One piece whose products are direct, or up to two that are transformed together. */
typedef struct {
    float *values, *energies;
    int tiles, rows, columns;
} slot;

typedef struct {
    const ncg_work *work;
    const ncg_filter_bank *bank;
    const ncg_cpu_bank *packed, *spectra;
    int item, first, end; /* patches, in whole strips */

    slot slots[SLOTS];
    int slot_count;
    slot *half_full;
    float *cells, *spare, *least;
    double *corners;
} search;

static size_t lay_out_memory(search *s, int lanes, ncg_scratch scratch)
{
    const ncg_filter_bank *bank = s->bank;
    size_t extent = (size_t)ncg_piece_side(bank) + bank->side - 1;
    size_t floats = NCG_MAX(extent * extent, 2 * ncg_tile_floats(SIZE)) * bank->planes;
    for (int i = 0; i < SLOTS; i++) {
        s->slots[i].values = ncg_next_array(&scratch, floats);
        s->slots[i].energies = ncg_next_array(&scratch, (size_t)2 * NCG_PLACE_GAINS);
    }
    s->cells = ncg_next_array(&scratch, floats);
    s->spare = ncg_next_array(&scratch, ncg_pair_spare_floats(SIZE, lanes));
    s->least = ncg_next_array(&scratch, (size_t)bank->count + NCG_MAX_STRIP);
    s->corners = (double *)ncg_next_array(&scratch, 2 * (extent + 1) * (extent + 1));
    return scratch.used;
}

/* Each place's ‖x‖², and its gain. */
static void measure_windows(const search *s, const ncg_piece *p, const float *cells,
                            float *energies)
{
    float epsilon = s->work->layer->step->patches.epsilon;
    float depth = (float)ncg_bank_depth(s->bank);
    int side = s->bank->side;
    int columns = p->columns + side - 1;
    float *gains = energies + NCG_PLACE_GAINS;
    for (int pass = 0; pass < (epsilon > 0 ? 2 : 1); pass++) {
        ncg_square_sums sums = ncg_sum_squares(cells, p->rows + side - 1, columns, s->bank->planes,
                                               columns * s->bank->planes, pass == 0, s->corners);
        for (int y = 0; y < p->rows; y++) {
            ncg_window_squares(sums, y, 0, side, p->columns, (pass ? gains : energies) + y * SIZE);
        }
    }
    for (int y = 0; y < p->rows; y++, energies += SIZE, gains += SIZE) {
        for (int x = 0; epsilon > 0 && x < p->columns; x++) {
            float mean = gains[x] / depth;
            float variance = fabsf(energies[x] / depth - mean * mean);
            gains[x] = 1 / sqrtf(variance + epsilon);
            energies[x] = depth * variance * gains[x] * gains[x];
        }
        ncg_fill(gains, epsilon > 0 ? 0 : p->columns, 1);
    }
}

/* The cells under a piece, centred and channels last. */
static void cut_piece(const search *s, const ncg_piece *p, float *cells, float *energies)
{
    const ncg_tensor *band = s->work->layer->step->inputs[p->band];
    const ncg_unaligned_float *x = ncg_data(s->work, band) + s->item * ncg_item_stride(band);
    const int *strides = band->strides;
    int planes = s->bank->planes;
    int rows = p->rows + s->bank->side - 1;
    int columns = p->columns + s->bank->side - 1;
    float centre = s->packed->centre;
    float *to = cells;
    for (int i = p->top; i < p->top + rows; i++) {
        for (int j = p->left; j < p->left + columns; j++) {
            bool inside = i < band->shape.dims[NCG_ROWS] && j < band->shape.dims[NCG_COLUMNS];
            int at = inside ? i * strides[NCG_ROWS] + j * strides[NCG_COLUMNS] : 0;
            for (int plane = 0; plane < planes; plane++) {
                *to++ = (inside ? x[at + plane * strides[NCG_PLANES]] : 0) - centre;
            }
        }
    }
    measure_windows(s, p, cells, energies);
}

static void add_tile(const search *s, const ncg_piece *p, slot *pair)
{
    int planes = s->bank->planes;
    if (pair->tiles == 0) {
        memset(pair->values, 0, planes * sizeof(float) * 2 * ncg_tile_floats(SIZE));
        ncg_fill(pair->energies, NCG_PLACE_GAINS, INFINITY);
        ncg_fill(pair->energies + NCG_PLACE_GAINS, NCG_PLACE_GAINS, 0);
    }
    cut_piece(s, p, s->cells, pair->energies + pair->tiles * SIZE * SIZE);
    const float *from = s->cells;
    float *tile = pair->values + pair->tiles++ * ncg_tile_floats(SIZE);
    for (int y = 0; y < p->rows + s->bank->side - 1; y++) {
        for (int x = 0; x < p->columns + s->bank->side - 1; x++) {
            for (int plane = 0; plane < planes; plane++) {
                tile[plane * ncg_tile_floats(SIZE) * 2 + y * SIZE + x] = *from++;
            }
        }
    }
}

static void search_slot(const search *s, const slot *in, int first)
{
    const ncg_graph_loops *loops = s->work->layer->loops;
    int planes = s->bank->planes;
    int side = s->bank->side;
    if (in->tiles == 0) {
        ncg_patch_windows windows = {.cells = in->values,
                                     .energies = in->energies,
                                     .rows = in->rows,
                                     .columns = in->columns,
                                     .side = side,
                                     .planes = planes,
                                     .pitch = (in->columns + side - 1) * planes};
        loops->least_directly(&windows,
                              s->packed->weights + (size_t)first * ncg_bank_depth(s->bank),
                              s->least + first);
    } else {
        ncg_tile_pair pair = {.spectra = in->values,
                              .filters =
                                  s->spectra->weights + ncg_spectra_floats(SIZE, planes, first),
                              .planes = planes,
                              .rows = in->rows,
                              .columns = in->columns,
                              .spare = s->spare};
        loops->least_in_tiles(&pair, in->energies, s->least + first);
    }
}

static void search_slots(search *s)
{
    const ncg_graph_loops *loops = s->work->layer->loops;
    const slot *end = s->slots + s->slot_count;
    for (const slot *in = s->slots; in < end; in++) {
        for (int plane = 0; in->tiles > 0 && plane < s->bank->planes; plane++) {
            loops->transform_tiles(in->values + plane * ncg_tile_floats(SIZE) * 2, SIZE);
        }
    }
    for (int first = s->first; first < s->end; first += loops->lanes) {
        bool starts_strip = first % ncg_strip_width(s->work->layer) == 0;
        for (const slot *in = s->slots; in < end; in++) {
            if (in->tiles > 0 || starts_strip) {
                search_slot(s, in, first);
            }
        }
    }
    s->slot_count = 0;
    s->half_full = NULL;
}

static void add_piece(search *s, const ncg_piece *p)
{
    bool direct = !s->spectra || ncg_direct_cost(s->bank, p) <= ncg_fourier_cost(s->bank);
    slot *into = direct ? NULL : s->half_full;
    if (!into) {
        if (s->slot_count == SLOTS) {
            search_slots(s);
        }
        into = &s->slots[s->slot_count++];
        into->tiles = into->rows = into->columns = 0;
    }
    into->rows = NCG_MAX(into->rows, p->rows);
    into->columns = NCG_MAX(into->columns, p->columns);
    if (direct) {
        cut_piece(s, p, into->values, into->energies);
    } else {
        add_tile(s, p, into);
        s->half_full = into->tiles == 1 ? into : NULL;
    }
}

/* Each bank's patches are divided into some parts. */
typedef struct {
    const ncg_work *work;
    int parts[NCG_MAX_PATCH_BANKS], item_parts;
} division;

static void run_part(const void *shared, int index, void *scratch)
{
    const division *d = shared;
    const ncg_cpu_layer *layer = d->work->layer;
    const ncg_step *step = layer->step;
    search s = {.work = d->work, .bank = step->patches.banks, .item = index / d->item_parts};
    float *y = ncg_data(d->work, step->output) + s.item * ncg_item_stride(step->output);
    int part = index % d->item_parts;
    int b = 0;
    for (; part >= d->parts[b]; part -= d->parts[b++]) {
        y += s.bank++->count;
    }
    int width = ncg_strip_width(layer);
    ncg_share strips = ncg_share_of(ncg_divide_up(s.bank->count, width), d->parts[b], part);
    s.first = (int)strips.first * width;
    s.end = NCG_MIN((int)strips.end * width, s.bank->count);
    s.packed = layer->banks[b].packed;
    s.spectra = layer->banks[b].spectra;
    lay_out_memory(&s, layer->loops->lanes, (ncg_scratch){.floats = scratch});
    ncg_fill(s.least + s.first, (int)strips.end * width - s.first, INFINITY);
    for (ncg_piece p = {0}; ncg_next_piece(step, s.bank, &p);) {
        add_piece(&s, &p);
    }
    search_slots(&s);
    for (int i = s.first; i < s.end; i++) {
        y[i] = sqrtf(fmaxf(0, s.least[i] + s.packed->squares[i]) / (float)ncg_bank_depth(s.bank));
    }
}

static const char *run(const ncg_work *work)
{
    const ncg_cpu_layer *layer = work->layer;
    const ncg_patches *patches = &layer->step->patches;
    int threads = ncg_threads_count(work->team->threads);
    double total = 0;
    bool fourier = false;
    for (int b = 0; b < patches->bank_count; b++) {
        total += layer->banks[b].cost * work->items;
        fourier = fourier || layer->banks[b].spectra;
    }
    division d = {.work = work};
    for (int b = 0; b < patches->bank_count; b++) {
        int parts = threads == 1 ? 1 : (int)lround(3 * threads * layer->banks[b].cost / total);
        int strips = ncg_divide_up(patches->banks[b].count, ncg_strip_width(layer));
        d.item_parts += d.parts[b] = NCG_MAX(1, NCG_MIN(parts, strips));
    }
    ncg_team_run(work->team, work->items * d.item_parts, run_part, &d);
    return fourier ? "Fourier" : "direct";
}

/* ---- Preparing ---- */

static void *pack_patch_spectra(const ncg_packing *packing)
{
    return ncg_pack_spectra(packing, ncg_common_centre(packing), -2);
}

static void prepare_bank(ncg_cpu_layer *layer, int b, const ncg_layer_setup *setup)
{
    const ncg_filter_bank *bank = &layer->step->patches.banks[b];
    double direct = 0;
    double mixed =
        2 * ncg_fourier_cost(bank); /* for a pair's empty half, and to fetch the spectra */
    for (ncg_piece p = {0}; ncg_next_piece(layer->step, bank, &p);) {
        direct += ncg_direct_cost(bank, &p);
        mixed += fmin(ncg_direct_cost(bank, &p), ncg_fourier_cost(bank));
    }
    ncg_packing packing = {.release = ncg_cpu_bank_free,
                           .pack = ncg_pack_patches,
                           .variant = ncg_strip_width(layer),
                           .bank_count = 1,
                           .banks = {*bank},
                           .standardised = layer->step->patches.epsilon > 0};
    layer->banks[b].cost = direct * bank->count;
    layer->banks[b].packed = ncg_packed_weights(setup->graph, &packing);
    setup->arena->failed |= !layer->banks[b].packed;
    if (mixed < direct && !setup->general) {
        packing.pack = pack_patch_spectra;
        packing.method = layer->loops;
        packing.variant = SIZE;
        layer->banks[b].cost = mixed * bank->count;
        layer->banks[b].spectra = ncg_packed_weights(setup->graph, &packing);
        setup->arena->failed |= !layer->banks[b].spectra;
    }
    ncg_need_scratch(layer, lay_out_memory(&(search){.bank = bank}, layer->loops->lanes,
                                           (ncg_scratch){.only_counts = true}));
}

bool ncg_prepare_least_distance(ncg_cpu_layer *layer, const ncg_layer_setup *setup)
{
    for (int b = 0; b < layer->step->patches.bank_count; b++) {
        prepare_bank(layer, b, setup);
    }
    layer->kernel = run;
    return !setup->arena->failed;
}

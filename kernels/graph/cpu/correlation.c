/* HMAX's S1 and C1 (see ncg_correlation), by Fourier transforms of tiles of 64×64 (see spectra.h).
 * The lanes of a vector are the filters of all the band's scales.
 *
 * A task takes two tiles of one picture, and pools their responses as far as each tile reaches into
 * each window. Under a lock it then raises the output to those maxima, whose order does not matter.
 * So S1 is never stored, and no response is computed twice. A small picture has few tiles, so
 * neighbouring bands run together. */
#include <pthread.h>
#include <string.h>

#include "kernels/graph/cpu/spectra.h"

enum { SIZE = NCG_FILTER_TILE };

/* One step's tasks. */
typedef struct {
    ncg_work work;
    int side, step;    /* of the largest filter, and from tile to tile */
    int across, tiles; /* in a row, and in a picture */
    int tasks;
    pthread_mutex_t lock;
} tiling;

typedef struct {
    float *tiles, *spare, *in_bank;
    double *corners;
    ncg_tile_pooling pooling[2];
} task_memory;

static task_memory lay_out_memory(const ncg_cpu_layer *layer, ncg_scratch *scratch)
{
    const ncg_correlation *c = &layer->step->correlation;
    size_t lanes = (size_t)layer->loops->lanes;
    size_t windows = (size_t)(SIZE + c->window) / c->stride + 1;
    task_memory m = {0};
    m.tiles = ncg_next_array(scratch, 2 * ncg_tile_floats(SIZE));
    m.spare = ncg_next_array(scratch, ncg_pair_spare_floats(SIZE, (int)lanes));
    m.in_bank = ncg_next_array(scratch, c->bank_count * lanes);
    m.corners = (double *)m.spare; /* which is free until the gains are known */
    for (int t = 0; t < 2; t++) {
        m.pooling[t].gains = ncg_next_array(scratch, (size_t)c->bank_count * SIZE * SIZE);
        m.pooling[t].spare = ncg_next_array(scratch, SIZE * windows * lanes);
        m.pooling[t].largest = ncg_next_array(scratch, windows * windows * lanes);
    }
    return m;
}

/* The windows, of so many along an axis, that meet the tile which begins at `origin`. */
static ncg_tile_windows windows_in_tile(const ncg_correlation *c, int windows, int origin, int step)
{
    int cells = NCG_MIN(step, ncg_pooled_reach(c, windows) - origin);
    int first = ncg_first_window(c, origin);
    int last = NCG_MIN(windows - 1, (origin + cells - 1) / c->stride);
    return (ncg_tile_windows){.cells = cells,
                              .first = first,
                              .count = last - first + 1,
                              .start = first * c->stride - origin,
                              .size = c->window,
                              .stride = c->stride};
}

static void cut_tile(const ncg_tensor *x, const float *picture, int top, int left, float *tile)
{
    int width = x->shape.dims[NCG_COLUMNS];
    ptrdiff_t stride = x->strides[NCG_COLUMNS];
    for (int y = 0; y < SIZE; y++, tile += SIZE) {
        const float *row = picture + (ptrdiff_t)x->strides[NCG_ROWS] *
                                         ncg_nearest_inside(top + y, x->shape.dims[NCG_ROWS]);
        int first = NCG_MAX(0, -left);
        int end = NCG_MIN(SIZE, width - left);
        ncg_fill(tile, first, row[0]);
        if (stride == 1) {
            memcpy(tile + first, row + left + first, (size_t)(end - first) * sizeof *tile);
        }
        for (int i = first; stride != 1 && i < end; i++) {
            tile[i] = row[(left + i) * stride];
        }
        ncg_fill(tile + end, SIZE - end, row[(width - 1) * stride]);
    }
}

static void find_gains(const tiling *t, const float *tile, double *corners,
                       const ncg_tile_pooling *pooling)
{
    const ncg_correlation *c = &t->work.layer->step->correlation;
    int columns = pooling->columns.cells;
    float epsilon = c->epsilon;
    ncg_square_sums sums = ncg_sum_squares(tile, pooling->rows.cells + t->side - 1,
                                           columns + t->side - 1, 1, SIZE, true, corners);
    for (int b = 0; b < c->bank_count; b++) {
        int margin = (t->side - c->banks[b].side) / 2;
        for (int y = 0; y < pooling->rows.cells; y++) {
            float *gains = pooling->gains + (b * SIZE + y) * SIZE;
            ncg_window_squares(sums, y + margin, margin, c->banks[b].side, columns, gains);
            for (int x = 0; x < columns; x++) {
                gains[x] = 1 / sqrtf(fabsf(gains[x]) + epsilon);
            }
        }
    }
}

static void prepare_tile(const tiling *t, int item, int pair, int half, task_memory *m)
{
    int index = 2 * pair + half;
    const ncg_step *step = t->work.layer->step;
    const ncg_tensor *x = step->inputs[0];
    const int *dims = step->output->shape.dims;
    ncg_tile_pooling *pooling = &m->pooling[half];
    float *tile = m->tiles + half * ncg_tile_floats(SIZE);
    if (index == t->tiles) {
        memset(tile, 0, sizeof(float[SIZE][SIZE]));
        return;
    }
    int top = index / t->across * t->step;
    int left = index % t->across * t->step;
    pooling->rows = windows_in_tile(&step->correlation, dims[NCG_ROWS], top, t->step);
    pooling->columns = windows_in_tile(&step->correlation, dims[NCG_COLUMNS], left, t->step);
    cut_tile(x, ncg_data(&t->work, x) + item * ncg_item_stride(x), top - t->side / 2,
             left - t->side / 2, tile);
    find_gains(t, tile, m->corners, pooling);
}

/* Raises one plane of the output to one lane of a tile's maxima. */
static void raise_plane(const ncg_tensor *output, float *plane, const ncg_tile_pooling *tile,
                        int lane, int lanes)
{
    const float *from = tile->largest + lane;
    ptrdiff_t stride = output->strides[NCG_COLUMNS];
    for (int y = tile->rows.first; y < tile->rows.first + tile->rows.count; y++) {
        float *to = plane + y * output->strides[NCG_ROWS] + tile->columns.first * stride;
        for (int x = 0; x < tile->columns.count; x++, from += lanes, to += stride) {
            *to = NCG_MAX(*to, *from);
        }
    }
}

static void run_pair(const void *shared, int index, void *scratch)
{
    tiling *t = (tiling *)shared;
    for (; index >= t->tasks; t++) {
        index -= t->tasks;
    }
    const ncg_cpu_layer *layer = t->work.layer;
    const ncg_correlation *c = &layer->step->correlation;
    const ncg_tensor *output = layer->step->output;
    int pairs = ncg_divide_up(t->tiles, 2);
    int lanes = layer->loops->lanes;
    int planes = c->banks[0].count;
    float *y = ncg_data(&t->work, output) + index / pairs * ncg_item_stride(output);
    task_memory m = lay_out_memory(layer, &(ncg_scratch){.floats = scratch});
    prepare_tile(t, index / pairs, index % pairs, 0, &m);
    prepare_tile(t, index / pairs, index % pairs, 1, &m);
    layer->loops->transform_tiles(m.tiles, SIZE);

    ncg_tile_pair pair = {.spectra = m.tiles,
                          .filters = layer->banks[0].spectra->weights,
                          .planes = 1,
                          .rows = m.pooling[0].rows.cells,
                          .spare = m.spare};
    for (int first = 0; first < c->bank_count * planes; first += lanes) {
        for (int i = 0; i < c->bank_count * lanes; i++) {
            m.in_bank[i] = (float)((first + i % lanes) / planes == i / lanes);
        }
        layer->loops->largest_in_tiles(&pair, m.pooling, m.in_bank, c->bank_count);
        pair.filters += ncg_spectra_floats(SIZE, 1, lanes);
        pthread_mutex_lock(&t->lock);
        for (int f = first; f < NCG_MIN(first + lanes, c->bank_count * planes); f++) {
            float *plane = y + f % planes * output->strides[NCG_PLANES];
            raise_plane(output, plane, &m.pooling[0], f - first, lanes);
            raise_plane(output, plane, &m.pooling[1], f - first, lanes);
        }
        pthread_mutex_unlock(&t->lock);
    }
}

static void start_tiling(tiling *t, const ncg_work *work, const ncg_cpu_layer *layer)
{
    const ncg_correlation *c = &layer->step->correlation;
    const ncg_tensor *output = layer->step->output;
    *t = (tiling){.work = *work,
                  .side = ncg_largest_side(c->banks, c->bank_count),
                  .lock = PTHREAD_MUTEX_INITIALIZER};
    t->work.layer = layer;
    t->step = SIZE - t->side + 1;
    t->across = ncg_divide_up(ncg_pooled_reach(c, output->shape.dims[NCG_COLUMNS]), t->step);
    t->tiles =
        t->across * ncg_divide_up(ncg_pooled_reach(c, output->shape.dims[NCG_ROWS]), t->step);
    t->tasks = work->items * ncg_divide_up(t->tiles, 2);
    memset(ncg_data(work, output), 0, work->items * sizeof(float) * ncg_tensor_size(output));
}

static const char *run(const ncg_work *work)
{
    tiling tilings[NCG_MAX_BANDS];
    int tasks = 0;
    for (int i = 0; i <= work->layer->waiting; i++) {
        start_tiling(&tilings[i], work, work->layer - i);
        tasks += tilings[i].tasks;
    }
    ncg_team_run(work->team, tasks, run_pair, tilings);
    for (int i = 0; i <= work->layer->waiting; i++) {
        pthread_mutex_destroy(&tilings[i].lock);
    }
    return "Fourier";
}

static const char *wait_for_next(const ncg_work *work)
{
    (void)work;
    return "with the next";
}

void ncg_join_correlations(ncg_cpu_layer *earlier, ncg_cpu_layer *later)
{
    if (earlier->kernel == run && later->kernel == run &&
        earlier->step->inputs[0] == later->step->inputs[0] &&
        earlier->waiting + 1 < NCG_MAX_BANDS) {
        earlier->kernel = wait_for_next;
        later->waiting = earlier->waiting + 1;
    }
}

static void *pack(const ncg_packing *packing)
{
    return ncg_pack_spectra(packing, 0, 1);
}

bool ncg_prepare_correlation(ncg_cpu_layer *layer, const ncg_layer_setup *setup)
{
    const ncg_correlation *c = &layer->step->correlation;
#if defined(__x86_64__)
    /* A band's eight filters would fill only half of a wider vector. */
    if (layer->loops == &ncg_graph_avx512 && c->bank_count * c->banks[0].count <= 8) {
        layer->loops = &ncg_graph_avx2;
    }
#endif
    ncg_packing packing = {.release = ncg_cpu_bank_free,
                           .pack = pack,
                           .method = layer->loops,
                           .variant = SIZE,
                           .bank_count = c->bank_count};
    memcpy(packing.banks, c->banks, sizeof c->banks);
    layer->banks[0].spectra = ncg_packed_weights(setup->graph, &packing);
    setup->arena->failed |= !layer->banks[0].spectra;
    layer->kernel = run;
    ncg_scratch needed = {.only_counts = true};
    lay_out_memory(layer, &needed);
    ncg_need_scratch(layer, needed.used);
    return !setup->arena->failed;
}

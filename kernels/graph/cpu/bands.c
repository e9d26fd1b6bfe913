/* Pools, depthwise convolutions and convolutions with few weights do little work for each byte, so
 * a run of them is fused into a chain, and computed one row at a time.
 *
 * Each link of a chain has a ring of the padded input rows that one row of its windows covers. To
 * make an output row it first has the link before make the rows that the ring lacks. The first link
 * reads its tensor in place if it needs no padding, and the last writes its own.
 *
 * A task takes a band of the last link's rows, counting through the pictures. Where windows
 * overlap, the earlier links' rows at the edge of a band are computed by both of its tasks. */
#include "kernels/graph/cpu/bands.h"

#include "kernels/graph/cpu/filter.h"
#include "kernels/graph/cpu/window.h"

#include <stdlib.h>

typedef struct {
    const ncg_cpu_layer *layer;
    ncg_row_layout layout;
    int ring_rows;
    size_t ring;  /* its place in the scratch memory, in floats */
    int *taps;    /* [output row modulo ring_rows][depth] */
    int *offsets; /* of each window in a row */
} chain_link;

struct ncg_chain {
    int count;
    size_t floats;
    double cost; /* of one picture */
    chain_link links[NCG_MAX_CHAIN];
};

/* One task's way down one picture. */
typedef struct {
    const ncg_chain *chain;
    const ncg_work *work;
    float *scratch;
    ptrdiff_t picture;
    const float *input;
    int next_rows[NCG_MAX_CHAIN]; /* the first that each ring has not had yet */
} band;

static void correct_means(const ncg_cpu_layer *layer, int row, const ncg_sink *sink)
{
    for (int column = 0; column < layer->out.columns; column++) {
        float share = layer->row_shares[row] * layer->column_shares[column];
        for (int p = 0; share != 1 && p < layer->out.planes; p++) {
            sink->y[column * sink->pitch + p] /= share;
        }
    }
}

/* A ring has room for whole vectors, which are quicker to store. */
static ncg_sink sink_of(const band *b, const ncg_cpu_layer *layer, int row, ncg_strip strip,
                        float *ring, int pitch)
{
    ncg_work work = *b->work;
    work.layer = layer;
    ptrdiff_t cell = (b->picture * layer->out.rows + row) * layer->out.columns;
    ncg_sink sink = ncg_output_sink(&work, cell, strip.first_plane, strip.planes, strip.bias);
    if (ring) {
        int whole = ncg_round_up(strip.planes, layer->loops->lanes);
        bool last = strip.first_plane + strip.planes == layer->out.planes;
        sink.planes =
            last && !sink.residual && strip.first_plane + whole <= pitch ? whole : strip.planes;
        sink.y = ring + strip.first_plane;
        sink.pitch = pitch;
    }
    return sink;
}

static void compute_row(const band *b, const chain_link *link, const float *x, const int *taps,
                        int row, float *ring, int pitch)
{
    const ncg_cpu_layer *layer = link->layer;
    int cells = layer->out.columns;
    for (int s = 0; s < layer->strips; s++) {
        ncg_strip strip = ncg_strip_at(layer, s);
        ncg_strip_product product = {.x = x + strip.first_input * link->layout.plane_stride,
                                     .offsets = link->offsets,
                                     .taps = taps,
                                     .cells = cells,
                                     .depth = layer->depth,
                                     .weights = strip.weights,
                                     .weight_stride = layer->weight_stride,
                                     .sink = sink_of(b, layer, row, strip, ring, pitch)};
        layer->loops->product(&product);
        ncg_finish(layer, &product.sink, strip.first_plane, cells);
    }
    if (!layer->planewise) {
        return;
    }
    ncg_strip all = {.planes = layer->out.planes, .bias = layer->bias};
    ncg_planewise planewise = {.x = x,
                               .taps = taps,
                               .cells = cells,
                               .step = layer->columns.stride * link->layout.column_stride,
                               .depth = layer->depth,
                               .weights = layer->weights,
                               .weight_stride = layer->weight_stride,
                               .sink = sink_of(b, layer, row, all, ring, pitch)};
    layer->loops->planewise(&planewise);
    if (layer->step->kind == NCG_CONV) {
        ncg_finish(layer, &planewise.sink, 0, cells);
    } else if (layer->step->pool.mean) {
        correct_means(layer, row, &planewise.sink);
    }
}

/* Writes an output row of link `index` to `ring`, or without one to its tensor. */
static void make_row(band *b, int index, int row, float *ring, int pitch)
{
    const chain_link *link = &b->chain->links[index];
    const ncg_cpu_layer *layer = link->layer;
    const ncg_row_layout *layout = &link->layout;
    int top = row * layer->rows.stride;
    if (!layout->copied) {
        compute_row(b, link, b->input + top * layout->row_stride, link->taps, row, ring, pitch);
        return;
    }
    float *rows = b->scratch + link->ring;
    for (int next = NCG_MAX(top, b->next_rows[index]); next < top + link->ring_rows; next++) {
        float *slot = rows + next % link->ring_rows * layout->row_stride;
        if (index == 0) {
            ncg_copy_row(layer, layout, b->input, next, slot);
            continue;
        }
        float *cells = ncg_pad_row(layer, layout, next, slot);
        if (cells) {
            make_row(b, index - 1, next - layer->rows.before, cells, layout->column_stride);
        }
    }
    b->next_rows[index] = top + link->ring_rows;
    compute_row(b, link, rows, link->taps + row % link->ring_rows * layer->depth, row, ring, pitch);
}

typedef struct {
    const ncg_chain *chain;
    const ncg_work *work;
    ptrdiff_t rows;
    int bands;
} chain_job;

static void run_band(const void *shared, int index, void *scratch)
{
    const chain_job *job = shared;
    int last = job->chain->count - 1;
    int height = job->chain->links[last].layer->out.rows;
    ncg_share rows = ncg_share_of(job->rows, job->bands, index);
    for (ptrdiff_t picture = rows.first / height; picture * height < rows.end; picture++) {
        band b = {job->chain, job->work, scratch, picture, ncg_input_picture(job->work, picture),
                  {0}};
        int end = (int)NCG_MIN(height, rows.end - picture * height);
        for (int row = (int)NCG_MAX(0, rows.first - picture * height); row < end; row++) {
            make_row(&b, last, row, NULL, 0);
        }
    }
}

void ncg_chain_run(const ncg_chain *chain, const ncg_work *work)
{
    ptrdiff_t pictures = (ptrdiff_t)work->items * work->layer->images;
    chain_job job = {chain, work, pictures * chain->links[chain->count - 1].layer->out.rows, 0};
    job.bands = ncg_count_tasks(work->team, job.rows, chain->cost * (double)pictures);
    ncg_team_run(work->team, job.bands, run_band, &job);
}

static double row_cost(const ncg_cpu_layer *layer)
{
    double vectors = ncg_divide_up(layer->out.planes, layer->loops->lanes);
    return vectors * layer->out.columns * (layer->depth * 0.5 + 1);
}

double ncg_chain_cost(const ncg_cpu_layer *layers, int count, int threads)
{
    const ncg_extent *out = &layers[count - 1].out;
    int rows = ncg_divide_up(out->rows, threads);
    /* A number that goes to a tensor and comes back costs about half a cycle. */
    double cost = 0.5 * rows * out->columns * out->planes + (threads > 1 ? NCG_FORK_COST : 0);
    double floats = 0;
    for (int i = count - 1; i >= 0; i--) {
        const ncg_cpu_layer *layer = &layers[i];
        cost += rows * row_cost(layer);
        rows = NCG_MIN(layer->in.rows, ncg_covered(&layer->rows, rows));
        floats += (double)layer->depth * layer->strips * layer->weight_stride;
        floats +=
            i > 0 ? (double)ncg_reach(&layer->rows) * layer->in.columns * layer->in.planes : 0;
    }
    return count > 1 && floats > (80 << 10) ? INFINITY : cost;
}

static bool prepare_link(chain_link *link, ncg_arena *arena)
{
    const ncg_cpu_layer *layer = link->layer;
    link->ring_rows = ncg_reach(&layer->rows);
    int phases = link->layout.copied ? NCG_MIN(link->ring_rows, layer->out.rows) : 1;
    link->taps = NCG_TAKE(arena, int, (size_t)phases * layer->depth);
    link->offsets = NCG_TAKE(arena, int, layer->out.columns);
    if (arena->failed) {
        return false;
    }
    for (int row = 0; row < phases; row++) {
        ncg_list_taps(layer, &link->layout, row * layer->rows.stride, link->ring_rows,
                      link->taps + row * layer->depth);
    }
    for (int column = 0; column < layer->out.columns; column++) {
        link->offsets[column] = column * layer->columns.stride * link->layout.column_stride;
    }
    return true;
}

ncg_chain *ncg_chain_new(const ncg_cpu_layer *layers, int count, ncg_arena *arena)
{
    ncg_chain *chain = NCG_TAKE(arena, ncg_chain, 1);
    for (int i = 0; chain && i < count; i++) {
        chain_link *link = &chain->links[chain->count++];
        *link = (chain_link){.layer = &layers[i],
                             .layout = ncg_lay_out_rows(&layers[i], i > 0),
                             .ring = chain->floats};
        if (!prepare_link(link, arena)) {
            return NULL;
        }
        chain->floats +=
            link->layout.copied ? (size_t)link->ring_rows * link->layout.row_stride : 0;
        chain->cost += layers[i].out.rows * row_cost(&layers[i]);
    }
    return chain;
}

size_t ncg_chain_scratch_bytes(const ncg_chain *chain)
{
    return chain->floats * sizeof(float);
}

const char *ncg_link_name(const ncg_cpu_layer *layer)
{
    if (layer->step->kind == NCG_POOL) {
        return "pool";
    }
    return layer->planewise ? "depthwise" : "direct rows";
}

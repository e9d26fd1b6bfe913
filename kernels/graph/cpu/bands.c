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

enum {
    LEAST_FETCHED_ROW = 256,
    /* In a chain's rings and weights. Processors with wider vectors have larger caches, too. */
    MOST_CHAIN_VECTORS = 10 << 10
};

typedef struct {
    const ncg_cpu_layer *layer;
    ncg_row_layout layout;
    int ring_rows;
    size_t ring; /* its place in the scratch memory, in floats */
    int *taps;   /* [output row modulo ring_rows][depth] */
    union {      /* what all its rows have in common */
        ncg_strip_product product;
        ncg_planewise planewise;
    };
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

/* An output row goes to the next link's ring, or without one to its tensor. */
typedef struct {
    int row;
    float *ring;
    int pitch;
} row_place;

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
static void aim(ncg_sink *sink, const band *b, const ncg_cpu_layer *layer, const row_place *to,
                const ncg_strip *strip)
{
    ptrdiff_t cell = (b->picture * layer->out.rows + to->row) * layer->out.columns;
    ncg_aim_sink(sink, layer, b->work->storages, cell, strip);
    if (to->ring) {
        int whole = (strip->planes + layer->loops->lanes - 1) & -layer->loops->lanes;
        if (!sink->residual && strip->first_plane + strip->planes == layer->out.planes &&
            strip->first_plane + whole <= to->pitch) {
            sink->planes = whole;
        }
        sink->y = to->ring + strip->first_plane;
        sink->pitch = to->pitch;
    }
}

/* The rows of the first link's tensor that come after those of this output row. If its planes lie
 * apart, they take turns. */
static ncg_prefetch next_input(const band *b, const ncg_cpu_layer *layer, int row)
{
    const int *strides = layer->strides;
    int turns = strides[NCG_PLANES] > strides[NCG_ROWS] ? layer->in.planes : 1;
    int first = ncg_covered(&layer->rows, row + 1) - layer->rows.before;
    int rows = NCG_MIN(turns * layer->rows.stride, layer->in.rows - first);
    if (first < 0 || rows <= 0 || strides[NCG_ROWS] <= 0 ||
        layer->in.columns * layer->in.planes < LEAST_FETCHED_ROW) {
        return (ncg_prefetch){0};
    }
    return (ncg_prefetch){b->input + row % turns * strides[NCG_PLANES] + first * strides[NCG_ROWS],
                          (size_t)rows * strides[NCG_ROWS] * sizeof(float)};
}

static void multiply_row(const band *b, const chain_link *link, const float *x, const int *taps,
                         const row_place *to)
{
    const ncg_cpu_layer *layer = link->layer;
    ncg_strip_product product = link->product;
    product.taps = taps;
    if (link == b->chain->links) {
        product.next = next_input(b, layer, to->row);
    }
    for (int s = 0; s < layer->strips; s++) {
        ncg_strip strip = ncg_strip_at(layer, s);
        product.x = x + strip.first_input * link->layout.plane_stride;
        product.weights = layer->weights + s * ncg_strip_floats(layer);
        aim(&product.sink, b, layer, to, &strip);
        layer->loops->product(&product);
        product.next.size = 0;
        if (layer->finishes) {
            ncg_finish(layer, &product.sink, strip.first_plane, product.cells);
        }
    }
}

static void slide_row(const band *b, const chain_link *link, const float *x, const int *taps,
                      const row_place *to)
{
    const ncg_cpu_layer *layer = link->layer;
    ncg_planewise planewise = link->planewise;
    planewise.x = x;
    planewise.taps = taps;
    planewise.weights = layer->weights;
    aim(&planewise.sink, b, layer, to,
        &(ncg_strip){.planes = layer->out.planes, .bias = layer->bias});
    layer->loops->planewise(&planewise);
    if (layer->finishes) {
        ncg_finish(layer, &planewise.sink, 0, planewise.cells);
    } else if (layer->step->kind == NCG_POOL && layer->step->pool.mean) {
        correct_means(layer, to->row, &planewise.sink);
    }
}

static void make_row(band *b, int index, const row_place *to);

static void fill_ring(band *b, int index, int top)
{
    const chain_link *link = &b->chain->links[index];
    const ncg_cpu_layer *layer = link->layer;
    const ncg_row_layout *layout = &link->layout;
    for (int next = NCG_MAX(top, b->next_rows[index]); next < top + link->ring_rows; next++) {
        float *slot = b->scratch + link->ring + next % link->ring_rows * layout->row_stride;
        if (index == 0) {
            ncg_copy_row(layer, layout, b->input, next, slot);
            continue;
        }
        row_place place = {next - layer->rows.before, ncg_pad_row(layer, layout, next, slot),
                           layout->column_stride};
        if (place.ring) {
            make_row(b, index - 1, &place);
        }
    }
    b->next_rows[index] = top + link->ring_rows;
}

static void make_row(band *b, int index, const row_place *to)
{
    const chain_link *link = &b->chain->links[index];
    int top = to->row * link->layer->rows.stride;
    const float *x = b->scratch + link->ring;
    const int *taps = link->taps;
    if (link->layout.copied) {
        fill_ring(b, index, top);
        taps += to->row % link->ring_rows * link->layer->depth;
    } else {
        x = b->input + top * link->layout.row_stride;
    }
    if (link->layer->planewise) {
        slide_row(b, link, x, taps, to);
    } else {
        multiply_row(b, link, x, taps, to);
    }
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
            make_row(&b, last, &(row_place){.row = row});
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
    return count > 1 && floats > MOST_CHAIN_VECTORS * layers->loops->lanes ? INFINITY : cost;
}

static bool prepare_link(chain_link *link, ncg_arena *arena)
{
    const ncg_cpu_layer *layer = link->layer;
    link->ring_rows = ncg_reach(&layer->rows);
    int phases = link->layout.copied ? NCG_MIN(link->ring_rows, layer->out.rows) : 1;
    link->taps = NCG_TAKE(arena, int, (size_t)phases * layer->depth);
    int *offsets = NCG_TAKE(arena, int, layer->out.columns);
    if (arena->failed) {
        return false;
    }
    for (int row = 0; row < phases; row++) {
        ncg_list_taps(layer, &link->layout, row * layer->rows.stride, link->ring_rows,
                      link->taps + row * layer->depth);
    }
    int step = layer->columns.stride * link->layout.column_stride;
    for (int column = 0; column < layer->out.columns; column++) {
        offsets[column] = column * step;
    }
    if (layer->planewise) {
        link->planewise =
            (ncg_planewise){.cells = layer->out.columns,
                            .step = step,
                            .depth = layer->depth,
                            .is_3x3 = layer->rows.size == 3 && layer->columns.size == 3 &&
                                      layer->columns.stride == layer->columns.dilation,
                            .weight_stride = layer->weight_stride};
    } else {
        link->product = (ncg_strip_product){.offsets = offsets,
                                            .cells = layer->out.columns,
                                            .depth = layer->depth,
                                            .weight_stride = layer->weight_stride};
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

/* Dense layers. Small ones are packed, and run as direct products (conv.c). Large ones are most of
 * a network's file, and are read where they lie, in one of four ways:
 *
 * - Weights [input][output] and few items: the rows of weights are summed, and those whose input
 *   is zero, as half are after a Relu, are never read.
 * - The same and more items: panels of weights are copied into strips, and multiplied by them all.
 * - Weights [output][input] and one item: a dot product for each row of weights.
 * - The same and more items: the product is turned round, so that rows of weights are its cells
 *   and the items its planes.
 *
 * In the first way a task takes a slice of the rows; in the others, a block of items and a run of
 * the outputs. */
#include "kernels/graph/cpu/filter.h"

#include <string.h>

enum {
    MOST_PACKED_WEIGHTS = 1 << 18,
    MOST_SUMMED_ITEMS = 3,
    SLICES = 16, /* of the rows of a large layer, whatever the number of threads */
    BLOCK_ITEMS = 96,
    BLOCK_OUTPUTS = 512,
    PANEL_DEPTH = 64,
    PANEL_LEAD = 4, /* rows that are asked for ahead */
    TURNED_DEPTH = 2048
};

typedef struct {
    int offsets[BLOCK_OUTPUTS];
    float sums[BLOCK_ITEMS * (BLOCK_OUTPUTS + NCG_LINE_FLOATS)];
    float copy[(TURNED_DEPTH + 1) * NCG_MAX_STRIP]; /* a panel, or turned inputs */
} dense_scratch;

/* A task's share: rows of the input, and planes of the output. */
typedef struct {
    const ncg_work *work;
    const float *x;
    ptrdiff_t row;
    int rows, plane, planes;
} dense_block;

typedef struct {
    const char *name;
    void (*multiply)(const dense_block *block, dense_scratch *scratch);
    int most_rows;
} dense_way;

static bool is_small(const ncg_cpu_layer *layer)
{
    return (double)layer->in.planes * layer->out.planes <= MOST_PACKED_WEIGHTS;
}

/* Of `cells` rows that are `depth` long, with sums that have this pitch. */
static ncg_strip_product product_of_rows(const ncg_cpu_layer *layer, dense_scratch *scratch,
                                         int cells, int pitch)
{
    for (int c = 0; c < cells; c++) {
        scratch->offsets[c] = c * layer->in.planes;
    }
    return (ncg_strip_product){
        .offsets = scratch->offsets, .taps = layer->taps, .cells = cells, .sink = {.pitch = pitch}};
}

static void continue_sums(ncg_sink *sink, bool begun)
{
    sink->start = begun ? sink->y : NULL;
    sink->start_pitch = begun ? sink->pitch : 0;
}

static void multiply_panels(const dense_block *b, dense_scratch *scratch)
{
    const ncg_cpu_layer *layer = b->work->layer;
    const ncg_conv *f = &layer->step->filter;
    int width = ncg_strip_width(layer);
    int stride = PANEL_DEPTH * width + NCG_LINE_FLOATS;
    ncg_strip_product p = product_of_rows(layer, scratch, b->rows, BLOCK_OUTPUTS + NCG_LINE_FLOATS);
    p.weight_stride = p.sink.planes = width;
    const float *weights = (const float *)f->weights + b->plane;
    for (int first = 0; first < f->inputs; first += PANEL_DEPTH) {
        p.x = b->x + first;
        p.depth = NCG_MIN(PANEL_DEPTH, f->inputs - first);
        for (int k = 0; k < p.depth; k++) {
            ptrdiff_t ahead = NCG_MIN(first + k + PANEL_LEAD, f->inputs - 1);
            layer->loops->spread_row(weights + (ptrdiff_t)(first + k) * f->input_stride, b->planes,
                                     scratch->copy + k * width, stride,
                                     weights + ahead * f->input_stride);
        }
        for (int s = 0; s * width < b->planes; s++) {
            p.weights = scratch->copy + s * stride;
            p.sink.y = scratch->sums + s * width;
            continue_sums(&p.sink, first > 0);
            layer->loops->product(&p);
        }
    }
    ncg_finish_sums(b->work, (ncg_operand){scratch->sums, p.sink.pitch, 1}, b->row, b->rows,
                    b->plane, b->planes);
}

static void dot_rows(const dense_block *b, dense_scratch *scratch)
{
    const ncg_conv *f = &b->work->layer->step->filter;
    b->work->layer->loops->row_dots(&(ncg_row_sum){
        .x = b->x,
        .weights = (const float *)f->weights + (ptrdiff_t)b->plane * f->output_stride,
        .depth = f->inputs,
        .weight_stride = f->output_stride,
        .width = b->planes,
        .sums = scratch->sums});
    ncg_finish_sums(b->work, (ncg_operand){scratch->sums, 0, 1}, b->row, 1, b->plane, b->planes);
}

/* The inputs are turned to [input][item] with no gaps. Lanes past the last item compute rubbish. */
static void multiply_turned(const dense_block *b, dense_scratch *scratch)
{
    const ncg_cpu_layer *layer = b->work->layer;
    const ncg_conv *f = &layer->step->filter;
    ncg_strip_product p = product_of_rows(layer, scratch, b->planes, NCG_MAX_STRIP);
    p.weights = scratch->copy;
    p.weight_stride = b->rows;
    p.sink.y = scratch->sums;
    p.sink.planes = ncg_round_up(b->rows, layer->loops->lanes);
    for (int first = 0; first < f->inputs; first += TURNED_DEPTH) {
        p.x = (const float *)f->weights + (ptrdiff_t)b->plane * f->output_stride + first;
        p.depth = NCG_MIN(TURNED_DEPTH, f->inputs - first);
        for (int row = 0; row < b->rows; row++) {
            for (int k = 0; k < p.depth; k++) {
                scratch->copy[k * b->rows + row] = b->x[(ptrdiff_t)row * f->inputs + first + k];
            }
        }
        continue_sums(&p.sink, first > 0);
        layer->loops->product(&p);
    }
    ncg_finish_sums(b->work, (ncg_operand){scratch->sums, 1, NCG_MAX_STRIP}, b->row, b->rows,
                    b->plane, b->planes);
}

typedef struct {
    const ncg_work *work;
    dense_way way;
    ncg_division division;
} dense_job;

static void run_task(const void *shared, int index, void *scratch)
{
    const dense_job *job = shared;
    const ncg_cpu_layer *layer = job->work->layer;
    ncg_share rows = ncg_share_of((ptrdiff_t)job->work->items * layer->images, job->division.blocks,
                                  index / job->division.parts);
    ncg_share strips = ncg_share_of(ncg_divide_up(layer->out.planes, NCG_MAX_STRIP),
                                    job->division.parts, index % job->division.parts);
    int end = (int)NCG_MIN(strips.end * NCG_MAX_STRIP, layer->out.planes);
    dense_block block = {.work = job->work,
                         .x = ncg_data(job->work, layer->step->inputs[0]) +
                              rows.first * layer->in.planes,
                         .row = rows.first,
                         .rows = (int)(rows.end - rows.first),
                         .plane = (int)strips.first * NCG_MAX_STRIP};
    for (; block.plane < end; block.plane += block.planes) {
        block.planes = NCG_MIN(BLOCK_OUTPUTS, end - block.plane);
        job->way.multiply(&block, scratch);
    }
}

/* Each slice of each item has its own sums, in the first thread's scratch memory. */
typedef struct {
    const ncg_work *work;
    int slices;
    float *sums;
} row_job;

static void sum_slice(const void *shared, int index, void *scratch)
{
    (void)scratch;
    const row_job *job = shared;
    const ncg_cpu_layer *layer = job->work->layer;
    const ncg_conv *f = &layer->step->filter;
    ncg_share rows = ncg_share_of(f->inputs, job->slices, index % job->slices);
    const float *x =
        ncg_data(job->work, layer->step->inputs[0]) + (ptrdiff_t)(index / job->slices) * f->inputs;
    layer->loops->row_sum(
        &(ncg_row_sum){.x = x + rows.first,
                       .weights = (const float *)f->weights + rows.first * f->input_stride,
                       .depth = (int)(rows.end - rows.first),
                       .weight_stride = f->input_stride,
                       .width = f->outputs,
                       .sums = job->sums + (ptrdiff_t)index * f->outputs});
}

static void add_slices(const void *shared, int row, void *scratch)
{
    (void)scratch;
    const row_job *job = shared;
    int outputs = job->work->layer->out.planes;
    float *sums = job->sums + (ptrdiff_t)row * job->slices * outputs;
    ncg_elementwise add = {
        .rows = 1, .columns = outputs, .a = {sums, 0, 1}, .c = {sums, 0, 1}, .y = sums};
    for (int slice = 1; slice < job->slices; slice++) {
        add.c.at += outputs;
        job->work->layer->loops->elementwise(&add);
    }
    ncg_finish_sums(job->work, add.a, row, 1, 0, outputs);
}

static const char *sum_rows(const ncg_work *work)
{
    bool small = is_small(work->layer);
    row_job job = {work, small ? 1 : SLICES, (float *)work->team->scratch};
    int rows = work->items * work->layer->images;
    ncg_team alone = ncg_team_of_one(job.sums);
    ncg_team_run(small ? &alone : work->team, rows * job.slices, sum_slice, &job);
    ncg_team_run(&alone, rows, add_slices, &job);
    return "row sums";
}

static const char *run(const ncg_work *work)
{
    const ncg_cpu_layer *layer = work->layer;
    const ncg_conv *f = &layer->step->filter;
    if (f->output_stride == 1 && work->batch * layer->images <= MOST_SUMMED_ITEMS) {
        return sum_rows(work);
    }
    if (is_small(layer)) {
        return ncg_cpu_direct(work);
    }
    dense_job job = {work, {"turned product", multiply_turned, ncg_strip_width(layer)}, {0}};
    if (f->output_stride == 1) {
        job.way = (dense_way){"panels", multiply_panels, BLOCK_ITEMS};
    } else if (work->batch * layer->images == 1) {
        job.way = (dense_way){"row dots", dot_rows, 1};
    }
    ncg_product_costs costs = {.units = work->items * layer->images,
                               .most_units = job.way.most_rows,
                               .strips = ncg_divide_up(f->outputs, NCG_MAX_STRIP),
                               .unit_cost = f->inputs,
                               .strip_cost = 20.0 * f->inputs,
                               .pair_cost = f->inputs};
    job.division = ncg_divide(work->team, &costs);
    ncg_team_run(work->team, job.division.blocks * job.division.parts, run_task, &job);
    return job.way.name;
}

bool ncg_prepare_dense(ncg_cpu_layer *layer, const ncg_layer_setup *setup)
{
    const ncg_conv *f = &layer->step->filter;
    if (f->inputs == 0) {
        return false;
    }
    layer->in = (ncg_extent){f->inputs, 1, 1};
    layer->out = (ncg_extent){f->outputs, 1, 1};
    layer->images = ncg_tensor_size(layer->step->output) / f->outputs;
    layer->strides[NCG_IMAGES] = f->inputs;
    layer->strides[NCG_PLANES] = 1;
    layer->rows = f->rows;
    layer->columns = f->columns;
    ncg_prepare_epilogue(layer);
    if (is_small(layer)) {
        if (!ncg_lay_out_weights(layer, 0, 0, setup->arena) ||
            !ncg_prepare_direct(layer, setup->arena)) {
            return false;
        }
    } else {
        ncg_need_scratch(layer, sizeof(dense_scratch) / sizeof(float));
        layer->taps = NCG_TAKE(setup->arena, int, TURNED_DEPTH);
        for (int k = 0; layer->taps && k < TURNED_DEPTH; k++) {
            layer->taps[k] = k;
        }
    }
    ncg_need_scratch(layer,
                     (size_t)MOST_SUMMED_ITEMS * (is_small(layer) ? 1 : SLICES) * f->outputs);
    layer->kernel = run;
    return layer->taps != NULL;
}

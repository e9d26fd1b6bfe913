/* The steps for C-cells. A filter leaves s² in place of s if its pool is a root mean square, so
 * every pool is a weighted sum over a window, and then a function of that sum.
 *
 * Layers lie as [row][column][plane], and all of a cell's planes are pooled together in vectors.
 * A pool whose weights are separable is summed along one axis and then along the other. Threads
 * share a step by rows of the output. */
#include "kernels/neocognitron/cpu/pool.h"

typedef struct pool_step pool_step;
typedef void (*row_sums)(const pool_step *step, const ncg_workspace *work, int row, float *u);

struct pool_step {
    const ncg_layer *layer;
    row_sums sum;
    ncg_grid input;
    const float *zeros; /* a row, for windows that overhang */
    const ncg_held_layer *output;
};

ncg_span ncg_taps_inside(const ncg_layer *layer, int i, ncg_span input)
{
    int start = layer->start[i];
    int first = NCG_MAX(input.first - start, 0);
    int end = NCG_MIN(input.first + input.count - start, layer->window);
    return (ncg_span){first, end - first};
}

static void pool_by_table(const pool_step *step, const ncg_workspace *work, int row, float *u)
{
    const ncg_layer *layer = step->layer;
    ncg_span span = step->output->cells.span;
    ncg_span rows = ncg_taps_inside(layer, row, step->input.span);
    ncg_blend blend = {
        .rows = rows.count,
        .row_stride = step->input.row_stride,
        .column_stride = step->input.pitch,
        .weight_stride = layer->window,
        .width = step->input.pitch,
    };
    for (int i = span.first; i < span.first + span.count; i++) {
        ncg_span columns = ncg_taps_inside(layer, i, step->input.span);
        blend.x = work->face + ncg_grid_at(&step->input, layer->start[row] + rows.first,
                                           layer->start[i] + columns.first);
        blend.columns = columns.count;
        blend.weights = layer->pool.d + rows.first * layer->window + columns.first;
        blend.sums = u + (i - span.first) * blend.width;
        work->isa->blend(&blend);
    }
}

static bool is_mirrored(const ncg_layer *layer)
{
    int window = layer->window;
    bool mirrored = layer->pool.d && window == NCG_MIRRORED_WINDOW && ncg_has_unit_stride(layer);
    for (int i = 0; mirrored && i < window * window; i++) {
        const float *d = layer->pool.d;
        int turned = i / window * window + window - 1 - i % window;
        mirrored = d[i] == d[turned] && d[i] == d[window * window - 1 - turned];
    }
    return mirrored;
}

static void pool_mirrored(const pool_step *step, const ncg_workspace *work, int row, float *u)
{
    const ncg_layer *layer = step->layer;
    const ncg_grid *input = &step->input;
    ncg_span span = step->output->cells.span;
    ncg_mirrored mirrored = {
        .d = layer->pool.d,
        .columns = input->span.count,
        .pitch = input->pitch,
        .start = layer->start[span.first] - input->span.first,
        .cells = span.count,
        .sums = u,
    };
    ncg_span inside = ncg_taps_inside(layer, row, input->span);
    for (int i = 0; i < NCG_MIRRORED_WINDOW; i++) {
        mirrored.rows[i] =
            i >= inside.first && i < inside.first + inside.count
                ? work->face + ncg_grid_at(input, layer->start[row] + i, input->span.first)
                : step->zeros;
    }
    work->isa->mirrored(&mirrored);
}

/* Pools along one axis: `lines` holds the input's span, each `width` long. */
static void pool_along(const pool_step *step, const ncg_cpu_isa *isa, int i, const float *lines,
                       int width, float *sums)
{
    const ncg_layer *layer = step->layer;
    ncg_span taps = ncg_taps_inside(layer, i, step->input.span);
    isa->blend(&(ncg_blend){
        .x = lines + (ptrdiff_t)(layer->start[i] + taps.first - step->input.span.first) * width,
        .rows = 1,
        .columns = taps.count,
        .column_stride = width,
        .weights = layer->pool.axis + i * layer->window + taps.first,
        .width = width,
        .sums = sums,
    });
}

static void pool_down(const pool_step *step, const ncg_workspace *work, int row, float *u)
{
    const ncg_grid *input = &step->input;
    pool_along(step, work->isa, row,
               work->face + ncg_grid_at(input, input->span.first, input->span.first),
               input->row_stride, u);
}

static void pool_by_axes(const pool_step *step, const ncg_workspace *work, int row, float *u)
{
    const ncg_grid *input = &step->input;
    ncg_span span = step->output->cells.span;
    pool_down(step, work, row, work->spare);
    for (int i = 0; i < span.count; i++) {
        pool_along(step, work->isa, span.first + i, work->spare, input->pitch,
                   u + i * input->pitch);
    }
}

static void run_pool(const void *setup, const ncg_workspace *work, ncg_span rows)
{
    const pool_step *step = setup;
    const ncg_pool *pool = &step->layer->pool;
    const ncg_grid *output = &step->output->cells;
    for (int i = rows.first; i < rows.first + rows.count; i++) {
        int row = output->span.first + i;
        float *u = work->face + ncg_grid_at(output, row, output->span.first);
        step->sum(step, work, row, u);
        (pool->output == NCG_POOL_RMS ? work->isa->root
                                      : work->isa->saturate)(u, output->span.count * output->pitch);
        ncg_finish_row(step->output, work, row);
    }
}

static void add_step(ncg_program *program, int layer, row_sums sum, ncg_grid input)
{
    pool_step step = {&program->plan->layers[layer], sum, input, NULL,
                      ncg_program_hold(program, layer)};
    if (sum == pool_mirrored) {
        step.zeros = ncg_program_floats(program, input.row_stride);
        /* For each column: two folds, three sums of three products, and four windows. */
        int cells = program->needed[layer].count;
        ncg_program_count(program, layer,
                          cells * (cells + NCG_MIRRORED_WINDOW - 1) * (2 + 3 * 5 + 4));
    }
    ncg_program_spare(program, input.row_stride);
    ncg_program_add(program, run_pool, ncg_arena_copy(&program->arena, &step, 1, sizeof step),
                    step.output->cells.span.count);
}

void ncg_add_pool(ncg_program *program, int layer)
{
    const ncg_layer *shape = &program->plan->layers[layer];
    row_sums by_table = !program->general && is_mirrored(shape) ? pool_mirrored : pool_by_table;
    add_step(program, layer, shape->pool.axis ? pool_by_axes : by_table,
             program->layers[shape->input].cells);
}

void ncg_add_pool_down(ncg_program *program, int layer, ncg_grid rows)
{
    add_step(program, layer, pool_down, rows);
}

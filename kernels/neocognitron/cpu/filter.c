/* The general steps for V-cells, S-cells and a linear filter, for any shape.
 *
 * Layers lie as [row][column][plane], so one row of a window is one run of memory. A filter's
 * sums are then the product of vector/product.h, with the planes in a vector's lanes. The
 * V-cells are summed from each input cell's Σ x² over its planes, which the step before has
 * left. Threads share a step by rows of the output. */
#include "kernels/neocognitron/cpu/filter.h"

/* A window is no wider than its input, and is centred on one of its cells at worst. */
enum { MAX_STARTS = 2 * NCG_MAX_SIDE + NCG_MAX_LANES };

/* Cells whose sums stay in the first-level cache until they are turned into answers. */
enum { CELLS_AT_ONCE = 64 };

/* Up to this size, a window in one plane is summed in one go. */
enum { SMALL_WINDOW = 9 };

typedef struct {
    const ncg_cpu_filter *filter;
    ncg_grid output;
} filter_step;

typedef struct {
    ncg_connections connections;
    ncg_grid output;
} linear_step;

typedef struct {
    const ncg_layer *layer;
    const ncg_held_layer *input;
    ncg_grid output;
} inhibition_step;

/* Computes a V-cell at every start from the first to the last, as vectors, then picks. */
void ncg_inhibition_row(const ncg_layer *layer, const ncg_held_layer *input, ncg_span span,
                        const ncg_workspace *work, int row, float *v)
{
    const ncg_grid *energy = &input->energy;
    const int *start = layer->start + span.first;
    _Alignas(64) float everywhere[MAX_STARTS];
    ncg_blend blend = {
        .x = work->face + ncg_grid_at(energy, start[row], start[0]),
        .rows = layer->window,
        .row_stride = energy->row_stride,
        .columns = layer->window,
        .column_stride = 1,
        .weights = layer->inhibition.c,
        .weight_stride = layer->window,
        .width = ncg_round_up(start[span.count - 1] - start[0] + 1, work->isa->lanes),
        .sums = everywhere,
    };
    work->isa->blend(&blend);
    work->isa->root(everywhere, blend.width);
    for (int i = 0; i < span.count; i++) {
        v[i] = everywhere[start[i] - start[0]];
    }
}

void ncg_connected_sums(const ncg_connections *connections, const ncg_workspace *work,
                        ncg_span cells, float *sums)
{
    const ncg_grid *input = &connections->input->cells;
    int window = connections->layer->window;
    int corner = connections->layer->start[connections->span.first];
    const float *x = work->face + ncg_grid_at(input, corner, corner);
    ncg_product product = {
        .x = x,
        .offsets = connections->offsets + cells.first,
        .cells = cells.count,
        .rows = window,
        .run = connections->input_planes,
        .row_stride = input->pitch,
        .a = connections->a,
        .width = connections->pitch,
        .a_stride = connections->pitch,
        .sums = sums,
        .sums_stride = connections->pitch,
    };
    if (input->pitch == 1 && window <= SMALL_WINDOW) {
        product.run = window;
        product.row_stride = input->row_stride;
        work->isa->product(&product);
        return;
    }
    /* A sum for each row of the window: one long sum would round too much for a θ near 1. */
    for (int row = 0; row < window; row++) {
        product.x = x + (ptrdiff_t)row * input->row_stride;
        product.add = row > 0;
        work->isa->product(&product);
        product.a += (size_t)window * product.run * product.a_stride;
    }
}

/* `weights` is [plane][input plane][window][window]. */
static void connect(ncg_program *program, int index, const float *weights, ncg_connections *c)
{
    const ncg_layer *layer = &program->plan->layers[index];
    c->layer = layer;
    c->span = program->needed[index];
    c->input = &program->layers[layer->input];
    c->input_planes = program->plan->layers[layer->input].planes;
    c->pitch = ncg_round_up(layer->planes, program->isa->lanes);

    int side = c->span.count;
    size_t area = (size_t)layer->window * layer->window;
    int *offsets = NCG_TAKE(&program->arena, int, side *side);
    float *a = ncg_program_floats(program, area * c->input_planes * c->pitch);
    if (!offsets || !a) {
        return;
    }
    const int *start = layer->start + c->span.first;
    for (int i = 0; i < side * side; i++) {
        offsets[i] = (start[i / side] - start[0]) * c->input->cells.row_stride +
                     (start[i % side] - start[0]) * c->input->cells.pitch;
    }
    for (int from = 0; from < c->input_planes; from++) {
        for (int plane = 0; plane < layer->planes; plane++) {
            const float *window = weights + ((size_t)plane * c->input_planes + from) * area;
            for (size_t i = 0; i < area; i++) {
                a[(i * c->input_planes + from) * c->pitch + plane] = window[i];
            }
        }
    }
    c->offsets = offsets;
    c->a = a;
}

const ncg_cpu_filter *ncg_cpu_filter_new(ncg_program *program, int layer)
{
    const ncg_layer *shape = &program->plan->layers[layer];
    const ncg_filter *from = &shape->filter;
    int pitch = ncg_round_up(shape->planes, program->isa->lanes);
    ncg_cpu_filter *filter = NCG_TAKE(&program->arena, ncg_cpu_filter, 1);
    float *gain = ncg_program_floats(program, 3 * (size_t)pitch);
    if (!filter || !gain) {
        return NULL;
    }
    float *threshold = gain + pitch;
    float *slope = threshold + pitch;
    bool divisive = from->output == NCG_FILTER_DIVISIVE;
    for (int i = 0; i < shape->planes; i++) {
        gain[i] = divisive ? from->theta[i] / (1 - from->theta[i]) : 1;
        threshold[i] = divisive ? from->theta[i] * from->b[i] : from->inhibition;
        slope[i] = divisive ? threshold[i] : 1;
    }
    filter->response = (ncg_response){
        .gain = gain,
        .threshold = threshold,
        .slope = slope,
        .base = divisive ? 1 : from->softness,
        .pitch = pitch,
        .squared = layer < program->target && shape[1].pool.output == NCG_POOL_RMS,
    };
    connect(program, layer, from->a, &filter->connections);
    return program->arena.failed ? NULL : filter;
}

static void run_inhibition(const void *setup, const ncg_workspace *work, ncg_span rows)
{
    const inhibition_step *step = setup;
    for (int row = rows.first; row < rows.first + rows.count; row++) {
        ncg_inhibition_row(step->layer, step->input, step->output.span, work, row,
                           work->face + ncg_grid_at(&step->output, row, 0));
    }
}

void ncg_add_inhibition(ncg_program *program, int layer)
{
    const ncg_layer *shape = &program->plan->layers[layer];
    inhibition_step step = {shape, &program->layers[shape->input],
                            ncg_program_hold(program, layer)->cells};
    ncg_program_add(program, run_inhibition, ncg_arena_copy(&program->arena, &step, 1, sizeof step),
                    shape->side);
}

static void run_filter(const void *setup, const ncg_workspace *work, ncg_span rows)
{
    const filter_step *step = setup;
    const ncg_connections *c = &step->filter->connections;
    ncg_span span = c->span;
    int at_once = CELLS_AT_ONCE / span.count;
    for (int row = rows.first; row < rows.first + rows.count; row += at_once) {
        int count = NCG_MIN(at_once, rows.first + rows.count - row);
        float v[CELLS_AT_ONCE];
        for (int i = 0; i < count; i++) {
            ncg_inhibition_row(c->layer - 1, c->input, span, work, row + i, v + i * span.count);
        }
        ncg_span cells = {row * span.count, count * span.count};
        float *s = work->face + ncg_grid_at(&step->output, span.first + row, span.first);
        ncg_connected_sums(c, work, cells, s);
        work->isa->respond(&step->filter->response, s, v, cells.count);
    }
}

void ncg_add_filter(ncg_program *program, int layer)
{
    filter_step step = {.filter = ncg_cpu_filter_new(program, layer)};
    step.output = ncg_program_hold(program, layer)->cells;
    ncg_program_add(program, run_filter, ncg_arena_copy(&program->arena, &step, 1, sizeof step),
                    step.output.span.count);
}

static void run_linear(const void *setup, const ncg_workspace *work, ncg_span rows)
{
    const linear_step *step = setup;
    int side = step->output.span.count;
    ncg_connected_sums(&step->connections, work, (ncg_span){rows.first * side, rows.count * side},
                       work->face + ncg_grid_at(&step->output, rows.first, 0));
}

void ncg_add_linear_filter(ncg_program *program, int layer)
{
    linear_step step = {.output = ncg_program_hold(program, layer)->cells};
    connect(program, layer, program->plan->layers[layer].filter.a, &step.connections);
    ncg_program_add(program, run_linear, ncg_arena_copy(&program->arena, &step, 1, sizeof step),
                    step.output.span.count);
}

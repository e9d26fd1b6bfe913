/* Convolutions. Depthwise ones, and those with few weights, run row by row (bands.c), where they
 * can be fused. Most others with 3×3 or 5×5 windows take Winograd's method (winograd.c). The rest
 * are direct products, which this file runs.
 *
 * A direct product multiplies cells by strips of packed weights. A table of taps says where each
 * number of a window lies, so the input is never unfolded; it is copied only to write out its
 * padding.
 *
 * A task takes a block of output rows, perhaps of several pictures, and some of the strips. Its
 * input stays in the second-level cache while the strips go by, each fetched during the one before.
 */
#include "kernels/graph/cpu/filter.h"
#include "kernels/graph/cpu/window.h"

enum {
    BLOCK_FLOATS = 48 << 10, /* of input */
    LEAST_BLOCK_CELLS = 96,  /* so that reading the weights is a small part of the work */
    MOST_BLOCK_CELLS = 1024,
    MOST_BAND_WEIGHTS = 40 << 10,
    LEAST_BAND_COLUMNS = 8
};

typedef struct {
    const ncg_work *work;
    ncg_division division;
} direct_job;

static int offset_floats(const ncg_cpu_layer *layer)
{
    return ncg_round_up(layer->block_rows * layer->out.columns, NCG_LINE_FLOATS);
}

/* Sets the offset of each cell's window, and returns what they count from. */
static const float *gather_block(const ncg_work *work, ncg_share rows, int *offsets, float *copy)
{
    const ncg_cpu_layer *layer = work->layer;
    const ncg_row_layout *layout = &layer->layout;
    const float *x = layout->copied ? copy : ncg_input_picture(work, rows.first / layer->out.rows);
    for (ptrdiff_t next = rows.first; next < rows.end;) {
        const float *picture = ncg_input_picture(work, next / layer->out.rows);
        int first = (int)(next % layer->out.rows);
        int count = (int)NCG_MIN(layer->out.rows - first, rows.end - next);
        int top = first * layer->rows.stride;
        int at = (int)(layout->copied ? copy - x : picture - x + top * layout->row_stride);
        for (int row = 0; layout->copied && row < ncg_covered(&layer->rows, count); row++) {
            ncg_copy_row(layer, layout, picture, top + row, copy);
            copy += layout->row_stride;
        }
        for (int row = 0; row < count; row++) {
            for (int column = 0; column < layer->out.columns; column++) {
                *offsets++ = at + row * layer->rows.stride * layout->row_stride +
                             column * layer->columns.stride * layout->column_stride;
            }
        }
        next += count;
    }
    return x;
}

static void multiply_block(const void *shared, int index, void *scratch)
{
    const direct_job *job = shared;
    const ncg_work *work = job->work;
    const ncg_cpu_layer *layer = work->layer;
    ncg_share rows = ncg_share_of((ptrdiff_t)work->items * layer->images * layer->out.rows,
                                  job->division.blocks, index / job->division.parts);
    ncg_share strips =
        ncg_share_of(layer->strips, job->division.parts, index % job->division.parts);
    float *room = (float *)scratch + offset_floats(layer);
    size_t strip_floats = ncg_strip_floats(layer);
    const float *x = gather_block(work, rows, scratch, room + (work->packed ? 0 : strip_floats));

    for (int s = (int)strips.first; s < strips.end; s++) {
        ncg_strip strip = ncg_strip_at(layer, s);
        ncg_strip_product product = {.x = x + strip.first_input * layer->layout.plane_stride,
                                     .offsets = scratch,
                                     .taps = layer->taps,
                                     .cells = (int)(rows.end - rows.first) * layer->out.columns,
                                     .depth = layer->depth,
                                     .weights = ncg_strip_weights(work, s, 0, layer->depth, room),
                                     .weight_stride = layer->weight_stride};
        if (work->packed && s + 1 < strips.end) {
            product.next =
                (ncg_prefetch){product.weights + strip_floats, strip_floats * sizeof(float)};
        }
        ncg_aim_sink(&product.sink, layer, work->storages, rows.first * layer->out.columns, &strip);
        layer->loops->product(&product);
        ncg_finish(layer, &product.sink, strip.first_plane, product.cells);
    }
}

const char *ncg_cpu_direct(const ncg_work *work)
{
    const ncg_cpu_layer *layer = work->layer;
    ncg_product_costs costs = {
        .units = work->items * layer->images * layer->out.rows,
        .most_units = layer->block_rows,
        .strips = layer->strips,
        .unit_cost = 0.5 * layer->rows.stride * layer->in.columns * layer->in.planes,
        .strip_cost = (work->packed ? 0.5 : 2) * layer->depth * layer->weight_stride,
        .pair_cost = (double)layer->depth * layer->out.columns};
    direct_job job = {work, ncg_divide(work->team, &costs)};
    ncg_team_run(work->team, job.division.blocks * job.division.parts, multiply_block, &job);
    return "direct";
}

bool ncg_prepare_direct(ncg_cpu_layer *layer, ncg_arena *arena)
{
    layer->layout = ncg_lay_out_rows(layer, false);
    layer->taps = NCG_TAKE(arena, int, layer->depth);
    if (!layer->taps) {
        return false;
    }
    ncg_list_taps(layer, &layer->layout, 0, ncg_reach(&layer->rows), layer->taps);

    int columns = layer->out.columns;
    ptrdiff_t row_floats = (ptrdiff_t)layer->rows.stride * layer->in.columns * layer->in.planes;
    int rows = (int)NCG_MIN(BLOCK_FLOATS / row_floats, MOST_BLOCK_CELLS / columns);
    layer->block_rows = NCG_MAX(rows, ncg_divide_up(LEAST_BLOCK_CELLS, columns));
    size_t pictures = (size_t)ncg_divide_up(layer->block_rows - 1, layer->out.rows) + 1;
    size_t copied =
        (size_t)layer->block_rows * layer->rows.stride + pictures * ncg_reach(&layer->rows);
    copied *= layer->layout.copied ? layer->layout.row_stride : 0;
    ncg_need_scratch(layer, offset_floats(layer) + ncg_strip_floats(layer) + copied);
    layer->kernel = ncg_cpu_direct;
    return copied <= NCG_MAX_ELEMENTS;
}

/* Drops the ends of a window that meet only padding, as all but the middle do on a picture of one
 * cell. Returns how many went from its start. */
static int trim(ncg_window *window, int count, int length)
{
    if (window->dilation > 1) {
        return 0;
    }
    int end = NCG_MIN(window->size, window->before + length);
    int first = NCG_MAX(0, NCG_MIN(end - 1, window->before - (count - 1) * window->stride));
    window->size = end - first;
    window->before -= first;
    return first;
}

bool ncg_prepare_conv(ncg_cpu_layer *layer, const ncg_layer_setup *setup)
{
    const ncg_conv *f = &layer->step->filter;
    layer->planewise = f->inputs == 1 && f->groups == f->outputs && f->groups > 1 &&
                       ncg_is_channels_last(layer->step->inputs[0]);
    if (!ncg_set_windows(layer, f->rows, f->columns)) {
        return false;
    }
    ncg_prepare_epilogue(layer);
    int first_row = trim(&layer->rows, layer->out.rows, layer->in.rows);
    int first_column = trim(&layer->columns, layer->out.columns, layer->in.columns);
    if (!ncg_lay_out_weights(layer, first_row, first_column, setup->arena)) {
        return false;
    }
    if (!setup->general && ncg_suits_winograd(layer)) {
        bool ready = ncg_prepare_direct(layer, setup->arena);
        ncg_prepare_winograd(layer);
        return ready;
    }
    bool few_weights = (double)layer->depth * f->outputs <= MOST_BAND_WEIGHTS;
    bool by_rows = layer->planewise || (few_weights && layer->out.columns >= LEAST_BAND_COLUMNS);
    return by_rows || ncg_prepare_direct(layer, setup->arena);
}

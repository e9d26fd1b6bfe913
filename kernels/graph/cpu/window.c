#include "kernels/graph/cpu/window.h"

enum { MOST_COPIED_FLOATS = 1 << 24, MOST_TAPS = 1 << 22 };

static ncg_extent extent_of(const ncg_tensor *tensor)
{
    const int *dims = tensor->shape.dims;
    return (ncg_extent){dims[NCG_PLANES], dims[NCG_ROWS], dims[NCG_COLUMNS]};
}

bool ncg_set_windows(ncg_cpu_layer *layer, ncg_window rows, ncg_window columns)
{
    const ncg_tensor *x = layer->step->inputs[0];
    layer->in = extent_of(x);
    layer->out = extent_of(layer->step->output);
    layer->images = x->shape.dims[NCG_IMAGES];
    for (int axis = 0; axis < 4; axis++) {
        layer->strides[axis] = x->strides[axis];
    }
    layer->rows = rows;
    layer->columns = columns;
    double width = (double)layer->in.columns + columns.before + columns.after + columns.stride;
    double height = (double)ncg_reach(&rows) + rows.stride;
    double taps =
        (double)rows.size * columns.size * (layer->planewise ? 1 : layer->step->filter.inputs);
    return ncg_tensor_size(x) > 0 &&
           height * width * (layer->in.planes + 2.0 * NCG_MAX_LANES) <= MOST_COPIED_FLOATS &&
           taps * NCG_MIN(height, layer->out.rows) <= MOST_TAPS;
}

static bool overhangs(const ncg_window *window, int count, int length)
{
    return window->before > 0 || ncg_covered(window, count) > length;
}

ncg_row_layout ncg_lay_out_rows(const ncg_cpu_layer *layer, bool made)
{
    int planes = layer->in.planes;
    int whole = ncg_round_up(planes, layer->loops->lanes);
    const int *strides = layer->strides;
    if (!made && !overhangs(&layer->rows, layer->out.rows, layer->in.rows) &&
        !overhangs(&layer->columns, layer->out.columns, layer->in.columns) &&
        !(layer->planewise && whole != planes)) {
        return (ncg_row_layout){.row_stride = strides[NCG_ROWS],
                                .column_stride = strides[NCG_COLUMNS],
                                .plane_stride = strides[NCG_PLANES]};
    }
    ncg_row_layout layout = {.copied = true, .column_stride = planes, .plane_stride = 1};
    layout.columns = NCG_MAX(layer->columns.before + layer->in.columns,
                             ncg_covered(&layer->columns, layer->out.columns));
    if (!layer->planewise && !made && strides[NCG_PLANES] != 1) {
        layout.column_stride = 1;
        layout.plane_stride = layout.columns;
    } else if (layer->planewise || made) {
        layout.column_stride = whole;
    }
    /* Cells or rows that are a large power of two apart would share few sets of the cache. */
    layout.column_stride += layout.column_stride % 128 == 0 ? NCG_LINE_FLOATS : 0;
    int floats = layout.columns * NCG_MAX(planes, layout.column_stride);
    layout.row_stride = ncg_round_up(floats, NCG_LINE_FLOATS) | NCG_LINE_FLOATS;
    return layout;
}

void ncg_list_taps(const ncg_cpu_layer *layer, const ncg_row_layout *layout, int first, int ring,
                   int *taps)
{
    int cells = layer->rows.size * layer->columns.size;
    for (int i = 0, k = 0; i < layer->rows.size; i++) {
        for (int j = 0; j < layer->columns.size; j++, k++) {
            taps[k] = (first + i * layer->rows.dilation) % ring * layout->row_stride +
                      j * layer->columns.dilation * layout->column_stride;
        }
    }
    for (int k = cells; k < layer->depth; k++) {
        taps[k] = taps[k - cells] + layout->plane_stride;
    }
}

const float *ncg_input_picture(const ncg_work *work, ptrdiff_t index)
{
    const ncg_cpu_layer *layer = work->layer;
    const ncg_tensor *x = layer->step->inputs[0];
    return ncg_data(work, x) + index / layer->images * ncg_item_stride(x) +
           index % layer->images * layer->strides[NCG_IMAGES];
}

float *ncg_pad_row(const ncg_cpu_layer *layer, const ncg_row_layout *layout, int row, float *to)
{
    if (row < layer->rows.before || row >= layer->rows.before + layer->in.rows) {
        ncg_fill(to, layout->row_stride, layer->fill);
        return NULL;
    }
    int before = layer->columns.before * layout->column_stride;
    int end = before + layer->in.columns * layout->column_stride;
    int runs = layout->column_stride == 1 ? layer->in.planes : 1;
    for (int run = 0; run < runs; run++) {
        float *at = to + run * layout->plane_stride;
        ncg_fill(at, before, layer->fill);
        ncg_fill(at + end, layout->columns * layout->column_stride - end, layer->fill);
    }
    return to + before;
}

void ncg_copy_row(const ncg_cpu_layer *layer, const ncg_row_layout *layout, const float *picture,
                  int row, float *to)
{
    ncg_elementwise copy = {.y = ncg_pad_row(layer, layout, row, to)};
    if (!copy.y) {
        return;
    }
    const int *strides = layer->strides;
    const float *from = picture + (row - layer->rows.before) * strides[NCG_ROWS];
    if (layout->column_stride == 1) {
        copy.rows = layer->in.planes;
        copy.columns = layer->in.columns;
        copy.a = (ncg_operand){from, strides[NCG_PLANES], strides[NCG_COLUMNS]};
        copy.pitch = layout->plane_stride;
    } else {
        bool one_run =
            layout->column_stride == layer->in.planes && strides[NCG_COLUMNS] == layer->in.planes;
        copy.rows = one_run ? 1 : layer->in.columns;
        copy.columns = layer->in.planes * (one_run ? layer->in.columns : 1);
        copy.a = (ncg_operand){from, strides[NCG_COLUMNS], 1};
        copy.pitch = layout->column_stride;
    }
    layer->loops->elementwise(&copy);
}

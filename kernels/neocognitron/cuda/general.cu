/* The general route: an fp32 kernel for each kind of layer, for any plan. Each computes only the
 * cells in its layer's `needed` span.
 *
 * Each layer is an array of [face][plane][row][column]. The contrast layer and the V-cells take
 * a block for each face, and a pool takes a thread for each cell. A filter is the tiled matrix
 * product of product.cuh, with its planes as rows and the windows of all the faces as columns. */
#include "kernels/neocognitron/cuda/crop.cuh"
#include "kernels/neocognitron/cuda/product.cuh"

namespace ncg
{

constexpr int THREADS = 256;

/* The layer that a kernel reads. */
struct Source {
    const float *cells;
    int planes, side;
    ncg_span needed;

    __device__ const float *face(size_t index) const
    {
        return cells + index * planes * side * side;
    }
};

/* Blurs along the rows and transposes, so that twice is both ways. */
__device__ static void blur_and_turn(const ncg_blur &blur, const float *from, float *to)
{
    __syncthreads();
    for (int i = threadIdx.x; i < AREA; i += THREADS) {
        const float *row = from + i % SIDE * SIDE;
        float sum = 0;
        for (int k = -blur.radius; k <= blur.radius; k++) {
            sum += blur.taps[k + blur.radius] * row[min(max(i / SIDE + k, 0), SIDE - 1)];
        }
        to[i] = sum;
    }
    __syncthreads();
}

/* A block for each face. */
__global__ static void contrast_layer(const ncg_contrast contrast, const Source source, float *out)
{
    __shared__ float e[AREA], r[AREA], turned[AREA];
    const float *x = source.face(blockIdx.x);
    float first = powf(x[0], contrast.gamma);
    for (int i = threadIdx.x; i < AREA; i += THREADS) {
        e[i] = __fsub_rn(powf(x[i], contrast.gamma), first);
    }
    blur_and_turn(contrast.surround, e, turned);
    blur_and_turn(contrast.surround, turned, r);
    for (int i = threadIdx.x; i < AREA; i += THREADS) {
        e[i] -= r[i];
        r[i] = e[i] * e[i];
    }
    blur_and_turn(contrast.spread, r, turned);
    blur_and_turn(contrast.spread, turned, r);
    float total = 0;
    for (int i = threadIdx.x; i < AREA; i += THREADS) {
        r[i] = sqrtf(r[i]);
        total += r[i];
    }
    float floor = contrast.floor * sum_block(total) / AREA + NCG_CONTRAST_EPSILON;
    for (int i = threadIdx.x; i < AREA; i += THREADS) {
        out[(size_t)blockIdx.x * AREA + i] = e[i] / (r[i] + floor);
    }
}

/* Cell `index` of a square span. */
struct Place {
    int row, column;

    __device__ Place(ncg_span span, int index)
        : row(span.first + index / span.count), column(span.first + index % span.count)
    {
    }
};

/* The sum of term(i, j, offset in the source's plane) over a cell's window. */
template <typename Term>
__device__ static float sum_window(const ncg_layer &layer, Place cell, int side, Term term)
{
    int top = layer.start[cell.row];
    int left = layer.start[cell.column];
    CompensatedSum sum;
    for (int i = max(-top, 0); i < min(layer.window, side - top); i++) {
        float line = 0;
        for (int j = max(-left, 0); j < min(layer.window, side - left); j++) {
            line += term(i, j, (top + i) * side + left + j);
        }
        sum.add(line);
    }
    return sum.total;
}

/* A block for each face. The squares are summed over the planes once, for all windows. */
__global__ static void inhibition_layer(const __grid_constant__ ncg_layer layer,
                                        const Source source, float *out)
{
    __shared__ float squares[AREA];
    const float *x = source.face(blockIdx.x);
    for (int i = threadIdx.x; i < source.needed.count * source.needed.count; i += THREADS) {
        Place cell(source.needed, i);
        int offset = cell.row * source.side + cell.column;
        CompensatedSum sum;
        for (int plane = 0; plane < source.planes; plane++) {
            float value = x[plane * source.side * source.side + offset];
            sum.add(value * value);
        }
        squares[offset] = sum.total;
    }
    __syncthreads();
    for (int k = threadIdx.x; k < layer.needed.count * layer.needed.count; k += THREADS) {
        Place cell(layer.needed, k);
        float sum = sum_window(layer, cell, source.side, [&](int i, int j, int offset) {
            return layer.inhibition.c[i * layer.window + j] * squares[offset];
        });
        out[((size_t)blockIdx.x * layer.side + cell.row) * layer.side + cell.column] = sqrtf(sum);
    }
}

/* A thread for each cell. */
__global__ static void pool_layer(const __grid_constant__ ncg_layer layer, const Source source,
                                  int cells, float *out)
{
    int index = blockIdx.x * THREADS + threadIdx.x;
    if (index >= cells) {
        return;
    }
    int area = layer.needed.count * layer.needed.count;
    size_t plane = index / area; /* counted through all the faces */
    Place cell(layer.needed, index % area);
    const float *s = source.cells + plane * source.side * source.side;
    float sum = sum_window(layer, cell, source.side, [&](int i, int j, int offset) {
        return pool_term(layer, cell.row, cell.column, i, j, s[offset]);
    });
    out[(plane * layer.side + cell.row) * layer.side + cell.column] = cell_c(layer.pool, sum);
}

/* A filter: its planes times the windows of all the faces. */
struct Convolution {
    int rows, columns, depth;
    ncg_layer layer;
    Source source;
    const float *weights;
    const float *v; /* NULL for a linear filter */
    float *out;

    struct Column {
        int face, cell, top, left;
    };

    __device__ Column column(int index) const
    {
        int area = layer.needed.count * layer.needed.count;
        Place cell(layer.needed, index % area);
        return {index / area, cell.row * layer.side + cell.column, layer.start[cell.row],
                layer.start[cell.column]};
    }
    __device__ float left(int plane, int k) const
    {
        return weights[(size_t)plane * depth + k];
    }
    __device__ float right(const Column &window, int k) const
    {
        int line = k / layer.window;
        int row = window.top + line % layer.window;
        int column = window.left + k % layer.window;
        int offset = (line / layer.window * source.side + row) * source.side + column;
        return inside(row, column, source.side) ? source.face(window.face)[offset] : 0;
    }
    __device__ void store(const Column &window, int plane, float sum) const
    {
        size_t area = layer.side * layer.side;
        out[((size_t)window.face * rows + plane) * area + window.cell] =
            v ? cell_s(layer.filter, plane, sum, v[window.face * area + window.cell]) : sum;
    }
};

class GeneralRoute : public LayeredRoute
{
  public:
    using LayeredRoute::LayeredRoute;

    const char *name() const override
    {
        return "general fp32 kernels";
    }

    void enqueue(const Batch &batch) const override
    {
        int last = last_layer(batch.layer);
        ncg_span needed[NCG_MAX_LAYERS];
        ncg_plan_needed(setting.plan, last, needed);
        launch_input(batch);
        for (int i = 1; i <= last; i++) {
            if (needed[i].count > 0) {
                launch_layer(i, needed, batch);
            }
            batch.mark(cost_index(layers[i]));
        }
        if (batch.layer == NCG_TO_SCORES) {
            launch_readout(batch);
        }
    }

  private:
    void launch_layer(int index, const ncg_span *needed, const Batch &batch) const
    {
        ncg_layer layer = layers[index];
        layer.needed = needed[index];
        const ncg_layer &input = layers[layer.input];
        Source source = {cells[layer.input], input.planes, input.side, needed[layer.input]};
        int windows = batch.count * layer.needed.count * layer.needed.count;
        Launch launch = {batch.count, THREADS, 0, batch.stream};
        if (layer.kind == NCG_LAYER_CONTRAST) {
            launch(contrast_layer, layer.contrast, source, cells[index]);
        } else if (layer.kind == NCG_LAYER_INHIBITION) {
            launch(inhibition_layer, layer, source, cells[index]);
        } else if (layer.kind == NCG_LAYER_POOL) {
            launch.grid = divide_up(windows * layer.planes, THREADS);
            launch(pool_layer, layer, source, windows * layer.planes, cells[index]);
        } else {
            const float *v = ncg_layer_is_linear(&layer) ? nullptr : cells[layer.filter.inhibitor];
            launch_product(Convolution{layer.planes, windows,
                                       (int)ncg_plan_connections(setting.plan, &layer), layer,
                                       source, layer.filter.a, v, cells[index]},
                           batch.stream);
        }
    }
};

Route *new_general_route(const Setting &setting)
{
    return new_route<GeneralRoute>(setting);
}

} // namespace ncg

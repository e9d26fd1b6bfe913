/* Convolutions and dense layers of any shape, in fp32 arithmetic. They serve `precision fp32`,
 * cards without tensor cores, and the shapes that tensor/ does not take.
 *
 * A convolution is the matrix product of [cells][depth] windows and [depth][planes] weights, where
 * the depth runs over a window's rows, columns and input planes. A block makes 64 cells × 64 planes
 * of one group, 4 × 4 in each thread, and gathers the windows into shared memory as it goes.
 * Filters with one input plane to each output plane, which would leave such a tile empty, go cell
 * by cell. */
#include <initializer_list>

#include "kernels/graph/cuda/cellwise.cuh"

namespace ncg::graph
{
namespace
{

constexpr int TILE = 64, DEPTH = 16, EACH = 4, THREADS = TILE / EACH * (TILE / EACH);

__global__ void reorder_weights(ncg_conv filter, float *to, int count)
{
    int number = blockIdx.x * blockDim.x + threadIdx.x;
    if (number < count) {
        int output = number % filter.outputs;
        int input = number / filter.outputs % filter.inputs;
        int tap = number / filter.outputs / filter.inputs;
        to[number] =
            filter.epilogue.scale[output] * ncg_filter_weight(&filter, output, input, 0, tap);
    }
}

struct Product {
    Windows windows;
    Operand residual, output; /* both dense, with the planes innermost */
    Cells cells;              /* of one output plane */
    ncg_conv filter;
    Divisor inputs, window_columns, plane_tiles;
    bool dense;
};

/* The input at place k of a cell's window, in the block's group. */
__device__ float window_value(const Product &p, int corner, int top, int left, int k)
{
    const Windows &w = p.windows;
    int plane = p.inputs.split(k);
    int column = left + p.window_columns.split(k) * w.columns.dilation;
    int row = top + k * w.rows.dilation;
    if (k >= w.rows.size || row < 0 || row >= w.height || column < 0 || column >= w.width) {
        return 0;
    }
    const int *strides = w.input.strides;
    return w.input.get(corner + row * strides[ROW] + column * strides[COLUMN] +
                       plane * strides[PLANE]);
}

__global__ void __launch_bounds__(THREADS) convolve(const __grid_constant__ Product p)
{
    __shared__ __align__(16) float windows[DEPTH][TILE + EACH], weights[DEPTH][TILE];
    admit_next_kernel();
    const ncg_conv &f = p.filter;
    int tile = blockIdx.x;
    int group_outputs = f.outputs / f.groups;
    int first_plane = p.plane_tiles.split(tile) * TILE; /* within the group */
    int group = tile % f.groups;
    int first_cell = tile / f.groups * TILE;
    int depth = f.inputs * f.rows.size * f.columns.size;
    int across = threadIdx.x % (TILE / EACH), down = threadIdx.x / (TILE / EACH);

    /* This thread gathers place `across` of the windows of its own four cells. */
    int corners[EACH], tops[EACH], lefts[EACH];
#pragma unroll
    for (int i = 0; i < EACH; i++) {
        int number = min(first_cell + down * EACH + i, p.cells.count - 1);
        Cell cell = p.cells.cell(number);
        tops[i] = p.dense ? 0 : cell.at[ROW] * f.rows.stride - f.rows.before;
        lefts[i] = p.dense ? 0 : cell.at[COLUMN] * f.columns.stride - f.columns.before;
        cell.at[ROW] = cell.at[COLUMN] = 0;
        cell.at[PLANE] = group * f.inputs;
        corners[i] = p.dense ? number * f.inputs : p.windows.input.offset(cell);
    }
    await_previous_kernel();

    float sums[EACH][EACH] = {};
    for (int first = 0; first < depth; first += DEPTH) {
#pragma unroll
        for (int i = 0; i < EACH; i++) {
            windows[across][down * EACH + i] =
                window_value(p, corners[i], tops[i], lefts[i], first + across);
            int plane = first_plane + across * EACH + i;
            weights[down][across * EACH + i] =
                first + down < depth && plane < group_outputs
                    ? static_cast<const float *>(
                          f.weights)[(first + down) * f.outputs + group * group_outputs + plane]
                    : 0;
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < DEPTH; k++) {
#pragma unroll
            for (int i = 0; i < EACH * EACH; i++) {
                sums[i / EACH][i % EACH] +=
                    windows[k][down * EACH + i / EACH] * weights[k][across * EACH + i % EACH];
            }
        }
        __syncthreads();
    }
#pragma unroll 1
    for (int i = 0; i < EACH * EACH; i++) {
        float sum = 0;
#pragma unroll
        for (int j = 0; j < EACH * EACH; j++) {
            sum = i == j ? sums[j / EACH][j % EACH] : sum;
        }
        int cell = first_cell + down * EACH + i / EACH;
        int plane = first_plane + across * EACH + i % EACH;
        if (cell < p.cells.count && plane < group_outputs) {
            plane += group * group_outputs;
            int at = cell * f.outputs + plane;
            sum += f.epilogue.bias[plane] + (p.residual.data ? p.residual.get(at) : 0);
            p.output.put(at, finish(f.epilogue, plane, sum));
        }
    }
}

struct Depthwise {
    Windows windows;
    Operand residual;
    const float *weights;
    ncg_epilogue epilogue;
    int planes;

    template <int WIDTH> __device__ Values<WIDTH> compute(Cell cell) const
    {
        int plane = cell.at[PLANE];
        Values<WIDTH> y = {};
        if (residual.data) {
            y = residual.load<WIDTH>(residual.offset(cell));
        }
        windows.for_each(cell, [&](int tap, int offset) {
            Values<WIDTH> x = windows.input.load<WIDTH>(offset);
            const float *w = static_cast<const float *>(
                __builtin_assume_aligned(weights + tap * planes + plane, WIDTH * sizeof(float)));
            NCG_EACH_LANE (i) {
                y.at[i] = fmaf(w[i], x.at[i], y.at[i]);
            }
        });
        NCG_EACH_LANE (i) {
            y.at[i] = finish(epilogue, plane + i, y.at[i] + epilogue.bias[plane + i]);
        }
        return y;
    }
};

bool is_depthwise(const ncg_step &step)
{
    return step.kind == NCG_CONV && step.filter.inputs == 1 &&
           step.filter.groups == step.filter.outputs;
}

} // namespace

const float *upload_weights(const ncg_conv &filter, Setup &setup, DeviceArena &arena)
{
    int count = filter.outputs * filter.inputs * filter.rows.size * filter.columns.size;
    DeviceArena passing;
    ncg_conv given = filter;
    given.weights =
        static_cast<const float *>(passing.copy_bytes(filter.weights, count * sizeof(float), 0));
    given.epilogue.scale = passing.copy(filter.epilogue.scale, filter.outputs);
    ncg_graph_evict(setup.graph, filter.weights, count * sizeof(float));
    arena.note(passing.failure);
    float *weights = static_cast<float *>(arena.take(count * sizeof(float)));
    if (weights) {
        reorder_weights<<<divide_up(count, THREADS), THREADS>>>(given, weights, count);
        arena.note(cudaGetLastError());
    }
    return weights;
}

ncg_epilogue upload_epilogue(const ncg_conv &filter, DeviceArena &arena)
{
    constexpr int WIDEST_TILE = 256;
    ncg_epilogue epilogue = filter.epilogue;
    epilogue.scale = nullptr;
    for (const float **array :
         {&epilogue.bias, &epilogue.slopes, &epilogue.last_scale, &epilogue.last_bias}) {
        *array = arena.copy(*array, filter.outputs, WIDEST_TILE);
    }
    return epilogue;
}

void prepare_filter(Stage &stage, Setup &setup)
{
    ncg_conv &filter = stage.step.filter;
    filter.weights = upload_weights(filter, setup, setup.constants);
    filter.epilogue = upload_epilogue(filter, setup.constants);
    stage.kernel = is_depthwise(stage.step) ? "depthwise" : "fp32 product";
}

void launch_filter(const Stage &stage, Batch &batch)
{
    const ncg_step &step = stage.step;
    const ncg_conv &f = step.filter;
    bool dense = step.kind == NCG_DENSE;
    Operand output = batch.operand(step.output, !dense);
    Operand residual = step.input_count > 1 ? batch.operand(step.inputs[1], !dense) : Operand();

    /* A dense layer's input is seen as pictures of one cell. */
    ncg_tensor input = *step.inputs[0];
    ncg_tensor one_plane = *step.output;
    one_plane.shape.dims[ncg_plane_axis(&step)] = 1;
    if (dense) {
        input.shape = {4, {1, f.inputs, 1, 1}};
        input.strides[NCG_PLANES] = 1;
    }
    Windows windows(&input, f.rows, f.columns, batch);
    if (is_depthwise(step)) {
        bool vectors =
            windows.input.has_whole_vectors() && (!residual.data || residual.has_whole_vectors());
        return launch_vectors(Depthwise{windows, residual, f.weights, f.epilogue, f.outputs},
                              vectors, {step.output, true, output}, batch);
    }
    int plane_tiles = divide_up(f.outputs / f.groups, TILE);
    Product product = {windows, residual, output,         Cells(one_plane, !dense, batch.items),
                       f,       f.inputs, f.columns.size, plane_tiles,
                       dense};
    batch.launch(divide_up(product.cells.count, TILE) * f.groups * plane_tiles, THREADS)(convolve,
                                                                                         product);
}

} // namespace ncg::graph

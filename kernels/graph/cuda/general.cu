/* Every kind of step but the filters, for any shapes and strides. Each is a function of one output
 * cell (see cellwise.cuh), and the twin of the plain loops of the same name in reference/. */
#include "kernels/graph/cuda/cellwise.cuh"

namespace ncg::graph
{
namespace
{

/* Reads a cell's index along an axis without a run-time subscript, which would cost its registers.
 */
__device__ int index_along(const Cell &cell, int axis)
{
    int index = 0;
#pragma unroll
    for (int i = 0; i < NCG_MAX_RANK; i++) {
        index = i == axis ? cell.at[i] : index;
    }
    return index;
}

struct Activation {
    Operand x;
    ncg_activation function;

    template <int WIDTH> __device__ Values<WIDTH> compute(Cell cell) const
    {
        Values<WIDTH> y = x.load<WIDTH>(x.offset(cell));
        if (function.function != NCG_IDENTITY) {
            NCG_EACH_LANE (i) {
                y.at[i] = ncg_activate(function, y.at[i]);
            }
        }
        return y;
    }
};

struct Arithmetic {
    Operand a, b;
    ncg_arithmetic arithmetic;

    template <int WIDTH> __device__ Values<WIDTH> compute(Cell cell) const
    {
        Values<WIDTH> y = a.load<WIDTH>(a.offset(cell));
        Values<WIDTH> other = b.load<WIDTH>(b.offset(cell));
        NCG_EACH_LANE (i) {
            y.at[i] = NCG_COMBINE(arithmetic, y.at[i], other.at[i]);
        }
        return y;
    }
};

struct Scale {
    Operand x;
    ncg_scaling scaling;

    template <int WIDTH> __device__ Values<WIDTH> compute(Cell cell) const
    {
        Values<WIDTH> y = x.load<WIDTH>(x.offset(cell));
        int first = index_along(cell, scaling.axis);
        NCG_EACH_LANE (i) {
            int index = first + (scaling.axis == INNERMOST ? i : 0);
            y.at[i] = fmaf(y.at[i], scaling.scale[index], scaling.bias[index]);
        }
        return y;
    }
};

struct Pool {
    Windows windows;
    bool mean, count_padding;

    /* How many of a window's cells come before the end of the padding. */
    static __device__ int padded_cells(ncg_window window, int index, int length)
    {
        int room = length + window.after - (index * window.stride - window.before);
        return min(window.size, divide_up(room, window.dilation));
    }

    template <int WIDTH> __device__ Values<WIDTH> compute(Cell cell) const
    {
        Values<WIDTH> y = {};
        int count = 0;
        windows.for_each(cell, [&](int, int offset) {
            Values<WIDTH> x = windows.input.load<WIDTH>(offset);
            NCG_EACH_LANE (i) {
                y.at[i] = mean || count == 0 ? y.at[i] + x.at[i] : larger(y.at[i], x.at[i]);
            }
            count++;
        });
        if (count_padding) {
            count = padded_cells(windows.rows, cell.at[ROW], windows.height) *
                    padded_cells(windows.columns, cell.at[COLUMN], windows.width);
        }
        float share = mean && count > 0 ? 1.0F / count : 1;
        NCG_EACH_LANE (i) {
            y.at[i] *= share;
        }
        return y;
    }
};

struct Lrn {
    Operand x;
    ncg_lrn n;
    int planes;

    template <int> __device__ Values<1> compute(Cell cell) const
    {
        int here = x.offset(cell);
        int plane = cell.at[PLANE];
        float energy = 0;
        for (int p = max(0, plane - (n.size - 1) / 2); p < planes && p - plane <= n.size / 2; p++) {
            float value = x.get(here + (p - plane) * x.strides[PLANE]);
            energy = fmaf(value, value, energy);
        }
        return {x.get(here) / powf(n.bias + n.alpha * energy / n.size, n.beta)};
    }
};

struct Resample {
    Operand x;
    ncg_resampling resampling;
    int choices; /* of one tap on each axis */

    template <int WIDTH> __device__ Values<WIDTH> compute(Cell cell) const
    {
        Values<WIDTH> y = {};
        for (int choice = 0; choice < choices; choice++) {
            Cell source = cell;
            float weight = 1;
            bool outside = false;
#pragma unroll
            for (int axis = 0, rest = choice; axis < NCG_MAX_RANK; axis++) {
                const ncg_taps &taps = resampling.axes[axis];
                if (taps.count > 0) {
                    int tap = cell.at[axis] * taps.count;
                    if (taps.count > 1) {
                        tap += rest % taps.count;
                        rest /= taps.count;
                    }
                    source.at[axis] = taps.sources[tap];
                    weight *= taps.weights[tap];
                    outside = outside || source.at[axis] < 0;
                }
            }
            if (outside) {
                NCG_EACH_LANE (i) {
                    y.at[i] = resampling.fill;
                }
                break;
            }
            Values<WIDTH> values = x.load<WIDTH>(x.offset(source));
            NCG_EACH_LANE (i) {
                y.at[i] = fmaf(weight, values.at[i], y.at[i]);
            }
        }
        return y;
    }
};

struct Mean {
    Operand x;
    Cells reduced; /* the cells that go into one mean */

    template <int> __device__ Values<1> compute(Cell cell) const
    {
        int first = x.offset(cell);
        double sum = 0;
        for (int i = 0; i < reduced.count; i++) {
            sum += x.get(first + x.offset(reduced.cell(i)));
        }
        return {(float)(sum / reduced.count)};
    }
};

struct MatMul {
    Operand a, b;
    int depth;

    template <int> __device__ Values<1> compute(Cell cell) const
    {
        int a_step = a.strides[INNERMOST];
        int b_step = b.strides[INNERMOST - 1];
        int row = a.offset(cell) - cell.at[INNERMOST] * a_step;
        int column = b.offset(cell) - cell.at[INNERMOST - 1] * b_step;
        float sum = 0;
        for (int k = 0; k < depth; k++) {
            sum = fmaf(a.get(row + k * a_step), b.get(column + k * b_step), sum);
        }
        return {sum};
    }
};

/* A team of threads, a whole block or a single one, takes each line along the axis. */
template <int TEAM>
__global__ void softmax(const __grid_constant__ Operand x, const __grid_constant__ Operand y,
                        const __grid_constant__ Cells lines, int axis, int length)
{
    admit_next_kernel();
    await_previous_kernel();
    int line = TEAM == 1 ? blockIdx.x * blockDim.x + threadIdx.x : blockIdx.x;
    if (line >= lines.count) {
        return;
    }
    Cell cell = lines.cell(line);
    auto input = [&, first = x.offset(cell)](int i) { return x.get(first + i * x.strides[axis]); };
    int member = threadIdx.x % TEAM;

    /* Each warp finds the largest for itself, which is cheaper than sharing it. */
    float largest = -INFINITY;
    for (int i = member % WARP; i < length; i += min(TEAM, WARP)) {
        largest = fmaxf(largest, input(i));
    }
    for (int distance = min(TEAM, WARP) / 2; distance > 0; distance /= 2) {
        largest = fmaxf(largest, __shfl_xor_sync(ALL_LANES, largest, distance));
    }
    float sum = 0;
    for (int i = member; i < length; i += TEAM) {
        sum += expf(input(i) - largest);
    }
    if (TEAM > 1) {
        sum = sum_block(sum);
    }
    for (int i = member, first = y.offset(cell); i < length; i += TEAM) {
        y.put(first + i * y.strides[axis], expf(input(i) - largest) / sum);
    }
}

void launch_softmax(const ncg_step &step, const Destination &to, Batch &batch)
{
    constexpr int THREADS = 128;
    ncg_tensor lines = *step.output;
    int length = lines.shape.dims[step.axis];
    lines.shape.dims[step.axis] = 1;
    Cells cells(lines, to.channels_last, batch.items);
    bool alone = length <= WARP;
    batch.launch(alone ? divide_up(cells.count, THREADS) : cells.count, THREADS)(
        alone ? softmax<1> : softmax<THREADS>, batch.operand(step.inputs[0], to.channels_last),
        to.output, cells, kernel_axis(lines, step.axis, to.channels_last), length);
}

/* One copy for each input, into its part of the output. */
void launch_concat(const ncg_step &step, bool channels_last, Batch &batch)
{
    ncg_tensor part = *step.output;
    for (int i = 0; i < step.input_count; i++) {
        part.shape = step.inputs[i]->shape;
        Operand x = batch.operand(step.inputs[i], channels_last);
        launch_vectors(Activation{x, {}}, x.has_whole_vectors(),
                       {&part, channels_last, batch.operand(&part, channels_last)}, batch);
        part.offset += part.shape.dims[step.axis] * part.strides[step.axis];
    }
}

/* Whether the innermost axis is left alone, or only has whole vectors added or cut off. */
bool keeps_vectors(const ncg_step &step, bool channels_last)
{
    int axis = channels_last ? NCG_PLANES : step.output->shape.rank - 1;
    const ncg_taps &taps = step.resampling.axes[NCG_MAX(axis, 0)];
    for (int i = 0; taps.count == 1 && i < step.output->shape.dims[axis]; i++) {
        int first = taps.sources[i - i % VECTOR];
        if (first < 0 ? taps.sources[i] >= 0
                      : first % VECTOR != 0 || taps.sources[i] != first + i % VECTOR) {
            return false;
        }
    }
    return taps.count <= 1;
}

void launch_resample(const Stage &stage, const Operand &x, const Destination &to, Batch &batch)
{
    const ncg_step &step = stage.step;
    Resample work = {x, {{}, step.resampling.fill}, 1};
    for (int axis = 0; axis < step.output->shape.rank; axis++) {
        const ncg_taps &taps = step.resampling.axes[axis];
        work.resampling.axes[kernel_axis(*step.output, axis, to.channels_last)] = taps;
        work.choices = (int)fmin(NCG_MAX_ELEMENTS, (double)work.choices * NCG_MAX(1, taps.count));
    }
    launch_vectors(work, x.has_whole_vectors() && keeps_vectors(*stage.steps[0], to.channels_last),
                   to, batch);
}

void launch_mean(const ncg_step &step, const Operand &x, const Destination &to, Batch &batch)
{
    ncg_tensor reduced = *step.inputs[0];
    for (int axis = 0; axis < reduced.shape.rank; axis++) {
        reduced.shape.dims[axis] /= step.output->shape.dims[axis];
    }
    launch_cells(Mean{x, Cells(reduced, to.channels_last, 1)}, to, batch);
}

} // namespace

void prepare_general(Stage &stage, Setup &setup)
{
    ncg_step &step = stage.step;
    const ncg_shape &shape = step.output->shape;
    stage.kernel = "general";
    if (step.kind == NCG_SCALE) {
        size_t count = shape.dims[step.scaling.axis];
        step.scaling.scale = setup.constants.copy(step.scaling.scale, count);
        step.scaling.bias = setup.constants.copy(step.scaling.bias, count);
    }
    for (int axis = 0; step.kind == NCG_RESAMPLE && axis < shape.rank; axis++) {
        ncg_taps &taps = step.resampling.axes[axis];
        taps.sources = setup.constants.copy(taps.sources, (size_t)taps.count * shape.dims[axis]);
        taps.weights = setup.constants.copy(taps.weights, (size_t)taps.count * shape.dims[axis]);
    }
}

void launch_general(const Stage &stage, Batch &batch)
{
    const ncg_step &step = stage.step;
    const ncg_tensor *input = step.inputs[0];
    bool channels_last = step.kind != NCG_MATMUL && ncg_is_channels_last(step.output);
    Destination to = {step.output, channels_last, batch.operand(step.output, channels_last)};
    Operand x = batch.operand(input, channels_last);
    Operand second = step.input_count > 1 ? batch.operand(step.inputs[1], channels_last) : x;
    bool vectors = x.has_whole_vectors() && second.has_whole_vectors();
    switch (step.kind) {
    case NCG_ACTIVATION:
        return launch_vectors(Activation{x, step.activation}, vectors, to, batch);
    case NCG_ARITHMETIC:
        return launch_vectors(Arithmetic{x, second, step.arithmetic}, vectors, to, batch);
    case NCG_SCALE: {
        ncg_scaling scaling = step.scaling;
        scaling.axis = kernel_axis(*input, scaling.axis, channels_last);
        return launch_vectors(Scale{x, scaling}, vectors, to, batch);
    }
    case NCG_POOL: {
        Windows windows(input, step.pool.rows, step.pool.columns, batch);
        return launch_vectors(Pool{windows, step.pool.mean, step.pool.count_padding}, vectors, to,
                              batch);
    }
    case NCG_LRN:
        return launch_cells(Lrn{x, step.lrn, input->shape.dims[NCG_PLANES]}, to, batch);
    case NCG_MATMUL:
        return launch_cells(MatMul{x, second, input->shape.dims[input->shape.rank - 1]}, to, batch);
    case NCG_SOFTMAX:
        return launch_softmax(step, to, batch);
    case NCG_CONCAT:
        return launch_concat(step, channels_last, batch);
    case NCG_RESAMPLE:
        return launch_resample(stage, x, to, batch);
    default:
        return launch_mean(step, x, to, batch);
    }
}

void launch_narrowing(const ncg_tensor *tensor, __half *to, Batch &batch)
{
    launch_cells(Activation{batch.operand(tensor, false), {}},
                 {tensor, false, Operand(*tensor, {to, true}, false)}, batch);
}

bool kernels_can_overlap()
{
    cudaFuncAttributes compiled = {};
    cudaFuncGetAttributes(&compiled, cellwise<1, Activation>);
    return CUDART_VERSION >= 13000 && compiled.ptxVersion >= 90;
}

} // namespace ncg::graph

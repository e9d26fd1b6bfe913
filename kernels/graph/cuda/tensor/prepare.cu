/* Deciding what the tensor-core kernel takes, and packing its weights. */
#include "kernels/graph/cuda/tensor/plan.cuh"

namespace ncg::graph
{
namespace
{

/* Beyond these a patch would hardly fit, and the planner's arithmetic might overflow. */
constexpr int LONGEST_REACH = 64, MOST_GATHERED = 1024;

Axis axis_of(ncg_window window, int input_length, int length, bool gathered)
{
    Axis axis = {input_length, length, length, window, 1, 1, 0};
    bool one_tap = gathered || window.size == 1;
    axis.sampling = one_tap ? window.stride : 1;
    axis.spacing = one_tap ? 1 : window.stride;
    axis.taps = one_tap ? 1 : window.size;
    return axis;
}

bool is_modest(ncg_window window)
{
    return (window.size - 1) * window.dilation < LONGEST_REACH && window.stride <= LONGEST_REACH;
}

/* How many vectors of planes a chunk should have, so that least is wasted in filling up its steps.
 */
int best_chunk(int vectors, int taps, bool strided)
{
    /* A strided patch is four times as large. */
    int most = strided && taps > 1 ? 4 : STEP_VECTORS;
    int best = 0;
    int least_steps = 0;
    for (int chunk = NCG_MIN(most, vectors); chunk >= NCG_MIN(4, vectors); chunk--) {
        int steps = divide_up(vectors, chunk) * divide_up(taps * chunk, STEP_VECTORS);
        if (best == 0 || steps < least_steps) {
            best = chunk;
            least_steps = steps;
        }
    }
    return best;
}

void divide_depth(TensorConv &plan)
{
    int planes = plan.gathered ? plan.inputs * plan.columns.window.size : plan.inputs;
    int vectors = divide_up(planes, VECTOR);
    int taps = plan.rows.taps * plan.columns.taps;
    int chunk = plan.gathered ? vectors : best_chunk(vectors, taps, plan.rows.spacing > 1);
    plan.chunk_vectors = chunk;
    plan.window_columns = plan.columns.taps;
    plan.gathered_planes = plan.inputs;
    plan.chunks = divide_up(vectors, chunk);
    plan.chunk_steps = divide_up(taps * chunk, STEP_VECTORS);

    /* Eight cells in a row must lie in different banks: by a swizzle, or else by an odd pitch. */
    bool swizzled = chunk == 2 || chunk == 4 || chunk == 8;
    plan.pitch = (swizzled ? chunk : chunk | 1) * VECTOR_BYTES;
    plan.swizzle = swizzled ? (chunk - 1) * VECTOR_BYTES : 0;
}

/* False if the step is not for the tensor cores. */
bool describe(const ncg_step &step, TensorConv &plan)
{
    const ncg_conv &f = step.filter;
    const ncg_tensor *input = step.inputs[0];
    bool dense = step.kind == NCG_DENSE;
    bool stored = input->storage->producer != nullptr; /* so in fp16, unlike a network's input */
    plan = {};
    plan.inputs = f.inputs;
    plan.outputs = f.outputs / f.groups;
    plan.groups = f.groups;
    plan.epilogue = f.epilogue;
    plan.gathered = f.inputs % VECTOR != 0 || (!dense && !(stored && ncg_is_channels_last(input)));
    auto length = [&](const ncg_tensor *tensor, int axis) {
        return dense ? 1 : tensor->shape.dims[axis];
    };
    plan.rows = axis_of(f.rows, length(input, NCG_ROWS), length(step.output, NCG_ROWS), false);
    plan.columns = axis_of(f.columns, length(input, NCG_COLUMNS), length(step.output, NCG_COLUMNS),
                           plan.gathered);

    int images = length(input, NCG_IMAGES);
    plan.image_stride = dense ? f.inputs : ncg_tensor_size(input->storage) / images;
    bool evenly_spaced = images == 1 || input->strides[NCG_IMAGES] == plan.image_stride;
    bool float_residual = step.input_count > 1 && !step.inputs[1]->storage->producer;
    if (!is_modest(f.rows) || !is_modest(f.columns) || !evenly_spaced || float_residual ||
        (f.groups > 1 && (plan.gathered || plan.outputs % VECTOR != 0)) ||
        (plan.gathered && f.inputs > MOST_GATHERED / f.columns.size)) {
        return false;
    }
    divide_depth(plan);
    int tile = 16;
    while (tile < plan.outputs && tile < 256) {
        tile *= 2;
    }
    plan.padded_outputs = round_up(plan.outputs, tile);
    return true;
}

bool is_window(ncg_window window, int size, int stride, int padding)
{
    return window.size == size && window.stride == stride && window.dilation == 1 &&
           window.before == padding && window.after == padding;
}

void follow_with(Axis &axis, int size, int stride, int before, int result_length)
{
    axis.follower_size = size;
    axis.follower_stride = stride;
    axis.follower_before = before;
    axis.result_length = result_length;
}

/* Neighbouring tiles both make the cells that their windows share, so those must be few. */
bool suits_a_follower(ncg_window window, int results)
{
    return window.dilation == 1 && window.size <= 8 && window.before < window.size &&
           window.after < window.size && (window.size <= window.stride + 1 || results == 1) &&
           window.stride <= window.size && (window.stride > 1 || results == 1);
}

int fuse_pool(const ncg_step &step, TensorConv &plan)
{
    const ncg_pooling &pool = step.pool;
    const int *dims = step.output->shape.dims;
    if (!suits_a_follower(pool.rows, dims[NCG_ROWS]) ||
        !suits_a_follower(pool.columns, dims[NCG_COLUMNS]) ||
        (pool.count_padding &&
         (pool.rows.before || pool.rows.after || pool.columns.before || pool.columns.after))) {
        return 0;
    }
    plan.follower = pool.mean ? Follower::MEAN : Follower::LARGEST;
    follow_with(plan.rows, pool.rows.size, pool.rows.stride, pool.rows.before, dims[NCG_ROWS]);
    follow_with(plan.columns, pool.columns.size, pool.columns.stride, pool.columns.before,
                dims[NCG_COLUMNS]);
    return 1;
}

/* A thread makes 2 × 2 cells of the depthwise convolution, so it reads 4 × 4 at a stride of 2. */
int fuse_depthwise(const ncg_step &step, const ncg_step *next, TensorConv &plan)
{
    const ncg_conv &f = step.filter;
    if (plan.rows.taps * plan.columns.window.size > 1 || f.inputs != 1 || f.groups != f.outputs ||
        f.outputs % VECTOR != 0 || step.input_count > 1 || !is_window(f.rows, 3, 1, 1) ||
        !is_window(f.columns, 3, 1, 1) || !only_clips(f.epilogue)) {
        return 0;
    }
    bool pooled = next && ncg_feeds_only(&step, next) && next->kind == NCG_POOL &&
                  !next->pool.mean && is_window(next->pool.rows, 2, 2, 0) &&
                  is_window(next->pool.columns, 2, 2, 0) && plan.rows.length % 2 == 0 &&
                  plan.columns.length % 2 == 0;
    plan.follower = pooled ? Follower::DEPTHWISE_LARGEST : Follower::DEPTHWISE;
    follow_with(plan.rows, 4, 2, 1, divide_up(plan.rows.length, 2));
    follow_with(plan.columns, 4, 2, 1, divide_up(plan.columns.length, 2));
    return 1 + pooled;
}

/* Returns how many of the following steps are fused. */
int fuse_followers(ncg_step *const *steps, int following, TensorConv &plan)
{
    if (following == 0 || steps[0]->kind != NCG_CONV || !ncg_feeds_only(steps[0], steps[1])) {
        return 0;
    }
    if (steps[1]->kind == NCG_CONV) {
        return fuse_depthwise(*steps[1], following > 1 ? steps[2] : nullptr, plan);
    }
    return steps[1]->kind == NCG_POOL ? fuse_pool(*steps[1], plan) : 0;
}

/* From upload_weights()'s order to TensorConv's. Each thread packs one vector. */
__global__ void pack_weights(const __grid_constant__ TensorConv plan, const float *from, uint4 *to,
                             size_t count)
{
    size_t number = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (number >= count) {
        return;
    }
    size_t step_vectors = (size_t)plan.padded_outputs * STEP_VECTORS;
    int within = (int)(number % step_vectors);
    int step = (int)(number / step_vectors);
    int output = within / (8 * STEP_VECTORS) * 8 + within % 8;
    int tap = step % plan.chunk_steps * STEP_VECTORS + within / 8 % STEP_VECTORS;
    int chunk = step / plan.chunk_steps % plan.chunks;
    int group = step / plan.chunk_steps / plan.chunks;
    int first = (chunk * plan.chunk_vectors.value + plan.chunk_vectors.split(tap)) * VECTOR;

    int tap_depth = plan.inputs * (plan.gathered ? plan.columns.window.size : 1);
    bool real = output < plan.outputs && tap < plan.rows.taps * plan.columns.taps;
    Values<VECTOR> weights = {};
    for (int i = 0; i < VECTOR; i++) {
        if (real && first + i < tap_depth) {
            int depth = tap * tap_depth + first + i;
            weights.at[i] = from[(depth * plan.groups.value + group) * plan.outputs + output];
        }
    }
    to[number] = narrow(weights);
}

void upload(const Stage &stage, Setup &setup, TensorConv &plan)
{
    constexpr int THREADS = 256;
    DeviceArena passing;
    const float *weights = upload_weights(stage.step.filter, setup, passing);
    setup.constants.note(passing.failure);
    size_t count = (size_t)plan.groups.value * plan.chunks * plan.chunk_steps *
                   plan.padded_outputs * STEP_VECTORS;
    uint4 *packed = static_cast<uint4 *>(setup.constants.take(count * sizeof(uint4)));
    if (packed) {
        pack_weights<<<divide_up<size_t>(count, THREADS), THREADS>>>(plan, weights, packed, count);
        setup.constants.note(cudaGetLastError());
    }
    plan.weights = packed;
    plan.epilogue = upload_epilogue(stage.step.filter, setup.constants);
    if (plan.follower >= Follower::DEPTHWISE) {
        const ncg_conv &depthwise = stage.steps[1]->filter;
        plan.depthwise_weights = upload_weights(depthwise, setup, setup.constants);
        plan.depthwise_epilogue = upload_epilogue(depthwise, setup.constants);
    }
}

} // namespace

bool prepare_tensor_conv(Stage &stage, int following, Setup &setup, TensorConv &plan)
{
    if (!setup.fused || !describe(stage.step, plan)) {
        return false;
    }
    int fused = fuse_followers(stage.steps, following, plan);
    plan.images = 1;
    if (!choose_tiling(plan, setup.card)) {
        return fused > 0 && prepare_tensor_conv(stage, 0, setup, plan);
    }
    upload(stage, setup, plan);
    stage.step_count += fused;
    stage.tensor_conv = &plan;
    stage.kernel = plan.gathered ? "tensor cores, gathered" : "tensor cores";
    return true;
}

void launch_tensor_conv(const Stage &stage, const Card &card, Batch &batch)
{
    const ncg_step &step = stage.step;
    const ncg_tensor *input = step.inputs[0];
    TensorConv &plan = *stage.tensor_conv;
    bool dense = step.kind == NCG_DENSE;
    plan.input = batch.operand(input, !dense);
    if (!plan.gathered && !plan.input.half) {
        launch_narrowing(input, batch.narrowed, batch);
        plan.input = Operand(*input, {batch.narrowed, true}, false);
    }
    const ncg_tensor *output = stage.steps[stage.step_count - 1]->output;
    plan.output = static_cast<__half *>(batch.operand(output, false).data);
    plan.residual = step.input_count > 1
                        ? static_cast<const __half *>(batch.operand(step.inputs[1], false).data)
                        : nullptr;
    plan.partial_sums = batch.partial_sums;
    plan.arrivals = batch.arrivals;
    plan.images = batch.items *
                  (dense ? ncg_tensor_size(input) / plan.inputs : input->shape.dims[NCG_IMAGES]);
    if (plan.images != plan.planned_images) {
        choose_tiling(plan, card);
    }
    launch_tiles(plan, card, batch);
}

} // namespace ncg::graph

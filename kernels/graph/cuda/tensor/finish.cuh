/* From a finished tile in shared memory to the output: the rest of the epilogue, and the followers.
 *
 * The tile is [cell][plane] in fp16. A thread keeps to one vector of planes, and walks over cells.
 */
#ifndef NCG_KERNELS_GRAPH_CUDA_TENSOR_FINISH_CUH
#define NCG_KERNELS_GRAPH_CUDA_TENSOR_FINISH_CUH

#include "kernels/graph/cuda/tensor/tile.cuh"

namespace ncg::graph
{

/* A clip, or nothing, on pairs of halves. NaN stays NaN. */
struct Clip {
    __half2 least, most;

    __device__ Clip(const ncg_activation &activation, bool wanted = true)
    {
        wanted = wanted && activation.function == NCG_CLIP;
        least = __float2half2_rn(wanted ? activation.alpha : -INFINITY);
        most = __float2half2_rn(wanted ? activation.beta : INFINITY);
    }

    __device__ uint32_t operator()(uint32_t pair) const
    {
        return as_bits(__hmin2_nan(__hmax2_nan(as_halves(pair), least), most));
    }
};

template <typename Function> __device__ uint4 by_pairs(uint4 a, uint4 b, Function function)
{
    auto one = [&](uint32_t x, uint32_t y) {
        return as_bits(function(as_halves(x), as_halves(y)));
    };
    return {one(a.x, b.x), one(a.y, b.y), one(a.z, b.z), one(a.w, b.w)};
}

/* This thread's vector of planes, in the tile and in the layer's tensors. */
template <int PLANES> struct Lanes {
    static constexpr int VECTORS = PLANES / VECTOR, PITCH = 2 * PLANES + VECTOR_BYTES;
    int vector, plane, count, all_planes;

    __device__ Lanes(const TensorConv &p, const Tile &tile)
        : vector(threadIdx.x % VECTORS),
          plane(tile.group * p.outputs + tile.plane + vector * VECTOR),
          count(p.outputs - tile.plane - vector * VECTOR), all_planes(p.outputs * p.groups.value)
    {
    }

    __device__ uint4 &in_tile(int cell) const
    {
        return *shared_at<uint4>(cell * PITCH + vector * VECTOR_BYTES);
    }

    __device__ uint4 load(const __half *tensor, int cell) const
    {
        const __half *from = tensor + cell * all_planes + plane;
        if (all_planes % VECTOR == 0) {
            return *reinterpret_cast<const uint4 *>(from);
        }
        Values<VECTOR> values;
#pragma unroll
        for (int i = 0; i < VECTOR; i++) {
            values.at[i] = i < count ? __half2float(from[i]) : 0;
        }
        return narrow(values);
    }

    __device__ void store(__half *tensor, int cell, uint4 halves) const
    {
        __half *to = tensor + cell * all_planes + plane;
        if (all_planes % VECTOR == 0) {
            *reinterpret_cast<uint4 *>(to) = halves;
            return;
        }
        __half each[VECTOR];
        memcpy(each, &halves, sizeof each);
#pragma unroll
        for (int i = 0; i < VECTOR; i++) {
            if (i < count) {
                to[i] = each[i];
            }
        }
    }
};

/* Adds the residual and clips, then writes the tile out, or with `in_place` back. */
template <int THREADS, int CELLS, int PLANES>
__device__ void add_and_clip(const TensorConv &p, const Lanes<PLANES> &lanes, bool in_place)
{
    constexpr int STRIDE = THREADS / Lanes<PLANES>::VECTORS, AT_ONCE = NCG_MIN(4, CELLS / STRIDE);
    Clip clip(p.epilogue.activation, only_clips(p.epilogue));
#pragma unroll 1
    for (int first = threadIdx.x / lanes.VECTORS; first < CELLS; first += AT_ONCE * STRIDE) {
        int destinations[AT_ONCE];
        uint4 residuals[AT_ONCE];
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
            destinations[i] = shared_at<int>(p.destinations_at)[first + i * STRIDE];
            if (p.residual && destinations[i] != OUTSIDE) {
                residuals[i] = lanes.load(p.residual, destinations[i]);
            }
        }
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
            if (destinations[i] == OUTSIDE) {
                continue;
            }
            uint4 y = lanes.in_tile(first + i * STRIDE);
            if (p.residual) {
                y = by_pairs(y, residuals[i], [&](__half2 a, __half2 b) {
                    return as_halves(clip(as_bits(__hadd2(a, b))));
                });
            }
            if (in_place) {
                lanes.in_tile(first + i * STRIDE) = y;
            } else {
                lanes.store(p.output, destinations[i], y);
            }
        }
    }
}

/* The same for any other activation, and the last scaling. */
template <int THREADS, int CELLS, int PLANES>
__device__ void activate(const TensorConv &p, const Lanes<PLANES> &lanes, bool in_place)
{
    const ncg_epilogue &e = p.epilogue;
    Values<VECTOR> slopes, scales, biases;
#pragma unroll
    for (int i = 0; i < VECTOR; i++) {
        slopes.at[i] = e.slopes ? e.slopes[lanes.plane + i] : e.activation.alpha;
        scales.at[i] = e.last_scale ? e.last_scale[lanes.plane + i] : 1;
        biases.at[i] = e.last_scale ? e.last_bias[lanes.plane + i] : 0;
    }
#pragma unroll 1
    for (int cell = threadIdx.x / lanes.VECTORS; cell < CELLS; cell += THREADS / lanes.VECTORS) {
        int destination = shared_at<int>(p.destinations_at)[cell];
        if (destination == OUTSIDE) {
            continue;
        }
        Values<VECTOR> y = widen(lanes.in_tile(cell));
        auto apply = [&](ncg_function function) {
#pragma unroll
            for (int i = 0; i < VECTOR; i++) {
                float z = ncg_activate({function, slopes.at[i], e.activation.beta}, y.at[i]);
                y.at[i] = fmaf(z, scales.at[i], biases.at[i]);
            }
        };
        /* The usual ones get loops of their own, without a choice for each value. */
        switch (e.activation.function) {
        case NCG_CLIP:
            apply(NCG_CLIP);
            break;
        case NCG_LEAKY:
            apply(NCG_LEAKY);
            break;
        case NCG_TANH:
            apply(NCG_TANH);
            break;
        default:
            apply(e.activation.function);
        }
        if (in_place) {
            lanes.in_tile(cell) = narrow(y);
        } else {
            lanes.store(p.output, destination, narrow(y));
        }
    }
}

/* One of a tile's results: its place in the layer, and the tile's cell where its window begins. */
struct Result {
    int image, row, column, corner;

    __device__ Result(const TensorConv &p, const Tile &tile, int number) : image(number)
    {
        column = p.columns.results.split(image);
        row = p.rows.results.split(image);
        corner =
            (image * p.rows.cells.value + row * p.rows.follower_stride) * p.columns.cells.value +
            column * p.columns.follower_stride;
        image += tile.image;
        row += tile.result_row;
        column += tile.result_column;
    }

    __device__ bool exists(const TensorConv &p) const
    {
        return image < p.images && row < p.rows.result_length && column < p.columns.result_length;
    }

    __device__ int number(const TensorConv &p) const
    {
        return (image * p.rows.result_length + row) * p.columns.result_length + column;
    }
};

__device__ inline int result_count(const TensorConv &p)
{
    return p.tile_images * p.rows.results.value * p.columns.results.value;
}

template <int THREADS, int PLANES>
__device__ void pool(const TensorConv &p, const Tile &tile, const Lanes<PLANES> &lanes)
{
    for (int n = threadIdx.x / lanes.VECTORS; n < result_count(p); n += THREADS / lanes.VECTORS) {
        Result result(p, tile, n);
        if (!result.exists(p)) {
            continue;
        }
        /* The part of the window that is inside the picture. */
        int top = first_cell(p.rows, result.row), left = first_cell(p.columns, result.column);
        int rows = min(p.rows.follower_size, p.rows.length - top) - max(0, -top);
        int columns = min(p.columns.follower_size, p.columns.length - left) - max(0, -left);
        int corner = result.corner + max(0, -top) * p.columns.cells.value + max(0, -left);
        auto for_each = [&](auto visit) {
#pragma unroll 1
            for (int i = 0; i < rows; i++) {
#pragma unroll 1
                for (int j = 0; j < columns; j++) {
                    visit(lanes.in_tile(corner + i * p.columns.cells.value + j));
                }
            }
        };
        uint4 y = lanes.in_tile(corner);
        auto take_larger = [&](uint4 x) {
            y = by_pairs(y, x, [](__half2 a, __half2 b) { return __hmax2_nan(a, b); });
        };
        if (p.follower == Follower::MEAN) {
            Values<VECTOR> mean = {};
            float share = quick_reciprocal(rows * columns);
            for_each([&](uint4 x) {
                Values<VECTOR> values = widen(x);
#pragma unroll
                for (int k = 0; k < VECTOR; k++) {
                    mean.at[k] = fmaf(values.at[k], share, mean.at[k]);
                }
            });
            y = narrow(mean);
        } else if (rows <= 3 && columns <= 3) {
#pragma unroll
            for (int k = 1; k < 9; k++) {
                if (k / 3 < rows && k % 3 < columns) {
                    take_larger(lanes.in_tile(corner + k / 3 * p.columns.cells.value + k % 3));
                }
            }
        } else {
            for_each(take_larger);
        }
        lanes.store(p.output, result.number(p), y);
    }
}

/* A 3 × 3 depthwise convolution. A thread makes 2 × 2 cells of four planes from 4 × 4 of the
 * tile's, which are zero outside the picture. */
template <int THREADS, int PLANES> __device__ void depthwise(const TensorConv &p, const Tile &tile)
{
    constexpr int QUARTETS = PLANES / 4, PITCH = Lanes<PLANES>::PITCH;
    int within = threadIdx.x % QUARTETS * 4;
    int plane = tile.group * p.outputs + tile.plane + within;
    int planes = p.outputs * p.groups.value;
    if (tile.plane + within >= p.outputs) {
        return;
    }
    float4 weights[9];
#pragma unroll
    for (int tap = 0; tap < 9; tap++) {
        weights[tap] =
            *reinterpret_cast<const float4 *>(p.depthwise_weights + tap * planes + plane);
    }
    Clip clip(p.depthwise_epilogue.activation);
#pragma unroll 1
    for (int n = threadIdx.x / QUARTETS; n < result_count(p); n += THREADS / QUARTETS) {
        Result result(p, tile, n);
        if (!result.exists(p)) {
            continue;
        }
        float4 bias = *reinterpret_cast<const float4 *>(p.depthwise_epilogue.bias + plane);
        float4 sums[4] = {bias, bias, bias, bias};
#pragma unroll
        for (int k = 0; k < 16; k++) {
            int cell = result.corner + k / 4 * p.columns.cells.value;
            uint2 x = *shared_at<uint2>(cell * PITCH + 2 * within + k % 4 * PITCH);
            float2 low = __half22float2(as_halves(x.x)), high = __half22float2(as_halves(x.y));
#pragma unroll
            for (int s = 0; s < 4; s++) {
                int i = k / 4 - s / 2, j = k % 4 - s % 2;
                if (i >= 0 && i < 3 && j >= 0 && j < 3) {
                    float4 w = weights[3 * i + j];
                    sums[s] = {fmaf(w.x, low.x, sums[s].x), fmaf(w.y, low.y, sums[s].y),
                               fmaf(w.z, high.x, sums[s].z), fmaf(w.w, high.y, sums[s].w)};
                }
            }
        }
        uint2 y[4];
#pragma unroll
        for (int s = 0; s < 4; s++) {
            y[s] = {pack(sums[s].x, sums[s].y), pack(sums[s].z, sums[s].w)};
        }
        auto store = [&](int cell, uint2 halves) {
            *reinterpret_cast<uint2 *>(p.output + cell * planes + plane) = {clip(halves.x),
                                                                            clip(halves.y)};
        };
        if (p.follower == Follower::DEPTHWISE_LARGEST) {
#pragma unroll
            for (int s = 1; s < 4; s++) {
                y[0] = {as_bits(__hmax2_nan(as_halves(y[0].x), as_halves(y[s].x))),
                        as_bits(__hmax2_nan(as_halves(y[0].y), as_halves(y[s].y)))};
            }
            store(result.number(p), y[0]);
            continue;
        }
#pragma unroll
        for (int s = 0; s < 4; s++) {
            int row = 2 * result.row + s / 2, column = 2 * result.column + s % 2;
            if (row < p.rows.length && column < p.columns.length) {
                store((result.image * p.rows.length + row) * p.columns.length + column, y[s]);
            }
        }
    }
}

/* The whole block calls this, once the tile is complete. */
template <int THREADS, int CELLS, int PLANES>
__device__ void finish_tile(const TensorConv &p, const Tile &tile)
{
    Lanes<PLANES> lanes(p, tile);
    bool followed = p.follower != Follower::NONE;
    bool simple = only_clips(p.epilogue);
    if (lanes.count > 0 && (p.residual || (simple && !followed))) {
        add_and_clip<THREADS, CELLS>(p, lanes, followed || !simple);
    }
    if (lanes.count > 0 && !simple) {
        activate<THREADS, CELLS>(p, lanes, followed);
    }
    if (followed && (p.residual || !simple)) {
        __syncthreads();
    }
    if (p.follower >= Follower::DEPTHWISE) {
        depthwise<THREADS, PLANES>(p, tile);
    } else if (followed && lanes.count > 0) {
        pool<THREADS>(p, tile, lanes);
    }
}

} // namespace ncg::graph
#endif

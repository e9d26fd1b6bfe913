/* The mapping that Poli and Saito published: the host launches one kernel for each stage, a
 * block computes a cell-plane, and a thread a connection. A block is as wide as the S-cells'
 * window, and takes as many cells at a time as it is high. Every cell is computed, needed or
 * not.
 *
 * Each layer is an fp32 array of [face][plane][row][column]. */
#include "kernels/neocognitron/cuda/crop.cuh"
#include "kernels/neocognitron/cuda/layered.cuh"

namespace ncg
{

constexpr int MAX_THREADS = 1024;

struct Stage {
    ncg_layer filter, pool;
    const float *c;
    int input_planes, input_side;
    const float *x;
    float *v, *s, *u; /* NULL past the target */
};

/* Adds up `term` over the connections of this thread's cell. */
__device__ static float2 sum_connections(float2 term)
{
    __shared__ float2 terms[MAX_THREADS];
    float2 *cell = terms + threadIdx.y * blockDim.x;
    __syncthreads();
    cell[threadIdx.x] = term;
    for (int count = blockDim.x; count > 1; count = (count + 1) / 2) {
        __syncthreads();
        int other = threadIdx.x + (count + 1) / 2;
        if (other < count) {
            term = {term.x + cell[other].x, term.y + cell[other].y};
            cell[threadIdx.x] = term;
        }
    }
    return term; /* whole in the cell's first thread */
}

/* This thread's connection of an S-cell, through all the input planes: Σ a·x and Σ c·x². */
__device__ static float2 connection_terms(const Stage &stage, int cell)
{
    const ncg_layer &filter = stage.filter;
    int side = stage.input_side;
    int row = filter.start[cell / filter.side] + threadIdx.x / filter.window;
    int column = filter.start[cell % filter.side] + threadIdx.x % filter.window;
    if (!inside(row, column, side)) {
        return {0, 0};
    }
    const float *x = stage.x + ((size_t)blockIdx.y * stage.input_planes * side + row) * side;
    const float *a = filter.filter.a + (size_t)blockIdx.x * stage.input_planes * blockDim.x;
    float2 sums = {0, 0};
    for (int plane = 0; plane < stage.input_planes; plane++) {
        float value = x[plane * side * side + column];
        sums.x += a[plane * blockDim.x + threadIdx.x] * value;
        sums.y += value * value;
    }
    return {sums.x, stage.c[threadIdx.x] * sums.y};
}

/* The same for a C-cell. Where its window is the wider, a thread takes several connections. */
__device__ static float pool_terms(const Stage &stage, const float *s, int cell)
{
    const ncg_layer &pool = stage.pool;
    float sum = 0;
    for (int k = threadIdx.x; k < pool.window * pool.window; k += blockDim.x) {
        int row = pool.start[cell / pool.side] + k / pool.window;
        int column = pool.start[cell % pool.side] + k % pool.window;
        if (inside(row, column, stage.filter.side)) {
            sum += pool_term(pool, cell / pool.side, cell % pool.side, k / pool.window,
                             k % pool.window, s[row * stage.filter.side + column]);
        }
    }
    return sum;
}

/* The grid is planes by faces. */
__global__ static void __launch_bounds__(MAX_THREADS)
    stage_kernel(const __grid_constant__ Stage stage)
{
    __shared__ float s[AREA];
    size_t plane = (size_t)blockIdx.y * gridDim.x + blockIdx.x; /* counted through all the faces */
    int area = stage.filter.side * stage.filter.side;
    for (int cell = threadIdx.y; cell - (int)threadIdx.y < area; cell += blockDim.y) {
        float2 sums = sum_connections(cell < area ? connection_terms(stage, cell) : float2{0, 0});
        if (threadIdx.x == 0 && cell < area) {
            float v = sqrtf(sums.y);
            s[cell] = cell_s(stage.filter.filter, blockIdx.x, sums.x, v);
            if (blockIdx.x == 0) {
                stage.v[(size_t)blockIdx.y * area + cell] = v;
            }
            if (stage.s) {
                stage.s[plane * area + cell] = s[cell];
            }
        }
    }
    __syncthreads();
    area = stage.u ? stage.pool.side * stage.pool.side : 0;
    for (int cell = threadIdx.y; cell - (int)threadIdx.y < area; cell += blockDim.y) {
        float2 sums = sum_connections({cell < area ? pool_terms(stage, s, cell) : 0, 0});
        if (threadIdx.x == 0 && cell < area) {
            stage.u[plane * area + cell] = cell_c(stage.pool.pool, sums.x);
        }
    }
}

/* The chapter's Table 12, as far as a block allows. Further stages are like its third. */
static dim3 block_shape(const ncg_layer &filter)
{
    int connections = filter.window * filter.window;
    int cells = filter.stage == 1 ? 5 : filter.stage == 2 ? 4 : 10;
    return dim3(connections, min(cells, MAX_THREADS / connections));
}

neocog_status published_route_supports(const ncg_plan *plan, ncg_error *error)
{
    for (int i = 0; i < plan->layer_count; i++) {
        const ncg_layer &layer = plan->layers[i];
        if (layer.kind == NCG_LAYER_CONTRAST || ncg_layer_is_linear(&layer)) {
            return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED,
                            "cuda-chapter maps only stages of V-, S- and C-cells, and this network "
                            "has a %s layer; use the cuda back end",
                            ncg_layer_is_linear(&layer) ? "mix" : "contrast");
        }
        if (layer.kind == NCG_LAYER_FILTER && layer.window * layer.window > MAX_THREADS) {
            return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED,
                            "cuda-chapter gives each connection a thread, and stage %d's window of "
                            "%d×%d is more than a block's %d; use the cuda back end",
                            layer.stage, layer.window, layer.window, MAX_THREADS);
        }
    }
    return NEOCOG_OK;
}

class PublishedRoute : public LayeredRoute
{
  public:
    using LayeredRoute::LayeredRoute;

    const char *name() const override
    {
        return "one fp32 kernel a stage, a block a plane, a thread a connection";
    }

    void enqueue(const Batch &batch) const override
    {
        int last = last_layer(batch.layer);
        launch_input(batch);
        for (int v = 1; v <= last; v += 3) {
            const ncg_layer &filter = layers[v + 1];
            const ncg_layer &input = layers[filter.input];
            Stage stage = {filter,
                           layers[v + 2],
                           layers[v].inhibition.c,
                           input.planes,
                           input.side,
                           cells[filter.input],
                           cells[v],
                           v + 1 <= last ? cells[v + 1] : nullptr,
                           v + 2 <= last ? cells[v + 2] : nullptr};
            Launch{dim3(filter.planes, batch.count), block_shape(filter), 0,
                   batch.stream}(stage_kernel, stage);
            batch.mark(cost_index(filter));
        }
        if (batch.layer == NCG_TO_SCORES) {
            launch_readout(batch);
        }
    }

    void describe_blocks(neocog_stage_cost *costs) const override
    {
        for (int i = 2; i < setting.plan->layer_count; i += 3) {
            neocog_stage_cost &cost = costs[cost_index(layers[i])];
            cost.block_x = (int)block_shape(layers[i]).x;
            cost.block_y = (int)block_shape(layers[i]).y;
            cost.blocks = layers[i].planes;
        }
    }
};

Route *new_published_route(const Setting &setting)
{
    return new_route<PublishedRoute>(setting);
}

} // namespace ncg

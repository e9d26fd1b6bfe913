/* Kohonen's map on the GPU. The rows go up once, and the weights come back at the end. A winner is
 * found as the least of 64-bit keys, which have a score above a unit's number. */
#include "kernels/classic/cuda/pairs.cuh"
#include "kernels/classic/cuda/workspace.cuh"
#include "kernels/classic/som.h"

namespace ncg::som
{

using Key = unsigned long long;
constexpr int THREADS = 256;

template <int width> __device__ Key least_of_lanes(Key key)
{
#pragma unroll
    for (int distance = width / 2; distance > 0; distance /= 2) {
        key = min(key, __shfl_xor_sync(ALL_LANES, key, distance));
    }
    return key;
}

__device__ size_t thread_number()
{
    return (size_t)blockIdx.x * blockDim.x + threadIdx.x;
}

/* In all these kernels, the job's arrays are on the GPU. */
__global__ void find_biases(ncg_som_job job, float *biases)
{
    if (size_t unit = thread_number(); unit < (size_t)job.width * job.height) {
        biases[unit] = ncg_som_bias(job.weights + unit * job.columns, job.columns);
    }
}

/* Rows against units. `except` is NULL, or has for each row a unit that may not win. */
__global__ void __launch_bounds__(THREADS)
    compete(Pairs<float> pairs, const float *biases, const int32_t *except, Key *keys)
{
    int row = pairs.first_i(), unit = pairs.first_j();
    float scores[4][4];
#pragma unroll
    for (int n = 0; n < 16; n++) {
        scores[n / 4][n % 4] = unit + n % 4 < pairs.b_count ? biases[unit + n % 4] : -INFINITY;
    }
    pairs.add_to(scores, [](float x, float w, float sum) { return fmaf(x, w, sum); });
#pragma unroll
    for (int i = 0; i < 4; i++) {
        bool exists = row + i < pairs.a_count;
        int barred = except && exists ? except[row + i] : -1;
        Key best = ~0ULL;
#pragma unroll
        for (int j = 0; j < 4; j++) {
            /* These bits fall as the score rises. */
            uint32_t bits = __float_as_uint(scores[i][j]);
            bits = scores[i][j] < 0 ? bits : ~bits & 0x7fffffffU;
            best = unit + j == barred ? best : min(best, (Key)bits << 32 | (uint32_t)(unit + j));
        }
        best = least_of_lanes<16>(best);
        if (exists && threadIdx.x % 16 == 0) {
            atomicMin(&keys[row + i], best);
        }
    }
}

__global__ void read_keys(const Key *keys, size_t count, int32_t *units)
{
    if (size_t row = thread_number(); row < count) {
        units[row] = (int32_t)keys[row];
    }
}

/* A warp for each row. A unit has the sum of the rows that it won, and then their number. */
__global__ void add_rows(ncg_som_job job, double *sums)
{
    size_t row = thread_number() / WARP;
    for (int k = threadIdx.x % WARP; row < job.count && k <= job.columns; k += WARP) {
        atomicAdd(&sums[(size_t)job.winners[row] * (job.columns + 1) + k],
                  k < job.columns ? ncg_som_term(job.rows[row * job.columns + k], job.count) : 1);
    }
}

/* Along the side whose neighbours lie `stride` apart. */
__global__ void blur(const double *from, size_t all, size_t stride, int length, const float *reach,
                     double *to)
{
    if (size_t i = thread_number(); i < all) {
        int place = (int)(i / stride % length);
        to[i] = ncg_som_blur(from + i - place * stride, stride, length, place, reach);
    }
}

__global__ void divide(ncg_som_job job, const double *sums)
{
    size_t i = thread_number(), unit = i / job.columns;
    const double *sum = sums + unit * (job.columns + 1);
    if (unit < (size_t)job.width * job.height && sum[job.columns] > 0) {
        job.weights[i] = (float)(sum[i % job.columns] / sum[job.columns]);
    }
}

/* The least key of all blocks, which must be running together. Each posts its own on a board, with
 * the step in its low 12 bits, and waits until all have. Steps take turns between two boards. */
__device__ Key least_of_blocks(Key key, uint64_t step, volatile Key *boards)
{
    volatile Key *board = boards + step % 2 * gridDim.x;
    Key stamp = (step + 1) & 0xfff;
    key = least_of_lanes<WARP>(key) | stamp;
    if (threadIdx.x == 0) {
        board[blockIdx.x] = key;
    }
    for (;;) {
        bool complete = true;
        Key least = key;
#pragma unroll 4
        for (int block = threadIdx.x; block < gridDim.x; block += WARP) {
            Key posted = board[block];
            complete &= (posted & 0xfff) == stamp;
            least = min(least, posted);
        }
        if (__all_sync(ALL_LANES, complete)) {
            return least_of_lanes<WARP>(least);
        }
    }
}

/* A stage of online learning. A block is a warp, and a thread has the same few units throughout.
 * Their weights lie as [turn][k][lane] in shared memory, or in `spill` if they do not fit there. */
__global__ void __launch_bounds__(WARP)
    learn_online(ncg_som_job job, int stage, size_t block_floats, float *spill, Key *boards)
{
    extern __shared__ float near[];
    float *mine = (spill ? spill + blockIdx.x * block_floats : near) + threadIdx.x;
    auto for_my_units = [&](auto work) {
        float *w = mine;
        for (int unit = (int)thread_number(); unit < job.width * job.height;
             unit += gridDim.x * WARP, w += job.columns * WARP) {
            work(unit, w);
        }
    };
    for_my_units([&](int unit, float *w) {
        for (int k = 0; k < job.columns; k++) {
            w[k * WARP] = job.weights[(size_t)unit * job.columns + k];
        }
    });
    const float *reach = job.reach + (size_t)stage * NCG_SOM_MAX_SIDE;
    float rate = job.rates[stage];
    const float *next = ncg_som_drawn(&job, stage * job.steps);
    for (uint64_t step = stage * job.steps; step < (stage + 1) * job.steps; step++) {
        const float *x = next;
        next = ncg_som_drawn(&job, step + 1);
        prefetch(next, job.columns);
        Key best = ~0ULL << 12;
        for_my_units([&](int unit, const float *w) {
            float square = 0;
#pragma unroll 16
            for (int k = 0; k < job.columns; k++) {
                float apart = __ldg(x + k) - w[k * WARP];
                square = fmaf(apart, apart, square);
            }
            best = min(best, (Key)__float_as_uint(square) << 32 | (Key)unit << 12);
        });
        int winner = (int)((uint32_t)least_of_blocks(best, step, boards) >> 12);
        for_my_units([&](int unit, float *w) {
            float pull = ncg_som_pull(reach, rate, unit % job.width - winner % job.width,
                                      unit / job.width - winner / job.width);
            int end = pull > 0 ? job.columns : 0;
#pragma unroll 16
            for (int k = 0; k < end; k++) {
                w[k * WARP] = fmaf(pull, __ldg(x + k) - w[k * WARP], w[k * WARP]);
            }
        });
    }
    for_my_units([&](int unit, const float *w) {
        for (int k = 0; k < job.columns; k++) {
            job.weights[(size_t)unit * job.columns + k] = w[k * WARP];
        }
    });
}

struct Engine {
    Workspace gpu;
    ncg_som_job job; /* with its arrays on the GPU */
    size_t units;
    float *biases;
    Key *keys;

    Launch each(size_t count) const
    {
        return {dim3((unsigned)divide_up<size_t>(count, THREADS)), THREADS, 0, gpu.stream};
    }

    void find_winners(const int32_t *except, int32_t *winners)
    {
        Pairs<float> pairs = {job.rows, job.weights, (int)job.count, (int)units, job.columns};
        gpu.note(cudaMemsetAsync(keys, 0xff, job.count * sizeof *keys, gpu.stream));
        each(units)(find_biases, job, biases);
        Launch{pairs.grid(), THREADS, 0, gpu.stream}(compete, pairs, biases, except, keys);
        each(job.count)(read_keys, keys, job.count, winners);
    }

    neocog_status end_stage(int stage, ncg_error *error)
    {
        NCG_TRY(gpu.wait("learn the map", error));
        return ncg_classic_report(job.progress, (size_t)stage + 1, job.stages);
    }

    neocog_status run_batch(ncg_error *error)
    {
        size_t depth = job.columns + 1, all = units * depth;
        double *sums = gpu.take<double>(2 * all);
        for (int stage = 0; gpu.ok() && stage < job.stages; stage++) {
            const float *reach = job.reach + (size_t)stage * NCG_SOM_MAX_SIDE;
            find_winners(nullptr, job.winners);
            gpu.note(cudaMemsetAsync(sums, 0, all * sizeof *sums, gpu.stream));
            each(job.count * WARP)(add_rows, job, sums);
            each(all)(blur, sums, all, depth * job.width, job.height, reach, sums + all);
            each(all)(blur, sums + all, all, depth, job.width, reach, sums);
            each(units * job.columns)(divide, job, sums);
            NCG_TRY(end_stage(stage, error));
        }
        return NEOCOG_OK;
    }

    neocog_status run_online(int device, ncg_error *error)
    {
        int multiprocessors = 1, room = 0;
        gpu.note(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
        gpu.note(cudaDeviceGetAttribute(&room, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
        gpu.note(allow_shared(learn_online, room));
        int blocks = NCG_MIN(divide_up((int)units, WARP), multiprocessors);
        size_t floats = divide_up<size_t>(units, blocks * WARP) * WARP * job.columns;
        bool fits = floats * sizeof(float) <= (size_t)room;
        float *spill = fits ? nullptr : gpu.take<float>(blocks * floats);
        Key *boards = gpu.take<Key>(2 * blocks);
        for (int stage = 0; gpu.ok() && stage < job.stages; stage++) {
            void *arguments[] = {&job, &stage, &floats, &spill, &boards};
            gpu.note(cudaLaunchCooperativeKernel((void *)learn_online, blocks, WARP, arguments,
                                                 fits ? floats * sizeof(float) : 0, gpu.stream));
            NCG_TRY(end_stage(stage, error));
        }
        return NEOCOG_OK;
    }
};

static neocog_status run(const ncg_som_job *given, const ncg_settings *settings, ncg_error *error)
{
    Engine self;
    Workspace &gpu = self.gpu;
    NCG_TRY(gpu.open(settings->device, error));
    ncg_som_job &job = self.job = *given;
    self.units = (size_t)job.width * job.height;
    job.rows = gpu.upload(job.rows, job.count * job.columns);
    job.weights = gpu.upload(job.weights, self.units * job.columns);
    job.reach = gpu.upload(job.reach, (size_t)job.stages * NCG_SOM_MAX_SIDE);
    job.rates = job.rates ? gpu.upload(job.rates, job.stages) : nullptr;
    job.winners = gpu.take<int32_t>(2 * job.count);
    self.biases = gpu.take<float>(self.units);
    self.keys = gpu.take<Key>(job.count);
    NCG_TRY(job.rates ? self.run_online(settings->device, error) : self.run_batch(error));
    NCG_TRY(gpu.wait("hold the rows and the map", error));
    self.find_winners(nullptr, job.winners);
    if (given->runners_up) {
        self.find_winners(job.winners, job.winners + job.count);
        gpu.copy(given->runners_up, job.winners + job.count, job.count);
    }
    gpu.copy(given->winners, job.winners, job.count);
    gpu.copy(given->weights, job.weights, job.stages > 0 ? self.units * job.columns : 0);
    return gpu.wait("find the rows' units", error);
}

} // namespace ncg::som

const ncg_som_backend ncg_som_cuda = {ncg::som::run};

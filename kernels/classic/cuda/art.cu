/* Fuzzy ART on the GPU. The whole GPU finds the overlaps of a window of rows with all the
 * categories, which is nearly all of the work. To recall, a block for each row then picks the best.
 *
 * To learn, the rows must take turns. Weights only fall, so a category that matches no row of the
 * window now never will, and the few others are listed as candidates. One block goes through the
 * rows, and when a row changes a category, finds only that one's overlaps again. */
#include "kernels/classic/art.h"
#include "kernels/classic/cuda/pairs.cuh"
#include "kernels/classic/cuda/workspace.cuh"

namespace ncg::art
{

constexpr int THREADS = 256, TURN_THREADS = 1024, LEARNED_ROWS = 128;
constexpr size_t RECALLED_OVERLAPS = 8 << 20;

struct Counts {
    int candidates, categories;
};

struct Window {
    size_t first_row;
    int rows, categories, depth, capacity;
    int32_t *x;        /* [rows][depth] */
    int32_t *weights;  /* [capacity][depth] */
    int32_t *sizes;    /* their |w| */
    int32_t *overlaps; /* [rows][capacity] */

    /* To learn. */
    int32_t *candidates; /* in any order */
    int32_t *listed_for; /* for each category, the last window's first row, from 1 */
    Counts *counts;
};

/* A block for each row. In all these kernels, the job's arrays are on the GPU. */
__global__ void code_rows(ncg_art_job job, Window in)
{
    int32_t *x = in.x + (size_t)blockIdx.x * in.depth;
    for (int k = threadIdx.x; k < job.columns; k += blockDim.x) {
        x[k] = ncg_art_code(&job, in.first_row + blockIdx.x, k);
        x[job.columns + k] = job.one - x[k];
    }
}

/* A warp for each category. */
__global__ void find_sizes(Window in)
{
    int32_t size = 0;
    for (int k = threadIdx.x; k < in.depth; k += WARP) {
        size += in.weights[(size_t)blockIdx.x * in.depth + k];
    }
    in.sizes[blockIdx.x] = sum_lanes(size);
}

__global__ void __launch_bounds__(THREADS)
    find_overlaps(ncg_art_job job, Window in, Pairs<int32_t> pairs)
{
    int32_t sums[4][4] = {};
    pairs.add_to(sums, [](int32_t x, int32_t w, int32_t sum) { return sum + min(x, w); });
    int32_t stamp = (int32_t)in.first_row + 1;
#pragma unroll
    for (int j = 0; j < 4; j++) {
        int category = pairs.first_j() + j;
        bool matches = false;
#pragma unroll
        for (int i = 0; i < 4; i++) {
            if (int row = pairs.first_i() + i; row < in.rows && category < in.categories) {
                in.overlaps[(size_t)row * in.capacity + category] = sums[i][j];
                matches |= sums[i][j] >= job.vigilance;
            }
        }
        if (job.learn && matches && atomicExch(&in.listed_for[category], stamp) != stamp) {
            in.candidates[atomicAdd(&in.counts->candidates, 1)] = category;
        }
    }
}

/* A row's best of `count` categories, which are the candidates when learning. The whole block calls
 * this, and must meet at a barrier before it does so again. */
__device__ ncg_art_best choose(const ncg_art_job &job, const Window &in, int row, int count)
{
    __shared__ ncg_art_best bests[THREADS / WARP];
    int warps = min(divide_up(count, WARP), THREADS / WARP), warp = threadIdx.x / WARP;
    ncg_art_best best = {-1, -1};
    if (warp < warps) {
#pragma unroll 4
        for (int i = threadIdx.x; i < count; i += THREADS) {
            int category = job.learn ? in.candidates[i] : i;
            int32_t overlap = in.overlaps[(size_t)row * in.capacity + category];
            int32_t size = in.sizes[category];
            if (!job.learn || overlap >= job.vigilance) {
                ncg_art_offer(&best, overlap / ncg_art_divisor(size, job.one), category);
            }
        }
        for (int distance = WARP / 2; distance > 0; distance /= 2) {
            ncg_art_offer(&best, __shfl_xor_sync(ALL_LANES, best.choice, distance),
                          __shfl_xor_sync(ALL_LANES, best.category, distance));
        }
        if (threadIdx.x % WARP == 0) {
            bests[warp] = best;
        }
    }
    __syncthreads();
    for (int other = 0; other < warps; other++) {
        ncg_art_offer(&best, bests[other].choice, bests[other].category);
    }
    return best;
}

__global__ void __launch_bounds__(THREADS) recall_rows(ncg_art_job job, Window in)
{
    ncg_art_best best = choose(job, in, blockIdx.x, in.categories);
    if (threadIdx.x == 0) {
        job.labels[in.first_row + blockIdx.x] = best.category;
    }
}

/* A changed category against the row that changed it, which gives |w|, and against those after it.
 * Half a warp has a row. */
__device__ void overlap_again(const Window &in, int category, int changer)
{
    constexpr int HALF = WARP / 2;
    const int2 *w = reinterpret_cast<const int2 *>(in.weights + (size_t)category * in.depth);
    for (int pair = changer + threadIdx.x / WARP * 2; pair < in.rows; pair += TURN_THREADS / HALF) {
        int row = min(pair + (int)threadIdx.x / HALF % 2, in.rows - 1);
        const int2 *x = reinterpret_cast<const int2 *>(in.x + (size_t)row * in.depth);
        int32_t overlap = 0;
#pragma unroll 4
        for (int k = threadIdx.x % HALF; k < in.depth / 2; k += HALF) {
            int2 a = x[k], b = w[k];
            overlap += min(a.x, b.x) + min(a.y, b.y);
        }
        overlap = sum_lanes<HALF>(overlap);
        if (threadIdx.x % HALF == 0) {
            (row == changer ? in.sizes : in.overlaps + (size_t)row * in.capacity)[category] =
                overlap;
        }
    }
}

__global__ void __launch_bounds__(TURN_THREADS) take_turns(ncg_art_job job, Window in)
{
    Counts counts = {in.counts->candidates, in.categories};
    for (int row = 0; row < in.rows; row++) {
        ncg_art_best best = choose(job, in, row, counts.candidates);
        bool fresh = best.choice < 0;
        int category = fresh ? counts.categories : best.category;
        int32_t *w = in.weights + (size_t)category * in.depth;
        for (int k = threadIdx.x; k < in.depth; k += TURN_THREADS) {
            w[k] = min(fresh ? job.one : w[k], in.x[(size_t)row * in.depth + k]);
        }
        if (threadIdx.x == 0) {
            job.labels[in.first_row + row] = category;
            if (fresh) {
                in.candidates[counts.candidates] = category;
            }
        }
        counts = {counts.candidates + fresh, counts.categories + fresh};
        __syncthreads();
        overlap_again(in, category, row);
        __syncthreads();
    }
    if (threadIdx.x == 0) {
        *in.counts = {0, counts.categories};
    }
}

struct Engine {
    Workspace gpu;
    ncg_art_job job; /* with its arrays on the GPU */
    Window in = {};

    Launch launch(dim3 blocks, int threads) const
    {
        return {blocks, dim3(threads), 0, gpu.stream};
    }

    /* The old arrays stay until the end. Together they are smaller than the new ones. */
    neocog_status make_room(size_t capacity, size_t rows, ncg_error *error)
    {
        const int32_t *old_weights = in.weights;
        in.capacity = (int)capacity;
        in.x = gpu.take<int32_t>(rows * in.depth + capacity * (in.depth + 3 + rows));
        NCG_TRY(gpu.wait("hold the rows and the categories", error));
        in.weights = in.x + rows * in.depth;
        in.sizes = in.weights + capacity * in.depth;
        in.candidates = in.sizes + capacity;
        in.listed_for = in.candidates + capacity;
        in.overlaps = in.listed_for + capacity;
        if (in.categories > 0) {
            gpu.copy(in.weights, old_weights, (size_t)in.categories * in.depth);
            launch(in.categories, WARP)(find_sizes, in);
        }
        return NEOCOG_OK;
    }

    void begin_window(size_t most_rows)
    {
        in.rows = (int)NCG_MIN(job.count - in.first_row, most_rows);
        launch(in.rows, 2 * WARP)(code_rows, job, in);
        Pairs<int32_t> pairs = {in.x, in.weights, in.rows, in.categories, in.depth};
        if (in.categories > 0) {
            launch(pairs.grid(), THREADS)(find_overlaps, job, in, pairs);
        }
    }

    neocog_status learn(ncg_error *error)
    {
        in.counts = gpu.take<Counts>(1);
        while (in.first_row < job.count && (size_t)in.categories <= job.most_categories) {
            if (in.categories + LEARNED_ROWS > in.capacity) {
                NCG_TRY(make_room(2 * (in.categories + LEARNED_ROWS), LEARNED_ROWS, error));
            }
            begin_window(LEARNED_ROWS);
            launch(1, TURN_THREADS)(take_turns, job, in);
            gpu.copy(&in.categories, &in.counts->categories, 1);
            NCG_TRY(gpu.wait("learn the categories", error));
            in.first_row += in.rows;
            NCG_TRY(ncg_classic_report(job.progress, in.first_row, job.count));
        }
        size_t numbers = (size_t)in.categories * in.depth;
        void *weights = ncg_buffer_reserve(job.weights, numbers * sizeof(int32_t));
        if (!weights) {
            return ncg_fail_memory(error);
        }
        gpu.copy(static_cast<int32_t *>(weights), in.weights, numbers);
        job.weights->size = numbers * sizeof(int32_t);
        return NEOCOG_OK;
    }

    neocog_status recall(ncg_error *error)
    {
        in.categories = (int)ncg_art_categories(&job);
        in.weights = reinterpret_cast<int32_t *>(job.weights->data);
        size_t rows = round_up<size_t>(RECALLED_OVERLAPS / (in.categories + in.depth) + 1, 64);
        rows = NCG_MIN(rows, job.count);
        NCG_TRY(make_room(in.categories, rows, error));
        for (; in.first_row < job.count; in.first_row += in.rows) {
            begin_window(rows);
            launch(in.rows, THREADS)(recall_rows, job, in);
        }
        return NEOCOG_OK;
    }
};

static neocog_status run(const ncg_art_job *given, const ncg_settings *settings, ncg_error *error)
{
    Engine self;
    Workspace &gpu = self.gpu;
    NCG_TRY(gpu.open(settings->device, error));
    ncg_art_job &job = self.job = *given;
    self.in.depth = 2 * job.columns;
    job.rows = gpu.upload(job.rows, job.count * job.columns);
    job.least = gpu.upload(job.least, job.columns);
    job.scale = gpu.upload(job.scale, job.columns);
    job.labels = gpu.take<int32_t>(job.count);
    NCG_TRY(job.learn ? self.learn(error) : self.recall(error));
    gpu.copy(given->labels, job.labels, job.count);
    return gpu.wait("find the rows' categories", error);
}

} // namespace ncg::art

const ncg_art_backend ncg_art_cuda = {ncg::art::run};

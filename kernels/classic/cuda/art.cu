/* Fuzzy ART on the GPU. Each row changes what the next one sees, but seldom what it chooses. So a
 * window of rows is learned at once, by guessing their categories and correcting the guesses:
 *
 *   1. Each row makes the version of its guessed category that it would leave behind.
 *   2. Each row chooses again, among the categories as the rows before it would have left them.
 *
 * After n rounds at least the first n rows are right, and a round that changes no guess has exactly
 * the result of learning row by row. Until then, a category that row k of the window begins has the
 * number `categories + k`. */
#include "kernels/classic/art.h"
#include "kernels/classic/cuda/pairs.cuh"
#include "kernels/classic/cuda/workspace.cuh"

namespace ncg::art
{

constexpr int THREADS = 256, WINDOW = 1024, ROUNDS_AT_ONCE = 4;
constexpr size_t RECALLED_OVERLAPS = 8 << 20;

struct Window {
    size_t first_row;
    int rows, categories, depth;
    int32_t *x;        /* [rows][depth] */
    int32_t *weights;  /* [categories][depth], as before the window */
    int32_t *sizes;    /* their |w| */
    int32_t *overlaps; /* [rows][categories] */

    int32_t *versions;         /* [rows][depth] */
    int32_t *version_sizes;    /* [rows] */
    int32_t *version_overlaps; /* [rows][rows] */
    int32_t *next_guesser;     /* [rows]: the next row with the same guess, or `rows` */
    int32_t *first_guesser;    /* [categories]; out of date for those that no row guesses */
};

/* Here and below, a block has a row, and the job's arrays are on the GPU. */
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

/* A row never sees the versions of those after it. */
__global__ void __launch_bounds__(THREADS)
    find_overlaps(Pairs<int32_t> pairs, bool only_earlier, int32_t *overlaps)
{
    if (only_earlier && blockIdx.y > blockIdx.x) {
        return;
    }
    int32_t sums[4][4] = {};
    pairs.add_to(sums, [](int32_t x, int32_t w, int32_t sum) { return sum + min(x, w); });
#pragma unroll
    for (int n = 0; n < 16; n++) {
        int i = pairs.first_i() + n / 4, j = pairs.first_j() + n % 4;
        if (i < pairs.a_count && j < pairs.b_count) {
            overlaps[(size_t)i * pairs.b_count + j] = sums[n / 4][n % 4];
        }
    }
}

__global__ void make_versions(Window in, int32_t one, const int32_t *guesses)
{
    __shared__ int members[WINDOW], member_count, next;
    int row = blockIdx.x, guess = guesses[row];
    if (threadIdx.x == 0) {
        member_count = 0;
        next = in.rows;
    }
    __syncthreads();
    for (int other = threadIdx.x; other < in.rows; other += blockDim.x) {
        if (guesses[other] == guess && other <= row) {
            members[atomicAdd(&member_count, 1)] = other;
        } else if (guesses[other] == guess) {
            atomicMin(&next, other);
        }
    }
    __syncthreads();
    int32_t size = 0;
    for (int k = threadIdx.x; k < in.depth; k += blockDim.x) {
        int32_t w = guess < in.categories ? in.weights[(size_t)guess * in.depth + k] : one;
        for (int i = 0; i < member_count; i++) {
            w = min(w, in.x[(size_t)members[i] * in.depth + k]);
        }
        in.versions[(size_t)row * in.depth + k] = w;
        size += w;
    }
    size = sum_block(size);
    if (threadIdx.x == 0) {
        in.version_sizes[row] = size;
        in.next_guesser[row] = next;
        if (member_count == 1 && guess < in.categories) {
            in.first_guesser[guess] = row;
        }
    }
}

__device__ void best_of_lanes(ncg_art_best &best)
{
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        ncg_art_offer(&best, __shfl_xor_sync(ALL_LANES, best.choice, distance),
                      __shfl_xor_sync(ALL_LANES, best.category, distance));
    }
}

/* Without `guesses`, each row chooses as if it were the window's first. */
__global__ void __launch_bounds__(THREADS)
    choose(ncg_art_job job, Window in, const int32_t *guesses, int32_t *choices, int32_t *changed)
{
    __shared__ ncg_art_best bests[THREADS / WARP];
    int row = blockIdx.x;
    int32_t least = job.learn ? job.vigilance : 0;
    ncg_art_best best = {-1, in.categories + row};
#pragma unroll 4
    for (int category = threadIdx.x; category < in.categories; category += THREADS) {
        if (int32_t overlap = in.overlaps[(size_t)row * in.categories + category];
            overlap >= least) {
            int first = guesses ? in.first_guesser[category] : row;
            if (first >= row || guesses[first] != category) {
                ncg_art_offer(&best, overlap / ncg_art_divisor(in.sizes[category], job.one),
                              category);
            }
        }
    }
    for (int k = threadIdx.x; guesses && k < row; k += THREADS) {
        int32_t overlap = in.version_overlaps[row * in.rows + k];
        if (overlap >= least && in.next_guesser[k] >= row) {
            ncg_art_offer(&best, overlap / ncg_art_divisor(in.version_sizes[k], job.one),
                          guesses[k]);
        }
    }
    best_of_lanes(best);
    if (threadIdx.x % WARP == 0) {
        bests[threadIdx.x / WARP] = best;
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        for (ncg_art_best other : bests) {
            ncg_art_offer(&best, other.choice, other.category);
        }
        choices[row] = best.category;
        if (changed && guesses[row] != best.category) {
            *changed = 1;
        }
    }
}

/* Numbers the new categories without gaps, and keeps each category's last version. */
__global__ void keep(ncg_art_job job, Window in, const int32_t *choices, int32_t *categories)
{
    int row = blockIdx.x, choice = choices[row];
    int begun_earlier = 0, begun = 0;
    for (int k = threadIdx.x; k < in.rows; k += blockDim.x) {
        begun += choices[k] == in.categories + k;
        begun_earlier += choices[k] == in.categories + k && choices[k] < choice;
    }
    begun = sum_block(begun);
    int category = min(choice, in.categories) + sum_block(begun_earlier);
    bool last = in.next_guesser[row] == in.rows;
    for (int k = threadIdx.x; last && k < in.depth; k += blockDim.x) {
        in.weights[(size_t)category * in.depth + k] = in.versions[(size_t)row * in.depth + k];
    }
    if (threadIdx.x == 0) {
        job.labels[in.first_row + row] = category;
        *categories = in.categories + begun;
        if (last) {
            in.sizes[category] = in.version_sizes[row];
        }
    }
}

struct Engine {
    Workspace gpu;
    ncg_art_job job; /* with its arrays on the GPU */
    Window in = {};
    size_t capacity = 0; /* in categories */
    int32_t *guesses, *answer;

    Launch each_row(int threads) const
    {
        return {dim3(in.rows), dim3(threads), 0, gpu.stream};
    }

    void overlap(const int32_t *weights, int count, int32_t *overlaps)
    {
        Pairs<int32_t> pairs = {in.x, weights, in.rows, count, in.depth};
        if (count > 0) {
            Launch{pairs.grid(), THREADS, 0, gpu.stream}(find_overlaps, pairs,
                                                         weights == in.versions, overlaps);
        }
    }

    void choose_alone(int32_t *choices)
    {
        each_row(2 * WARP)(code_rows, job, in);
        overlap(in.weights, in.categories, in.overlaps);
        each_row(THREADS)(choose, job, in, nullptr, choices, nullptr);
    }

    /* The old arrays stay until the end. Together they are smaller than the new ones. */
    void make_room(size_t categories, size_t rows)
    {
        Window old = in;
        capacity = categories;
        in.weights = gpu.take<int32_t>(capacity * (in.depth + 2 + rows));
        in.sizes = in.weights + capacity * in.depth;
        in.first_guesser = in.sizes + capacity;
        in.overlaps = in.first_guesser + capacity;
        gpu.copy(in.weights, old.weights, (size_t)in.categories * in.depth);
        if (gpu.ok() && in.categories > 0) {
            Launch{dim3(in.categories), WARP, 0, gpu.stream}(find_sizes, in);
        }
    }

    /* 0 after a failure. */
    int32_t read_answer()
    {
        int32_t value = 0;
        gpu.copy(&value, answer, 1);
        gpu.note(cudaGetLastError());
        return gpu.note(cudaStreamSynchronize(gpu.stream)) ? value : 0;
    }

    void learn_window()
    {
        choose_alone(guesses);
        do {
            gpu.note(cudaMemsetAsync(answer, 0, sizeof *answer, gpu.stream));
            for (int round = 0; round < ROUNDS_AT_ONCE; round++) {
                int32_t *from = guesses + round % 2 * WINDOW;
                each_row(THREADS / 2)(make_versions, in, job.one, from);
                overlap(in.versions, in.rows, in.version_overlaps);
                each_row(THREADS)(choose, job, in, from, guesses + (round + 1) % 2 * WINDOW,
                                  round == ROUNDS_AT_ONCE - 1 ? answer : nullptr);
            }
        } while (read_answer());
        each_row(THREADS / 2)(keep, job, in, guesses, answer);
        in.categories = read_answer();
    }

    neocog_status learn(ncg_error *error)
    {
        in.x = gpu.take<int32_t>((size_t)WINDOW * (2 * in.depth + WINDOW + 4) + 1);
        in.versions = in.x + (size_t)WINDOW * in.depth;
        in.version_overlaps = in.versions + (size_t)WINDOW * in.depth;
        in.version_sizes = in.version_overlaps + WINDOW * WINDOW;
        in.next_guesser = in.version_sizes + WINDOW;
        guesses = in.next_guesser + WINDOW;
        answer = guesses + 2 * WINDOW;
        while (in.first_row < job.count && (size_t)in.categories <= job.most_categories) {
            in.rows = (int)NCG_MIN(job.count - in.first_row, (size_t)WINDOW);
            if (size_t most = in.categories + WINDOW; most > capacity) {
                make_room(2 * most, WINDOW);
            }
            NCG_TRY(check_room(error));
            learn_window();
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

    neocog_status check_room(ncg_error *error)
    {
        return gpu.ok() ? NEOCOG_OK : gpu.wait("hold the rows and the categories", error);
    }

    neocog_status recall(ncg_error *error)
    {
        in.categories = (int)ncg_art_categories(&job);
        in.weights = reinterpret_cast<int32_t *>(job.weights->data);
        size_t rows = round_up<size_t>(RECALLED_OVERLAPS / (in.categories + in.depth) + 1, 64);
        rows = NCG_MIN(rows, job.count);
        make_room(in.categories, rows);
        in.x = gpu.take<int32_t>(rows * in.depth);
        NCG_TRY(check_room(error));
        for (; in.first_row < job.count; in.first_row += in.rows) {
            in.rows = (int)NCG_MIN(job.count - in.first_row, rows);
            choose_alone(job.labels + in.first_row);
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

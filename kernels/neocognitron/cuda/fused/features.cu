/* The subtractive route's main kernel: from a crop's pixels to its features. It calls
 * contrast.cuh for the contrast layer and the V-cells, row_pass.cuh for the S-cells and C-cells,
 * and mix.cuh for the last layer. All of those layers stay in registers and shared memory.
 *
 * It reads crops as [face][row][column] bytes. It writes the last layer as
 * [face][plane][row][column]: in fp32 if the caller asked for cells, and else in fp16, less the
 * read-out's mean, for project.cu.
 *
 * In a large batch, a block of four warps takes a whole face. In a small one, a block of 16
 * warps takes one row of C-cells, and one more block tests whether the crop is featureless. On
 * Hopper, a cluster of six blocks may share such a row, 16 planes each. */
#include "kernels/neocognitron/cuda/fused/mix.cuh"
#include "kernels/neocognitron/cuda/fused/packing.cuh"

namespace ncg::subtractive
{

struct FeatureShared {
    FilterInput input;
    union {
        ContrastScratch scratch;
        Pooled pooled;
    };
};

/* Spread, a block takes one row of C-cells and has four times the warps. A cluster of blocks may
 * share that row's planes, and then each deals the rows of S-cells among its warps. */
template <bool SPREAD, int BLOCKS = 1> struct Division {
    static constexpr bool SPREAD_OUT = SPREAD;
    static constexpr int SHARES = BLOCKS;
    static constexpr int WARP_TILES = SPREAD_OUT ? 1 : 3;
    static constexpr int RESIDENT = SPREAD_OUT ? 1 : 3;
    static constexpr int THREADS = (SPREAD_OUT ? BANDS * BANDS : BANDS) * WARP;
    static constexpr int ROWS = SPREAD_OUT ? 1 : C_SIDE;
    static constexpr int OPEN = SPREAD_OUT ? 1 : OPEN_ROWS;
};

/* From the pixels to the block's rows of C-cells, which end in the cluster's first block. */
template <typename Part>
__device__ static void pool_rows(const Stage &stage, const uint8_t *pixels, FeatureShared &shared,
                                 int first)
{
    constexpr int SHARES = Part::SHARES;
    fill_filter_input<Part::THREADS>(stage, pixels, shared.scratch, shared.input);
    RowPass<Part::WARP_TILES, Part::OPEN, SHARES> pass(stage);
    __syncthreads();
    Cluster<SHARES>::arrive(); /* the scratch is free for `pooled` */
    int row = stage.first_row[first] + pass.skipped_rows;
    float scale = 1 / (POOL_HEADROOM * stage.softness * stage.softness);
#pragma unroll 1
    for (int i = first; i < first + Part::ROWS; i++) {
        if (pass.works) {
#pragma unroll(Part::SPREAD_OUT &&SHARES == 1 ? 3 : 1)
            for (; row < stage.end_row[i]; row += SHARES) {
                pass.add_row(shared.input, row, stage.down + i * ROW_SLOTS + row);
            }
            pass.close_row(shared.pooled.halves[(i - first) % 2]);
        }
        Cluster<SHARES>::await();
        join_parts<Part::THREADS, SHARES>(shared.pooled, i - first, scale);
    }
    Cluster<SHARES>::synchronize();
}

/* The grid is faces by parts by shares. The last part flags the crop. */
template <typename Part>
__device__ static void find_features(const Stage &stage, const Destination &to,
                                     const uint8_t *crops, uint8_t *flags)
{
    constexpr int THREADS = Part::THREADS;
    __builtin_assume(threadIdx.x < THREADS); /* which settles many of the warps' indices */
    auto &shared = shared_as<FeatureShared>();
    admit_next_kernel();
    size_t face = blockIdx.x;
    int first = blockIdx.y * Part::ROWS;
    bool leads = Part::SHARES == 1 || blockIdx.z == 0;
    if (threadIdx.x < 256 / 4) {
        start_copy(shared.scratch.tones + 4 * threadIdx.x, stage.tones + 4 * threadIdx.x);
    }
    end_copy_group();
    if constexpr (Part::SPREAD_OUT) {
        prefetch(stage.surround, 4 * BLUR_WORDS);
        prefetch(stage.a, 4 * TILES * WARP);
        prefetch(stage.across, 2 * WARP);
        prefetch(stage.down + first * ROW_SLOTS, ROW_SLOTS);
    }
    for (int i = threadIdx.x; i < sizeof shared.input.pairs / sizeof(uint4); i += THREADS) {
        reinterpret_cast<uint4 *>(shared.input.pairs)[i] = {};
    }
    const uint8_t *pixels = shared.scratch.crop.load(crops + face * AREA);
    await_copies<0>();
    if (flags && leads && blockIdx.y == gridDim.y - 1) {
        flag_featureless(pixels, flags + face);
    }
    if (first >= C_SIDE) {
        return;
    }
    __syncthreads();

    using Task = Mixing<Part::ROWS * C_SIDE>;
    int warp = TilePosition().warp;
    float squares = 0;
    if constexpr (Part::SPREAD_OUT) {
        static_assert(TILES * Task::CELL_TILES <= THREADS / WARP);
        Task task(to, first * C_SIDE, min(warp, Task::tasks(to) - 1));
        pool_rows<Part>(stage, pixels, shared, first);
        squares = leads && warp < Task::tasks(to) ? task.write(shared.pooled, to, face) : 0;
    } else {
        pool_rows<Part>(stage, pixels, shared, first);
#pragma unroll 2
        for (int task = warp; task < Task::tasks(to); task += THREADS / WARP) {
            squares += Task(to, 0, task).write(shared.pooled, to, face);
        }
    }
    if (leads) {
        finish_features(to, face, squares);
    }
}

using Whole = Division<false>;
using Spread = Division<true>;
using Clustered = Division<true, TILES>;

template <typename Part>
__global__ static void __launch_bounds__(Part::THREADS, Part::RESIDENT)
    features(const __grid_constant__ Stage stage, const __grid_constant__ Destination to,
             const uint8_t *crops, uint8_t *flags)
{
    find_features<Part>(stage, to, crops, flags);
}

/* Empty but in Hopper's code. */
__global__ static void NCG_CLUSTER(Clustered::SHARES) __launch_bounds__(Clustered::THREADS, 1)
    clustered_features(const __grid_constant__ Stage stage, const __grid_constant__ Destination to,
                       const uint8_t *crops, uint8_t *flags)
{
#if __CUDA_ARCH__ >= 900
    find_features<Clustered>(stage, to, crops, flags);
#endif
}

bool set_up_features(Constants &constants)
{
    for (auto kernel : {features<Whole>, features<Spread>, clustered_features}) {
        constants.note(allow_shared(kernel, sizeof(FeatureShared)));
    }
    return runs_hopper_code(clustered_features, constants);
}

template <typename Part, typename Kernel>
static void launch_parts(Kernel kernel, const Stage &stage, const Destination &to,
                         const Batch &batch)
{
    dim3 grid(batch.count, Part::SPREAD_OUT ? C_SIDE + 1 : 1, Part::SHARES);
    Launch{grid, Part::THREADS, sizeof(FeatureShared),
           batch.stream}(kernel, stage, to, batch.pixels, batch.delivery.flags);
}

void launch_features(const Stage &stage, const Output &output, const Readout &readout,
                     const Arrays &arrays, const Batch &batch, Sharing sharing)
{
    Destination to = {output, readout, arrays};
    if (sharing == Sharing::CLUSTERED) {
        launch_parts<Clustered>(clustered_features, stage, to, batch);
    } else if (sharing == Sharing::SPREAD) {
        launch_parts<Spread>(features<Spread>, stage, to, batch);
    } else {
        launch_parts<Whole>(features<Whole>, stage, to, batch);
    }
}

} // namespace ncg::subtractive

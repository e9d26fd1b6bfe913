/* Convolutions and dense layers on tensor cores: what the host plans and the kernel follows.
 *
 * A block makes one tile of the output: some images × rows × columns of cells, for a run of planes.
 * It copies the patch of input that those cells see into shared memory, up to 64 planes (a chunk)
 * at a time. The windows are never spread out into a matrix: the tensor cores' loads take an
 * address for each row, so a window's cells are read from the patch where they lie. Each input is
 * thus fetched about once for a tile, not once for each place in the window.
 *
 * The depth of the product is counted in vectors of eight planes. A chunk's vectors, for every
 * place in the window, are taken eight at a time (a step), and each step's weights stream through a
 * ring of buffers.
 *
 * Where the planes are not whole vectors of halves, as in a network's first layer, the patch is
 * gathered instead: for each output column it holds the row of that column's window, converted, so
 * that 7 columns × 3 planes become three vectors.
 *
 * The finished tile passes through shared memory, where a follower (a pool, or a depthwise
 * convolution and perhaps a pool) can take it, so that it is never written out. */
#ifndef NCG_KERNELS_GRAPH_CUDA_TENSOR_PLAN_CUH
#define NCG_KERNELS_GRAPH_CUDA_TENSOR_PLAN_CUH

#include "kernels/graph/cuda/stage.cuh"

namespace ncg::graph
{

constexpr int STEP_VECTORS = 8;
constexpr int STEP_DEPTH = STEP_VECTORS * VECTOR;
constexpr int VECTOR_BYTES = 16;

/* The forms in which the kernel is compiled. Each group of four warps makes `strips` strips of 64
 * cells. */
struct BlockShape {
    int warp_groups, strips, planes;
    int resident; /* blocks that its registers allow on one multiprocessor */

    __host__ __device__ constexpr int cells() const
    {
        return 64 * warp_groups * strips;
    }
    __host__ __device__ constexpr int threads() const
    {
        return 4 * WARP * warp_groups;
    }
    __host__ __device__ constexpr int step_bytes() const
    {
        return planes * STEP_VECTORS * VECTOR_BYTES;
    }
    /* From one cell of the finished tile to the next. The spare vector spreads them over the banks.
     */
    __host__ __device__ constexpr int tile_pitch() const
    {
        return 2 * planes + VECTOR_BYTES;
    }
};

/* Wide ones for batches, and the last three for a lone picture. */
constexpr BlockShape BLOCK_SHAPES[] = {{2, 1, 256, 1}, {2, 1, 128, 2}, {2, 2, 64, 2},
                                       {2, 1, 64, 3},  {2, 4, 32, 2},  {2, 4, 16, 2},
                                       {1, 1, 64, 4},  {1, 1, 32, 4},  {1, 1, 16, 5}};

/* Limits on what the blocks that share a tile's depth leave for each other. */
constexpr int MOST_SPLIT_TILES = 1024;
constexpr size_t PARTIAL_SUM_BYTES = 32 << 20;

enum class Follower { NONE, LARGEST, MEAN, DEPTHWISE, DEPTHWISE_LARGEST };

/* The rows of a layer, or its columns. "Cells" are the convolution's and "results" the follower's;
 * without one they are the same. */
struct Axis {
    int input_length, length, result_length;
    ncg_window window;
    int follower_size, follower_stride, follower_before; /* the cells that one result reads */
    int sampling; /* input cells from one of the patch's to the next */
    int spacing;  /* patch cells from one window to the next */
    int taps;     /* places in a window, as the patch has it */

    /* For the tiling in hand. */
    Divisor tiles, results, cells, patch;
};

/* The kernel's one parameter. */
struct TensorConv {
    Operand input; /* its strides serve only to gather */
    bool gathered;
    const __half *residual;
    __half *output;
    int images, image_stride;
    Axis rows, columns;

    int inputs, outputs; /* planes of one group */
    Divisor groups;
    Divisor chunk_vectors, window_columns, gathered_planes;
    int chunks, chunk_steps;
    int pitch, swizzle; /* of the patch: see patch_address() */

    /* [group][chunk][step][8 output planes][vector][plane][8 input planes]: a step's part for any
     * run of planes is one piece, in the order that the tensor cores read. */
    const uint4 *weights;
    int padded_outputs;
    ncg_epilogue epilogue;

    Follower follower;
    const float *depthwise_weights;
    ncg_epilogue depthwise_epilogue;

    /* The tiling, for `planned_images`. */
    int planned_images;
    int shape; /* in BLOCK_SHAPES */
    int tile_images, blocks;
    Divisor plane_tiles, gather_slots;
    int splits, split_chunks; /* so many blocks share a tile's depth, each with so many chunks */
    int ring;                 /* buffers for a step's weights */
    int patch_buffers, patch_bytes;
    int patches_at, barriers_at, sources_at, destinations_at, offsets_at,
        shared_bytes; /* in shared memory */
    float4 *partial_sums;
    int *arrivals;
};

/* Whether clipping is all that follows the sum and the residual. */
__host__ __device__ inline bool only_clips(const ncg_epilogue &epilogue)
{
    return epilogue.activation.function <= NCG_CLIP && !epilogue.last_scale;
}

/* prepare.cu. If the tensor cores can take the stage's step, this fuses what it can of the
 * `following` steps into the stage, and packs the weights into `plan`. */
bool prepare_tensor_conv(Stage &stage, int following, Setup &setup, TensorConv &plan);
void launch_tensor_conv(const Stage &stage, const Card &card, Batch &batch);

/* tiling.cu. Chooses the tiling for plan.images; false if none fits the shared memory. */
bool choose_tiling(TensorConv &plan, const Card &card);

/* kernel.cu */
void launch_tiles(const TensorConv &plan, const Card &card, Batch &batch);

} // namespace ncg::graph
#endif

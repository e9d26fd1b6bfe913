/* The tensor-core kernel. plan.cuh explains the method. */
#include <utility>

#include "kernels/graph/cuda/tensor/finish.cuh"
#include "kernels/graph/cuda/tensor/multiply.cuh"
#include "kernels/graph/cuda/tensor/patch.cuh"
#include "kernels/graph/cuda/tensor/pipeline.cuh"

namespace ncg::graph
{
namespace
{

template <int SHAPE> struct Block {
    static constexpr int THREADS = BLOCK_SHAPES[SHAPE].threads(),
                         CELLS = BLOCK_SHAPES[SHAPE].cells(), STRIPS = BLOCK_SHAPES[SHAPE].strips,
                         PLANES = BLOCK_SHAPES[SHAPE].planes,
                         RESIDENT = BLOCK_SHAPES[SHAPE].resident,
                         STEP_BYTES = BLOCK_SHAPES[SHAPE].step_bytes();
    /* In tensor.cuh's layout: [strip][eight planes]. */
    using Sums = float4[STRIPS][PLANES / 8];

    /* The first of this warp's 16 cells in a strip. */
    static __device__ int warp_cell(int strip)
    {
        return (threadIdx.x / WARP * STRIPS + strip) * 16;
    }
};

__device__ uint32_t patch_buffer(const TensorConv &p, int slot)
{
    return shared_address(shared_at<uint8_t>(p.patches_at + slot * p.patch_bytes));
}

/* Streams the block's part of the depth into shared memory. */
template <typename B> struct Loader {
    const TensorConv &p;
    const Tile &tile;
    int chunk, chunks_left, steps_left; /* to be loaded */
    const uint4 *weights;

    __device__ Loader(const TensorConv &plan, const Tile &own)
        : p(plan), tile(own), chunk(blockIdx.y * p.split_chunks),
          chunks_left(min(p.split_chunks, p.chunks - chunk)),
          steps_left(chunks_left * p.chunk_steps),
          weights(p.weights +
                  ((size_t)((tile.group * p.chunks + chunk) * p.chunk_steps) * p.padded_outputs +
                   tile.plane) *
                      STEP_VECTORS)
    {
    }

    __device__ void load_step(int slot)
    {
        start_weights<B::THREADS, B::STEP_BYTES>(p, weights, slot);
        weights += p.padded_outputs * STEP_VECTORS;
        steps_left--;
    }

    __device__ void load_chunk(int slot)
    {
        start_patch<B::THREADS>(p, tile, chunk++, patch_buffer(p, slot));
        arrive_after_copies(barrier_address(p, p.ring + slot));
        chunks_left--;
    }

    /* Fills every buffer. Only the patches need the kernel before, which may still be running. */
    __device__ void begin()
    {
        if (threadIdx.x < p.ring + p.patch_buffers) {
            make_barrier<B::THREADS>(p, threadIdx.x);
        }
        list_sources<B::THREADS>(p, tile);
        list_offsets<B::THREADS>(p);
        list_destinations<B::THREADS>(p, tile, B::CELLS);
        __syncthreads();
#pragma unroll 1
        for (int slot = 0; slot < p.ring && steps_left > 0; slot++) {
            load_step(slot);
        }
        await_previous_kernel();
        if (p.gathered) {
            p.input.half ? gather_patch<B::THREADS, __half>(p, tile, patch_buffer(p, 0))
                         : gather_patch<B::THREADS, float>(p, tile, patch_buffer(p, 0));
            chunks_left = 0;
            __syncthreads();
        }
#pragma unroll 1
        for (int slot = 0; slot < p.patch_buffers && chunks_left > 0; slot++) {
            load_chunk(slot);
        }
    }
};

template <typename B>
__device__ void begin_sums(const TensorConv &p, const Tile &tile, typename B::Sums &sums)
{
    const float *bias = p.epilogue.bias + tile.group * p.outputs + tile.plane + threadIdx.x % 4 * 2;
#pragma unroll
    for (int i = 0; i < B::PLANES / 8; i++) {
        float2 pair = blockIdx.y == 0 ? *reinterpret_cast<const float2 *>(bias + 8 * i) : float2{};
#pragma unroll
        for (int strip = 0; strip < B::STRIPS; strip++) {
            sums[strip][i] = make_float4(pair.x, pair.y, pair.x, pair.y);
        }
    }
}

/* Loads the windows' vectors for half a step, and starts their products. It waits only for the
 * products before these, so the tensor cores work on while the next vectors are loaded. */
template <typename B>
__device__ void multiply_half(const TensorConv &p, const uint32_t (&corners)[B::STRIPS], int first,
                              int second, uint32_t weights, typename B::Sums &sums)
{
    /* Narrow blocks are many to a multiprocessor, and lack the registers for both quarters. */
    constexpr int TOGETHER = B::PLANES > 32 ? 2 : 1;
#pragma unroll
    for (int quarter = 0; quarter < 2; quarter += TOGETHER) {
        uint4 a[TOGETHER][B::STRIPS];
#pragma unroll
        for (int i = 0; i < TOGETHER * B::STRIPS; i++) {
            uint32_t address = corners[i % B::STRIPS] + (quarter + i / B::STRIPS ? second : first);
            a[i / B::STRIPS][i % B::STRIPS] =
                load_pieces(__cvta_shared_to_generic(patch_address(p, address)));
        }
        begin_products();
#pragma unroll
        for (int i = 0; i < TOGETHER; i++) {
            multiply(a[i], weights + (quarter + i) * 2 * NEXT_VECTOR, sums);
        }
        end_products();
        await_products<1>();
    }
}

template <typename B>
__device__ void accumulate(const TensorConv &p, const Tile &tile, typename B::Sums &sums)
{
    Loader<B> loader(p, tile);
    int steps = loader.steps_left;
    int windows[B::STRIPS];
#pragma unroll
    for (int strip = 0; strip < B::STRIPS; strip++) {
        windows[strip] = window_corner(p, B::warp_cell(strip) + threadIdx.x % 16);
    }
    prefetch(p.epilogue.bias + tile.group * p.outputs + tile.plane, B::PLANES);
    loader.begin();
    begin_sums<B>(p, tile, sums);
    pin_sums(sums);

    Slot weights, patch;
    int last_weights = -1, last_patch = -1; /* the buffers that the step before used */
    int step = 0;                           /* within the chunk */
#pragma unroll 1
    do {
        int4 offsets = shared_at<int4>(p.offsets_at)[2 * step + threadIdx.x % WARP / 16];
        uint32_t corners[B::STRIPS];
#pragma unroll
        for (int strip = 0; strip < B::STRIPS; strip++) {
            corners[strip] = patch_buffer(p, patch.index) + windows[strip];
        }
        uint32_t from = shared_address(shared_at<uint8_t>(weights.index * B::STEP_BYTES));
        if (step == 0 && !p.gathered) {
            await_buffer(p, p.ring + patch.index, patch.round);
        }
        await_buffer(p, weights.index, weights.round);
        multiply_half<B>(p, corners, offsets.x, offsets.y, from, sums);

        /* Once every warp is here, the buffers of the step before are free. */
        bool more_weights = last_weights >= 0 && loader.steps_left > 0;
        bool more_patches = step == 0 && last_patch >= 0 && loader.chunks_left > 0;
        if (more_weights || more_patches) {
            __syncthreads();
            if (more_weights) {
                loader.load_step(last_weights);
            }
            if (more_patches) {
                loader.load_chunk(last_patch);
            }
        }
        multiply_half<B>(p, corners, offsets.z, offsets.w, from + 4 * NEXT_VECTOR, sums);
        last_weights = weights.index;
        last_patch = patch.index;
        weights.advance(p.ring);
        if (++step == p.chunk_steps) {
            step = 0;
            patch.advance(p.patch_buffers);
        }
    } while (--steps > 0);
    await_products<0>();
    pin_sums(sums);
}

/* Where blocks share a tile's depth, each leaves its sums in memory, and the last to arrive adds
 * them up, always in the same order. False in the others, which have no more to do. */
template <typename B> __device__ bool join_splits(const TensorConv &p, typename B::Sums &sums)
{
    constexpr int GROUPS = B::PLANES / 8, EACH = B::STRIPS * GROUPS * B::THREADS;
    float4 *partial = p.partial_sums + (size_t)blockIdx.x * p.splits * EACH + threadIdx.x;
    int cells = p.tile_images * p.rows.cells.value * p.columns.cells.value;
    bool needed = B::warp_cell(0) + threadIdx.x % WARP / 4 < cells;
#pragma unroll
    for (int i = 0; needed && i < B::STRIPS * GROUPS; i++) {
        __stcg(partial + blockIdx.y * EACH + i * B::THREADS, sums[i / GROUPS][i % GROUPS]);
        sums[i / GROUPS][i % GROUPS] = {};
    }
    __syncthreads();
    bool last = false;
    if (threadIdx.x == 0) {
        /* The count goes back to zero with the last arrival. */
        int earlier;
        asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
                     : "=r"(earlier)
                     : "l"(__cvta_generic_to_global(p.arrivals + blockIdx.x)), "r"(p.splits - 1)
                     : "memory");
        last = earlier == p.splits - 1;
    }
    if (!__syncthreads_or(last)) {
        return false;
    }
#pragma unroll(B::STRIPS *GROUPS <= 4 ? 4 : B::STRIPS * GROUPS <= 8 ? 2 : 1)
    for (int split = 0; needed && split < p.splits; split++) {
#pragma unroll
        for (int i = 0; i < B::STRIPS * GROUPS; i++) {
            float4 part = __ldcg(partial + split * EACH + i * B::THREADS);
            float4 &sum = sums[i / GROUPS][i % GROUPS];
            sum = {sum.x + part.x, sum.y + part.y, sum.z + part.z, sum.w + part.w};
        }
    }
    return true;
}

/* Puts the sums into shared memory in fp16, clipped if nothing has to come before that. */
template <typename B> __device__ void store_tile(const TensorConv &p, const typename B::Sums &sums)
{
    constexpr int PITCH = Lanes<B::PLANES>::PITCH;
    Clip clip(p.epilogue.activation, only_clips(p.epilogue) && !p.residual);
#pragma unroll
    for (int i = 0; i < 2 * B::STRIPS; i++) {
        int cell = B::warp_cell(i / 2) + i % 2 * 8 + threadIdx.x % WARP / 4;
        Clip own = clip;
        if (shared_at<int>(p.destinations_at)[cell] == OUTSIDE) {
            own.least = own.most = __float2half2_rn(0);
        }
        uint32_t *to = shared_at<uint32_t>(cell * PITCH) + threadIdx.x % 4;
#pragma unroll
        for (int group = 0; group < B::PLANES / 8; group++) {
            float4 sum = sums[i / 2][group];
            to[4 * group] = own(i % 2 == 0 ? pack(sum.x, sum.y) : pack(sum.z, sum.w));
        }
    }
}

template <typename B>
__global__ void __launch_bounds__(B::THREADS, B::RESIDENT)
    convolve_tile(const __grid_constant__ TensorConv p)
{
    admit_next_kernel();
    Tile tile(p, B::PLANES);
    typename B::Sums sums;
    accumulate<B>(p, tile, sums);
    if (p.splits > 1 && !join_splits<B>(p, sums)) {
        return;
    }
    __syncthreads();
    store_tile<B>(p, sums);
    __syncthreads();
    finish_tile<B::THREADS, B::CELLS, B::PLANES>(p, tile);
}

template <size_t... SHAPES> auto kernel_for(int shape, std::index_sequence<SHAPES...>)
{
    void (*const kernels[])(TensorConv) = {convolve_tile<Block<SHAPES>>...};
    return kernels[shape];
}

} // namespace

void launch_tiles(const TensorConv &plan, const Card &card, Batch &batch)
{
    auto kernel = kernel_for(plan.shape, std::make_index_sequence<NCG_COUNT(BLOCK_SHAPES)>());
    allow_shared(kernel, card.block_shared);
    batch.launch(dim3(plan.blocks, plan.splits), BLOCK_SHAPES[plan.shape].threads(),
                 plan.shared_bytes)(kernel, plan);
}

} // namespace ncg::graph

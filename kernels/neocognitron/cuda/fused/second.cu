/* S2 and V2 of the divisive route, for large batches. This is nine tenths of the route's
 * arithmetic: for each face, 144 cells times 56 planes times 96·49 connections.
 *
 * It reads C1 as [face][chunk of 16 planes][19×19 cells][plane] and writes S2 as [face][octet of
 * 8 planes][12×12 cells][plane], both in fp16.
 *
 * The weights are twice the size of shared memory, so they cannot stay on the chip. Instead a
 * block keeps the sums for a group of four faces in half of its registers, and reads all the
 * weights once for each group. It goes through C1 one chunk at a time, which is called a turn. A
 * turn has seven steps, one for each column of the window.
 *
 * Each of the 12 warps takes three rows and four columns of cells in all four faces. Row r of
 * its A operand is column r / 4 in face r % 4. A lane's three cells lie one below the other and
 * are called a stack. Their windows overlap, so that nine rows of C1 serve all 21 products of a
 * step. */
#include "kernels/device/hopper.cuh"
#include "kernels/neocognitron/cuda/fused/divisive.cuh"
#include "kernels/neocognitron/cuda/fused/packing.cuh"

namespace ncg::divisive
{

constexpr int GROUP = 4;
constexpr int STACK = 3, STACK_READS = STACK + WINDOW - 1;
constexpr int WARPS = 12, THREADS = WARPS * WARP;
constexpr int STEP_WORDS = WINDOW * TAP_WORDS;

struct Inputs {
    static constexpr int FACE_WORDS = round_up(CHUNK_WORDS + 5, 8);
    uint4 chunks[2][GROUP * FACE_WORDS];
    float squares[GROUP][C1_AREA]; /* summed over the planes */

    /* Each face is shifted so that two neighbouring cells of all four are in different banks. */
    __device__ uint4 *chunk(int turn, int face)
    {
        return chunks[turn % 2] + face * FACE_WORDS + face % 2 + face / 2 * 4;
    }
};

/* The groups that this block takes. It counts their chunks through, as turns. */
struct Queue {
    const uint4 *c1;
    int count;

    __device__ int turns() const
    {
        return CHUNKS * divide_up(divide_up(count, GROUP) - (int)blockIdx.x, (int)gridDim.x);
    }
    __device__ int first_face(int turn) const
    {
        return GROUP * (blockIdx.x + turn / CHUNKS * gridDim.x);
    }
    /* A last group that is short repeats a face. */
    __device__ const uint4 *chunk(int turn, int face) const
    {
        size_t index = min(first_face(turn) + face, count - 1);
        return c1 + index * C1_WORDS + turn % CHUNKS * CHUNK_WORDS;
    }
};

/* A thread's share of a group. */
struct Share {
    TilePosition position;
    int top = position.warp / 3 * STACK; /* of the warp's cells */
    int left = position.warp % 3 * 4;
    float4 sums[STACK][OCTETS] = {};
    float squares[GROUP] = {}; /* of C1's cell threadIdx.x */

    /* The A operands for rows FIRST to FIRST + COUNT − 1 of what the stack reads in a step. */
    template <int FIRST, int COUNT>
    __device__ void load_rows(Inputs &inputs, int step, uint4 (&rows)[COUNT]) const
    {
        int row = position.lane % 16;
        int cell = (s2_start(top) + FIRST) * C1_SIDE + s2_start(left + row / 4) + step % WINDOW;
        const uint4 *first = inputs.chunk(step / WINDOW, row % 4) + 2 * cell + position.lane / 16;
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            rows[i] = load_pieces(first + i * 2 * C1_SIDE);
        }
    }

    __device__ void add_chunk_squares(Inputs &inputs, int turn)
    {
        int side = threadIdx.x / 4 % 2; /* which half first, for the banks' sake */
#pragma unroll
        for (int face = 0; face < GROUP; face++) {
            const uint4 *cell = inputs.chunk(turn, face) + 2 * min((int)threadIdx.x, C1_AREA - 1);
            squares[face] = add_squares(cell[side], add_squares(cell[1 - side], squares[face]));
        }
    }

    /* The V-cells of a stack. The four lanes that need them share the window's columns. */
    __device__ void v_cells(const Second &stage, const Inputs &inputs, int column,
                            float (&v)[STACK]) const
    {
        const float *window =
            inputs.squares[position.g % 4] + s2_start(top) * C1_SIDE + s2_start(column);
        v[0] = v[1] = v[2] = 0;
#pragma unroll
        for (int pass = 0; pass < 2; pass++) {
            int j = min(position.t + 4 * pass, WINDOW - 1);
            float share = position.t + 4 * pass < WINDOW;
#pragma unroll
            for (int i = 0; i < WINDOW; i++) {
                float c = share * stage.c[i * WINDOW + j];
#pragma unroll
                for (int k = 0; k < STACK; k++) {
                    v[k] += c * window[(i + k) * C1_SIDE + j];
                }
            }
        }
#pragma unroll
        for (int k = 0; k < STACK; k++) {
            v[k] = quick_root(sum_lanes<4>(v[k]));
        }
    }

    /* By the whole block: writes the group's S-cells. */
    __device__ void finish(const Second &stage, Inputs &inputs, int first_face, int count,
                           uint4 *s2)
    {
#pragma unroll
        for (int face = 0; face < GROUP; face++) {
            if (threadIdx.x < C1_AREA) {
                inputs.squares[face][threadIdx.x] = squares[face];
            }
        }
        __syncthreads();
        int column = left + position.g / 4;
        float v[2][STACK];
        v_cells(stage, inputs, column, v[0]);
        v_cells(stage, inputs, column + 2, v[1]);
        int face = first_face + position.g % 4;
        uint32_t *out =
            reinterpret_cast<uint32_t *>(s2 + (size_t)face * S2_WORDS + top * S2_SIDE + column);
#pragma unroll
        for (int octet = 0; octet < OCTETS; octet++) {
            Gain even = stage.gains[8 * octet + 2 * position.t];
            Gain odd = stage.gains[8 * octet + 2 * position.t + 1];
#pragma unroll
            for (int k = 0; k < STACK; k++) {
                float4 sum = sums[k][octet];
                uint32_t *cell = out + 4 * (octet * S2_AREA + k * S2_SIDE) + position.t;
                if (face < count) {
                    cell[0] = pack_s(even(sum.x, v[0][k]), odd(sum.y, v[0][k]));
                    cell[2 * 4] = pack_s(even(sum.z, v[1][k]), odd(sum.w, v[1][k]));
                }
            }
        }
    }
};

/* Hopper's shared memory also holds a turn's weights: a ring with a slot for each step. */
constexpr size_t RING_BYTES = WINDOW * STEP_WORDS * sizeof(uint4) + 128;

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

struct Ring {
    uint4 weights[WINDOW][STEP_WORDS];
    Barrier full[WINDOW], empty[WINDOW];
    alignas(128) Inputs inputs;

    /* A turn's first step brings its chunk too, over that of two turns before. */
    __device__ void fetch(const Second &stage, const Queue &queue, int step)
    {
        int turn = step / WINDOW;
        int slot = step % WINDOW;
        if (turn >= queue.turns()) {
            return;
        }
        if (turn > 0) {
            empty[slot].await(turn - 1);
        }
        constexpr uint32_t CHUNK_BYTES = CHUNK_WORDS * sizeof(uint4);
        full[slot].arrive_expecting(sizeof weights[0] + (slot == 0 ? GROUP * CHUNK_BYTES : 0));
        full[slot].start_copy(weights[slot], stage.a + step % (CHUNKS * WINDOW) * STEP_WORDS,
                              sizeof weights[0]);
        for (int face = 0; slot == 0 && face < GROUP; face++) {
            full[slot].start_copy(inputs.chunk(turn, face), queue.chunk(turn, face), CHUNK_BYTES);
        }
    }
};
static_assert(sizeof(Ring) <= round_up<size_t>(RING_BYTES + sizeof(Inputs), 128));

/* Starts a step's products with some of its rows. */
template <int FIRST, int COUNT> __device__ static void multiply(Ring &ring, Share &share, int step)
{
    uint4 rows[COUNT];
    share.load_rows<FIRST>(ring.inputs, step, rows);
    uint64_t weights = describe_operand(ring.weights[step % WINDOW]);
    begin_products();
#pragma unroll
    for (int i = 0; i < COUNT * STACK; i++) {
        int window_row = FIRST + i / STACK - i % STACK;
        if (window_row >= 0 && window_row < WINDOW) {
            start_product(rows[i / STACK], weights + window_row * TAP_WORDS, share.sums[i % STACK]);
        }
    }
    end_products();
}

/* One thread keeps the ring full. A step is done in two parts, so that a warp loads the rows of one
 * while the tensor cores work on the other. */
__device__ static void run_groups(const Second &stage, const Queue &queue, uint4 *s2)
{
    constexpr int AHEAD = 4; /* steps */
    constexpr int EARLY_ROWS = 5;
    Ring &ring = shared_as<Ring>();
    if (threadIdx.x == 0) {
        for (int slot = 0; slot < WINDOW; slot++) {
            ring.full[slot].initialize(1);
            ring.empty[slot].initialize(WARPS);
        }
#pragma unroll 1
        for (int step = 0; step < AHEAD; step++) {
            ring.fetch(stage, queue, step);
        }
    }
    __syncthreads();
    for (int first = 0; first < queue.turns(); first += CHUNKS) {
        Share share;
        pin(share.sums[0]), pin(share.sums[1]), pin(share.sums[2]);
#pragma unroll 1
        for (int step = first * WINDOW; step < (first + CHUNKS) * WINDOW; step++) {
            if ((step + AHEAD) % WINDOW == 0) {
                __syncthreads(); /* all have read the chunk that is about to be replaced */
            }
            if (threadIdx.x == 0) {
                ring.fetch(stage, queue, step + AHEAD);
            }
            __syncwarp();
            ring.full[step % WINDOW].await(step / WINDOW);
            if (step % WINDOW == 1 + share.position.warp / 4 * 2) {
                share.add_chunk_squares(ring.inputs, step / WINDOW);
            }
            multiply<0, EARLY_ROWS>(ring, share, step);
            await_products<1>();
            __syncwarp();
            if (share.position.lane == 0 && step > 0) {
                ring.empty[(step - 1) % WINDOW].arrive();
            }
            multiply<EARLY_ROWS, STACK_READS - EARLY_ROWS>(ring, share, step);
            await_products<1>();
        }
        await_products<0>();
        pin(share.sums[0]), pin(share.sums[1]), pin(share.sums[2]);
        share.finish(stage, ring.inputs, queue.first_face(first), queue.count, s2);
    }
}

#else

__device__ static void fetch_chunk(Inputs &inputs, const Queue &queue, int turn)
{
    for (int face = 0; face < GROUP && turn < queue.turns(); face++) {
        for (int i = threadIdx.x; i < CHUNK_WORDS; i += THREADS) {
            start_copy(inputs.chunk(turn, face) + i, queue.chunk(turn, face) + i);
        }
    }
    end_copy_group();
}

/* Some cards have no shared memory left for the weights, which come through the L1 cache. */
__device__ static void multiply(const Second &stage, Inputs &inputs, Share &share, int step)
{
    uint4 rows[STACK_READS];
    share.load_rows<0>(inputs, step, rows);
    const uint4 *weights = stage.a + step % (CHUNKS * WINDOW) * STEP_WORDS;
#pragma unroll
    for (int i = 0; i < WINDOW * OCTETS; i++) {
        auto *octet = reinterpret_cast<const uint32_t *>(weights + 16 * i) + share.position.lane;
        uint2 b = {__ldg(octet), __ldg(octet + WARP)};
#pragma unroll
        for (int k = 0; k < STACK; k++) {
            share.sums[k][i % OCTETS] = mma(rows[i / OCTETS + k], b, share.sums[k][i % OCTETS]);
        }
    }
}

__device__ static void run_groups(const Second &stage, const Queue &queue, uint4 *s2)
{
    Inputs &inputs = shared_as<Inputs>();
    fetch_chunk(inputs, queue, 0);
    for (int first = 0; first < queue.turns(); first += CHUNKS) {
        Share share;
#pragma unroll 1
        for (int step = first * WINDOW; step < (first + CHUNKS) * WINDOW; step++) {
            int turn = step / WINDOW;
            if (step % WINDOW == 0) {
                await_copies<0>();
                __syncthreads();
                fetch_chunk(inputs, queue, turn + 1);
                share.add_chunk_squares(inputs, turn);
            }
            multiply(stage, inputs, share, step);
        }
        share.finish(stage, inputs, queue.first_face(first), queue.count, s2);
    }
}

#endif

__global__ static void __launch_bounds__(THREADS, 1)
    second_stage(const __grid_constant__ Second stage, const Queue queue, uint4 *s2)
{
    run_groups(stage, queue, s2);
}

static size_t shared_bytes(bool hopper)
{
    return round_up<size_t>(sizeof(Inputs) + (hopper ? RING_BYTES : 0), 128);
}

bool set_up_second(Constants &constants)
{
    /* A toolkit before 12 builds for plain sm_90, which runs the code for 8.0. */
    bool hopper = runs_hopper_code(second_stage, constants) && CUDART_VERSION >= 12000;
    constants.note(allow_shared(second_stage, shared_bytes(hopper)));
    return hopper;
}

void launch_second(const Second &stage, const Run &run)
{
    const Batch &batch = run.batch;
    int blocks = min(divide_up(batch.count, GROUP), run.multiprocessors);
    Launch{blocks, THREADS, shared_bytes(run.hopper),
           batch.stream}(second_stage, stage, Queue{run.c1, batch.count}, run.s2);
}

} // namespace ncg::divisive

/* The end of the divisive route: from S2 to C2, V3, S3 and C3, and then each face's scores and
 * best candidates.
 *
 * It reads S2 in fp16 as [face][octet of 8 planes][12×12 cells][plane]. The later layers stay in
 * shared memory, where C2 lies as [face][cell][plane].
 *
 * A block takes a group of eight faces, or one face of a small batch. The group's S3 is one
 * matrix product, whose rows are the planes and whose columns are the cells of all the faces, as
 * [cell][face]. Each of the 15 warps sums one row of the 5×5 window for 16 planes, and the five
 * partial sums are added afterwards. */
#include "kernels/neocognitron/cuda/fused/divisive.cuh"

namespace ncg::divisive
{

constexpr int WARPS = LAST_WINDOW * LAST_TILES, THREADS = WARPS * WARP;
constexpr int BATCH_GROUP = 8;

template <int GROUP> struct ThirdShared {
    static constexpr int COLUMN_TILES = divide_up(GROUP * S3_AREA, 8);
    /* Two words more: the last step of a window's row runs into the first, which is zeros, and
     * neighbouring faces are then in different banks. */
    static constexpr int FACE_WORDS = C2_AREA * OCTETS + 2;
    union {
        uint4 c2[GROUP][FACE_WORDS]; /* [cell][octet] */
        float sums[LAST_WINDOW][PLANES_3][8 * COLUMN_TILES];
    };
    float squares[GROUP][C2_AREA];
    float v[GROUP * S3_AREA];
    float answers[GROUP][PLANES_3];
};

/* One octet of one face, by a warp. */
__device__ static void pool_octet(const Pool &pool, TilePosition position, const uint4 *s2,
                                  uint4 *c2)
{
    constexpr int BLOCKS = S2_SIDE / 4;
    auto *corner =
        reinterpret_cast<const uint32_t *>(s2 + position.g / 4 * S2_SIDE + position.g % 4);
    uint2 s[BLOCKS][BLOCKS];
#pragma unroll
    for (int i = 0; i < BLOCKS * BLOCKS; i++) {
        const uint32_t *cell =
            corner + 4 * (i / BLOCKS * 4 * S2_SIDE + i % BLOCKS * 4) + position.t;
        s[i / BLOCKS][i % BLOCKS] = {cell[0], cell[4 * 2 * S2_SIDE]};
    }
#pragma unroll
    for (int i = 0; i < BLOCKS * BLOCKS; i++) {
        uint2 &block = s[i / BLOCKS][i % BLOCKS];
        block = {transpose_piece(block.x), transpose_piece(block.y)};
    }
#pragma unroll
    for (int i = 0; i < 4; i++) {
        uint2 u = pool(&s[i / 2][i % 2], &s[i / 2 + 1][i % 2]);
        int cell = (i / 2 * 4 + position.g / 4) * C2_SIDE + i % 2 * 4 + position.g % 4;
        reinterpret_cast<uint32_t *>(c2 + cell * OCTETS)[position.t] = u.x;
        reinterpret_cast<uint32_t *>(c2 + (cell + 2 * C2_SIDE) * OCTETS)[position.t] = u.y;
    }
}

__device__ static int window_corner(const Third &stage, int cell)
{
    auto start = [&](int i) { return i == 0 ? 0 : i == 1 ? stage.start[1] : stage.start[2]; };
    return start(cell / S3_SIDE) * C2_SIDE + start(cell % S3_SIDE);
}

__device__ static float v_cell(const Third &stage, const float *squares, int cell)
{
    const float *window = squares + window_corner(stage, cell);
    float sum = 0;
#pragma unroll
    for (int i = 0; i < LAST_WINDOW * LAST_WINDOW; i++) {
        sum += stage.c[i] * window[i / LAST_WINDOW * C2_SIDE + i % LAST_WINDOW];
    }
    return quick_root(sum);
}

/* Leaves each window row's sums, and V3, in shared memory. weights(step) is the warp's operand. */
template <int GROUP, typename Weights>
__device__ static void filter(const Third &stage, ThirdShared<GROUP> &shared, TilePosition position,
                              int faces, Weights weights)
{
    constexpr int TILES = ThirdShared<GROUP>::COLUMN_TILES;
    for (int i = threadIdx.x; i < faces * C2_AREA; i += THREADS) {
        float sum = 0;
#pragma unroll
        for (int octet = 0; octet < OCTETS; octet++) {
            sum = add_squares(shared.c2[i / C2_AREA][i % C2_AREA * OCTETS + octet], sum);
        }
        shared.squares[i / C2_AREA][i % C2_AREA] = sum;
    }
    int row = position.warp / LAST_TILES;
    const uint2 *windows[TILES];
    float4 sums[TILES] = {};
#pragma unroll
    for (int tile = 0; tile < TILES; tile++) {
        int column = min(8 * tile + position.g, GROUP * S3_AREA - 1);
        int cell = window_corner(stage, column / GROUP) + row * C2_SIDE;
        int face = min(column % GROUP, faces - 1);
        windows[tile] = reinterpret_cast<uint2 *>(shared.c2[face] + cell * OCTETS);
    }
#pragma unroll(GROUP == 1 ? LAST_STEPS : 3)
    for (int step = 0; step < LAST_STEPS; step++) {
        uint4 a = weights(step);
#pragma unroll
        for (int tile = 0; tile < TILES; tile++) {
            sums[tile] = mma(a, windows[tile][4 * step + position.t], sums[tile]);
        }
    }
    __syncthreads();
#pragma unroll
    for (int tile = 0; tile < TILES; tile++) {
        auto &planes = shared.sums[row];
        int plane = position.warp % LAST_TILES * 16 + position.g;
        int column = 8 * tile + 2 * position.t;
        *reinterpret_cast<float2 *>(&planes[plane][column]) = {sums[tile].x, sums[tile].y};
        *reinterpret_cast<float2 *>(&planes[plane + 8][column]) = {sums[tile].z, sums[tile].w};
    }
    if (threadIdx.x < faces * S3_AREA) {
        shared.v[threadIdx.x] =
            v_cell(stage, shared.squares[threadIdx.x / S3_AREA], threadIdx.x % S3_AREA);
    }
}

template <int GROUP>
__device__ static float c_cell(const Third &stage, const ThirdShared<GROUP> &shared, Gain gain,
                               int face, int plane)
{
    float z = 0;
#pragma unroll
    for (int cell = 0; cell < S3_AREA; cell++) {
        float sum = 0;
#pragma unroll
        for (int row = 0; row < LAST_WINDOW; row++) {
            sum += shared.sums[row][plane][cell * GROUP + face];
        }
        z += stage.d[cell] * fmaxf(gain(sum, shared.v[face * S3_AREA + cell]), 0);
    }
    return z / (1 + z);
}

template <int GROUP>
__global__ static void __launch_bounds__(THREADS, GROUP == 1 ? 1 : 2)
    third_stage(const __grid_constant__ Third stage, const uint4 *s2, int count,
                const Delivery delivery)
{
    auto &shared = shared_as<ThirdShared<GROUP>>();
    TilePosition position;
    size_t first_face = (size_t)blockIdx.x * GROUP;
    int faces = min(GROUP, count - (int)first_face);
    Pool pool(stage.pool);
    const uint4 *a = stage.a + position.warp * LAST_STEPS * WARP + position.lane;
    /* One face alone has the registers to fetch its weights while it waits for stage 2. */
    uint4 fetched[LAST_STEPS] = {};
    Gain gain = {};
    if constexpr (GROUP == 1) {
#pragma unroll
        for (int step = 0; step < LAST_STEPS; step++) {
            fetched[step] = a[step * WARP];
        }
        gain = stage.gains[threadIdx.x % PLANES_3];
        prefetch(stage.ownership.first, stage.ownership.length);
        await_previous_kernel();
    } else {
        prefetch(s2 + first_face * S2_WORDS, faces * S2_WORDS);
    }
    for (int task = position.warp; task < faces * OCTETS; task += WARPS) {
        pool_octet(pool, position, s2 + first_face * S2_WORDS + task * S2_AREA,
                   shared.c2[task / OCTETS] + task % OCTETS);
    }
    if (threadIdx.x < GROUP) {
        shared.c2[threadIdx.x][C2_AREA * OCTETS] = {};
    }
    __syncthreads();
    filter(stage, shared, position, faces,
           [&](int step) { return GROUP == 1 ? fetched[step] : a[step * WARP]; });
    __syncthreads();
    int face = threadIdx.x % GROUP;
    int plane = threadIdx.x / GROUP;
    if (face < faces && plane < PLANES_3) {
        shared.answers[face][plane] =
            c_cell(stage, shared, GROUP == 1 ? gain : stage.gains[plane], face, plane);
    }
    __syncthreads();
    if (position.warp < faces) {
        deliver({position.lane, WARP}, stage.ownership, shared.answers[position.warp], 1, delivery,
                first_face + position.warp);
    }
}

void set_up_third(Constants &constants)
{
    constants.note(allow_shared(third_stage<BATCH_GROUP>, sizeof(ThirdShared<BATCH_GROUP>)));
}

template <int GROUP> static void launch_groups(const Third &stage, const Run &run)
{
    const Batch &batch = run.batch;
    Launch{divide_up(batch.count, GROUP), THREADS, sizeof(ThirdShared<GROUP>), batch.stream,
           run.few && run.hopper}(third_stage<GROUP>, stage, run.s2, batch.count, batch.delivery);
}

void launch_third(const Third &stage, const Run &run)
{
    bool alone = !run.batch.batch_invariant && run.batch.count <= run.multiprocessors;
    (alone ? launch_groups<1> : launch_groups<BATCH_GROUP>)(stage, run);
}

} // namespace ncg::divisive

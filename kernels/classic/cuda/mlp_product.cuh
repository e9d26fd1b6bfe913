/* The perceptron's matrix product. A block makes a 64×64 tile of C. It copies 32 of k at a time
 * into shared memory, two stages ahead of their use, and keeps each operand as it lies in memory.
 * Each of 16 warps has a quarter of the tile and a quarter of the stage.
 *
 * Tensor cores read only 11 bits of a float. So each number is split into those and the rest, and
 * three products, high·high + high·low + low·high, give single precision. */
#ifndef NCG_KERNELS_CLASSIC_CUDA_MLP_PRODUCT_CUH
#define NCG_KERNELS_CLASSIC_CUDA_MLP_PRODUCT_CUH

#include "kernels/classic/mlp_products.h"
#include "kernels/device/tensor.cuh"

namespace ncg::mlp
{

constexpr int SIDE = 64, DEPTH = 32, STAGES = 3, PARTS = DEPTH / 8, MAX_GROUP = 4;
constexpr int THREADS = 4 * PARTS * WARP;

/* 64 lines (rows of A, or columns of B) by 32 of k. The pitches keep a warp's reads in different
 * banks. */
struct Operand {
    static constexpr int K_PITCH = DEPTH + 4, LINE_PITCH = SIDE + 8;
    float values[SIDE * K_PITCH];

    template <bool along_k> static __device__ int place(int line, int k)
    {
        return along_k ? line * K_PITCH + k : k * LINE_PITCH + line;
    }

    /* What lies past the matrix's lines or its depth becomes zero. */
    template <bool along_k>
    __device__ void fetch(const float *matrix, int pitch, int first_line, int lines, int first_k,
                          int depth)
    {
        static_assert(4 * THREADS == SIDE * DEPTH);
        int four = 4 * threadIdx.x;
        int line = along_k ? four / DEPTH : four % SIDE;
        int k = along_k ? four % DEPTH : four / SIDE;
        float *to = values + place<along_k>(line, k);
        line += first_line;
        k += first_k;
        int count = line < lines && k < depth ? min(along_k ? depth - k : lines - line, 4) : 0;
        size_t at = along_k ? (size_t)line * pitch + k : (size_t)k * pitch + line;
        const float *from = matrix + (count > 0 ? at : 0);
#if __CUDA_ARCH__ >= 800
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)),
                     "l"(__cvta_generic_to_global(from)), "r"(4 * count)
                     : "memory");
#else
        for (int i = 0; i < 4; i++) {
            to[i] = i < count ? from[i] : 0;
        }
#endif
    }
};

union Shared {
    struct {
        Operand a, b;
    } stages[STAGES];
    float sums[PARTS][SIDE][SIDE];

    /* Rows are shuffled differently, for the banks again. */
    __device__ float &sum(int part, int i, int j)
    {
        return sums[part][i][j ^ i % 4 * 8];
    }
};

/* A warp's 32×32 sums, as 2×4 of the 16×8 pieces that kernels/device/tensor.cuh describes. */
struct Sums {
    float4 pieces[2][4];
};

#if __CUDA_ARCH__ >= 800
struct Split {
    uint32_t high, low;

    Split() = default;
    __device__ Split(float value)
        : high(__float_as_uint(value) & 0xffffe000U),
          low(__float_as_uint(value - __uint_as_float(high)))
    {
    }
};

__device__ inline void add_product(uint32_t a0, uint32_t a1, uint32_t a2, uint32_t a3, uint32_t b0,
                                   uint32_t b1, float4 &c)
{
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+f"(c.x), "+f"(c.y), "+f"(c.z), "+f"(c.w)
        : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(b0), "r"(b1));
}
#endif

/* Adds 8 of k, from `k` on, for the warp's rows and columns. */
template <bool a_along_k, bool b_along_k>
__device__ void add_eight(const Operand &a, const Operand &b, int row, int column, int k,
                          Sums &sums)
{
    TilePosition at;
    auto a_at = [&](int i, int d) { return a.values[a.place<a_along_k>(row + at.g + i, k + d)]; };
    auto b_at = [&](int j, int d) { return b.values[b.place<b_along_k>(column + j, k + d)]; };
#if __CUDA_ARCH__ >= 800
    Split x[2][4], w[4][2];
#pragma unroll
    for (int n = 0; n < 8; n++) {
        x[n / 4][n % 4] = a_at(n / 4 * 16 + n % 2 * 8, at.t + n % 4 / 2 * 4);
        w[n / 2][n % 2] = b_at(n / 2 * 8 + at.g, at.t + n % 2 * 4);
    }
#pragma unroll
    for (int term = 0; term < 3; term++) {
        auto of_a = [=](Split value) { return term == 0 ? value.low : value.high; };
        auto of_b = [=](Split value) { return term == 1 ? value.low : value.high; };
#pragma unroll
        for (int n = 0; n < 8; n++) {
            const Split *p = x[n / 4], *q = w[n % 4];
            add_product(of_a(p[0]), of_a(p[1]), of_a(p[2]), of_a(p[3]), of_b(q[0]), of_b(q[1]),
                        sums.pieces[n / 4][n % 4]);
        }
    }
#else
#pragma unroll 1
    for (int d = 0; d < 8; d++) {
#pragma unroll
        for (int n = 0; n < 8; n++) {
            float4 &c = sums.pieces[n / 4][n % 4];
            float upper = a_at(n / 4 * 16, d), lower = a_at(n / 4 * 16 + 8, d);
            float left = b_at(n % 4 * 8 + 2 * at.t, d), right = b_at(n % 4 * 8 + 2 * at.t + 1, d);
            c = {fmaf(upper, left, c.x), fmaf(upper, right, c.y), fmaf(lower, left, c.z),
                 fmaf(lower, right, c.w)};
        }
    }
#endif
}

/* Leaves the tile's parts in the shared sums. */
template <bool a_along_k, bool b_along_k>
__device__ void sum_tile(const float *workspace, const ncg_mlp_product &p, int top, int left)
{
    Shared &shared = shared_as<Shared>();
    TilePosition at;
    /* A narrow tile's working warps are then spread over the schedulers. */
    int part = at.warp % PARTS, row = at.warp / PARTS % 2 * 32, column = at.warp / PARTS / 2 * 32;
    bool working = top + row < p.m && left + column < p.n;
    int stages = divide_up(p.k, DEPTH);
    Sums total = {};
#pragma unroll STAGES
    for (int stage = 1 - STAGES; stage < stages; stage++) {
#if __CUDA_ARCH__ >= 800
        await_copies<STAGES - 2>();
#endif
        __syncthreads();
        if (int next = stage + STAGES - 1; next < stages) {
            auto &to = shared.stages[next % STAGES];
            to.a.template fetch<a_along_k>(workspace + p.a.at, p.a.pitch, top, p.m, next * DEPTH,
                                           p.k);
            to.b.template fetch<b_along_k>(workspace + p.b.at, p.b.pitch, left, p.n, next * DEPTH,
                                           p.k);
        }
#if __CUDA_ARCH__ >= 800
        end_copy_group();
#endif
        if (stage >= 0 && working) {
            const auto &from = shared.stages[stage % STAGES];
            add_eight<a_along_k, b_along_k>(from.a, from.b, row, column, 8 * part, total);
        }
    }
    __syncthreads();
#pragma unroll
    for (int n = 0; n < 8; n++) {
        float4 sum = total.pieces[n / 4][n % 4];
        int i = row + n / 4 * 16 + at.g, j = column + n % 4 * 8 + 2 * at.t;
        *reinterpret_cast<float2 *>(&shared.sum(part, i, j)) = {sum.x, sum.y};
        *reinterpret_cast<float2 *>(&shared.sum(part, i + 8, j)) = {sum.z, sum.w};
    }
    __syncthreads();
}

/* Products that do not depend on each other, and share a launch. */
struct Group {
    ncg_mlp_product products[MAX_GROUP];
};

__host__ __device__ inline int count_tiles(const ncg_mlp_product &p)
{
    return divide_up(p.m, SIDE) * divide_up(p.n, SIDE);
}

template <bool a_along_k, bool b_along_k>
__global__ void __launch_bounds__(THREADS) multiply(float *workspace, Group group)
{
    ncg_mlp_product p = group.products[0];
    int tile = blockIdx.x;
#pragma unroll
    for (int i = 1; i < MAX_GROUP; i++) {
        if (tile >= count_tiles(p)) {
            tile -= count_tiles(p);
            p = group.products[i];
        }
    }
    int top = tile / divide_up(p.n, SIDE) * SIDE, left = tile % divide_up(p.n, SIDE) * SIDE;
    await_previous_kernel();
    sum_tile<a_along_k, b_along_k>(workspace, p, top, left);
    admit_next_kernel();

    /* All of a thread's loads are under way before its first store. */
    constexpr int STEP = THREADS / SIDE, TURNS = SIDE / STEP;
    Shared &shared = shared_as<Shared>();
    int i = threadIdx.x / SIDE, j = threadIdx.x % SIDE;
    int rows = left + j < p.n ? p.m - top - i : 0;
    size_t first = (size_t)(top + i) * p.c.pitch + left + j;
    float sums[TURNS], states[TURNS];
#pragma unroll
    for (int turn = 0; turn < TURNS; turn++) {
        size_t at = first + (size_t)turn * STEP * p.c.pitch;
        sums[turn] = p.add && turn * STEP < rows ? workspace[p.c.at + at] : 0;
        states[turn] = p.backward && turn * STEP < rows ? workspace[p.y + at] : 0;
    }
#pragma unroll
    for (int turn = 0; turn < TURNS; turn++) {
        float z = sums[turn];
#pragma unroll
        for (int part = 0; part < PARTS; part++) {
            z += shared.sum(part, i + turn * STEP, j);
        }
        z = p.backward ? z * ncg_mlp_slope(p.function, states[turn])
                       : ncg_mlp_activate(p.function, z);
        if (turn * STEP < rows) {
            workspace[p.c.at + first + (size_t)turn * STEP * p.c.pitch] = z;
        }
    }
}

} // namespace ncg::mlp
#endif

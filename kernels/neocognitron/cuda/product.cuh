/* A matrix product in fp32 whose operands are computed as they are read, so that a filter's
 * windows need no copy. A block takes a tile of 64×64 sums and a thread 4×4 of them. The
 * operands pass through shared memory, 16 values of k at a time.
 *
 * A filter and the cosine read-out each describe their product with a Problem, which has
 *
 *   rows, columns, depth      the sizes
 *   left(row, k)              an element of the left operand
 *   Column column(index)      what is worked out once for a column
 *   right(column, k)          an element of the right operand
 *   store(column, row, sum)   puts a result in its place */
#ifndef NCG_KERNELS_NEOCOGNITRON_CUDA_PRODUCT_CUH
#define NCG_KERNELS_NEOCOGNITRON_CUDA_PRODUCT_CUH

#include "kernels/neocognitron/cuda/layered.cuh"

namespace ncg
{

constexpr int PRODUCT_TILE = 64;
constexpr int PRODUCT_STEP = 16;
constexpr int PRODUCT_THREADS = 256;

using ProductTile = float[PRODUCT_STEP][PRODUCT_TILE + 4];

/* Adds a step's terms to the thread's 4×4 sums. */
__device__ inline void multiply_tiles(const ProductTile &left, const ProductTile &right, int row,
                                      int column, CompensatedSum (&sums)[4][4])
{
    float terms[4][4] = {};
#pragma unroll 4
    for (int k = 0; k < PRODUCT_STEP; k++) {
        float4 a = *reinterpret_cast<const float4 *>(&left[k][row]);
        float4 x = *reinterpret_cast<const float4 *>(&right[k][column]);
        const float as[] = {a.x, a.y, a.z, a.w};
        const float xs[] = {x.x, x.y, x.z, x.w};
#pragma unroll
        for (int i = 0; i < 16; i++) {
            terms[i / 4][i % 4] += as[i / 4] * xs[i % 4];
        }
    }
#pragma unroll
    for (int i = 0; i < 16; i++) {
        sums[i / 4][i % 4].add(terms[i / 4][i % 4]);
    }
}

template <typename Problem>
__global__ void __launch_bounds__(PRODUCT_THREADS) product(const __grid_constant__ Problem problem)
{
    __shared__ __align__(16) ProductTile left, right;
    int first_row = blockIdx.y * PRODUCT_TILE;
    int first_column = blockIdx.x * PRODUCT_TILE;
    int slow = threadIdx.x / PRODUCT_STEP * 4;
    int fast = threadIdx.x % PRODUCT_STEP;
    typename Problem::Column columns[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        columns[i] = problem.column(min(first_column + slow + i, problem.columns - 1));
    }
    CompensatedSum sums[4][4];
    for (int k = fast; k - fast < problem.depth; k += PRODUCT_STEP) {
        __syncthreads();
#pragma unroll
        for (int i = 0; i < 4; i++) {
            int row = min(first_row + slow + i, problem.rows - 1);
            left[fast][slow + i] = k < problem.depth ? problem.left(row, k) : 0;
            right[fast][slow + i] = k < problem.depth ? problem.right(columns[i], k) : 0;
        }
        __syncthreads();
        multiply_tiles(left, right, 4 * fast, slow, sums);
    }
#pragma unroll
    for (int i = 0; i < 16; i++) {
        int row = first_row + 4 * fast + i / 4;
        if (row < problem.rows && first_column + slow + i % 4 < problem.columns) {
            problem.store(columns[i % 4], row, sums[i / 4][i % 4].total);
        }
    }
}

template <typename Problem> void launch_product(const Problem &problem, cudaStream_t stream)
{
    dim3 grid(divide_up(problem.columns, PRODUCT_TILE), divide_up(problem.rows, PRODUCT_TILE));
    if (problem.rows > 0) {
        Launch{grid, PRODUCT_THREADS, 0, stream}(product<Problem>, problem);
    }
}

} // namespace ncg
#endif

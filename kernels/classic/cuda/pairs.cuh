/* Every row of one matrix against every row of another, as a matrix product does it, but by any
 * operation. A block of 256 threads has a tile of 64×64 pairs, and a thread 4×4 of them. The rows
 * go through shared memory 16 numbers at a time, and each sum takes its terms in order. */
#ifndef NCG_KERNELS_CLASSIC_CUDA_PAIRS_CUH
#define NCG_KERNELS_CLASSIC_CUDA_PAIRS_CUH

#include "kernels/device/runtime.cuh"

namespace ncg
{

/* The pairs (a[i], b[j]) of packed rows of `depth` numbers. */
template <typename T> struct Pairs {
    static constexpr int SIDE = 64, STAGE = 16, THREADS = 256;
    const T *a, *b;
    int a_count, b_count, depth;

    dim3 grid() const
    {
        return dim3(divide_up(a_count, SIDE), divide_up(b_count, SIDE));
    }

    /* This thread's first i and j. Sixteen neighbouring lanes have the same i. */
    __device__ static int first_i()
    {
        return blockIdx.x * SIDE + threadIdx.x / 16 * 4;
    }

    __device__ static int first_j()
    {
        return blockIdx.y * SIDE + threadIdx.x % 16 * 4;
    }

    /* sums[i][j] = step(a[i][k], b[j][k], sums[i][j]) for each k. Two zeros must change no sum. */
    template <typename Step> __device__ void add_to(T (&sums)[4][4], Step step) const
    {
        struct alignas(16) Four {
            T at[4];
        };
        __shared__ Four stage[2][STAGE][SIDE / 4 + 1];
        int low = threadIdx.x % 16, high = threadIdx.x / 16;
        auto fetch = [&](const T *rows, int count, int first, int k) {
            Four four;
#pragma unroll
            for (int n = 0; n < 4; n++) {
                int row = first + 4 * high + n;
                four.at[n] = row < count && k < depth ? rows[(size_t)row * depth + k] : 0;
            }
            return four;
        };
        Four next_a = fetch(a, a_count, blockIdx.x * SIDE, low);
        Four next_b = fetch(b, b_count, blockIdx.y * SIDE, low);
        for (int done = 0; done < depth; done += STAGE) {
            __syncthreads();
            stage[0][low][high] = next_a;
            stage[1][low][high] = next_b;
            __syncthreads();
            next_a = fetch(a, a_count, blockIdx.x * SIDE, done + STAGE + low);
            next_b = fetch(b, b_count, blockIdx.y * SIDE, done + STAGE + low);
#pragma unroll
            for (int k = 0; k < STAGE; k++) {
                Four x = stage[0][k][high], y = stage[1][k][low];
#pragma unroll
                for (int n = 0; n < 16; n++) {
                    sums[n / 4][n % 4] = step(x.at[n / 4], y.at[n % 4], sums[n / 4][n % 4]);
                }
            }
        }
    }
};

} // namespace ncg
#endif

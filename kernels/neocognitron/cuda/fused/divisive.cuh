/* The fused route for three divisive stages in the shape of the chapter's network. Only the cells
 * that reach the scores are computed, and two arrays of halves pass through memory:
 *
 *   first.cu    pixels → V1, S1, C1   C1 as [face][chunk of 16 planes][19×19][16]
 *   second.cu   C1 → V2, S2           S2 as [face][octet of 8 planes][12×12][8]
 *   third.cu    S2 → C2, V3, S3, C3 and the verdict */
#ifndef NCG_KERNELS_NEOCOGNITRON_CUDA_FUSED_DIVISIVE_CUH
#define NCG_KERNELS_NEOCOGNITRON_CUDA_FUSED_DIVISIVE_CUH

#include "kernels/device/tensor.cuh"
#include "kernels/neocognitron/cuda/route.cuh"

namespace ncg::divisive
{

constexpr int WINDOW = 7;      /* of S1 and S2 */
constexpr int POOL_WINDOW = 5; /* of C1 and C2 */
constexpr int LAST_WINDOW = 5; /* of S3 */

constexpr int S1_SIDE = 21;
constexpr int C1_SIDE = 19, C1_AREA = C1_SIDE * C1_SIDE;
constexpr int S2_SIDE = 12, S2_AREA = S2_SIDE * S2_SIDE;
constexpr int C2_SIDE = 8, C2_AREA = C2_SIDE * C2_SIDE;
constexpr int S3_SIDE = 3, S3_AREA = S3_SIDE * S3_SIDE;

constexpr int CHUNKS = 6, PLANES_1 = 16 * CHUNKS;
constexpr int OCTETS = 7, PLANES_2 = 8 * OCTETS;
constexpr int LAST_TILES = 3, PLANES_3 = 16 * LAST_TILES;

/* In units of eight halves. */
constexpr int CHUNK_WORDS = 2 * C1_AREA;
constexpr int C1_WORDS = CHUNKS * CHUNK_WORDS;
constexpr int S2_WORDS = OCTETS * S2_AREA;

/* Where S2's windows begin in C1: they skip one place, in the middle. */
__host__ __device__ constexpr int s2_start(int cell)
{
    return cell + cell / (S2_SIDE / 2);
}

/* A plane's S-cells are φ((sum − inhibition·v) / (offset + slope·v)), where the sum is taken with
 * a scaled to fit fp16. */
struct alignas(16) Gain {
    float inhibition, offset, slope;

    __device__ float operator()(float sum, float v) const
    {
        return fmaf(-inhibition, v, sum) * quick_reciprocal(fmaf(slope, v, offset));
    }
};

/* Two S-cells. With b = 0 nothing bounds them, and an infinity would spoil a whole product. */
__device__ inline uint32_t pack_s(float low, float high)
{
    return as_bits(__hmin2(as_halves(pack_rectified(low, high)), as_halves(0x7bff7bffU)));
}

/* A 5×5 pool as a product. Planes are cut into blocks of 4×4 cells, the k of a B operand whose
 * columns are 8 planes. A block of C-cells reads 2×2 blocks of S-cells. */
struct Pool {
    uint4 d[2][2];

    __device__ explicit Pool(const uint4 *operands)
    {
#pragma unroll
        for (int i = 0; i < 4; i++) {
            d[i / 2][i % 2] = operands[i * WARP + threadIdx.x % WARP];
        }
    }

    /* Planes 2t and 2t + 1 of C-cells g (x) and g + 8 (y). Each row holds a block and its right
     * neighbour. */
    __device__ uint2 operator()(const uint2 *upper, const uint2 *lower) const
    {
        float4 sums = mma(d[0][0], upper[0], {1, 1, 1, 1});
        sums = mma(d[0][1], upper[1], sums);
        sums = mma(d[1][0], lower[0], sums);
        sums = mma(d[1][1], lower[1], sums);
        /* u = 1 − 1/(1 + z). Reciprocals are scarce, so two cells share one. */
        auto pair = [](float low, float high) {
            float both = quick_reciprocal(low * high);
            return pack_rectified(fmaf(-high, both, 1), fmaf(-low, both, 1));
        };
        return {pair(sums.x, sums.y), pair(sums.z, sums.w)};
    }
};

struct First {
    const uint4 *a;    /* [chunk][pair of window rows]; k is 8·row + column */
    const Gain *gains; /* [chunk][row of the operand] */
    const uint4 *pool;
    float c[WINDOW * WINDOW];
    uint8_t start[S1_SIDE];
};

/* The plane that is a row of a chunk's A operand, chosen so that a lane ends with four planes
 * that are neighbours in memory. */
constexpr int chunk_plane(int row)
{
    return row % 8 / 2 * 4 + row / 8 * 2 + row % 2;
}

constexpr int TAP_WORDS = OCTETS * 2 * 8;

struct Second {
    const uint4 *a; /* [chunk][window column][window row][octet][half of the chunk][8 planes] */
    const Gain *gains;
    float c[WINDOW * WINDOW];
};

/* A row of S3's window is this many steps of 16 through C2's [column][plane]. */
constexpr int LAST_STEPS = divide_up(LAST_WINDOW * PLANES_2, 16);

/* The place in a step of the operand's k: a lane's four are neighbours. */
constexpr int step_place(int k)
{
    return k % 8 / 2 * 4 + k / 8 * 2 + k % 2;
}

struct Third {
    const uint4 *pool; /* C2's */
    const uint4 *a;    /* [window row][tile of 16 planes][step] */
    const Gain *gains;
    float c[LAST_WINDOW * LAST_WINDOW];
    float d[S3_AREA];
    int start[S3_SIDE];
    Ownership ownership;
};

struct Run {
    const Batch &batch;
    uint4 *c1, *s2;
    int multiprocessors;
    bool hopper;
    bool few; /* too few faces to fill the GPU: spread each over many blocks */
};

/* These note a failure in the constants. The first says whether the code is Hopper's own. */
bool set_up_second(Constants &constants);
void set_up_third(Constants &constants);

void launch_first(const First &stage, const Run &run);
void launch_second(const Second &stage, const Run &run);
void launch_second_spread(const Second &stage, const Run &run);
void launch_third(const Third &stage, const Run &run);

} // namespace ncg::divisive
#endif

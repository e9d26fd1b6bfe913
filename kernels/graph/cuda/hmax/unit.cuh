/* HMAX's S2b and C2b on tensor cores: the least ‖x‖² − 2x·p, with the patches' mean taken from
 * both.
 *
 * A block keeps a piece of the patches in shared memory, as B. The places pass by it as A, read
 * from the bands where they lie, so its warps never wait for each other. Each lane sums its
 * windows' ‖x‖² on the way, and keeps its least sums in registers until the picture changes.
 *
 * A warp takes a unit: 8 places, each with the one below it, in one band of one picture. The two
 * read the same rows but one. A step of the product is 16 neighbouring numbers in each of 4 rows of
 * the patch, and a lane loads 4 of the 16. Four units are a tile.
 *
 * The tiles of every piece, each counted at its cost, are laid end to end, and each multiprocessor
 * takes an equal length. */
#ifndef NCG_KERNELS_GRAPH_CUDA_HMAX_UNIT_CUH
#define NCG_KERNELS_GRAPH_CUDA_HMAX_UNIT_CUH

#include "kernels/device/hopper.cuh"
#include "kernels/graph/cuda/hmax/hmax.cuh"

namespace ncg::graph
{

constexpr int STEP_ROWS = 4, STEP_NUMBERS = 16, UNIT_PAIRS = 8, TILE_UNITS = 4;
constexpr int GROUP_BYTES = 8 * STEP_NUMBERS * sizeof(__half); /* of 8 patches, in one row */

/* sums += A·B for one step. Hopper's four warps do it together, and elsewhere each does its part.
 */
template <int GROUPS>
__device__ void multiply_step(const uint4 (&a)[STEP_ROWS], const uint8_t *b, float4 (&s)[GROUPS])
{
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    auto pin_sums = [&] {
#pragma unroll
        for (float4 &four : s) {
            asm volatile("" : NCG_FOUR(four)::"memory");
        }
    };
    uint64_t first = describe_operand(b);
    pin_sums();
    begin_products();
#pragma unroll
    for (int row = 0; row < STEP_ROWS; row++) {
        start_product(a[row], first + row * GROUPS * GROUP_BYTES / 16, s);
    }
    end_products();
    await_products<0>();
    pin_sums();
#elif __CUDA_ARCH__ >= 800
    const uint32_t *words = reinterpret_cast<const uint32_t *>(b) + threadIdx.x % WARP;
#pragma unroll
    for (int i = 0; i < STEP_ROWS * GROUPS; i++, words += GROUP_BYTES / 4) {
        s[i % GROUPS] = mma(a[i / GROUPS], {words[0], words[WARP]}, s[i % GROUPS]);
    }
#endif
}

/* A lane's two windows, counted in loads of 4 numbers from its own first. */
struct Windows {
    const uint2 *first;
    int item, pitch;
    int rows, loads;       /* that lie inside the band; past them are zeros */
    bool has_lower, whole; /* whole: all that it loads lies inside */

    __device__ Windows(const PatchSearch &p, const PatchBank &bank, int number) : item(number)
    {
        TilePosition at;
        int unit = bank.units.split(item);
        const Band &band = band_of(p, bank, unit);
        int down = max(1, band.rows - bank.side + 1), across = max(1, band.columns - bank.side + 1);
        int pair = min(unit * UNIT_PAIRS + at.g, (down + 1) / 2 * across - 1);
        int y = max(0, min(pair / across * 2, down - 2)), x = pair % across;
        pitch = band.columns * p.planes / 4;
        first = static_cast<const uint2 *>(band.cells.data) + item * (band.cells.item_stride / 4) +
                y * pitch + x * (p.planes / 4) + at.t;
        rows = band.rows - y;
        loads = min(band.columns, bank.side) * p.planes / 4 - at.t;
        has_lower = down > 1;
        whole = has_lower && band.columns >= bank.side && bank.side % STEP_ROWS == 0;
    }

    __device__ void load(int row, int column, uint2 (&numbers)[STEP_ROWS + 1]) const
    {
        const uint2 *from = first + (row * pitch + column);
        if (whole) {
#pragma unroll
            for (uint2 &four : numbers) {
                four = *from;
                from += pitch;
            }
        } else {
            int inside = column < loads ? rows - row : 0;
#pragma unroll
            for (int i = 0; i <= STEP_ROWS; i++) {
                numbers[i] = i < inside ? from[i * pitch] : uint2{};
            }
        }
    }
};

/* Σ x², and Σ x if windows are standardised. */
template <bool STANDARDISED> struct Moments {
    float squares = 0, sum = 0;

    Moments() = default;
    __device__ Moments(uint2 halves)
    {
        float2 low = __half22float2(as_halves(halves.x)),
               high = __half22float2(as_halves(halves.y));
        squares = fmaf(low.x, low.x, fmaf(low.y, low.y, fmaf(high.x, high.x, high.y * high.y)));
        sum = STANDARDISED ? low.x + low.y + (high.x + high.y) : 0;
    }

    __device__ void add(Moments other)
    {
        squares += other.squares;
        sum = STANDARDISED ? sum + other.sum : 0;
    }

    /* From the four lanes that share a window: the gain of its products, and its ‖x‖². */
    __device__ float2 gain_and_energy(float depth, float epsilon) const
    {
        float energy = sum_lanes<4>(squares);
        if constexpr (STANDARDISED) {
            float total = sum_lanes<4>(sum), share = quick_reciprocal(depth);
            energy = fabsf(energy - total * total * share);
            float gain = rsqrtf(fmaf(energy, share, epsilon));
            return {gain, energy * gain * gain};
        } else {
            return {1, energy};
        }
    }
};

template <int GROUPS, bool STANDARDISED>
__device__ void search_unit(const PatchSearch &p, const PatchBank &bank, const Windows &windows,
                            float2 (&least)[GROUPS])
{
    const uint8_t *b = &shared_as<uint8_t>();
    __half2 centre = __half2half2(bank.centre);
    int loads = bank.side * p.planes / 4 - threadIdx.x % 4; /* in a row of the patch */
    float4 sums[GROUPS] = {};
    Moments<STANDARDISED> upper, lower;
    uint2 next[STEP_ROWS + 1];
    windows.load(0, 0, next);
    for (int row = 0, column = 0; row < bank.side; b += STEP_ROWS * GROUPS * GROUP_BYTES) {
        uint2 x[STEP_ROWS + 1];
        Moments<STANDARDISED> moments[STEP_ROWS + 1];
#pragma unroll
        for (int i = 0; i <= STEP_ROWS; i++) {
            x[i] = STANDARDISED ? next[i]
                                : uint2{as_bits(__hsub2(as_halves(next[i].x), centre)),
                                        as_bits(__hsub2(as_halves(next[i].y), centre))};
            moments[i] = x[i];
        }
        uint4 a[STEP_ROWS];
        int rows = column < loads ? bank.side - row : 0;
#pragma unroll
        for (int i = 0; i < STEP_ROWS; i++) {
            a[i] = {x[i].x, x[i + 1].x, x[i].y, x[i + 1].y};
            if (i < rows) {
                upper.add(moments[i]);
                lower.add(moments[i + 1]);
            }
        }
        column += STEP_NUMBERS / 4;
        if (column == bank.row_steps * (STEP_NUMBERS / 4)) {
            column = 0;
            row += STEP_ROWS;
        }
        if (row < bank.side) {
            windows.load(row, column, next);
        }
        multiply_step(a, b, sums);
    }
    float depth = bank.side * bank.side * p.planes;
    float2 u = upper.gain_and_energy(depth, p.epsilon), l = lower.gain_and_energy(depth, p.epsilon);
    l.y = windows.has_lower ? l.y : INFINITY;
#pragma unroll
    for (int i = 0; i < GROUPS; i++) {
        least[i].x = fminf(least[i].x, fminf(sums[i].x * u.x + u.y, sums[i].z * l.x + l.y));
        least[i].y = fminf(least[i].y, fminf(sums[i].y * u.x + u.y, sums[i].w * l.x + l.y));
    }
}

/* Each lane gives half of its numbers to another, which has the same patches, for the other half.
 */
template <int COUNT> __device__ void halve(float (&least)[2 * 16], int distance)
{
    bool upper = threadIdx.x & distance;
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        float given = __shfl_xor_sync(ALL_LANES, upper ? least[i] : least[COUNT + i], distance);
        least[i] = fminf(upper ? least[COUNT + i] : least[i], given);
    }
}

/* Hands in a warp's least sums for an item, and forgets them. */
template <int GROUPS>
__device__ void hand_in(const PatchSearch &p, const PatchBank &bank, int item, int piece,
                        float2 (&least)[GROUPS])
{
    TilePosition at;
    float found[2 * 16] = {};
#pragma unroll
    for (int i = 0; i < GROUPS; i++) {
        found[2 * i] = least[i].x;
        found[2 * i + 1] = least[i].y;
        least[i] = {INFINITY, INFINITY};
    }
    halve<16>(found, 16);
    halve<8>(found, 8);
    halve<4>(found, 4);
#pragma unroll
    for (int i = 0; i < 4; i++) {
        int group = 2 * at.g + i / 2;
        int patch = (piece * GROUPS + group) * 8 + 2 * at.t + i % 2;
        if (group < GROUPS && patch < bank.count) {
            atomicMax(p.maxima + item * p.item_maxima + bank.first + patch,
                      reversed(__float_as_uint(found[i])));
        }
    }
}

} // namespace ncg::graph
#endif

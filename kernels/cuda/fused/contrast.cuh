/* The subtractive route's contrast layer and V-cells.
 *
 * A plane, padded with zeros to 64×64, lives in registers as sums: 16 rows to each of the
 * first four warps. Any others only share the barriers. A blur, and the V-cells' sum over the
 * window too, is G·X·Gᵀ for a banded matrix G that holds the taps and the rule for the edge. e is a
 * small difference of p and its blur, so for that one each operand is split in two halves, which
 * together have nearly the precision of fp32. */
#ifndef NCG_KERNELS_CUDA_FUSED_CONTRAST_CUH
#define NCG_KERNELS_CUDA_FUSED_CONTRAST_CUH

#include "kernels/cuda/crop.cuh"
#include "kernels/cuda/fused/subtractive.cuh"

namespace ncg::subtractive
{

constexpr int MARGIN = WINDOW / 2;
constexpr int PAIR_PITCH = 68; /* which puts four rows that are two apart in different banks */

/* What the S-cells read. The last two are in the order of half_column(). */
struct alignas(16) Field {
    /* [r][c] holds x at (r − 3, c − 3) and at the cell below, with zeros outside. */
    __half2 pairs[(SIDE + 2 * MARGIN) * PAIR_PITCH + 4];
    float inhibition[SIDE][ROW_SLOTS + 4]; /* −inhibition·v */
    __half weight[SIDE][ROW_SLOTS + 8];    /* POOL_HEADROOM · (softness / (v + softness))² */
};

/* X·Gᵀ, on its way to the other warps. */
using Halfway = __half[ROW_SLOTS][ROW_SLOTS + 8];

struct ContrastScratch {
    Crop crop;
    float tones[256];
    float sums[BANDS];
    Halfway halfway[3];
};

using Rows = float4[ROW_SLOTS / 8];

__device__ inline bool holds_rows(Seat seat)
{
    return seat.warp < BANDS;
}

/* Calls visit(value, row, column) for each of this lane's cells. */
template <typename Visit> __device__ void each_cell(Seat seat, Rows &rows, Visit visit)
{
#pragma unroll
    for (int tile = 0; tile < ROW_SLOTS / 8; tile++) {
        int row = 16 * seat.warp + seat.g;
        int column = 8 * tile + 2 * seat.t;
        visit(rows[tile].x, row, column);
        visit(rows[tile].y, row, column + 1);
        visit(rows[tile].z, row + 8, column);
        visit(rows[tile].w, row + 8, column + 1);
    }
}

template <typename Combine> __device__ void combine(Rows &rows, const Rows &others, Combine with)
{
#pragma unroll
    for (int tile = 0; tile < ROW_SLOTS / 8; tile++) {
        float4 &own = rows[tile];
        float4 other = others[tile];
        own = {with(own.x, other.x), with(own.y, other.y), with(own.z, other.z),
               with(own.w, other.w)};
    }
}

/* Part 0 is the values in fp16, and part 1 what that leaves out. */
__device__ inline uint32_t pack_part(int part, float low, float high)
{
    float2 rounded = __half22float2(as_halves(pack(low, high)));
    return part == 0 ? pack(low, high) : pack(low - rounded.x, high - rounded.y);
}

/* G comes in PARTS parts, as [part][band of rows][band of columns], and is zero more than REACH
 * bands from its diagonal. The product of two second parts is too small to matter. */
template <int PARTS, int REACH> struct Blur {
    const uint4 *g;
    Seat seat;

    __device__ uint4 operand(int part, int rows, int columns) const
    {
        return __ldg(g + ((part * BANDS + rows) * BANDS + columns) * WARP + seat.lane);
    }

    __device__ void across(const Rows &in, Rows &out) const
    {
#pragma unroll
        for (int i = 0; i < BANDS * BANDS * PARTS; i++) {
            int from = i / (BANDS * PARTS);
            int to = i % BANDS;
            int g_part = i / BANDS % PARTS;
            float4 left = in[2 * from];
            float4 right = in[2 * from + 1];
#pragma unroll
            for (int part = 0; part + g_part < PARTS && abs(from - to) <= REACH; part++) {
                uint4 a = {pack_part(part, left.x, left.y), pack_part(part, left.z, left.w),
                           pack_part(part, right.x, right.y), pack_part(part, right.z, right.w)};
                uint4 b = operand(g_part, to, from);
                out[2 * to] = mma(a, {b.x, b.z}, out[2 * to]);
                out[2 * to + 1] = mma(a, {b.y, b.w}, out[2 * to + 1]);
            }
        }
    }

    __device__ void share(const Rows &rows, Halfway *halfway) const
    {
#pragma unroll
        for (int i = 0; i < PARTS * ROW_SLOTS / 8; i++) {
            int part = i % PARTS;
            float4 four = rows[i / PARTS];
            auto pair = [&](int row) -> uint32_t & {
                __half *line = halfway[part][16 * seat.warp + row];
                return reinterpret_cast<uint32_t *>(line)[i / PARTS * 4 + seat.t];
            };
            pair(seat.g) = pack_part(part, four.x, four.y);
            pair(seat.g + 8) = pack_part(part, four.z, four.w);
        }
    }

    /* `out` starts at zero. */
    __device__ void operator()(const Rows &in, Halfway *halfway, Rows &out) const
    {
        constexpr int STEPS = 2 * REACH + 1 < BANDS ? 2 * REACH + 1 : BANDS;
        int first = min(max(seat.warp - REACH, 0), BANDS - STEPS);
        uint4 a[STEPS][PARTS];
        if (holds_rows(seat)) {
#pragma unroll
            for (int i = 0; i < STEPS * PARTS; i++) {
                a[i / PARTS][i % PARTS] = operand(i % PARTS, seat.warp, first + i / PARTS);
            }
            Rows blurred = {};
            across(in, blurred);
            share(blurred, halfway);
        }
        __syncthreads();
        if (!holds_rows(seat)) {
            return;
        }
#pragma unroll
        for (int i = 0; i < STEPS * PARTS * BANDS; i++) {
            int step = i / (PARTS * BANDS);
            int part = i / BANDS % PARTS;
            int to = i % BANDS;
            const __half *line = halfway[part][16 * (first + step) + seat.lane % 16];
            uint4 b = load_transposed_pieces(line + 16 * to + seat.lane / 16 * 8);
#pragma unroll
            for (int g_part = 0; part + g_part < PARTS; g_part++) {
                out[2 * to] = mma(a[step][g_part], {b.x, b.y}, out[2 * to]);
                out[2 * to + 1] = mma(a[step][g_part], {b.z, b.w}, out[2 * to + 1]);
            }
        }
    }
};

__device__ inline void contrast(const Stage &stage, const uint8_t *pixels, ContrastScratch &scratch,
                                Seat seat, Rows &x)
{
    float first = scratch.tones[pixels[0]];
    each_cell(seat, x, [&](float &p, int row, int column) {
        p = row < SIDE && column < SIDE ? scratch.tones[pixels[row * SIDE + column]] - first : 0;
    });
    Rows other = {};
    Blur<2, 1>{stage.surround, seat}(x, scratch.halfway, other);
    combine(x, other, [](float p, float blurred) { return p - blurred; });
    combine(other, x, [](float, float e) { return e * e; });
    Rows r = {};
    Blur<1, BANDS>{stage.spread, seat}(other, scratch.halfway + 2, r);
    float total = 0;
    each_cell(seat, r, [&](float &value, int, int) { total += value = quick_root(value); });
    total = sum_lanes(total);
    if (holds_rows(seat) && seat.lane == 0) {
        scratch.sums[seat.warp] = total;
    }
    __syncthreads();
    total = scratch.sums[0] + scratch.sums[1] + scratch.sums[2] + scratch.sums[3];
    float floor = stage.floor * total * (1.0F / AREA) + TONE_SCALE * NCG_CONTRAST_EPSILON;
    combine(x, r, [&](float e, float spread) { return e * quick_reciprocal(spread + floor); });
}

/* By the whole block. The field's pairs must be zeros. */
__device__ inline void fill_field(const Stage &stage, const uint8_t *pixels,
                                  ContrastScratch &scratch, Field &field)
{
    Seat seat;
    Rows x;
    contrast(stage, pixels, scratch, seat, x);
    each_cell(seat, x, [&](float &value, int row, int column) {
        if (row < SIDE) {
            __half2 *pair = field.pairs + (row + MARGIN) * PAIR_PITCH + column + MARGIN;
            pair[0].x = pair[-PAIR_PITCH].y = __float2half_rn(value);
        }
        value *= value;
    });
    Rows squares = {};
    Blur<1, 1>{stage.window, seat}(x, scratch.halfway, squares);
    each_cell(seat, squares, [&](float &sum, int row, int column) {
        int slot = column / 8 * 8 + column % 4 * 2 + column % 8 / 4;
        float v = quick_root(sum);
        float share = stage.softness * quick_reciprocal(v + stage.softness);
        if (row < SIDE) {
            field.inhibition[row][slot] = -stage.inhibition * v;
            field.weight[row][slot] = __float2half_rn(POOL_HEADROOM * share * share);
        }
    });
}

} // namespace ncg::subtractive
#endif

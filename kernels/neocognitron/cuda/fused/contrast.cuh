/* The subtractive route's contrast layer and V-cells, by the equations of plan.h. It reads one
 * crop, and leaves a FilterInput in shared memory.
 *
 * A plane is padded with zeros to 64×64 and kept in registers, in the layout of a tensor core's
 * sums. Either four warps hold a band of 16 rows each, or 16 warps hold a square of 16×16 each.
 *
 * A blur of the plane X is two matrix products, G·X·Gᵀ, where the band matrix G holds the taps
 * and the rule for the edge. The V-cells' sum over a window is done in the same way.
 *
 * The difference e between p and its blur is small, so fp16 would lose too much of it. For that
 * blur, each operand is split into its fp16 value and the remainder, which together have nearly
 * the precision of fp32. */
#ifndef NCG_KERNELS_NEOCOGNITRON_CUDA_FUSED_CONTRAST_CUH
#define NCG_KERNELS_NEOCOGNITRON_CUDA_FUSED_CONTRAST_CUH

#include "kernels/neocognitron/cuda/crop.cuh"
#include "kernels/neocognitron/cuda/fused/subtractive.cuh"

namespace ncg::subtractive
{

constexpr int MARGIN = WINDOW / 2;
constexpr int PAIR_PITCH = 68; /* which puts four rows that are two apart in different banks */

/* What the S-cells read. The last two are in the order of half_column(). */
struct alignas(16) FilterInput {
    /* [r][c] holds x at (r − 3, c − 3) and at the cell below, with zeros outside. */
    __half2 pairs[(SIDE + 2 * MARGIN) * PAIR_PITCH + 4];
    float inhibition[SIDE][ROW_SLOTS + 4]; /* −inhibition·v */
    __half weight[SIDE][ROW_SLOTS + 8];    /* POOL_HEADROOM · (softness / (v + softness))² */
};

/* X or X·Gᵀ, on its way to the other warps. */
using BlurBuffer = __half[ROW_SLOTS][ROW_SLOTS + 8];

struct ContrastScratch {
    Crop crop;
    float tones[256];
    float sums[BANDS * BANDS];
    BlurBuffer blur_buffer[3];
};

/* A warp's part of a plane: 16 rows by WIDTH bands of 16 columns. It starts at zero. */
template <int WIDTH> struct Patch {
    static_assert(WIDTH == BANDS || WIDTH == 1);
    TilePosition position;
    int top = position.warp % BANDS; /* in bands */
    int left = WIDTH == BANDS ? 0 : position.warp / BANDS;
    float4 tiles[2 * WIDTH] = {};

    /* Calls visit(value, row, column) for each of this lane's cells. */
    template <typename Visit> __device__ void each_cell(Visit visit)
    {
#pragma unroll
        for (int tile = 0; tile < 2 * WIDTH; tile++) {
            int row = 16 * top + position.g;
            int column = 16 * left + 8 * tile + 2 * position.t;
            visit(tiles[tile].x, row, column);
            visit(tiles[tile].y, row, column + 1);
            visit(tiles[tile].z, row + 8, column);
            visit(tiles[tile].w, row + 8, column + 1);
        }
    }

    template <typename Combine> __device__ void combine(const Patch &others, Combine with)
    {
#pragma unroll
        for (int tile = 0; tile < 2 * WIDTH; tile++) {
            float4 &own = tiles[tile];
            float4 other = others.tiles[tile];
            own = {with(own.x, other.x), with(own.y, other.y), with(own.z, other.z),
                   with(own.w, other.w)};
        }
    }
};

/* Part 0 is the values in fp16, and part 1 what that leaves out. */
__device__ inline uint32_t pack_part(int part, float low, float high)
{
    float2 rounded = __half22float2(as_halves(pack(low, high)));
    return part == 0 ? pack(low, high) : pack(low - rounded.x, high - rounded.y);
}

/* G comes in PARTS parts, as [part][band of rows][band of columns], and is zero more than REACH
 * bands from its diagonal. The product of two second parts is too small to matter. */
template <int PARTS, int REACH> struct Blur {
    static constexpr int STEPS = 2 * REACH + 1 < BANDS ? 2 * REACH + 1 : BANDS;
    using Operands = uint4[STEPS][PARTS];

    const uint4 *g;
    BlurBuffer *blur_buffer;
    TilePosition position;

    /* The first of the STEPS bands that reach this one. */
    __device__ static int first_near(int band)
    {
        return min(max(band - REACH, 0), BANDS - STEPS);
    }

    __device__ uint4 operand(int part, int rows, int columns) const
    {
        return __ldg(g + ((part * BANDS + rows) * BANDS + columns) * WARP + position.lane);
    }

    __device__ void load_operands(int band, Operands &operands) const
    {
#pragma unroll
        for (int i = 0; i < STEPS * PARTS; i++) {
            operands[i / PARTS][i % PARTS] = operand(i % PARTS, band, first_near(band) + i / PARTS);
        }
    }

    /* The row that this lane names, to load a square of `blur_buffer` in pieces. */
    __device__ const __half *square(int part, int top, int left) const
    {
        return &blur_buffer[part][16 * top + position.lane % 16]
                           [16 * left + position.lane / 16 * 8];
    }

    template <int WIDTH> __device__ void share(const Patch<WIDTH> &patch) const
    {
#pragma unroll
        for (int i = 0; i < PARTS * 2 * WIDTH; i++) {
            int part = i % PARTS;
            float4 four = patch.tiles[i / PARTS];
            auto pair = [&](int row) -> uint32_t & {
                __half *line = blur_buffer[part][16 * patch.top + row] + 16 * patch.left;
                return reinterpret_cast<uint32_t *>(line)[i / PARTS * 4 + position.t];
            };
            pair(position.g) = pack_part(part, four.x, four.y);
            pair(position.g + 8) = pack_part(part, four.z, four.w);
        }
        __syncthreads();
    }

    __device__ Patch<BANDS> across(const Patch<BANDS> &in) const
    {
        Patch<BANDS> out;
#pragma unroll
        for (int i = 0; i < BANDS * BANDS * PARTS; i++) {
            int from = i / (BANDS * PARTS);
            int to = i % BANDS;
            int g_part = i / BANDS % PARTS;
            float4 left = in.tiles[2 * from];
            float4 right = in.tiles[2 * from + 1];
#pragma unroll
            for (int part = 0; part + g_part < PARTS && abs(from - to) <= REACH; part++) {
                uint4 a = {pack_part(part, left.x, left.y), pack_part(part, left.z, left.w),
                           pack_part(part, right.x, right.y), pack_part(part, right.z, right.w)};
                uint4 b = operand(g_part, to, from);
                out.tiles[2 * to] = mma(a, {b.x, b.z}, out.tiles[2 * to]);
                out.tiles[2 * to + 1] = mma(a, {b.y, b.w}, out.tiles[2 * to + 1]);
            }
        }
        return out;
    }

    /* A square needs its neighbours, which other warps hold. */
    __device__ Patch<1> across(const Patch<1> &in) const
    {
        Operands weights;
        load_operands(in.left, weights);
        share(in);
        Patch<1> out;
#pragma unroll
        for (int i = 0; i < STEPS * PARTS; i++) {
            int step = i / PARTS;
            int part = i % PARTS;
            uint4 a = load_pieces(square(part, in.top, first_near(in.left) + step));
#pragma unroll
            for (int g_part = 0; part + g_part < PARTS; g_part++) {
                uint4 b = weights[step][g_part];
                out.tiles[0] = mma(a, {b.x, b.z}, out.tiles[0]);
                out.tiles[1] = mma(a, {b.y, b.w}, out.tiles[1]);
            }
        }
        __syncthreads();
        return out;
    }

    template <int WIDTH> __device__ Patch<WIDTH> operator()(const Patch<WIDTH> &in) const
    {
        Operands a;
        load_operands(in.top, a);
        share(across(in));
        Patch<WIDTH> out;
#pragma unroll
        for (int i = 0; i < STEPS * PARTS * WIDTH; i++) {
            int step = i / (PARTS * WIDTH);
            int part = i / WIDTH % PARTS;
            int to = i % WIDTH;
            uint4 b = load_transposed_pieces(square(part, first_near(in.top) + step, in.left + to));
#pragma unroll
            for (int g_part = 0; part + g_part < PARTS; g_part++) {
                out.tiles[2 * to] = mma(a[step][g_part], {b.x, b.y}, out.tiles[2 * to]);
                out.tiles[2 * to + 1] = mma(a[step][g_part], {b.z, b.w}, out.tiles[2 * to + 1]);
            }
        }
        return out;
    }
};

template <int WIDTH>
__device__ Patch<WIDTH> contrast(const Stage &stage, const uint8_t *pixels,
                                 ContrastScratch &scratch)
{
    TilePosition position;
    Patch<WIDTH> x;
    float first = scratch.tones[pixels[0]];
    x.each_cell([&](float &p, int row, int column) {
        p = row < SIDE && column < SIDE ? scratch.tones[pixels[row * SIDE + column]] - first : 0;
    });
    Patch<WIDTH> other = Blur<2, 1>{stage.surround, scratch.blur_buffer}(x);
    x.combine(other, [](float p, float blurred) { return p - blurred; });
    other.combine(x, [](float, float e) { return e * e; });
    Patch<WIDTH> r = Blur<1, BANDS>{stage.spread, scratch.blur_buffer + 2}(other);
    float total = 0;
    r.each_cell([&](float &value, int, int) { total += value = quick_root(value); });
    total = sum_lanes(total);
    if (position.lane == 0) {
        scratch.sums[position.warp] = total;
    }
    __syncthreads();
    total = scratch.sums[0];
#pragma unroll
    for (int warp = 1; warp < BANDS * BANDS / WIDTH; warp++) {
        total += scratch.sums[warp];
    }
    float floor = stage.floor * total * (1.0F / AREA) + TONE_SCALE * NCG_CONTRAST_EPSILON;
    x.combine(r, [&](float e, float spread) { return e * quick_reciprocal(spread + floor); });
    return x;
}

/* By the whole block. The input's pairs must be zeros. */
template <int THREADS>
__device__ void fill_filter_input(const Stage &stage, const uint8_t *pixels,
                                  ContrastScratch &scratch, FilterInput &input)
{
    auto x = contrast<BANDS * BANDS * WARP / THREADS>(stage, pixels, scratch);
    x.each_cell([&](float &value, int row, int column) {
        if (row < SIDE) {
            __half2 *pair = input.pairs + (row + MARGIN) * PAIR_PITCH + column + MARGIN;
            pair[0].x = pair[-PAIR_PITCH].y = __float2half_rn(value);
        }
        value *= value;
    });
    auto squares = Blur<1, 1>{stage.window, scratch.blur_buffer}(x);
    squares.each_cell([&](float &sum, int row, int column) {
        int slot = column / 8 * 8 + column % 4 * 2 + column % 8 / 4;
        float v = quick_root(sum);
        float share = stage.softness * quick_reciprocal(v + stage.softness);
        if (row < SIDE) {
            input.inhibition[row][slot] = -stage.inhibition * v;
            input.weight[row][slot] = __float2half_rn(POOL_HEADROOM * share * share);
        }
    });
}

} // namespace ncg::subtractive
#endif

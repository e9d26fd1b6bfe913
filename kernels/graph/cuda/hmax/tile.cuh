/* HMAX's S1 and C1 (see ncg_correlation). A block takes a tile of 64 columns through eight filters:
 * four directions at two scales. It pools as far as the tile reaches into each window, so S1 is
 * never stored, and no response is computed twice.
 *
 * Four warps make a strip of 16 rows, one direction each. On tensor cores, B is the pixels as they
 * lie: its columns are runs of eight pixels, eight runs to a row. A's rows are the filters, each
 * shifted by 0 to 7 places, which gives the responses within a run. A step of the product takes two
 * pieces of eight columns from any rows of the filters, and pieces that are all zeros are left out.
 *
 * So lane 4g + t has, for each row, the columns 16t + g and 16t + g + 8 at both scales. */
#ifndef NCG_KERNELS_GRAPH_CUDA_HMAX_TILE_CUH
#define NCG_KERNELS_GRAPH_CUDA_HMAX_TILE_CUH

#include "kernels/graph/cuda/hmax/hmax.cuh"

namespace ncg::graph
{

constexpr int CORRELATION_THREADS = 256, DIRECTIONS = 4, TILE_COLUMNS = 64, STRIP_ROWS = 16;
constexpr int ROUND_STEPS = 4; /* that are fetched together; in fp32, rows of the filters */
constexpr int SHIFTS = 16;     /* the lanes' parts of A differ only by 2t − g */
constexpr int GAIN_PITCH = WARP + 1, POOLED_ROWS = 6, POOLED_PITCH = TILE_COLUMNS + 1;

__host__ __device__ constexpr int pixel_pitch(int side)
{
    return TILE_COLUMNS + round_up(side - 1, 8);
}

/* Twice an odd number, which spreads the rows over the banks. */
__host__ __device__ constexpr int sum_pitch(int side)
{
    return (TILE_COLUMNS + side - 1) | 2;
}

struct PoolAxis {
    int reach, windows; /* responses that are needed, and cells of the output */
    Divisor tiles;
};

/* Up to two scales of a band. */
struct Scales {
    int end_block; /* an item's blocks up to this one serve it and those before it */
    /* For each four directions: in fp16 [step][direction][shift], and in fp32
     * [row][column][direction][scale]. */
    const uint4 *weights;
    /* For each step: where its first piece of B lies, and in the upper half how far on the second
     * does, in runs. */
    const uint4 *pieces;
    int rounds;
    int sides[2], side, planes, window;
    float epsilon;
    Divisor stride;
    PoolAxis rows, columns;
    int first; /* among an item's maxima */
};

struct Correlations {
    Operand picture;
    int height, width, tile_rows;
    int gains_at, sums_at; /* in shared memory, in bytes */
    Divisor item_blocks;
    int item_maxima;
    unsigned *maxima;
    Scales scales[MOST_STAGE_BANKS];
};

/* A block's work. Its shared memory has:
 *
 *   pixels  [row][column]
 *   gains   [row][lane][scale][column], each 1/√(Σ x² + ε)
 *   sums    [scale][row][column], Σ x² down each column; later each warp's pooled rows */
struct Tile {
    const Correlations &p;
    const Scales &s;
    int item, quad, top, left, pitch;

    __device__ Tile(const Correlations &plan, const Scales &scales, int picture, int number)
        : p(plan), s(scales), item(picture), pitch(pixel_pitch(scales.side))
    {
        left = s.columns.tiles.split(number) * TILE_COLUMNS;
        top = s.rows.tiles.split(number) * p.tile_rows;
        quad = number;
    }

    template <typename T> __device__ static T *shared_from(int bytes)
    {
        return reinterpret_cast<T *>(&shared_as<uint8_t>() + bytes);
    }

    __device__ float *column_sums(int scale, int y) const
    {
        return shared_from<float>(p.sums_at) + (scale * p.tile_rows + y) * sum_pitch(s.side);
    }

    __device__ float4 *gains(int y) const
    {
        return shared_from<float4>(p.gains_at) + y * GAIN_PITCH;
    }
};

} // namespace ncg::graph
#endif

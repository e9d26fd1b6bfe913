/* HMAX's S1 and C1 (see ncg_correlation). A block takes one tile of a picture through eight
 * filters: four directions at two scales. It pools as far as the tile reaches into each window, so
 * S1 is never stored, and no response is computed twice.
 *
 * On tensor cores, A's 16 rows are neighbouring places and its 16 columns the pixels from each
 * place on; B is 16 columns of one row of the eight filters. A warp makes eight rows of responses
 * at once. The next row of the filters needs only one new A, so loads are few. */
#ifndef NCG_KERNELS_GRAPH_CUDA_HMAX_CORRELATION_CUH
#define NCG_KERNELS_GRAPH_CUDA_HMAX_CORRELATION_CUH

#include <type_traits>

#include "kernels/graph/cuda/hmax/hmax.cuh"

namespace ncg::graph
{

constexpr int CORRELATION_THREADS = 256, DIRECTIONS = 4, WARP_ROWS = 8, WARP_COLUMNS = 16;
constexpr int RUN = 16; /* windows whose Σ x² follow one from another */

struct PoolAxis {
    int reach, windows; /* responses that are needed, and cells of the output */
    Divisor tiles;
};

/* Up to two scales of a band. */
struct Scales {
    int end_block; /* the blocks up to this one serve it and those before it */
    const uint4 *weights;
    int piece_vectors, chunk_count;
    ChunkRows chunks[MOST_CHUNKS];
    int sides[2], side, planes, window;
    float epsilon;
    Divisor stride, quads, half_pitch, summed_columns;
    PoolAxis rows, columns;
    int first; /* among an item's maxima */
};

struct Correlations {
    Operand picture;
    int height, width;
    int tile_rows, tile_columns;
    int pixels_at, gains_at, weights_at; /* in shared memory, in words */
    int item_maxima;
    unsigned *maxima;
    Scales scales[MOST_STAGE_BANKS];
};

/* A block's work. Its shared memory has, in words:
 *
 *   cells    [row][column][direction], the larger scale's responses; before that, the columns' Σ x²
 *   pixels   [row][column], in fp16 each with its right neighbour; afterwards, the pooled rows
 *   gains    [scale][row][column], 1/√(Σ x² + ε)
 *   weights  in fp16, as B: [chunk][row][lane] */
template <bool HALF> struct CorrelationTile {
    using Sum = std::conditional_t<HALF, float, double>;

    const Correlations &p;
    const Scales &s;
    int item, quad, top, left, pitch;
    unsigned *cells, *pixels;
    float *gains;
    uint4 *weights;

    __device__ CorrelationTile(const Correlations &plan, const Scales &scales, int number)
        : p(plan), s(scales), pitch(2 * scales.half_pitch.value)
    {
        left = s.columns.tiles.split(number) * p.tile_columns;
        top = s.rows.tiles.split(number) * p.tile_rows;
        quad = s.quads.split(number);
        item = number;
        cells = &shared_as<unsigned>();
        pixels = cells + p.pixels_at;
        gains = reinterpret_cast<float *>(cells + p.gains_at);
        weights = reinterpret_cast<uint4 *>(cells + p.weights_at);
    }

    __device__ float pixel(int at) const
    {
        return HALF ? __low2float(as_halves(pixels[at])) : __uint_as_float(pixels[at]);
    }

    __device__ float &gain(int scale, int y, int x) const
    {
        return gains[(scale * p.tile_rows + y) * (p.tile_columns + 1) + x];
    }

    __device__ float *column_sums(int scale, int y) const
    {
        return reinterpret_cast<float *>(cells) +
               (scale * p.tile_rows + y) * (s.summed_columns.value | 1);
    }

    __device__ void start_weights() const
    {
#if __CUDA_ARCH__ >= 800
        for (int i = threadIdx.x; HALF && i < s.piece_vectors; i += CORRELATION_THREADS) {
            start_copy(weights + i, s.weights + quad * s.piece_vectors + i);
        }
        end_copy_group();
#endif
    }

    __device__ void load_pixels() const
    {
        const int *strides = p.picture.strides;
#pragma unroll 4
        for (int i = threadIdx.x; i < (p.tile_rows + s.side - 1) * s.half_pitch.value;
             i += CORRELATION_THREADS) {
            int y = i;
            int x = left - s.side / 2 + 2 * s.half_pitch.split(y);
            int row = item * p.picture.item_stride +
                      ncg_nearest_inside(top - s.side / 2 + y, p.height) * strides[ROW];
            float at[3];
#pragma unroll
            for (int k = 0; k < 3; k++) {
                at[k] = p.picture.get(row + ncg_nearest_inside(x + k, p.width) * strides[COLUMN]);
            }
            reinterpret_cast<uint2 *>(pixels)[i] =
                HALF ? uint2{pack(at[0], at[1]), pack(at[1], at[2])}
                     : uint2{__float_as_uint(at[0]), __float_as_uint(at[1])};
        }
    }

    /* Calls put(k, sum) with the sums of `side` terms from each k below RUN on. */
    template <typename Term, typename Put>
    __device__ static void slide(int side, Term term, Put put)
    {
        Sum sum = 0;
#pragma unroll 4
        for (int k = 0; k < side - 1; k++) {
            sum += term(k);
        }
        Sum sums[RUN];
#pragma unroll
        for (int k = 0; k < RUN; k++) {
            sums[k] = sum + term(k + side - 1);
            sum = sums[k] - term(k);
        }
#pragma unroll
        for (int k = 0; k < RUN; k++) {
            put(k, fmaxf((float)sums[k], 0));
        }
    }

    __device__ void sum_columns() const
    {
        for (int i = threadIdx.x; i < 2 * p.tile_rows / RUN * s.summed_columns.value;
             i += CORRELATION_THREADS) {
            int run = i;
            int x = s.summed_columns.split(run);
            int scale = run % 2, y = run / 2 * RUN;
            int first = (y + (s.side - s.sides[scale]) / 2) * pitch + x;
            auto square = [&](int k) {
                Sum value = pixel(first + k * pitch);
                return value * value;
            };
            slide(s.sides[scale], square,
                  [&](int k, float sum) { column_sums(scale, y + k)[x] = sum; });
        }
    }

    __device__ void find_gains() const
    {
        for (int i = threadIdx.x; i < 2 * p.tile_rows * p.tile_columns / RUN;
             i += CORRELATION_THREADS) {
            int y = i % p.tile_rows, run = i / p.tile_rows;
            int scale = run % 2, x = run / 2 * RUN;
            const float *sums = column_sums(scale, y) + x + (s.side - s.sides[scale]) / 2;
            slide(
                s.sides[scale], [&](int k) { return (Sum)sums[k]; },
                [&](int k, float sum) { gain(scale, y, x + k) = rsqrtf(sum + s.epsilon); });
        }
    }

    __device__ void multiply_halves(int y, int x, float4 (&sums)[WARP_ROWS]) const
    {
#if __CUDA_ARCH__ >= 800
        TilePosition at;
        const uint2 *b = reinterpret_cast<const uint2 *>(weights) + at.lane;
        for (int c = 0; c < s.chunk_count; c++) {
            const unsigned *row =
                pixels + (y + s.chunks[c].first) * pitch + x + CHUNK * c + at.g + 2 * at.t;
            auto next_row = [&] {
                uint4 a = {row[0], row[8], row[8], row[16]};
                row += pitch;
                return a;
            };
            uint4 a[WARP_ROWS];
#pragma unroll
            for (int r = 0; r < WARP_ROWS - 1; r++) {
                a[r] = next_row();
            }
            for (int rows = s.chunks[c].count; rows > 0; rows -= WARP_ROWS) {
#pragma unroll
                for (int i = 0; i < WARP_ROWS; i++, b += WARP) {
                    if (i == rows) {
                        break;
                    }
                    uint2 filters = *b;
                    a[(i + WARP_ROWS - 1) % WARP_ROWS] = next_row();
#pragma unroll
                    for (int r = 0; r < WARP_ROWS; r++) {
                        sums[r] = mma(a[(i + r) % WARP_ROWS], filters, sums[r]);
                    }
                }
            }
        }
#endif
    }

    /* The same sums in the same lanes, from weights [row][column][direction][scale]. */
    __device__ void multiply_floats(int y, int x, float4 (&sums)[WARP_ROWS]) const
    {
        TilePosition at;
        const float2 *w = reinterpret_cast<const float2 *>(s.weights + quad * s.piece_vectors);
        for (int i = 0; i < s.side; i++) {
            for (int j = 0; j < s.side; j++) {
                float2 weight = __ldg(w + (i * s.side + j) * DIRECTIONS + at.t);
#pragma unroll
                for (int r = 0; r < WARP_ROWS; r++) {
                    int first = (y + i + r) * pitch + x + j + at.g;
                    float near = pixel(first), far = pixel(first + 8);
                    sums[r] = {fmaf(near, weight.x, sums[r].x), fmaf(near, weight.y, sums[r].y),
                               fmaf(far, weight.x, sums[r].z), fmaf(far, weight.y, sums[r].w)};
                }
            }
        }
    }

    /* Cells are compared by their bits, so that a NaN wins and an overflow is seen. */
    __device__ void put_cell(int y, int x, float first, float second) const
    {
        cells[(y * p.tile_columns + x) * DIRECTIONS + threadIdx.x % DIRECTIONS] =
            max(__float_as_uint(fabsf(first) * gain(0, y, x)),
                __float_as_uint(fabsf(second) * gain(1, y, x)));
    }

    __device__ void respond() const
    {
        TilePosition at;
        int across = divide_up(min(p.tile_columns, s.columns.reach - left), WARP_COLUMNS);
        int down = divide_up(min(p.tile_rows, s.rows.reach - top), WARP_ROWS);
        for (int i = at.warp; i < across * down; i += CORRELATION_THREADS / WARP) {
            int y = i / across * WARP_ROWS, x = i % across * WARP_COLUMNS;
            float4 sums[WARP_ROWS] = {};
            if constexpr (HALF) {
                multiply_halves(y, x, sums);
            } else {
                multiply_floats(y, x, sums);
            }
#pragma unroll
            for (int r = 0; r < WARP_ROWS; r++) {
                put_cell(y + r, x + at.g, sums[r].x, sums[r].y);
                put_cell(y + r, x + at.g + 8, sums[r].z, sums[r].w);
            }
        }
    }

    /* Along one axis, the windows that meet the tile. */
    struct Windows {
        int cells, first, count, start, size, stride;

        __device__ Windows(const Scales &s, const PoolAxis &axis, int origin, int length)
            : cells(min(length, axis.reach - origin)),
              first(max(0, origin - s.window + s.stride.value)), size(s.window),
              stride(s.stride.value)
        {
            int last = origin + cells - 1;
            s.stride.split(first);
            s.stride.split(last);
            count = min(last, axis.windows - 1) - first + 1;
            start = first * stride - origin;
        }

        __device__ unsigned largest(int window, const unsigned *line, int step) const
        {
            unsigned found = 0;
            int begin = start + window * stride;
#pragma unroll 4
            for (int k = max(begin, 0); k < min(begin + size, cells); k++) {
                found = max(found, line[k * step]);
            }
            return found;
        }
    };

    __device__ void pool() const
    {
        Windows rows(s, s.rows, top, p.tile_rows), columns(s, s.columns, left, p.tile_columns);
        int line = p.tile_columns * DIRECTIONS; /* which divides the threads */
        int x = threadIdx.x % line;
        for (int y = threadIdx.x / line; x < columns.cells * DIRECTIONS && y < rows.count;
             y += CORRELATION_THREADS / line) {
            pixels[y * line + x] = rows.largest(y, cells + x, line);
        }
        __syncthreads();
        int direction = threadIdx.x % DIRECTIONS, plane = quad * DIRECTIONS + direction;
        unsigned *maxima = p.maxima + item * p.item_maxima + s.first + plane;
        for (int i = threadIdx.x / DIRECTIONS; plane < s.planes && i < rows.count * columns.count;
             i += CORRELATION_THREADS / DIRECTIONS) {
            int row = i / columns.count, column = i % columns.count;
            int cell = (rows.first + row) * s.columns.windows + columns.first + column;
            atomicMax(maxima + cell * s.planes,
                      columns.largest(column, pixels + row * line + direction, DIRECTIONS));
        }
    }
};

template <bool HALF>
__global__ void __launch_bounds__(CORRELATION_THREADS, 2)
    correlate(const __grid_constant__ Correlations p)
{
    int which = 0;
    while (blockIdx.x >= p.scales[which].end_block) {
        which++;
    }
    CorrelationTile<HALF> tile(p, p.scales[which],
                               blockIdx.x - (which > 0 ? p.scales[which - 1].end_block : 0));
    tile.start_weights();
    admit_next_kernel();
    await_previous_kernel();
    tile.load_pixels();
    __syncthreads();
    tile.sum_columns();
    __syncthreads();
    tile.find_gains();
#if __CUDA_ARCH__ >= 800
    await_copies<0>();
#endif
    __syncthreads();
    tile.respond();
    __syncthreads();
    tile.pool();
}

} // namespace ncg::graph
#endif

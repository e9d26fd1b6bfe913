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
constexpr int MOST_PAIRS = 64;     /* of columns that a tile reads */
constexpr int RESIDENT_BLOCKS = 3; /* so that some multiply while others load and pool */
constexpr int RUN = 16;            /* windows whose Σ x² follow one from another */

struct PoolAxis {
    int reach, windows; /* responses that are needed, and cells of the output */
    Divisor tiles;
};

/* Up to two scales of a band. */
struct Scales {
    int end_block; /* an item's blocks up to this one serve it and those before it */
    const uint4 *weights;
    int piece_vectors, chunk_count;
    ChunkRows chunks[MOST_CHUNKS];
    int sides[2], side, planes, window;
    float epsilon;
    Divisor stride, summed_columns;
    PoolAxis rows, columns;
    int first; /* among an item's maxima */
};

struct Correlations {
    Operand picture;
    int height, width;
    int tile_rows, tile_columns;
    int pixels_at, weights_at; /* in shared memory, in words */
    Divisor item_blocks;
    int item_maxima, skip;
    unsigned *maxima;
    Scales scales[MOST_STAGE_BANKS];
};

/* A block's work. Its shared memory has three parts, each of which is used twice:
 *
 *   cells    [row][column]: each scale's gain, 1/√(Σ x² + ε); then each direction's larger response
 *   pixels   [row][column], in fp16 each with its right neighbour; then the pooled rows
 *   weights  each column's Σ x²; then, in fp16, the filters as B: [chunk][row][lane] */
template <bool HALF> struct CorrelationTile {
    using Sum = std::conditional_t<HALF, float, double>;
    /* Responses are compared by their bits, so that a NaN wins and an overflow is seen. */
    using Bits = std::conditional_t<HALF, unsigned short, unsigned>;

    const Correlations &p;
    const Scales &s;
    int item, quad, top, left, pitch;
    Bits *cells;
    unsigned *pixels;
    uint4 *weights;

    __device__ CorrelationTile(const Correlations &plan, const Scales &scales, int picture,
                               int number)
        : p(plan), s(scales), item(picture), pitch(plan.tile_columns + scales.chunk_count * CHUNK)
    {
        left = s.columns.tiles.split(number) * p.tile_columns;
        top = s.rows.tiles.split(number) * p.tile_rows;
        quad = number;
        cells = &shared_as<Bits>();
        pixels = &shared_as<unsigned>() + p.pixels_at;
        weights = reinterpret_cast<uint4 *>(&shared_as<unsigned>() + p.weights_at);
    }

    __device__ float pixel(int at) const
    {
        return HALF ? __low2float(as_halves(pixels[at])) : __uint_as_float(pixels[at]);
    }

    __device__ Bits *cell(int y, int x) const
    {
        return cells + (y * (p.tile_columns + 1) + x) * DIRECTIONS;
    }

    __device__ float *column_sums(int scale, int y) const
    {
        return reinterpret_cast<float *>(weights) +
               (scale * p.tile_rows + y) * (s.summed_columns.value | 1);
    }

    __device__ void load_weights() const
    {
#if __CUDA_ARCH__ >= 800
        for (int i = threadIdx.x; HALF && i < s.piece_vectors; i += CORRELATION_THREADS) {
            start_copy(weights + i, s.weights + quad * s.piece_vectors + i);
        }
        end_copy_group();
        await_copies<0>();
#endif
    }

    /* A thread takes two columns, in every fourth row. */
    template <typename Number> __device__ void load_pixels() const
    {
        const Number *picture =
            static_cast<const Number *>(p.picture.data) + item * p.picture.item_stride;
        int pair = threadIdx.x % MOST_PAIRS, columns[3];
#pragma unroll
        for (int k = 0; k < 3; k++) {
            columns[k] = ncg_nearest_inside(left - s.side / 2 + 2 * pair + k, p.width) *
                         p.picture.strides[COLUMN];
        }
        int rows = 2 * pair < pitch ? p.tile_rows + s.side - 1 : 0;
#pragma unroll 6
        for (int y = threadIdx.x / MOST_PAIRS; y < rows; y += CORRELATION_THREADS / MOST_PAIRS) {
            int row = ncg_nearest_inside(top - s.side / 2 + y, p.height) * p.picture.strides[ROW];
            float at[3];
#pragma unroll
            for (int k = 0; k < 3; k++) {
                at[k] = picture[row + columns[k]];
            }
            reinterpret_cast<uint2 *>(pixels + y * pitch)[pair] =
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
                [&](int k, float sum) {
                    reinterpret_cast<float *>(cell(y, x + k))[scale] = rsqrtf(sum + s.epsilon);
                });
        }
    }

    __device__ void multiply_halves(int y, int x, float4 (&sums)[WARP_ROWS]) const
    {
#if __CUDA_ARCH__ >= 800
        TilePosition at;
        const uint2 *b = reinterpret_cast<const uint2 *>(weights) + at.lane;
        uint2 next_filters = *b;
        for (int c = 0; c < s.chunk_count; c++) {
            const unsigned *row =
                pixels + (y + s.chunks[c].first) * pitch + x + CHUNK * c + at.g + 2 * at.t;
            auto next_row = [&] {
                /* Loading one twice costs less than the copies that the compiler would make. */
                uint4 a = {row[0], row[8], static_cast<const volatile unsigned *>(row)[8], row[16]};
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
                    uint2 filters = next_filters;
                    next_filters = b[WARP];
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

    __device__ void put_cell(int y, int x, float first, float second) const
    {
        float2 gains = *reinterpret_cast<const float2 *>(cell(y, x));
        unsigned bits =
            max(__float_as_uint(fabsf(first) * gains.x), __float_as_uint(fabsf(second) * gains.y));
        __syncwarp();
        cell(y, x)[threadIdx.x % DIRECTIONS] =
            HALF ? __half_as_ushort(__float2half(__uint_as_float(bits))) : bits;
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

        template <typename T> __device__ unsigned largest(int window, const T *line, int step) const
        {
            unsigned found = 0;
            int begin = start + window * stride;
#pragma unroll 4
            for (int k = max(begin, 0); k < min(begin + size, cells); k++) {
                found = max(found, (unsigned)line[k * step]);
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
            unsigned bits = rows.largest(y, cells + x, line + DIRECTIONS);
            pixels[y * line + x] =
                HALF ? __float_as_uint(__half2float(__ushort_as_half(bits))) : bits;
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
__global__ void __launch_bounds__(CORRELATION_THREADS, RESIDENT_BLOCKS)
    correlate(const __grid_constant__ Correlations p)
{
    /* Item after item, so that blocks with much to multiply run beside blocks with little. */
    int item = blockIdx.x;
    int number = p.item_blocks.split(item);
    int which = 0;
    while (number >= p.scales[which].end_block) {
        which++;
    }
    CorrelationTile<HALF> tile(p, p.scales[which], item,
                               number - (which > 0 ? p.scales[which - 1].end_block : 0));
    admit_next_kernel();
    await_previous_kernel();
    if (!(p.skip & 1))
        p.picture.half ? tile.template load_pixels<__half>() : tile.template load_pixels<float>();
    __syncthreads();
    if (!(p.skip & 2))
        tile.sum_columns();
    __syncthreads();
    if (!(p.skip & 2))
        tile.find_gains();
    __syncthreads();
    if (!(p.skip & 4))
        tile.load_weights();
    __syncthreads();
    if (!(p.skip & 8))
        tile.respond();
    __syncthreads();
    if (!(p.skip & 16))
        tile.pool();
}

} // namespace ncg::graph
#endif

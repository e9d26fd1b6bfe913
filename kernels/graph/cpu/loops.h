/* The inner loops of the CPU's graph kernels, once for each instruction set. They are written once,
 * in vector/. Each sum is taken in one fixed order, so no result depends on how work is divided.
 *
 * A `cell` is one place in a picture, with its planes side by side. A `strip` is two vectors of
 * output planes: what a product keeps in registers for each cell. */
#ifndef NCG_KERNELS_GRAPH_CPU_LOOPS_H
#define NCG_KERNELS_GRAPH_CPU_LOOPS_H

#include "base/memory.h"
#include "kernels/graph/activation.h"
#include "kernels/vector/isa.h"

enum {
    NCG_STRIP_VECTORS = 2,
    NCG_MAX_STRIP = NCG_STRIP_VECTORS * NCG_MAX_LANES,
    NCG_LINE_FLOATS = 16 /* in a line of the cache */
};

/* The part of an epilogue that is applied in registers:
 *
 *   y[cell·pitch + p] = clip(start[cell·start_pitch + p] + Σ + residual[cell·residual_pitch + p])
 *
 * for p below `planes`. `start` is read in whole vectors, and may be NULL if its pitch is 0.
 * `residual` may be NULL. */
typedef struct {
    float *y;
    const float *start, *residual;
    int planes, pitch, start_pitch, residual_pitch;
    bool clip, capped; /* capped: it clips, and `most` is finite */
    float least, most;
} ncg_sink;

/* Memory that will be wanted next, to be fetched bit by bit while a product runs. */
typedef struct {
    const void *bytes;
    size_t size;
} ncg_prefetch;

/* Σₖ x[offsets[cell] + taps[k]] · weights[k·weight_stride + p], for at most one strip. */
typedef struct {
    const float *x;
    const int *offsets, *taps;
    int cells, depth;
    const float *weights;
    int weight_stride;
    ncg_prefetch next;
    ncg_sink sink;
} ncg_strip_product;

/* Σₖ x[cell·step + taps[k] + p] · weights[k·weight_stride + p], or without weights the largest of
 * those x. Both arrays are read in whole vectors. */
typedef struct {
    const float *x;
    const int *taps;
    int cells, step, depth;
    bool is_3x3; /* three rows of three taps that are `step` apart */
    const float *weights;
    int weight_stride;
    ncg_sink sink;
} ncg_planewise;

/* One item through a dense layer, for p below `width`:
 *
 *   row_sum    sums[p] = Σₖ x[k] · weights[k·weight_stride + p]; a row whose x is zero is not read
 *   row_dots   sums[p] = Σₖ x[k] · weights[p·weight_stride + k] */
typedef struct {
    const float *x, *weights;
    int depth, weight_stride, width;
    float *sums;
} ncg_row_sum;

/* Element (row, column) is at[row·row_stride + column·column_stride]. */
typedef struct {
    const float *at;
    ptrdiff_t row_stride, column_stride;
} ncg_operand;

/* y[row·pitch + column] = activation((a ∘ b) + c). b and c may be absent, and a may be y. */
typedef struct {
    int rows, columns;
    ncg_operand a, b, c;
    ncg_arithmetic arithmetic;
    ncg_activation activation;
    float *y;
    ptrdiff_t pitch;
} ncg_elementwise;

/* Winograd's method, on tiles of 6×6 input cells (see winograd.c). */
enum { NCG_TILE_SIDE = 6, NCG_TILE_POINTS = NCG_TILE_SIDE * NCG_TILE_SIDE };

/* The input planes are taken in slices. */
typedef struct {
    int window; /* 3 or 5; a tile has 7 − window output cells each way */
    int planes; /* of the input: whole vectors */
    int slice;  /* planes in each slice but the last */
    int tiles;
    float *inputs;                /* transformed: [slice][point][tile][plane of the slice] */
    float *sums;                  /* of one strip: [point][tile][plane of the strip] */
    int input_stride, sum_stride; /* from point to point */
} ncg_tile_block;

/* One strip's weights for one slice. */
typedef struct {
    int first, planes;
    const float *weights; /* transformed: [point][plane of the slice][plane of the strip] */
    float *scratch;       /* or NULL: the weights are packed ones, and here is room for 6 points */
    ncg_prefetch next;
} ncg_weight_slice;

/* Correlation by Fourier transforms (see spectra.h), on tiles of these sizes. */
enum { NCG_PATCH_TILE = 32, NCG_FILTER_TILE = 64 };

/* From one tile to the next. The spare rows spread the tiles over the cache. */
static inline size_t ncg_tile_floats(int size)
{
    return (size_t)size * (size + 2);
}

/* Two tiles and a vector of filters. v counts the frequencies across a tile, and u those down it.
 */
typedef struct {
    const float *spectra; /* [plane][real, imaginary][v][u] */
    const float *filters; /* conjugates, for v up to size/2: [v][u][plane][real, imaginary][lane] */
    int planes;
    int rows, columns; /* of responses that are wanted */
    float *spare;
} ncg_tile_pair;

static inline size_t ncg_pair_spare_floats(int size, int lanes)
{
    return (size_t)size * (size + 1) * 2 * lanes;
}

/* Along one axis: `count` windows from number `first` on meet a tile's `cells` responses. The first
 * begins at `start`, perhaps before the tile. */
typedef struct {
    int cells, first, count, start, size, stride;
} ncg_tile_windows;

/* largest[row][column][lane] is the largest |response| · gain in the tile's part of that window. */
typedef struct {
    ncg_tile_windows rows, columns;
    float *gains; /* [bank][NCG_FILTER_TILE][NCG_FILTER_TILE] */
    float *spare; /* [rows.cells][columns.count][lane] */
    float *largest;
} ncg_tile_pooling;

/* From a place's energy to its gain. */
enum { NCG_PLACE_GAINS = 2 * NCG_PATCH_TILE * NCG_PATCH_TILE };

/* rows × columns places for a patch, in cells[row·pitch + column·planes + plane]. */
typedef struct {
    const float *cells;
    const float *energies; /* [row][NCG_PATCH_TILE] */
    int rows, columns, side, planes, pitch;
} ncg_patch_windows;

typedef struct {
    int lanes;
    void (*product)(const ncg_strip_product *product);
    void (*planewise)(const ncg_planewise *planewise);
    void (*row_sum)(const ncg_row_sum *sum);
    void (*row_dots)(const ncg_row_sum *sum);
    void (*elementwise)(const ncg_elementwise *elementwise);
    void (*softmax)(const float *x, float *y, int count);
    /* y[p] = x[p] / (bias + scale·Σₖ squares[p + k])^power, for k below `size`. It first writes x²
     * from squares[(size − 1)/2] on; the rest must be zeros, for a vector past the last window. */
    void (*normalise)(const float *x, float *y, int planes, float *squares, int size, float bias,
                      float scale, float power);
    /* to[k·strip + p] = from[p·plane_stride + taps[k]] · scale[p], or 0 from `planes` on. */
    void (*pack)(const float *from, ptrdiff_t plane_stride, const int *taps, int depth,
                 const float *scale, int planes, float *to);
    /* Copies a row in strips that start `stride` apart, and asks for as much at `next`. */
    void (*spread_row)(const float *from, int count, float *to, ptrdiff_t stride,
                       const float *next);

    /* Fills a tile's part of `inputs` from its 36 cells. */
    void (*transform_input)(const ncg_tile_block *block, int tile, const float *const *cells);
    /* One row of points, from the packed weights of a slice to [6][planes][plane of the strip]. */
    void (*transform_weights)(const float *packed, int planes, int window, int row, float *to);
    /* Adds a slice's products to `sums`; the first slice sets them. */
    void (*multiply_points)(const ncg_tile_block *block, const ncg_weight_slice *slice);
    /* Gives the first rows × columns of a tile's outputs to a sink that has `width` cells a row. */
    void (*transform_output)(const ncg_tile_block *block, int tile, int rows, int columns,
                             int width, const ncg_sink *sink);

    /* Replaces two tiles, as the parts of a complex one, with its spectrum. */
    void (*transform_tiles)(float *tiles, int size);
    /* in_bank[bank][lane] is 1 if the lane's filter takes that bank's gains, else 0. */
    void (*largest_in_tiles)(const ncg_tile_pair *pair, const ncg_tile_pooling *tiles,
                             const float *in_bank, int banks);
    /* Lowers a vector of `least` to any gain·response + energies[tile][row][column] that is less.
     */
    void (*least_in_tiles)(const ncg_tile_pair *pair, const float *energies, float *least);
    /* The same for a strip of patches, as [row][column][plane][patch]. */
    void (*least_directly)(const ncg_patch_windows *windows, const float *patches, float *least);
} ncg_graph_loops;

#if defined(__x86_64__)
extern const ncg_graph_loops ncg_graph_avx512, ncg_graph_avx2;
#endif
extern const ncg_graph_loops ncg_graph_portable;

#endif

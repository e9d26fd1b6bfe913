/* Correlation by Fourier transforms, which HMAX's two kernels share.
 *
 * A picture is cut into overlapping square tiles. The spectrum of a tile, times the conjugate of a
 * filter's, is that of the filter's responses. They wrap around the tile's edge, so the first
 * size − side + 1 each way are kept. Two real tiles travel as the parts of one complex tile, and
 * each lane of a vector takes one filter, so all arithmetic is on whole vectors. */
#ifndef NCG_KERNELS_GRAPH_CPU_SPECTRA_H
#define NCG_KERNELS_GRAPH_CPU_SPECTRA_H

#include "base/pages.h"
#include "kernels/graph/cpu/layer.h"
#include "kernels/graph/packed.h"

/* What a graph keeps of some banks. */
typedef struct ncg_cpu_bank {
    float *weights;
    float centre;   /* of patches: ncg_common_centre() */
    float *squares; /* of patches: each one's Σ (p − centre)² */
    ncg_pages pages;
} ncg_cpu_bank;

/* With room for so many weights, which are zero. NULL without memory. */
ncg_cpu_bank *ncg_cpu_bank_new(size_t weights, size_t squares);
void ncg_cpu_bank_free(void *bank);

/* Of one vector of filters: see ncg_tile_pair. */
static inline size_t ncg_spectra_floats(int size, int planes, int lanes)
{
    return (size_t)(size / 2 + 1) * size * planes * 2 * lanes;
}

/* The spectra of scale · (w − ncg_patch_centre()) for the filters of all the packing's banks,
 * vector after vector. Each is put in the middle of the largest's square. The packing's method is
 * the loops, and its variant the size of a tile. */
ncg_cpu_bank *ncg_pack_spectra(const ncg_packing *packing, float centre, float scale);

/* For direct products, an ncg_cpu_bank of −2·(p − ncg_patch_centre()), as
 * [strip][row][column][plane][patch of the strip]. The variant is a strip's width. */
void *ncg_pack_patches(const ncg_packing *packing);

/* Σ x² or Σ x over any window of a tile, from a table of the sums above and left of each corner. It
 * is in double precision, since a dark window may lie beside bright ones. */
typedef struct {
    double *corners; /* [rows + 1][pitch] */
    int pitch;       /* columns + 1 */
} ncg_square_sums;

/* Of cells[row·pitch + column·planes + plane]. `corners` is room for the table. */
ncg_square_sums ncg_sum_squares(const float *cells, int rows, int columns, int planes, int pitch,
                                bool squared, double *corners);

/* The sums of `count` windows side by side, from that place on. */
static inline void ncg_window_squares(ncg_square_sums sums, int row, int column, int side,
                                      int count, float *to)
{
    const double *above = sums.corners + row * sums.pitch + column;
    const double *below = above + side * sums.pitch;
    for (int x = 0; x < count; x++) {
        to[x] = (float)((below[x + side] - below[x]) - (above[x + side] - above[x]));
    }
}

/* A thread's scratch memory, from which arrays are taken one after another. */
typedef struct {
    float *floats;
    size_t used;
    bool only_counts;
} ncg_scratch;

static inline float *ncg_next_array(ncg_scratch *scratch, size_t floats)
{
    float *array = scratch->only_counts ? NULL : scratch->floats + scratch->used;
    scratch->used += (floats + NCG_MAX_LANES - 1) / NCG_MAX_LANES * NCG_MAX_LANES;
    return array;
}

#endif

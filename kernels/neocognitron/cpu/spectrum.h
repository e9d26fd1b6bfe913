/* How a filter is laid out for fourier.c: its tiles, the basis, and its weights' spectra. */
#ifndef NCG_KERNELS_NEOCOGNITRON_CPU_SPECTRUM_H
#define NCG_KERNELS_NEOCOGNITRON_CPU_SPECTRUM_H

#include "kernels/neocognitron/cpu/filter.h"

enum { NCG_MAX_TILE = 24, NCG_MAX_TILES = 6 };

/* Along one axis: some cells, counted from the first needed, and the input that they read. */
typedef struct {
    ncg_span cells, read;
} ncg_tile;

typedef struct {
    int size; /* no tile reads more; 0 if direct sums are as quick */
    int count;
    ncg_tile tiles[NCG_MAX_TILES];
} ncg_tiling;

/* The cheapest tiling of a filter's `cells`. */
ncg_tiling ncg_choose_tiling(const ncg_plan *plan, const ncg_layer *layer, ncg_span cells);

/* The real basis of a tile of size N has N slots: 1, then cos and sin of 2πu·n/N for u = 1, 2 …,
 * without the last sin if N is even. These are frequency u's. */
static inline ncg_span ncg_slots(int size, int u)
{
    return (ncg_span){u == 0 ? 0 : 2 * u - 1, u == 0 || 2 * u == size ? 1 : 2};
}

/* basis[slot][n] */
float ncg_basis(int size, int slot, int n);

/* The weights at one frequency, [input plane][width]: each plane's real part, then each plane's
 * imaginary part. They lie in strips of columns, so that the product reads memory in order. */
typedef struct {
    int input_planes, width;
    int lanes, strips;
    const float *weights[NCG_MAX_TILE / 2 + 1][NCG_MAX_TILE / 2 + 1][2]; /* [u][v][+v, −v] */
} ncg_spectra;

static inline ncg_span ncg_strip(const ncg_spectra *spectra, int strip)
{
    int vectors = spectra->width / spectra->lanes;
    int first = vectors * strip / spectra->strips;
    int end = vectors * (strip + 1) / spectra->strips;
    return (ncg_span){first * spectra->lanes, (end - first) * spectra->lanes};
}

/* They are conjugated, and scaled for the inverse transform. −v is there only where both u and v
 * have two slots. */
void ncg_transform_weights(ncg_program *program, const ncg_connections *connections, int size,
                           ncg_spectra *spectra);

#endif

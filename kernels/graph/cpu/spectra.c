#include "kernels/graph/cpu/spectra.h"

#include <stdlib.h>
#include <string.h>

ncg_cpu_bank *ncg_cpu_bank_new(size_t weights, size_t squares)
{
    enum { LEAST_PAGED = 1 << 20 }; /* fewer floats would leave much of a huge page empty */
    ncg_cpu_bank *bank = calloc(1, sizeof *bank);
    if (!bank) {
        return NULL;
    }
    bank->weights = weights < LEAST_PAGED ? NCG_TAKE(&bank->pages.arena, float, weights)
                                          : ncg_pages_take(&bank->pages, weights);
    bank->squares = NCG_TAKE(&bank->pages.arena, float, squares);
    if (bank->pages.arena.failed) {
        ncg_cpu_bank_free(bank);
        return NULL;
    }
    return bank;
}

void ncg_cpu_bank_free(void *bank)
{
    ncg_pages_release(&((ncg_cpu_bank *)bank)->pages);
    free(bank);
}

/* One plane of one filter, as the first of two tiles. */
static void place_filter(const ncg_unaligned_float *w, int side, int margin, float centre, int size,
                         float *tiles)
{
    memset(tiles, 0, 2 * ncg_tile_floats(size) * sizeof *tiles);
    for (int y = 0; y < side; y++) {
        for (int x = 0; x < side; x++) {
            tiles[(margin + y) * size + margin + x] = *w++ - centre;
        }
    }
}

ncg_cpu_bank *ncg_pack_spectra(const ncg_packing *packing, float centre, float scale)
{
    const ncg_graph_loops *loops = packing->method;
    const ncg_filter_bank *banks = packing->banks;
    int size = packing->variant;
    int lanes = loops->lanes;
    int planes = banks->planes;
    int filters = packing->bank_count * banks->count;
    size_t floats = ncg_spectra_floats(size, planes, lanes);
    ncg_cpu_bank *packed = ncg_cpu_bank_new(floats * ncg_divide_up(filters, lanes), 0);
    float tiles[2 * NCG_FILTER_TILE * (NCG_FILTER_TILE + 2)];
    scale /= (float)(size * size);
    for (int f = 0; packed && f < filters; f++) {
        const ncg_filter_bank *bank = &banks[f / banks->count];
        int margin = (ncg_largest_side(banks, packing->bank_count) - bank->side) / 2;
        float own = ncg_patch_centre(packing, f, centre);
        for (int plane = 0; plane < planes; plane++) {
            place_filter(ncg_bank_weights(bank, f % banks->count) + plane * bank->side * bank->side,
                         bank->side, margin, own, size, tiles);
            loops->transform_tiles(tiles, size);
            float *to = packed->weights + f / lanes * floats + plane * 2 * lanes + f % lanes;
            for (int i = 0; i < (size / 2 + 1) * size; i++, to += planes * 2 * lanes) {
                to[0] = tiles[i] * scale;
                to[lanes] = tiles[ncg_tile_floats(size) + i] * -scale;
            }
        }
    }
    return packed;
}

void *ncg_pack_patches(const ncg_packing *packing)
{
    const ncg_filter_bank *bank = packing->banks;
    int width = packing->variant;
    int cells = bank->side * bank->side;
    size_t depth = (size_t)ncg_bank_depth(bank);
    ncg_cpu_bank *packed = ncg_cpu_bank_new(depth * ncg_round_up(bank->count, width), bank->count);
    if (!packed) {
        return NULL;
    }
    packed->centre = ncg_common_centre(packing);
    for (int i = 0; i < bank->count; i++) {
        const ncg_unaligned_float *from = ncg_bank_weights(bank, i);
        float *to = packed->weights + depth * (i - i % width) + i % width;
        float own = ncg_patch_centre(packing, i, packed->centre);
        double sum = 0;
        for (int plane = 0; plane < bank->planes; plane++) {
            for (size_t cell = 0; cell < (size_t)cells; cell++) {
                float value = *from - packed->centre;
                to[(cell * bank->planes + plane) * width] = -2 * (*from++ - own);
                sum += (double)value * value;
            }
        }
        packed->squares[i] = (float)sum;
    }
    return packed;
}

/* Adds a row's sums from its start to the corners above. */
static inline void add_row(const float *cells, int columns, int planes, bool squared,
                           const double *above, double *below)
{
    double sum = below[0] = 0;
    for (int x = 0; x < columns; x++, cells += planes) {
        double cell = squared ? (double)cells[0] * cells[0] : cells[0];
        for (int plane = 1; plane < planes; plane++) {
            cell += squared ? (double)cells[plane] * cells[plane] : cells[plane];
        }
        sum += cell;
        below[x + 1] = above[x + 1] + sum;
    }
}

ncg_square_sums ncg_sum_squares(const float *cells, int rows, int columns, int planes, int pitch,
                                bool squared, double *corners)
{
    ncg_square_sums sums = {corners, columns + 1};
    memset(corners, 0, (size_t)sums.pitch * sizeof *corners);
    for (int y = 0; y < rows; y++, cells += pitch, corners += sums.pitch) {
        if (planes == 1 && squared) { /* constants, for a quicker loop */
            add_row(cells, columns, 1, true, corners, corners + sums.pitch);
        } else {
            add_row(cells, columns, planes, squared, corners, corners + sums.pitch);
        }
    }
    return sums;
}

/* Cutting the places of HMAX's bands into pieces that fit a tile, and what a piece costs. */
#ifndef NCG_KERNELS_GRAPH_CPU_PIECES_H
#define NCG_KERNELS_GRAPH_CPU_PIECES_H

#include "kernels/graph/cpu/spectra.h"

enum { NCG_LEAST_PIECE = 8 }; /* places each way, even for a patch that fits no tile */

/* Spectra are 4 to 70 times as large as their patches, so a bank with many planes does without. */
enum { NCG_MOST_SPECTRA_FLOATS = 1 << 24 };

/* Some places of a band. */
typedef struct {
    int band, top, left, rows, columns;
} ncg_piece;

static inline int ncg_piece_side(const ncg_filter_bank *bank)
{
    return NCG_MAX(NCG_LEAST_PIECE, NCG_PATCH_TILE - bank->side + 1);
}

/* Start from all zeros. False after the last. */
static inline bool ncg_next_piece(const ncg_step *step, const ncg_filter_bank *bank, ncg_piece *p)
{
    int side = ncg_piece_side(bank);
    for (p->left += p->columns; p->band < step->input_count;
         *p = (ncg_piece){.band = p->band + 1}) {
        ncg_places places = ncg_patch_places(step, bank->side, p->band);
        if (p->left >= places.columns) {
            p->left = 0;
            p->top += side;
        }
        if (p->top < places.rows) {
            p->rows = NCG_MIN(side, places.rows - p->top);
            p->columns = NCG_MIN(side, places.columns - p->left);
            return true;
        }
    }
    return false;
}

/* Rough counts of cycles for a vector of patches. */
static inline double ncg_direct_cost(const ncg_filter_bank *bank, const ncg_piece *p)
{
    return 0.5 * p->rows * p->columns * ncg_bank_depth(bank);
}

static inline double ncg_fourier_cost(const ncg_filter_bank *bank)
{
    bool possible =
        bank->side + NCG_LEAST_PIECE - 1 <= NCG_PATCH_TILE &&
        ncg_spectra_floats(NCG_PATCH_TILE, bank->planes, bank->count) <= NCG_MOST_SPECTRA_FLOATS;
    return possible ? 7000.0 + 1200.0 * bank->planes : INFINITY;
}

#endif

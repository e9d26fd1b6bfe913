/* Segmentation by integrate-and-fire cells, one for each pixel, with local excitation and global
 * inhibition, after Campbell, Wang and Jayaprakash (1999) and Bernhard and Keriven (2006).
 *
 * A cell's level starts as its pixel. Like neighbours first even out their levels, which removes
 * noise and keeps edges. Each cell is then coupled to its eight neighbours by how alike they are:
 *
 *     likeness = max(1 − Δ² / reach², 0)²,     Δ² being the mean squared difference of their
 * levels.
 *
 * In each step a cell's potential loses half, and gains the weights of the neighbours that fired in
 * the step before. At the threshold it fires, and stays quiet from then on. So a burst spreads
 * through a region, and passes no edge but a long and faint one.
 *
 * Leaders are the cells in the middle of flat patches, which would also fire by themselves. The
 * global inhibitor holds them back while any cell is firing. After a silent step it discharges all
 * cells and lets go, and the leader with the greatest drive, which is random, starts the next
 * burst.
 */
#ifndef NCG_KERNELS_CLASSIC_SEGMENT_H
#define NCG_KERNELS_CLASSIC_SEGMENT_H

#include "base/error.h"
#include "kernels/classic/noise.h"
#include "kernels/settings.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { NCG_SMOOTHING_ROUNDS = 12, NCG_CELL_THRESHOLD = 200, NCG_FULL_WEIGHT = 255 };
enum { NCG_DRIVE_STREAM = 0x5345, NCG_NEIGHBOURS = 8 };

/* Unless it is unrolled, a loop over the cells around it cannot become vector code. */
#if defined(__CUDACC__) || defined(__clang__)
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares k
#define NCG_EACH_NEIGHBOUR(k) for (int k = 0; (k) < NCG_NEIGHBOURS; (k)++)
#else
#define NCG_EACH_NEIGHBOUR(k) _Pragma("GCC unroll 8") for (int k = 0; (k) < NCG_NEIGHBOURS; (k)++)
#endif

/* Cells lie in rows, inside a border of one cell that is like nothing. */
typedef struct {
    int width, height, planes; /* 1 or 3 */
    int stride, cells;         /* with the border */
} ncg_cell_grid;

#define NCG_BORDER_LEVEL 1e6F

typedef struct {
    ncg_cell_grid grid;
    float *levels; /* [planes][cells], which a back end may change */
    float smoothing_reach[NCG_SMOOTHING_ROUNDS], coupling_reach;
    uint64_t seed;
    int32_t *fired_at; /* [cells], zeros: receives each cell's step, from 1, or stays 0 */
} ncg_segment_job;

typedef neocog_status ncg_segmenter(const ncg_segment_job *job, const ncg_settings *settings,
                                    ncg_error *error);

extern ncg_segmenter *const ncg_segment_reference, *const ncg_segment_cpu, *const ncg_segment_cuda;

/* The first of a row's cells. */
NCG_ANYWHERE int ncg_row_cell(ncg_cell_grid grid, int row)
{
    return (row + 1) * grid.stride + 1;
}

/* Neighbours k and 7 − k lie opposite. */
NCG_ANYWHERE int ncg_neighbour(ncg_cell_grid grid, int cell, int k)
{
    int place = k + k / 4;
    return cell + (place / 3 - 1) * grid.stride + place % 3 - 1;
}

NCG_ANYWHERE float ncg_likeness(ncg_cell_grid grid, int planes, const float *levels, float reach,
                                int cell, int other)
{
    float squares = 0;
    for (int plane = 0; plane < planes; plane++, levels += grid.cells) {
        squares += (levels[other] - levels[cell]) * (levels[other] - levels[cell]);
    }
    float rest = 1 - squares * (1 / (reach * reach * (float)planes));
    rest = rest > 0 ? rest : 0;
    return rest * rest;
}

/* A round of smoothing: the mean of the cell and its neighbours, weighed by their likeness. */
NCG_ANYWHERE void ncg_smooth_cell(ncg_cell_grid grid, int planes, const float *levels, float reach,
                                  int cell, float *smoother)
{
    float total = 1;
    float sums[3] = {0};
    NCG_EACH_NEIGHBOUR (k) {
        int other = ncg_neighbour(grid, cell, k);
        float likeness = ncg_likeness(grid, planes, levels, reach, cell, other);
        total += likeness;
        for (int plane = 0; plane < planes; plane++) {
            const float *own = levels + (size_t)plane * grid.cells;
            sums[plane] += likeness * (own[other] - own[cell]);
        }
    }
    for (int plane = 0; plane < planes; plane++) {
        size_t start = (size_t)plane * grid.cells;
        (smoother + start)[cell] = (levels + start)[cell] + sums[plane] / total;
    }
}

/* A byte for each neighbour. */
NCG_ANYWHERE uint64_t ncg_cell_weights(ncg_cell_grid grid, int planes, const float *levels,
                                       float reach, int cell)
{
    uint32_t halves[2] = {0};
    NCG_EACH_NEIGHBOUR (k) {
        float likeness =
            ncg_likeness(grid, planes, levels, reach, cell, ncg_neighbour(grid, cell, k));
        halves[k / 4] |= (uint32_t)(int32_t)(likeness * NCG_FULL_WEIGHT) << k % 4 * 8;
    }
    return (uint64_t)halves[1] << 32 | halves[0];
}

NCG_ANYWHERE int ncg_weight(uint64_t weights, int k)
{
    return (int)(weights >> 8 * k & 0xff);
}

/* Whether it and its neighbours have every weight at three quarters or more. */
NCG_ANYWHERE bool ncg_is_leader(ncg_cell_grid grid, const uint64_t *weights, int cell)
{
    const uint64_t strong = 0xc0c0c0c0c0c0c0c0;
    uint64_t all = weights[cell];
    NCG_EACH_NEIGHBOUR (k) {
        all &= weights[ncg_neighbour(grid, cell, k)];
    }
    return (all & strong) == strong;
}

/* No two are equal, none is 0, and the low half is the cell. */
NCG_ANYWHERE uint64_t ncg_drive(uint64_t seed, int cell)
{
    return (uint64_t)ncg_noise_at(seed, NCG_DRIVE_STREAM, 0, (uint32_t)cell).bits[0] << 32 |
           (uint32_t)cell;
}

/* For back ends that touch a cell only when it is excited: its potential, as of that step. */
typedef struct {
    int32_t potential, step;
} ncg_charge;

/* Lets it leak until `step`, and adds the input. `burst` is the step in which this one began. */
NCG_ANYWHERE bool ncg_excite(ncg_charge *charge, int input, int32_t step, int32_t burst)
{
    bool lasts = charge->step > burst && step - charge->step < 16;
    charge->potential = (lasts ? charge->potential >> (step - charge->step) : 0) + input;
    charge->step = step;
    return charge->potential >= NCG_CELL_THRESHOLD;
}

#ifdef __cplusplus
}
#endif
#endif

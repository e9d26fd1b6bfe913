/* A block's search, written once for every instruction set.
 *
 * The queries are packed as floats in panels, [panel][feature][query], so that each has a lane of
 * its own. Targets pass by in runs that fit the first cache. A tile of scores stays in registers,
 * where it is compared with the score that each query's last neighbour has. Few tiles hold a better
 * one, and only those are looked into. */
#ifndef NCG_KERNELS_NEIGHBOURS_CPU_SEARCH_H
#define NCG_KERNELS_NEIGHBOURS_CPU_SEARCH_H

#include "base/half.h"
#include "kernels/neighbours/cpu/block.h"
#include "kernels/vector/tile.h"

enum { PANEL = TILE_VECTORS * LANES, TILE_TARGETS = TILE_SUMS / TILE_VECTORS };
_Static_assert(NCG_BLOCK_QUERIES % PANEL == 0 && NCG_RUN_TARGETS % TILE_TARGETS == 0,
               "see block.h");

INLINE void widen(const uint16_t *halves, size_t count, float *floats)
{
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        store(floats + i, load_halves(halves + i));
    }
    for (; i < count; i++) {
        floats[i] = ncg_half_to_float(halves[i]);
    }
}

/* Gives each of LANES rows its lane in a panel. */
INLINE void transpose(const float *rows, size_t features, float *lanes)
{
    for (size_t k = 0; k < features; k++) {
        vector column = {0};
        UNROLLED (size_t lane = 0; lane < LANES; lane++) {
            column[lane] = rows[lane * features + k];
        }
        store(lanes + k * PANEL, column);
    }
}

INLINE bool any_positive(vector z)
{
    return sum_lanes(rectify(z)) > 0;
}

/* One panel against a tile's targets. `bars` holds the score that each query's targets must beat.
 */
KERNEL void search_tile(const ncg_neighbour_job *job, const float *panel, size_t query, float *bars,
                        const float *rows, size_t target)
{
    vector sums[TILE_TARGETS][TILE_VECTORS];
    const float *x[TILE_TARGETS];
    UNROLLED (int c = 0; c < TILE_TARGETS; c++) {
        x[c] = rows + (size_t)c * job->features;
        UNROLLED (int v = 0; v < TILE_VECTORS; v++) {
            sums[c][v] = splat(0);
        }
    }
    for (ptrdiff_t k = 0; k < (ptrdiff_t)job->features; k++) {
        tile_step(sums, x, k, panel + k * PANEL, TILE_TARGETS, TILE_VECTORS);
    }

    float scores[TILE_TARGETS][PANEL];
    float excess[PANEL];
    vector most = splat(0);
    UNROLLED (int v = 0; v < TILE_VECTORS; v++) {
        vector best = sums[0][v];
        UNROLLED (int c = 0; c < TILE_TARGETS; c++) {
            best = larger(best, sums[c][v]);
            store(scores[c] + v * LANES, sums[c][v]);
        }
        best -= load(bars + v * LANES);
        store(excess + v * LANES, best);
        most = larger(most, best);
    }
    if (!any_positive(most)) {
        return;
    }
    for (size_t lane = 0; lane < PANEL; lane++) {
        for (size_t c = 0; c < TILE_TARGETS && excess[lane] > 0; c++) {
            if (scores[c][lane] > bars[lane]) {
                bars[lane] = ncg_offer_neighbour(job, query + lane, target + c, scores[c][lane]);
            }
        }
    }
}

INLINE void search_block(const ncg_neighbour_job *job, size_t first, size_t count, float *scratch)
{
    size_t features = job->features;
    float *panels = scratch;
    float *run = scratch + NCG_BLOCK_QUERIES * features;
    float bars[NCG_BLOCK_QUERIES];
    for (size_t q = 0; q < NCG_BLOCK_QUERIES; q++) {
        bars[q] = q < count ? job->least : INFINITY;
    }
    for (size_t q = 0; q < count; q++) {
        ncg_clear_neighbours(job, first + q);
    }
    for (size_t q = 0; q < count; q += LANES) {
        widen(job->queries + (first + q) * features, NCG_MIN(count - q, LANES) * features, run);
        transpose(run, features, panels + q / PANEL * PANEL * features + q % PANEL);
    }

    /* A last tile may score stale rows of the run, which no query is allowed to see. */
    size_t seen = ncg_targets_seen(job, first + count - 1);
    for (size_t target = 0; target < seen; target += NCG_RUN_TARGETS) {
        size_t length = NCG_MIN(seen - target, NCG_RUN_TARGETS);
        widen(job->targets + target * features, length * features, run);
        for (size_t q = 0; q < count; q += PANEL) {
            for (size_t t = 0; t < length; t += TILE_TARGETS) {
                search_tile(job, panels + q * features, first + q, bars + q, run + t * features,
                            target + t);
            }
        }
    }
}

#endif

/* Exact nearest neighbours: for each query, the targets with which its dot product is greatest.
 *
 * Vectors are halves, and the product of two halves is exact in a float. Every back end adds those
 * products in the order of the features, so all give the same neighbours and scores to the last
 * bit. None holds the matrix of all scores. */
#ifndef NCG_KERNELS_NEIGHBOURS_NEIGHBOURS_H
#define NCG_KERNELS_NEIGHBOURS_NEIGHBOURS_H

#include <stdint.h>

#include "base/error.h"
#include "kernels/settings.h"

#ifdef __cplusplus
extern "C" {
#endif

#define NCG_NO_NEIGHBOUR UINT32_MAX

typedef struct {
    uint32_t target;
    float score;
} ncg_neighbour;

typedef struct {
    size_t features;
    const uint16_t *queries, *targets; /* [count][features], of length 1 or less */
    size_t query_count, target_count;
    /* Query q sees only the first `visible` + q targets. To meet each pair of one array once, give
     * it as both with 0 here; to see all targets, give their count. */
    size_t visible;
    float least; /* a neighbour scores more than this */
    int wanted;
    /* [query_count][wanted], best first, and of equals the earlier. Places left over hold
     * NCG_NO_NEIGHBOUR and `least`. */
    ncg_neighbour *found;
} ncg_neighbour_job;

typedef struct {
    const char *name;
    size_t slice; /* so many queries in one job keep it busy */
    neocog_status (*find)(const ncg_neighbour_job *job, const ncg_settings *settings,
                          ncg_error *error);
} ncg_neighbour_backend;

extern const ncg_neighbour_backend ncg_neighbours_reference;
extern const ncg_neighbour_backend ncg_neighbours_cpu;
/* In a build without CUDA it exists, and says what is missing. */
extern const ncg_neighbour_backend ncg_neighbours_cuda;

#ifdef __cplusplus
}
#endif
#endif

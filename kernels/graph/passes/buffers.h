/* Placing tensors in one block of memory, so that those whose lives do not overlap share it. */
#ifndef NCG_KERNELS_GRAPH_PASSES_BUFFERS_H
#define NCG_KERNELS_GRAPH_PASSES_BUFFERS_H

#include "kernels/graph/schedule.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Places count elements of one item, and are multiples of this. For a batch of n, multiply them and
 * the total by n. */
enum { NCG_BUFFER_ALIGNMENT = 64 };

/* Sets places[id] for the output of each step, and `total`. The schedule's outputs live to the end;
 * its inputs and constants get no place.
 *
 * `fused_with_next` is NULL, or has a flag for each step. Such a step's output gets no place, and
 * what any step of a fused run reads lives until the last has ended. False without memory. */
bool ncg_place_buffers(const ncg_schedule *schedule, const bool *fused_with_next, size_t *places,
                       size_t *total);

#ifdef __cplusplus
}
#endif
#endif

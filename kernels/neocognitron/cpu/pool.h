/* A pool's parts, for a fused kernel that pools each row as it makes it. */
#ifndef NCG_KERNELS_NEOCOGNITRON_CPU_POOL_H
#define NCG_KERNELS_NEOCOGNITRON_CPU_POOL_H

#include "kernels/neocognitron/cpu/program.h"

static inline bool ncg_has_unit_stride(const ncg_layer *layer)
{
    bool unit = true;
    for (int i = 1; i < layer->side; i++) {
        unit = unit && layer->start[i] == layer->start[0] + i;
    }
    return unit;
}

/* The taps of cell i's window that fall on the input's cells. */
ncg_span ncg_taps_inside(const ncg_layer *layer, int i, ncg_span input);

/* The second half of a separable pool. `rows` has the filter's rows, each already pooled to the
 * pool's needed columns. */
void ncg_add_pool_down(ncg_program *program, int layer, ncg_grid rows);

#endif

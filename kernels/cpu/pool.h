/* A pool's parts, for a fused kernel that pools each row as it makes it. */
#ifndef NCG_KERNELS_CPU_POOL_H
#define NCG_KERNELS_CPU_POOL_H

#include "kernels/cpu/program.h"

/* The taps of cell i's window that fall on the input's cells. */
ncg_span ncg_taps_inside(const ncg_layer *layer, int i, ncg_span input);

/* The second half of a separable pool. `rows` has the filter's rows, each already pooled to the
 * pool's needed columns. */
void ncg_add_pool_down(ncg_program *program, int layer, ncg_grid rows);

#endif

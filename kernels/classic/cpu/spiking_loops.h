/* The inner loops of the two spiking networks. */
#ifndef NCG_KERNELS_CLASSIC_CPU_SPIKING_LOOPS_H
#define NCG_KERNELS_CLASSIC_CPU_SPIKING_LOOPS_H

#include "kernels/classic/cpu/loops.h"
#include "kernels/classic/segment.h"
#include "kernels/classic/spikes.h"

typedef struct {
    /* One step of whole groups of neurons. Lists those that reach the peak, and returns how many.
     */
    uint32_t (*integrate)(const ncg_spiking_net *net, int32_t step, uint32_t first, uint32_t end,
                          uint32_t *peaking);
    /* For one row of a picture's cells, which begins at `first`. */
    void (*smooth)(ncg_cell_grid grid, const float *levels, float reach, int first,
                   float *smoother);
    void (*couple)(ncg_cell_grid grid, const float *levels, float reach, int first,
                   uint64_t *weights);
} ncg_spiking_loops;

NCG_DECLARE_LOOPS(ncg_spiking_loops, ncg_spiking_loops);

#endif

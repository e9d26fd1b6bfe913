/* The CPU's unit of work: a block of queries against all the targets that they see. */
#ifndef NCG_KERNELS_NEIGHBOURS_CPU_BLOCK_H
#define NCG_KERNELS_NEIGHBOURS_CPU_BLOCK_H

#include "kernels/neighbours/selection.h"

/* A block is a whole number of every instruction set's panels, and a run of its tiles. */
enum { NCG_BLOCK_QUERIES = 192, NCG_RUN_TARGETS = 24 };

/* `scratch` has room for the floats of a block's and a run's vectors. */
typedef void ncg_search_block(const ncg_neighbour_job *job, size_t first, size_t count,
                              float *scratch);

ncg_search_block ncg_search_block_avx512, ncg_search_block_avx2, ncg_search_block_portable;

#endif

/* The search for any processor. */
#include "kernels/neighbours/cpu/block.h"

#include "kernels/vector/portable.h"

#include "kernels/neighbours/cpu/search.h"

TARGET void ncg_search_block_portable(const ncg_neighbour_job *job, size_t first, size_t count,
                                      float *scratch)
{
    search_block(job, first, count, scratch);
}

/* The search for AVX2. */
#include "kernels/neighbours/cpu/block.h"

#if defined(__x86_64__)
#include "kernels/vector/avx2.h"

#include "kernels/neighbours/cpu/search.h"

TARGET void ncg_search_block_avx2(const ncg_neighbour_job *job, size_t first, size_t count,
                                  float *scratch)
{
    search_block(job, first, count, scratch);
}
#endif

/* Nearest neighbours on the CPU: threads take blocks of queries. */
#include "kernels/neighbours/cpu/block.h"

typedef struct {
    const ncg_neighbour_job *job;
    ncg_search_block *search;
    size_t blocks, block_queries;
    float *scratch;
    size_t scratch_floats; /* for each worker */
} division;

static ncg_search_block *search_for(ncg_isa isa)
{
#if defined(__x86_64__)
    if (isa != NCG_ISA_PORTABLE) {
        return isa == NCG_ISA_AVX512 ? ncg_search_block_avx512 : ncg_search_block_avx2;
    }
#endif
    (void)isa;
    return ncg_search_block_portable;
}

/* The last queries see the most targets, so they go first. */
static void run_block(void *shared, size_t index, int worker)
{
    const division *self = shared;
    size_t first = (self->blocks - 1 - index) * self->block_queries;
    self->search(self->job, first, NCG_MIN(self->block_queries, self->job->query_count - first),
                 self->scratch + (size_t)worker * self->scratch_floats);
}

static neocog_status find(const ncg_neighbour_job *job, const ncg_settings *settings,
                          ncg_error *error)
{
    size_t workers = (size_t)ncg_threads_count(settings->threads);
    division self = {job, search_for(ncg_isa_resolve(settings->isa)),
                     .block_queries = NCG_MIN(job->query_count / workers + 1, NCG_BLOCK_QUERIES),
                     .scratch_floats = (NCG_BLOCK_QUERIES + NCG_RUN_TARGETS) * job->features};
    self.blocks = (job->query_count + self.block_queries - 1) / self.block_queries;
    ncg_arena arena = {0};
    self.scratch = NCG_TAKE(&arena, float, workers *self.scratch_floats);
    if (arena.failed) {
        return ncg_fail_memory(error);
    }
    ncg_parallel(settings->threads, self.blocks, run_block, &self);
    ncg_arena_release(&arena);
    return NEOCOG_OK;
}

const ncg_neighbour_backend ncg_neighbours_cpu = {"cpu", (size_t)64 * NCG_BLOCK_QUERIES, find};

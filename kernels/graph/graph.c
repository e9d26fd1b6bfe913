#include "kernels/graph/graph.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kernels/graph/packed.h"

void ncg_graph_release(ncg_graph *graph)
{
    for (const ncg_mapping *file = graph->mappings; file; file = file->next) {
        munmap((void *)file->bytes, file->size);
    }
    ncg_release_packed_weights(graph);
    ncg_arena_release(&graph->arena);
    *graph = (ncg_graph){0};
}

int ncg_graph_find(const ncg_graph *graph, const char *name)
{
    for (int i = 0; i < graph->value_count; i++) {
        if (strcmp(graph->values[i].name, name) == 0) {
            return i;
        }
    }
    return NCG_ABSENT;
}

void ncg_graph_evict(const ncg_graph *graph, const void *bytes, size_t size)
{
    size_t into_page = (uintptr_t)bytes % (size_t)sysconf(_SC_PAGESIZE);
    for (const ncg_mapping *file = graph->mappings; file; file = file->next) {
        size_t into_file = (uintptr_t)bytes - (uintptr_t)file->bytes;
        if (into_file < file->size && size <= file->size - into_file) {
            madvise((char *)bytes - into_page, size + into_page, MADV_DONTNEED);
        }
    }
}

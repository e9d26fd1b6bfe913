#include "kernels/graph/packed.h"

#include <pthread.h>
#include <stdlib.h>

struct ncg_packed {
    ncg_packing packing;
    void *weights;
    struct ncg_packed *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool is_same(const ncg_packing *one, const ncg_packing *other)
{
    bool same = one->pack == other->pack && one->method == other->method &&
                one->variant == other->variant && one->device == other->device &&
                one->bank_count == other->bank_count && one->standardised == other->standardised;
    for (int i = 0; same && i < one->bank_count; i++) {
        const ncg_filter_bank *a = &one->banks[i];
        const ncg_filter_bank *b = &other->banks[i];
        same = a->weights == b->weights && a->count == b->count && a->planes == b->planes &&
               a->side == b->side;
    }
    return same;
}

static void *find_or_pack(ncg_graph *graph, const ncg_packing *packing)
{
    for (const struct ncg_packed *kept = graph->packed; kept; kept = kept->next) {
        if (is_same(&kept->packing, packing)) {
            return kept->weights;
        }
    }
    struct ncg_packed *added = malloc(sizeof *added);
    void *weights = added ? packing->pack(packing) : NULL;
    if (!weights) {
        free(added);
        return NULL;
    }
    *added = (struct ncg_packed){*packing, weights, graph->packed};
    graph->packed = added;
    return weights;
}

const void *ncg_packed_weights(const ncg_graph *graph, const ncg_packing *packing)
{
    pthread_mutex_lock(&lock);
    const void *weights = find_or_pack((ncg_graph *)graph, packing);
    pthread_mutex_unlock(&lock);
    return weights;
}

void ncg_release_packed_weights(ncg_graph *graph)
{
    while (graph->packed) {
        struct ncg_packed *kept = graph->packed;
        graph->packed = kept->next;
        kept->packing.release(kept->weights);
        free(kept);
    }
}

float ncg_common_centre(const ncg_packing *packing)
{
    return packing->standardised ? 0 : ncg_bank_mean(packing->banks, 0, packing->banks->count);
}

float ncg_patch_centre(const ncg_packing *packing, int patch, float common)
{
    return packing->standardised ? ncg_bank_mean(packing->banks, patch, 1) : common;
}

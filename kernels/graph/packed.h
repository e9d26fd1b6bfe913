/* Banks of weights in the forms that back ends give them. A graph keeps each form from its first
 * use on, for all its schedules and threads, so a picture of a new width packs nothing again. */
#ifndef NCG_KERNELS_GRAPH_PACKED_H
#define NCG_KERNELS_GRAPH_PACKED_H

#include "kernels/graph/schedule.h"

#ifdef __cplusplus
extern "C" {
#endif

/* `pack` and what follows it tell one form from another. */
typedef struct ncg_packing {
    void (*release)(void *packed);
    void *(*pack)(const struct ncg_packing *packing); /* NULL if it fails */
    const void *method; /* for `pack`; it lasts as long as the program */
    int variant, device;
    int bank_count;
    ncg_filter_bank banks[NCG_MAX_BAND_SCALES];
} ncg_packing;

/* What `pack` gave, now or before. Threads that want the same wait for the one that makes it. */
const void *ncg_packed_weights(const ncg_graph *graph, const ncg_packing *packing);

void ncg_release_packed_weights(ncg_graph *graph);

/* The mean of all the weights. Taken from both patches and pictures it changes no distance, and
 * makes the numbers that are subtracted smaller. */
float ncg_bank_mean(const ncg_filter_bank *bank);

#ifdef __cplusplus
}
#endif
#endif

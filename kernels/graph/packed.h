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
    bool standardised; /* patches for windows that are */
} ncg_packing;

/* What `pack` gave, now or before. Threads that want the same wait for the one that makes it. */
const void *ncg_packed_weights(const ncg_graph *graph, const ncg_packing *packing);

void ncg_release_packed_weights(ncg_graph *graph);

/* Distances are taken as ‖x‖² − 2x·p + ‖p‖². This is first subtracted from both x and p, which
 * changes no distance and makes those terms smaller: the patches' mean, or 0 if windows are
 * standardised. */
float ncg_common_centre(const ncg_packing *packing);

/* What is subtracted from one patch in the product: `common`, or else its own mean. Then a window's
 * mean drops out of the product, and standardising it only scales that. */
float ncg_patch_centre(const ncg_packing *packing, int patch, float common);

#ifdef __cplusplus
}
#endif
#endif

/* Average linkage over a list of edges, within what is known of the faces. */
#ifndef NCG_GROUPING_LINK_H
#define NCG_GROUPING_LINK_H

#include "neocog/grouping/index.h"

/* There is one for each face. A cluster is described by that of its root. */
typedef struct {
    uint32_t next;      /* the members form a ring */
    uint32_t size;      /* in faces */
    uint32_t sound;     /* of those, the ones that are not poor */
    uint32_t person;    /* confirmed in it, or 0 */
    uint32_t group;     /* the number of the earlier group that it holds, or 0 */
    uint32_t rejection; /* the first of its faces', or NCG_NO_INDEX */
    float weight;
    float reach;     /* the weighted sum of its faces' */
    float tightness; /* the square of its mean's length */
    bool fresh;      /* one of its faces is */
} ncg_cluster;

/* Two faces whose clusters might merge. `ratio` is their distance as a share of their reach. */
typedef struct {
    uint32_t one, other;
    float ratio;
} ncg_edge;

typedef struct {
    const ncg_pile *pile;
    ncg_sets photos, groups;
    float *reaches;    /* each face's, for the caller to set */
    uint32_t *parents; /* a root is its own */
    ncg_cluster *clusters;
    float *sums; /* [faces][features]: a root's weighted sum of vectors */
    uint32_t *next_rejection;
} ncg_linker;

/* Test the arena's `failed`. */
ncg_linker ncg_linker_for(const ncg_pile *pile, ncg_arena *arena);

/* Starts afresh: each earlier group is one cluster, and every other face is alone. */
void ncg_reset_clusters(ncg_linker *linker);

/* Merges clusters along the edges, the closest first, and uses the edges up. */
void ncg_link(ncg_linker *linker, ncg_edge *edges, size_t count);

uint32_t ncg_root_of(ncg_linker *linker, uint32_t face);

#endif

/* From a pile's fresh faces to clusters, and from those to numbered groups. */
#ifndef NCG_GROUPING_CLUSTERING_H
#define NCG_GROUPING_CLUSTERING_H

#include "neocog/grouping/link.h"

/* It works on a copy of the pile's faces. After any failure too, release `arena`. */
typedef struct {
    ncg_arena arena;
    neocog_context *context;
    ncg_pile pile;
    ncg_linker linker;
    float *scales; /* of each face's reach, by tightening; they start at 1 */
    size_t edge_count;
    ncg_edge *edges; /* with distances in place of ratios */
    ncg_edge *spare; /* as many, for the linker to use up */
} ncg_clustering;

/* Finds the fresh faces' edges. */
neocog_status ncg_start_clustering(neocog_context *context, const ncg_pile *pile,
                                   ncg_clustering *clustering);

/* Decides which fresh faces repeat an earlier one, by the scales as they are. */
void ncg_mark_repeats(ncg_clustering *clustering);

/* Links the faces afresh, with this share of their usual reach. */
void ncg_cluster_faces(ncg_clustering *clustering, float share);

/* Links them again, with less reach where other clusters lie near and more where none do. */
neocog_status ncg_heed_rivals(ncg_clustering *clustering);

/* Gives the copy's faces their groups. */
neocog_status ncg_number_groups(ncg_clustering *clustering);

#endif

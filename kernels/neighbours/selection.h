/* A query's list of neighbours, as every back end keeps it. */
#ifndef NCG_KERNELS_NEIGHBOURS_SELECTION_H
#define NCG_KERNELS_NEIGHBOURS_SELECTION_H

#include "base/memory.h"
#include "kernels/neighbours/neighbours.h"

#ifdef __CUDACC__
#define NCG_ANYWHERE static inline __host__ __device__
#else
#define NCG_ANYWHERE static inline
#endif

NCG_ANYWHERE size_t ncg_targets_seen(const ncg_neighbour_job *job, size_t query)
{
    return NCG_MIN(job->visible + query, job->target_count);
}

NCG_ANYWHERE ncg_neighbour *ncg_neighbours_of(const ncg_neighbour_job *job, size_t query)
{
    return job->found + query * (size_t)job->wanted;
}

NCG_ANYWHERE void ncg_clear_neighbours(const ncg_neighbour_job *job, size_t query)
{
    ncg_neighbour *list = ncg_neighbours_of(job, query);
    for (int i = 0; i < job->wanted; i++) {
        list[i].target = NCG_NO_NEIGHBOUR;
        list[i].score = job->least;
    }
}

/* Puts a target in its place, if it has one. Returns the score of the list's last. */
NCG_ANYWHERE float ncg_offer_neighbour(const ncg_neighbour_job *job, size_t query, size_t target,
                                       float score)
{
    ncg_neighbour *list = ncg_neighbours_of(job, query);
    if (score > job->least && target < ncg_targets_seen(job, query)) {
        for (int i = job->wanted - 1;
             i >= 0 &&
             (score > list[i].score || (score == list[i].score && target < list[i].target));
             i--) {
            if (i + 1 < job->wanted) {
                list[i + 1] = list[i];
            }
            list[i].target = (uint32_t)target;
            list[i].score = score;
        }
    }
    return list[job->wanted - 1].score;
}

#endif

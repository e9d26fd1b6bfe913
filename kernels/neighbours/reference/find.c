/* Nearest neighbours by plain loops: the oracle for the other back ends. */
#include "base/half.h"
#include "kernels/neighbours/selection.h"

static neocog_status find(const ncg_neighbour_job *job, const ncg_settings *settings,
                          ncg_error *error)
{
    (void)settings, (void)error;
    for (size_t query = 0; query < job->query_count; query++) {
        ncg_clear_neighbours(job, query);
        for (size_t target = 0; target < ncg_targets_seen(job, query); target++) {
            float score = 0;
            for (size_t k = 0; k < job->features; k++) {
                score += ncg_half_to_float(job->queries[query * job->features + k]) *
                         ncg_half_to_float(job->targets[target * job->features + k]);
            }
            ncg_offer_neighbour(job, query, target, score);
        }
    }
    return NEOCOG_OK;
}

const ncg_neighbour_backend ncg_neighbours_reference = {"reference", 1024, find};

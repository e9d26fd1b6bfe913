/* From a face's answers to its scores and best candidates: kernels/neocognitron/verdict.h, on the
 * GPU. */
#ifndef NCG_KERNELS_NEOCOGNITRON_CUDA_DELIVER_CUH
#define NCG_KERNELS_NEOCOGNITRON_CUDA_DELIVER_CUH

#include <limits.h>
#include <math.h>

#include "kernels/device/runtime.cuh"
#include "kernels/neocognitron/backend.h"

namespace ncg
{

/* Output i owns the answers owned[first[i]] to owned[first[i + 1] − 1]. */
struct Ownership {
    int outputs;
    const int32_t *first, *owned; /* one array, of this length */
    int length;
};

/* Where a batch's results go. They are in host memory that the GPU writes directly, and NULL if
 * not wanted. */
struct Delivery {
    float *scores;
    int top;
    neocog_candidate *best;
    uint8_t *featureless;
    uint8_t *flags; /* on the GPU: the first kernel leaves `featureless` here */
};

__device__ inline bool ranks_before(neocog_candidate one, neocog_candidate other)
{
    return one.score > other.score || (one.score == other.score && one.person < other.person);
}

__device__ inline neocog_candidate best_in_warp(neocog_candidate best)
{
#pragma unroll
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        neocog_candidate other = {__shfl_xor_sync(ALL_LANES, best.person, distance),
                                  __shfl_xor_sync(ALL_LANES, best.score, distance)};
        best = ranks_before(other, best) ? other : best;
    }
    return best;
}

/* The threads that deliver one face: a warp, or else the whole block. */
struct Team {
    int rank, size;

    __device__ neocog_candidate best(neocog_candidate own) const
    {
        __shared__ neocog_candidate leaders[WARP];
        own = best_in_warp(own);
        if (size == WARP) {
            return own;
        }
        __syncthreads();
        if (rank % WARP == 0) {
            leaders[rank / WARP] = own;
        }
        __syncthreads();
        return best_in_warp(leaders[rank % (size / WARP)]);
    }
};

__device__ inline float owned_score(const Ownership &ownership, const float *answers, int output)
{
    int first = ownership.first[output];
    int end = ownership.first[output + 1];
    float score = first < end ? -INFINITY : 0;
#pragma unroll 1
    for (int i = first; i < end; i++) {
        score = fmaxf(score, answers[ownership.owned[i]]);
    }
    return score;
}

/* The best of this thread's outputs that rank after `previous`; person INT_MAX if there is none. */
__device__ inline neocog_candidate next_candidate(const Team &team, const Ownership &ownership,
                                                  const float *answers, float scale,
                                                  neocog_candidate previous, float *scores)
{
    neocog_candidate best = {INT_MAX, -INFINITY};
#pragma unroll 1
    for (int output = team.rank; output < ownership.outputs; output += team.size) {
        neocog_candidate candidate = {output, scale * owned_score(ownership, answers, output)};
        if (scores) {
            scores[output] = candidate.score;
        }
        if (ranks_before(previous, candidate) && ranks_before(candidate, best)) {
            best = candidate;
        }
    }
    return best;
}

/* Each answer counts times `scale`, which is positive. A thread looks for its next candidate only
 * when its last was taken, so a long list costs little more than a short one. */
__device__ inline void deliver(const Team &team, const Ownership &ownership, const float *answers,
                               float scale, const Delivery &delivery, size_t face)
{
    uint8_t featureless = delivery.featureless ? delivery.flags[face] : 0;
    float *scores = delivery.scores ? delivery.scores + face * ownership.outputs : nullptr;
    neocog_candidate own = next_candidate(team, ownership, answers, scale, {-1, INFINITY}, scores);
#pragma unroll 1
    for (int place = 0; delivery.best && place < delivery.top; place++) {
        neocog_candidate best = team.best(own);
        bool found = best.person != INT_MAX;
        if (team.rank == 0) {
            /* In one store: the host may be watching. */
            int2 result = found ? make_int2(best.person, __float_as_int(best.score))
                                : make_int2(NEOCOG_NOBODY, 0);
            reinterpret_cast<int2 *>(delivery.best)[face * delivery.top + place] = result;
        }
        if (found && own.person == best.person && place + 1 < delivery.top) {
            own = next_candidate(team, ownership, answers, scale, best, nullptr);
        }
    }
    if (delivery.featureless && team.rank == 0) {
        delivery.featureless[face] = featureless;
    }
}

} // namespace ncg
#endif

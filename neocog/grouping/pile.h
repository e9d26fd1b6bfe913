/* What grouping and suggesting share.
 *
 * Both measure a distance, 1 − cosine, against a reach: the greatest distance at which two faces
 * are taken for one person's. */
#ifndef NCG_GROUPING_PILE_H
#define NCG_GROUPING_PILE_H

#include "kernels/neighbours/neighbours.h"
#include "neocog/grouping/grouping.h"

#define NCG_NO_INDEX UINT32_MAX

static inline const uint16_t *ncg_vector_of(const ncg_pile *pile, size_t face)
{
    return pile->vectors + face * pile->features;
}

/* The distance at a cosine so many deviations above the network's threshold. */
float ncg_distance_at(const ncg_pile *pile, float deviations);

/* The share of a reach that is left to a face of this quality. */
float ncg_trust(const ncg_pile_face *face);
bool ncg_is_poor(const ncg_pile_face *face);
/* How much a face counts in a mean: never quite 0, so that every set has one. */
float ncg_weight_of(const ncg_pile_face *face);
/* Whether two faces lie so close that they must be one shot or burst, where `strangers` is the
 * least distance that two people usually have. */
bool ncg_is_repeat(float distance, float strangers);
/* Whether two faces of one photo or video are there at once. */
bool ncg_are_together(const ncg_pile_face *one, const ncg_pile_face *other);

float ncg_dot_halves(const uint16_t *one, const uint16_t *other, size_t count);
float ncg_cosine_of(const ncg_pile *pile, size_t one, size_t other);
/* sum += weight · the face's vector */
void ncg_add_face(const ncg_pile *pile, size_t face, float weight, float *sum);
/* halves = factor · floats */
void ncg_narrow(const float *floats, float factor, size_t count, uint16_t *halves);
/* The vectors of the faces listed, one after another. */
uint16_t *ncg_gather_vectors(const ncg_pile *pile, const uint32_t *faces, size_t count,
                             ncg_arena *arena);

/* Runs a job on the context's back end, or where it would end soonest, and gives it its `found`.
 * With a `task`, it reports progress under that name. */
neocog_status ncg_find_neighbours(neocog_context *context, ncg_neighbour_job *job, const char *task,
                                  ncg_arena *arena);

#endif

/* The looks of the named people: the means that faces are compared with. */
#ifndef NCG_GROUPING_LOOKS_H
#define NCG_GROUPING_LOOKS_H

#include "neocog/grouping/index.h"

typedef struct {
    uint32_t person;
    uint32_t group; /* that its faces are in, or 0 */
    int32_t born;   /* or 0 */
    float length;   /* of the mean, which is less than 1 as its faces differ */
    float trust;    /* the share of a reach that its best face has */
} ncg_look;

typedef struct {
    size_t count;
    ncg_look *looks;
    uint16_t *means; /* [count][features] */
} ncg_looks;

/* Test the arena's `failed`. */
ncg_looks ncg_gather_looks(const ncg_pile *pile, ncg_arena *arena);

/* Fills mean[features] with the weighted mean of an even sample of the faces. */
void ncg_mean_of(const ncg_pile *pile, ncg_members faces, float *mean);

#endif

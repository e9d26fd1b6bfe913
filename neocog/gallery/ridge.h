/* A ridge regression under way. ridge.c and ridge_strength.c have the mathematics. */
#ifndef NCG_GALLERY_RIDGE_H
#define NCG_GALLERY_RIDGE_H

#include "neocog/gallery/classifiers.h"

typedef struct {
    const ncg_examples *examples;
    ncg_class_readout *classifier;
    ncg_algebra algebra;
    ncg_arena arena;
    size_t rows;       /* in X */
    bool dual;         /* there are no more of them than features */
    ncg_matrix square; /* XXᵀ if it is dual, else XᵀX; later its eigenvectors */
    ncg_matrix right; /* Yᵀ if it is dual, else YᵀX; in the end, that times (square + λ)⁻¹ */
    float *mean;      /* of the standardised rows: near 0, but for clipping and the rows not held */
    double unit;      /* the λ of strength 1 */

    /* For leaving pictures out. */
    float *values;       /* s */
    ncg_matrix along;    /* `right` along the eigenvectors */
    ncg_matrix targets;  /* YᵀZ */
    ncg_matrix sampled;  /* Z, for the pictures that are left out */
    ncg_matrix weighted; /* Z_g·D */
} ncg_ridge;

static inline neocog_status ncg_ridge_check_memory(ncg_ridge *self)
{
    return self->arena.failed ? ncg_fail_memory(self->algebra.error) : NEOCOG_OK;
}

/* Y, for a picture and a class. */
static inline float ncg_ridge_target(const ncg_ridge *self, size_t picture, size_t index)
{
    return (float)(self->examples->classes[picture] == (int32_t)index) -
           self->classifier->bias[index];
}

/* Multiplies `right` by (square + λ)⁻¹, and fills the held-out scores. It chooses a strength of 0
 * afresh. */
neocog_status ncg_ridge_leave_out(ncg_ridge *self, const ncg_held_out *held_out, double strength);

#endif

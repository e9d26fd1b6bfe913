/* A face network's read-out, and choosing the faces that go into it. */
#ifndef NCG_GALLERY_NEAREST_MEAN_H
#define NCG_GALLERY_NEAREST_MEAN_H

#include "neocog/algebra/algebra.h"
#include "neocog/context/context.h"
#include "neocog/model/model.h"

/* Allocates the model's gallery, and sets its templates and thresholds from the vectors that it
 * holds. It warns of the pictures from index `from` on that look misfiled. */
neocog_status ncg_fit_nearest_mean(neocog_context *context, neocog_model *model, size_t from);

/* The cosine that, by the description, this share of pairs of strangers exceed. */
float ncg_expected_threshold(const ncg_face_network *network, double rate);

typedef struct {
    ncg_matrix sums;      /* [people][features]: of each person's vectors */
    const size_t *counts; /* [people] */
} ncg_means;

/* Once the templates are there: raises the threshold where the model's own pictures show that it
 * is too low, and says how it was set. */
neocog_status ncg_calibrate(neocog_context *context, neocog_model *model, const ncg_means *means,
                            size_t from);

/* One of the faces in a labelled photo. */
typedef struct {
    uint32_t place; /* in its photo, from 0 for the largest */
    float area, confidence;
} ncg_contender;

/* `faces` holds every face of each photo, under the photo's label, and `contenders` one for each.
 * It is left with the one face of each photo that is most likely that person's. */
neocog_status ncg_choose_faces(neocog_context *context, neocog_faces *faces,
                               const ncg_contender *contenders);

#endif

/* From a face network's vectors, or a graph's features, to scores and names. */
#ifndef NCG_MODEL_VECTORS_H
#define NCG_MODEL_VECTORS_H

#include "neocog/model/model.h"

/* What a face's vector, of length 1, scores for one person before any allowance for its quality. */
float ncg_vector_score(const neocog_model *model, const float *vector, int32_t person);

/* Embeds aligned pictures for naming. Each row of rows[count][2][features] gets the face's own
 * vector, and then the one to score: the same, unless the face is so near the threshold that its
 * mirror image is worth a second run of the network. */
neocog_status ncg_embed_probes(neocog_context *context, const neocog_model *model,
                               const uint8_t *pictures, size_t count, float *rows);

/* Refuses a set whose faces were not made for the model's network. */
neocog_status ncg_check_faces_suit(const neocog_model *model, const neocog_faces *faces,
                                   ncg_error *error);

/* Refuses a model that runs on the graph. */
neocog_status ncg_check_verifies(const neocog_model *model, ncg_error *error);

#endif

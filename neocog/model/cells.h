/* Running a model whose description is compiled to a graph. */
#ifndef NCG_MODEL_CELLS_H
#define NCG_MODEL_CELLS_H

#include "neocog/model/model.h"

/* As ncg_probe_run(), by a probe that the model keeps once it is made. Any thread may call this. */
neocog_status ncg_model_cells(neocog_context *context, const neocog_model *model, int level,
                              const neocog_picture *pictures, size_t count, float *cells);

/* The same for its last level: features[count][neocog_model_features()], all of them finite. */
neocog_status ncg_model_features(neocog_context *context, const neocog_model *model,
                                 const neocog_picture *pictures, size_t count, float *features);

/* The same for `count` of a set's pictures, from index `first`. */
neocog_status ncg_features_of_set(neocog_context *context, const neocog_model *model,
                                  const neocog_faces *faces, size_t first, size_t count,
                                  float *features);

/* Refuses a picture that is not of a size that a model with layers takes. */
neocog_status ncg_check_picture(const neocog_model *model, neocog_picture picture,
                                ncg_error *error);

/* An ncg_embedder's `run`: the same for pictures as a cropper leaves them. */
neocog_status ncg_features_of_cuttings(neocog_context *context, const void *model,
                                       const uint8_t *cuttings, size_t count, float *features);

#endif

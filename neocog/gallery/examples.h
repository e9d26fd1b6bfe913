/* What a classifier is fitted to: the features of a model's pictures, and then of its strangers',
 * each picture under all its views. */
#ifndef NCG_GALLERY_EXAMPLES_H
#define NCG_GALLERY_EXAMPLES_H

#include "neocog/algebra/algebra.h"
#include "neocog/context/context.h"
#include "neocog/model/model.h"

typedef struct {
    neocog_context *context;
    const neocog_model *model;
    size_t count, views; /* pictures, and rows for each; a picture's own row comes first */
    size_t *order;       /* of the pictures */
    int32_t *classes;    /* in that order; NEOCOG_NOBODY for a stranger */
    size_t held;         /* how many of the first are in `rows`: a fair sample, if not all */
    ncg_matrix rows;
    ncg_arena arena;
} ncg_examples;

/* Runs and holds as many pictures as `most` numbers allow. Release the arena either way. */
neocog_status ncg_examples_start(ncg_examples *self, neocog_context *context,
                                 const neocog_model *model, size_t most);

/* Fills `rows` with the pictures from the place `first` in the order on. */
neocog_status ncg_examples_run(const ncg_examples *self, size_t first, ncg_matrix rows);

#endif

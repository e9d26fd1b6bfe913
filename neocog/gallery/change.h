/* What enrolling and removing share. Each builds a new model from the crops that the old one holds.
 */
#ifndef NCG_GALLERY_CHANGE_H
#define NCG_GALLERY_CHANGE_H

#include "neocog/gallery/readout.h"

/* What a change leaves out of a set. */
typedef struct {
    int32_t person;
    size_t picture;
} ncg_omission;

#define NCG_NOTHING ((ncg_omission){NEOCOG_NOBODY, SIZE_MAX})

/* Copies the network and the settings too. */
neocog_status ncg_copy_people(neocog_model *model, const neocog_model *before, ncg_omission omitted,
                              ncg_error *error);
/* After the people, for someone who has been enrolled is a stranger no longer. */
neocog_status ncg_copy_background(neocog_model *model, const neocog_faces *background,
                                  ncg_omission omitted, ncg_error *error);

/* Fits the read-out afresh, or extends that of `before` where the change is a small share of it. */
neocog_status ncg_update_readout(neocog_context *context, neocog_model *model,
                                 const neocog_model *before);

#endif

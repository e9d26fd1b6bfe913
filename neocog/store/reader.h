/* Reading a model file's body, in which nothing is trusted: the parts that its versions share. */
#ifndef NCG_STORE_READER_H
#define NCG_STORE_READER_H

#include "neocog/store/model_file.h"

#define NCG_REMEDY "restore a copy, or train again"

/* No vector or template is longer than 1, but for rounding. */
#define NCG_LONGEST_SQUARED 1.01F

/* The first fault sticks, and reading then gives zeros and empty texts. */
typedef struct {
    const uint8_t *next;
    size_t left;
    const char *fault;
} ncg_reader;

void ncg_require(ncg_reader *self, bool condition, const char *otherwise);

/* Where the next `count` things of `size` bytes lie; NULL after a fault. */
const uint8_t *ncg_get_bytes(ncg_reader *self, size_t count, size_t size);
void ncg_get(ncg_reader *self, void *values, size_t count, size_t size);
uint32_t ncg_get_count(ncg_reader *self, uint32_t most, const char *otherwise);
const char *ncg_get_text(ncg_reader *self, size_t capacity);
void ncg_get_floats(ncg_reader *self, float *values, size_t count);
void ncg_get_floats_within(ncg_reader *self, float *values, size_t count, float largest);
void ncg_get_owners(ncg_reader *self, int32_t *owner, size_t count, int32_t people);
void ncg_get_halves(ncg_reader *self, uint16_t *values, size_t count);

const char *ncg_get_description(ncg_reader *self);
void ncg_get_settings(ncg_reader *self, neocog_model *model);

/* A set, which has its face network or its frame already. With `pictured`, everyone must have a
 * picture. */
neocog_status ncg_get_faces(ncg_reader *self, neocog_faces *faces, bool pictured, ncg_error *error);

/* For a model that runs on the graph. The classifier has its arrays already. */
void ncg_get_levels(ncg_reader *self, ncg_hierarchy *hierarchy);
void ncg_get_classifier(ncg_reader *self, ncg_class_readout *classifier);

/* Refuses a search that this build does not know, which would find other faces than the model's. */
neocog_status ncg_set_search(neocog_model *model, unsigned long search, const char *path,
                             ncg_error *error);

/* Fails if there was a fault, or if anything is left unread. */
neocog_status ncg_finish_reading(ncg_reader *self, const char *path, ncg_error *error);

#endif

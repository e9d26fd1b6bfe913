/* The model, as the rest of the library sees it. Nothing changes one once it has been handed out.
 */
#ifndef NCG_MODEL_MODEL_H
#define NCG_MODEL_MODEL_H

#include <stdatomic.h>

#include "neocog/face/faces.h"
#include "neocog/network/network.h"

/* The arrays behind the plan's read-out, writable, and what it takes to enrol without refitting. */
typedef struct {
    int32_t *owner;
    /* The rest is the cosine read-out's. */
    int rank;
    float *mean;
    float *gain;         /* [rank]: what whitening multiplies the part along each direction by */
    uint16_t *basis;     /* each direction times sqrt(1 − gain²) */
    uint16_t *means;     /* [people][features]: the mean of each person's views */
    uint16_t *templates; /* [people][features] */
    uint32_t fitted;     /* how many pictures there were when the whitening was fitted */
} ncg_gallery;

enum { NCG_METHOD_BYTES = 512 };

typedef struct {
    float false_accept; /* what was asked for */
    float naming, pairs;
    char method[NCG_METHOD_BYTES];
} ncg_thresholds;

struct neocog_model {
    atomic_int holders;
    ncg_network network; /* its arena holds the gallery's arrays too */
    uint64_t seed;
    neocog_faces *pictures;   /* the people, their crops, and how those were made */
    neocog_faces *background; /* people who are not enrolled */
    ncg_gallery gallery;
    ncg_thresholds thresholds;
    neocog_layer layers[NCG_MAX_LAYERS];
    char layer_names[NCG_MAX_LAYERS][16];
};

/* A model with no network and nobody in it. */
neocog_status ncg_model_new(neocog_model **model, ncg_error *error);

/* Once the network and the people are there: makes the gallery's arrays, with room for `rank`
 * directions, and points the plan at them. */
neocog_status ncg_model_allocate_gallery(neocog_model *model, int rank, ncg_error *error);

/* Hands the model out if `status` is NEOCOG_OK, frees it if not, and returns `status`. */
neocog_status ncg_model_finish(neocog_model *model, neocog_status status, neocog_model **out);

/* How its faces were cropped. */
const ncg_cropping *ncg_model_cropping(const neocog_model *model);

/* One more holder, who calls neocog_model_free() in turn. */
neocog_model *ncg_model_hold(const neocog_model *model);

#endif

/* The model, as the rest of the library sees it. Nothing changes one once it has been handed out.
 */
#ifndef NCG_MODEL_MODEL_H
#define NCG_MODEL_MODEL_H

#include <stdatomic.h>

#include "neocog/face/faces.h"
#include "neocog/model/classifier.h"
#include "neocog/model/probe.h"
#include "neocog/network/network.h"

/* The arrays behind the plan's read-out, writable, and what it takes to enrol without refitting. */
typedef struct {
    int32_t *owner;
    float *directions; /* a face network's templates, [people][features]; it has nothing else */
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
    /* Not stored: the share of held-out pictures that pass for their own person. It is set only by
     * a fresh fit of the whitened cosine, and is NaN if nobody has two pictures. */
    float named;
} ncg_thresholds;

struct neocog_model {
    atomic_int holders;
    /* Its arena holds the gallery's arrays too. For a face network it has only a name and a text.
     */
    ncg_network network;
    uint64_t seed;
    neocog_faces *pictures;   /* the people, their crops, and how those were made */
    neocog_faces *background; /* people who are not enrolled */
    ncg_gallery gallery;
    ncg_class_readout classifier; /* in place of the gallery, if it runs on the graph */
    ncg_thresholds thresholds;
    neocog_layer layers[NCG_MAX_LAYERS];
    char layer_names[NCG_MAX_LAYERS][16];

    pthread_mutex_t mutex;            /* held while a probe is made */
    ncg_probe probes[NCG_MAX_LEVELS]; /* each is made when its level is first asked for */
};

/* A model with no network and nobody in it. */
neocog_status ncg_model_new(neocog_model **model, ncg_error *error);

/* NULL for a Neocognitron. */
static inline const ncg_face_network *ncg_model_face_network(const neocog_model *model)
{
    return model->pictures->network;
}

/* Whether its description is compiled to a graph, and not to a plan. */
static inline bool ncg_model_is_graph(const neocog_model *model)
{
    return ncg_runs_on_graph(&model->network);
}

/* Gives a new model a face network; or that of another model, of either kind, with its weights. */
void ncg_model_use_face_network(neocog_model *model, const ncg_face_network *network);
neocog_status ncg_model_copy_network(neocog_model *model, const neocog_model *other,
                                     ncg_error *error);

neocog_status ncg_check_layer(const neocog_model *model, int layer, ncg_error *error);

/* Refuses a model that has no plan. `task` completes "so it cannot". */
neocog_status ncg_need_neocognitron(const neocog_model *model, const char *task, ncg_error *error);

/* A caller's options for naming, checked, with `top` and `threshold` as they are to be applied. */
neocog_status ncg_read_match(const neocog_model *model, const neocog_match_options *options,
                             neocog_match_options *match, ncg_error *error);

/* Once the network and the people are there: makes the gallery's arrays, with room for `rank`
 * directions, and points the plan at them. */
neocog_status ncg_model_allocate_gallery(neocog_model *model, int rank, ncg_error *error);

/* Fills `layers`. */
void ncg_describe_layers(neocog_model *model);

/* Hands the model out if `status` is NEOCOG_OK, frees it if not, and returns `status`. */
neocog_status ncg_model_finish(neocog_model *model, neocog_status status, neocog_model **out);

/* How its faces were cropped. */
const ncg_cropping *ncg_model_cropping(const neocog_model *model);

/* One more holder, who calls neocog_model_free() in turn. */
neocog_model *ncg_model_hold(const neocog_model *model);

#endif

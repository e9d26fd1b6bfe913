/* A face network: pretrained weights that turn an aligned picture of a face into a vector, so that
 * one person's vectors lie close together. Sets and models share one, and it never changes but for
 * loading its weights when it first runs. */
#ifndef NCG_FACE_FACE_NETWORK_H
#define NCG_FACE_FACE_NETWORK_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/memory.h"
#include "neocog/face/cropping.h"
#include "neocog/fetch/pretrained.h"
#include "neocog/graph/input_form.h"
#include "neocog/neocog_graph.h"

enum { NCG_MAX_VECTOR = 8192 };

/* The false-accept rate for which a description gives its `threshold`. */
#define NCG_DESCRIBED_RATE 0.01

typedef struct {
    atomic_int holders;
    ncg_arena arena; /* holds the texts */

    /* The description, and what it says. docs/networks.md explains each key. */
    const char *text, *name, *weights, *detector;
    ncg_frame frame;
    ncg_input_form form; /* its shape and its order of axes are set with the graph */
    float threshold, deviation;
    bool mirror;
    int portrait;

    /* Which weights those were when a model was trained. */
    ncg_hash hash;
    const char *path; /* absolute; "" for a file that `fetch` knows */
    size_t features;

    pthread_mutex_t mutex; /* held while the graph is loaded */
    neocog_graph *graph;
} ncg_face_network;

/* Whether a description's first section is [pretrained]. */
bool ncg_describes_face_network(const char *text);

/* Reads the description alone. `origin` names it in messages. */
neocog_status ncg_face_network_compile(const char *text, const char *origin,
                                       ncg_face_network **network, ncg_error *error);

/* Both accept NULL. */
ncg_face_network *ncg_face_network_hold(const ncg_face_network *network);
void ncg_face_network_free(ncg_face_network *network);

/* Whether their vectors can be compared. NULL, for none, is the same only as itself. */
bool ncg_same_face_network(const ncg_face_network *one, const ncg_face_network *other);

/* One of an array of aligned pictures. */
static inline neocog_picture ncg_aligned_at(const ncg_face_network *network,
                                            const uint8_t *pictures, size_t index)
{
    return ncg_frame_picture(&network->frame, pictures, index);
}

/* Averages a picture into side × side pixels, grey or RGB. False without memory. */
bool ncg_shrink_face(neocog_picture face, int side, int channels, uint8_t *pixels);

#endif

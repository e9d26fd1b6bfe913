/* Loading a face network's weights, and running it on aligned pictures. */
#ifndef NCG_MODEL_EMBED_H
#define NCG_MODEL_EMBED_H

#include "neocog/face/face_network.h"

/* The face network that read options are for, held: that of `like`, or else the one that `network`
 * names. It is NULL for any other network. `wanted` gets the frame, and a face network's detector.
 */
neocog_status ncg_face_network_for(neocog_context *context, const neocog_read_options *read,
                                   ncg_face_network **network, ncg_cropping *wanted);

/* Loads the weights that `hash` names, unless that has been done. Any thread may call this. */
neocog_status ncg_face_network_load(neocog_context *context, const ncg_face_network *network);

/* Fills vectors[count][features], each of length 1; or all zeros for a picture that is blank or
 * noise, which then resembles nobody. */
neocog_status ncg_embed(neocog_context *context, const ncg_face_network *network,
                        const uint8_t *pictures, size_t count, float *vectors);

/* Moves each of those vectors to halfway between itself and its picture's mirror image's, which
 * cancels some of the pose and the light. It does nothing if the description says not to mirror. */
neocog_status ncg_add_mirrored(neocog_context *context, const ncg_face_network *network,
                               const uint8_t *pictures, size_t count, float *vectors);

#endif

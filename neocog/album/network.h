/* The face network that an album's vectors come from. */
#ifndef NCG_ALBUM_NETWORK_H
#define NCG_ALBUM_NETWORK_H

#include "neocog/album/album.h"
#include "neocog/face/face_network.h"

/* How faces are found and embedded. It holds no pointers, so that it can go to other processes. */
typedef struct {
    char network[PATH_MAX]; /* a built-in one's name, or an absolute path */
    char detector[PATH_MAX];
    neocog_face_mode faces;
    int min_face;
} ncg_album_settings;

/* In a transaction. */
void ncg_read_settings(neocog_album *album, ncg_album_settings *settings);

/* A loaded network, as a model that knows nobody, and the options of a scan that gives vectors.
 * Start from all zeros, and do not move it once it is open. */
typedef struct {
    neocog_model *model;
    const ncg_face_network *network;
    neocog_read_options read;
    neocog_scan_options options;
} ncg_album_network;

/* Does nothing if it is open. The settings must outlive it. */
neocog_status ncg_open_network(neocog_context *context, const ncg_album_settings *settings,
                               ncg_album_network *opened);
void ncg_close_network(ncg_album_network *network);

/* In a transaction: opens the album's own, and fails if that no longer gives the same vectors. */
neocog_status ncg_open_own_network(neocog_album *album, ncg_album_settings *settings,
                                   ncg_album_network *network);

/* In a transaction that writes: makes them the album's. If its vectors or its faces would differ,
 * every photo is to be decoded again. */
void ncg_adopt_network(neocog_album *album, const ncg_album_settings *settings,
                       const ncg_face_network *network);

/* In a transaction: the vector of a picture's largest face. */
void ncg_embed_picture(neocog_album *album, const char *path, float vector[NCG_MAX_VECTOR]);

#endif

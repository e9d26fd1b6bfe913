/* Decoding files and embedding their faces, alone or shared among a team of processes. */
#ifndef NCG_ALBUM_DECODE_H
#define NCG_ALBUM_DECODE_H

#include "neocog/album/network.h"
#include "neocog/album/outcome.h"

typedef struct {
    neocog_context *context;
    const ncg_album_settings *settings;
    const ncg_album_network *network;
    const neocog_album_team *team; /* or NULL */

    /* Outcomes are added here, and then `take` is called, which may empty it. */
    ncg_buffer *outcomes;
    neocog_status (*take)(void *user);
    void *user;
} ncg_decoding;

/* For the files at those indices of the inventory. */
neocog_status ncg_decode_files(const ncg_decoding *decoding, const ncg_inventory *inventory,
                               const size_t *indices, size_t count);

/* Lets the others' neocog_album_assist() return. `team` may be NULL. */
void ncg_dismiss_team(const neocog_album_team *team);

#endif

/* Telling the new files that the album knows by their content from those that must be decoded. Only
 * a file that has the size of a photo, or of another new file, is read for this. */
#ifndef NCG_ALBUM_COPIES_H
#define NCG_ALBUM_COPIES_H

#include "neocog/album/inventory.h"

typedef struct {
    neocog_context *context;
    neocog_album *album;
    ncg_inventory *inventory;
    size_t *chosen; /* room for an index of each of its files */
    size_t chosen_count;
} ncg_chooser;

/* Call these outside a transaction. */

/* Stores the new files whose content the album has. */
neocog_status ncg_link_copies(ncg_chooser *self);
/* Chooses one of each content among the rest, and a file of each stale photo. */
neocog_status ncg_choose_undecoded(ncg_chooser *self);

#endif

/* The names in one folder, less its clutter, in natural order. */
#ifndef NCG_DATASET_LISTING_H
#define NCG_DATASET_LISTING_H

#include "base/memory.h"

/* Start from all zeros. */
typedef struct {
    ncg_buffer names; /* for each entry, its d_type and then its name */
    ncg_buffer order; /* uint32_t offsets into `names`, sorted */
    size_t count;
} ncg_listing;

/* Returns 0 or an errno value. Release the listing either way. */
int ncg_listing_read(ncg_listing *listing, const char *path);
void ncg_listing_release(ncg_listing *listing);

/* `type` gets the name's d_type. */
const char *ncg_listing_name(const ncg_listing *listing, size_t index, unsigned char *type);

#endif

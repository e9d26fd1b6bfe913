/* Results as bytes, between ranks that run the same build. */
#ifndef NCG_MPI_PARCEL_H
#define NCG_MPI_PARCEL_H

#include "programs/cli/scan.h"

/* Start from all zeros, and free `bytes`. */
typedef struct {
    char *bytes;
    size_t size, capacity;
} cli_parcel;

/* These return false without memory. */
bool cli_parcel_reserve(cli_parcel *parcel, size_t size);
bool cli_parcel_add(cli_parcel *parcel, const neocog_result *result, bool with_crops);
/* Passes each result to `deliver`, whose answer it ignores. */
bool cli_parcel_open(const cli_parcel *parcel, cli_scan *scan, cli_deliver_fn deliver, void *user);

#endif

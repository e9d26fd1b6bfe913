/* The user's cache, and the checksums of files that are remembered there. */
#ifndef NCG_FETCH_CACHE_H
#define NCG_FETCH_CACHE_H

#include <limits.h>

#include "base/error.h"
#include "neocog/fetch/sha256.h"

/* The folder `name` in XDG_CACHE_HOME, or else in ~/.cache. False if neither is known. */
bool ncg_cache_folder(const char *name, char folder[PATH_MAX]);

/* The SHA-256 of any regular file. That of a large file is remembered for as long as the file stays
 * as it is, so a run that asks again pays microseconds. */
neocog_status ncg_hash_file(const char *path, ncg_hash *hash, ncg_error *error);

#endif

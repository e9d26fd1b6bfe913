/* The pretrained models that neocog knows by name, and where their files lie. Nothing here
 * downloads: fetch.c does, when a user asks. */
#ifndef NCG_FETCH_PRETRAINED_H
#define NCG_FETCH_PRETRAINED_H

#include <limits.h>
#include <stddef.h>

#include "base/error.h"
#include "neocog/fetch/cache.h"

enum { NCG_MAX_ADDRESSES = 2 };

typedef struct {
    const char *name;    /* "yunet", "resnet29" or "sface" */
    const char *purpose; /* in a few words */
    const char *file;    /* as its makers call it */
    size_t bytes;
    const char *sha256;
    const char *licence;
    const char *addresses[NCG_MAX_ADDRESSES]; /* tried in order; one that ends in .bz2 is packed */
} ncg_pretrained;

/* NULL past the end. */
const ncg_pretrained *ncg_pretrained_at(size_t index);
/* By its name, its file's name or its SHA-256. NULL if it is none of ours. */
const ncg_pretrained *ncg_pretrained_named(const char *key);

/* NEOCOG_MODELS, or else neocog in the user's cache. It need not exist. */
neocog_status ncg_models_folder(char folder[PATH_MAX], ncg_error *error);

/* Where the model's file belongs. */
neocog_status ncg_pretrained_path(const ncg_pretrained *model, char path[PATH_MAX],
                                  ncg_error *error);

/* The path of the model's file, which is there and has the right SHA-256. If it is missing
 * (NEOCOG_ERROR_IO) or differs (NEOCOG_ERROR_FORMAT), the message gives the command that fetches
 * it, its size and its licence. Any thread may call this. */
neocog_status ncg_pretrained_find(const ncg_pretrained *model, char path[PATH_MAX],
                                  ncg_error *error);

#endif

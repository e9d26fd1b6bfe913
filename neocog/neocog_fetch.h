/* neocog: listing the pretrained models, and downloading them.
 *
 * What neocog.h says of errors, ownership, threads and growth holds here too. The models lie in the
 * folder that NEOCOG_MODELS names, or else in `neocog` under XDG_CACHE_HOME or ~/.cache. */
#ifndef NEOCOG_FETCH_H
#define NEOCOG_FETCH_H

#include "neocog.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* It lives until the callback returns; its `name` stays for good. */
typedef struct neocog_pretrained {
    const char *name;    /* "yunet", "resnet29" or "sface" */
    const char *purpose; /* in a few words */
    const char *licence;
    const char *file; /* as its makers call it */
    size_t bytes;
    const char *sha256;
    const char *address; /* the first that neocog_fetch() tries */
    const char *path;    /* where it lies, or belongs */
    const char *state;   /* "ready", "missing", or "damaged": unreadable, or with a wrong SHA-256 */
} neocog_pretrained;

typedef void (*neocog_pretrained_fn)(void *user, const neocog_pretrained *model);

/* Reports each model. This looks only at the folder. */
neocog_status neocog_list_pretrained(neocog_context *context, neocog_pretrained_fn callback,
                                     void *user);

typedef struct neocog_fetch_options {
    size_t size;
    const char *mirror; /* a URL that serves URL/FILE; then the makers are not asked */
} neocog_fetch_options;

/* Downloads a model unless it is ready, and leaves a whole file or none. Progress is told in
 * kilobytes. No other function of the library uses the network. */
neocog_status neocog_fetch(neocog_context *context, const char *name,
                           const neocog_fetch_options *options);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif

/* An album's handles, each with its context, which the server's threads take in turn. */
#ifndef NCG_WEB_HANDLES_H
#define NCG_WEB_HANDLES_H

#include <pthread.h>

#include "base/error.h"
#include "neocog/neocog_album.h"

typedef struct ncg_handle {
    neocog_context *context;
    neocog_album *album;
    struct ncg_handle *next;
} ncg_handle;

typedef struct {
    char *path; /* from malloc() */
    pthread_mutex_t lock;
    ncg_handle *idle;
} ncg_handles;

/* Gives the one that was used last, whose caches are warm, or opens another if all are busy. */
neocog_status ncg_handle_take(ncg_handles *handles, ncg_handle **handle, ncg_error *error);
void ncg_handle_return(ncg_handles *handles, ncg_handle *handle);
/* Once all have been returned. */
void ncg_handles_release(ncg_handles *handles);

#endif

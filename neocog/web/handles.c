#include "neocog/web/handles.h"

#include <stdlib.h>

static void close_handle(ncg_handle *handle)
{
    neocog_album_free(handle->album);
    neocog_context_free(handle->context);
    free(handle);
}

static neocog_status open_handle(const char *path, ncg_handle **opened, ncg_error *error)
{
    ncg_handle *handle = calloc(1, sizeof *handle);
    if (!handle || !(handle->context = neocog_context_new())) {
        free(handle);
        return ncg_fail_memory(error);
    }
    neocog_status status = neocog_album_open(handle->context, path, 0, &handle->album);
    if (status == NEOCOG_OK) {
        *opened = handle;
    } else {
        ncg_set_error(error, "%s", neocog_error(handle->context));
        close_handle(handle);
    }
    return status;
}

neocog_status ncg_handle_take(ncg_handles *handles, ncg_handle **handle, ncg_error *error)
{
    pthread_mutex_lock(&handles->lock);
    *handle = handles->idle;
    handles->idle = *handle ? (*handle)->next : NULL;
    pthread_mutex_unlock(&handles->lock);
    return *handle ? NEOCOG_OK : open_handle(handles->path, handle, error);
}

void ncg_handle_return(ncg_handles *handles, ncg_handle *handle)
{
    pthread_mutex_lock(&handles->lock);
    handle->next = handles->idle;
    handles->idle = handle;
    pthread_mutex_unlock(&handles->lock);
}

void ncg_handles_release(ncg_handles *handles)
{
    while (handles->idle) {
        ncg_handle *handle = handles->idle;
        handles->idle = handle->next;
        close_handle(handle);
    }
    free(handles->path);
}

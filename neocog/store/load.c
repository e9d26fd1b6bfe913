/* Opening a model of either kind, and locking a model file for a change. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "neocog/context.h"
#include "neocog/store/delphi.h"
#include "neocog/store/model_file.h"

static neocog_status load(neocog_context *context, const char *path, neocog_model *model)
{
    struct stat about;
    if (!path) {
        return ncg_delphi_builtin(context, model);
    }
    if (stat(path, &about) == 0 && S_ISDIR(about.st_mode)) {
        return ncg_delphi_read(context, path, model);
    }
    return ncg_model_read(path, model, &context->error);
}

neocog_status neocog_model_load(neocog_context *context, const char *path, neocog_model **model)
{
    neocog_status status = ncg_model_new(model, &context->error);
    if (status == NEOCOG_OK) {
        status = load(context, path, *model);
    }
    if (status == NEOCOG_ERROR_MEMORY) {
        ncg_set_error(&context->error, "%s: out of memory while loading the model; free some",
                      path ? path : "the built-in weights");
    }
    return ncg_model_finish(*model, status, model);
}

struct neocog_lock {
    int descriptor;
};

/* Saving puts another file under the name, so a lock counts only if it is still on the file that
 * has the name. Returns -1 with errno set on failure. */
static int lock_current_file(const char *path)
{
    for (;;) {
        /* NFS locks only what is open for writing. */
        int descriptor = open(path, O_RDWR | O_CLOEXEC);
        descriptor = descriptor >= 0 ? descriptor : open(path, O_RDONLY | O_CLOEXEC);
        if (descriptor < 0) {
            return -1;
        }
        struct stat held;
        struct stat named;
        bool known = flock(descriptor, LOCK_EX) == 0 && fstat(descriptor, &held) == 0 &&
                     stat(path, &named) == 0;
        if (known && held.st_dev == named.st_dev && held.st_ino == named.st_ino) {
            return descriptor;
        }
        int code = errno;
        close(descriptor);
        if (!known && code != EINTR) {
            errno = code;
            return -1;
        }
    }
}

neocog_status neocog_lock_new(neocog_context *context, const char *path, neocog_lock **lock)
{
    *lock = NULL;
    int descriptor = lock_current_file(path);
    if (descriptor < 0) {
        return ncg_fail_system(&context->error, path, "open the model", errno);
    }
    *lock = malloc(sizeof **lock);
    if (!*lock) {
        close(descriptor);
        return ncg_fail_memory(&context->error);
    }
    (*lock)->descriptor = descriptor;
    return NEOCOG_OK;
}

void neocog_lock_free(neocog_lock *lock)
{
    if (lock) {
        /* A child made by fork() shares the lock, and closing alone would leave it held. */
        flock(lock->descriptor, LOCK_UN);
        close(lock->descriptor);
        free(lock);
    }
}

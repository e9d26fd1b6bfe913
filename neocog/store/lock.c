/* Locking a model file for a change. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "neocog/context/context.h"

struct neocog_lock {
    int descriptor;
};

static neocog_status open_model(const char *path, int *descriptor, struct stat *about,
                                ncg_error *error)
{
    /* NFS locks only what is open for writing. */
    *descriptor = open(path, O_RDWR | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (*descriptor < 0) {
        *descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    }
    if (*descriptor < 0 || fstat(*descriptor, about) != 0) {
        return ncg_fail_system(error, path, "open the model", errno);
    }
    if (!S_ISREG(about->st_mode) && !S_ISDIR(about->st_mode)) {
        return ncg_fail_system(error, path, "change the model", NCG_NOT_A_FILE);
    }
    return NEOCOG_OK;
}

/* Returns 0 or an errno value. */
static int wait_for_lock(int descriptor)
{
    while (flock(descriptor, LOCK_EX) != 0) {
        if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

/* Saving puts another file under the name, so a lock counts only if it is still on the file that
 * has the name. */
static neocog_status lock_current_file(neocog_context *context, const char *path, int *descriptor)
{
    for (;; close(*descriptor)) {
        struct stat held;
        struct stat named;
        NCG_TRY(open_model(path, descriptor, &held, &context->error));
        int code = wait_for_lock(*descriptor);
        if (code != 0) {
            char reason[128];
            ncg_warn(context,
                     "%s: cannot lock it (%s), so going on without; let only one program at a time "
                     "change it, or a change may be lost",
                     path, strerror_r(code, reason, sizeof reason));
            return NEOCOG_OK;
        }
        if (stat(path, &named) == 0 && held.st_dev == named.st_dev && held.st_ino == named.st_ino) {
            return NEOCOG_OK;
        }
    }
}

neocog_status neocog_lock_new(neocog_context *context, const char *path, neocog_lock **lock)
{
    *lock = malloc(sizeof **lock);
    if (!*lock) {
        return ncg_fail_memory(&context->error);
    }
    neocog_status status = lock_current_file(context, path, &(*lock)->descriptor);
    if (status != NEOCOG_OK) {
        neocog_lock_free(*lock);
        *lock = NULL;
    }
    return status;
}

void neocog_lock_free(neocog_lock *lock)
{
    if (lock && lock->descriptor >= 0) {
        /* A child made by fork() shares the lock, and closing alone would leave it held. */
        flock(lock->descriptor, LOCK_UN);
        close(lock->descriptor);
    }
    free(lock);
}

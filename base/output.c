/* Writing a file so that nobody ever sees a part of it: ncg_output in file.h. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/permissions.h"
#include "base/temporary.h"

enum { MAX_LINKS = 40 };

/* Follows symbolic links to the file that `path` stands for, which need not exist yet. */
static neocog_status resolve(const char *path, char file[PATH_MAX], ncg_error *error)
{
    NCG_TRY(ncg_join_path(file, "", path, error));
    for (int links = 0; links < MAX_LINKS; links++) {
        char folder[PATH_MAX];
        char target[PATH_MAX];
        ssize_t length = readlink(file, target, sizeof target - 1);
        if (length < 0) {
            return NEOCOG_OK;
        }
        target[length] = '\0';
        ncg_folder_of(file, folder);
        NCG_TRY(ncg_join_path(file, target[0] == '/' ? "" : folder, target, error));
    }
    return ncg_fail_system(error, path, "write it", ELOOP);
}

static void choose_temporary(ncg_output *output)
{
    char folder[PATH_MAX];
    ncg_folder_of(output->path, folder);
    ncg_remove_abandoned_once(folder);
    ncg_temporary_name(folder, output->temporary);
}

static int open_temporary(ncg_output *output, mode_t mode)
{
    char folder[PATH_MAX];
    ncg_folder_of(output->path, folder);
    /* A nameless file gets its name through /proc. */
    int descriptor = -1;
    if (access("/proc/self/fd", X_OK) == 0) {
        descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    }
    while (descriptor < 0) {
        choose_temporary(output);
        descriptor = open(output->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
        if (descriptor < 0 && errno != EEXIST) {
            output->temporary[0] = '\0';
            break;
        }
    }
    return descriptor;
}

neocog_status ncg_output_open(ncg_output *output, const char *path, ncg_error *error)
{
    struct stat before;
    bool exists = stat(path, &before) == 0;
    *output = (ncg_output){.descriptor = -1};
    output->direct = exists && (!S_ISREG(before.st_mode) || before.st_nlink == 0);
    if (output->direct) {
        NCG_TRY(ncg_join_path(output->path, "", path, error));
        output->descriptor = open(path, O_WRONLY | O_TRUNC | O_NOCTTY | O_CLOEXEC);
    } else {
        NCG_TRY(ncg_check_output(path, error));
        NCG_TRY(resolve(path, output->path, error));
        output->descriptor = open_temporary(output, exists ? 0600 : 0666);
    }
    if (output->descriptor < 0) {
        return ncg_fail_system(error, path, "write it", errno);
    }
    if (exists && !output->direct) {
        output->not_kept = ncg_copy_permissions(path, &before, output->descriptor);
        output->other_names = before.st_nlink - 1;
    }
    return NEOCOG_OK;
}

neocog_status ncg_check_output(const char *path, ncg_error *error)
{
    struct stat about;
    int code = stat(path, &about) == 0 ? ncg_check_writable(path, &about) : 0;
    if (code == EACCES) {
        return ncg_fail(error, NEOCOG_ERROR_IO,
                        "%s: cannot write it: it is read-only; give it write permission (chmod), "
                        "or choose another name",
                        path);
    }
    return code == 0 ? NEOCOG_OK : ncg_fail_system(error, path, "write it", code);
}

void ncg_output_write(ncg_output *output, const void *bytes, size_t count)
{
    const uint8_t *next = bytes;
    while (count > 0 && output->failure == 0) {
        ssize_t written = write(output->descriptor, next, count);
        if (written >= 0) {
            next += written;
            count -= (size_t)written;
        } else if (errno != EINTR) {
            output->failure = errno;
        }
    }
}

static neocog_status report(const ncg_output *output, ncg_error *error)
{
    return output->failure ? ncg_fail_system(error, output->path, "write it", output->failure)
                           : NEOCOG_OK;
}

/* NFS and FUSE may report a full disk only to close(). A second descriptor keeps a nameless file
 * in being. */
static void check_close(ncg_output *output)
{
    if (output->failure != 0 || output->closed) {
        return;
    }
    output->closed = true;
    int second = fcntl(output->descriptor, F_DUPFD_CLOEXEC, 0);
    if (second < 0) {
        output->failure = errno;
        return;
    }
    output->failure = close(output->descriptor) == 0 || errno == EINTR ? 0 : errno;
    output->descriptor = second;
}

neocog_status ncg_output_sync(ncg_output *output, ncg_error *error)
{
    /* EINVAL: the file system has no way to sync. */
    if (output->failure == 0 && !output->direct && fsync(output->descriptor) != 0 &&
        errno != EINVAL) {
        output->failure = errno;
    }
    check_close(output);
    return report(output, error);
}

/* These three return 0 or an errno value. */
static int link_nameless(const ncg_output *output, const char *name)
{
    char self[64];
    snprintf(self, sizeof self, "/proc/self/fd/%d", output->descriptor);
    return linkat(AT_FDCWD, self, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0 ? 0 : errno;
}

static int rename_temporary(ncg_output *output)
{
    if (output->only_new) {
        if (link(output->temporary, output->path) == 0) {
            return 0;
        }
        /* A file system without hard links leaves only looking first. */
        if (errno == EEXIST || access(output->path, F_OK) == 0) {
            return EEXIST;
        }
    }
    if (rename(output->temporary, output->path) != 0) {
        return errno;
    }
    output->temporary[0] = '\0';
    return 0;
}

static int give_name(ncg_output *output)
{
    if (output->temporary[0] != '\0') {
        return rename_temporary(output);
    }
    int code = link_nameless(output, output->path);
    if (code != EEXIST || output->only_new) {
        return code;
    }
    /* Only rename replaces a file, and it needs a name to start from. */
    while (code == EEXIST) {
        choose_temporary(output);
        code = link_nameless(output, output->temporary);
    }
    return code == 0 ? rename_temporary(output) : code;
}

neocog_status ncg_output_commit(ncg_output *output, ncg_error *error)
{
    check_close(output);
    if (output->failure == 0 && !output->direct) {
        output->failure = give_name(output);
    }
    ncg_output_discard(output);
    return report(output, error);
}

void ncg_output_discard(ncg_output *output)
{
    if (output->descriptor >= 0) {
        close(output->descriptor);
        output->descriptor = -1;
    }
    if (output->temporary[0] != '\0') {
        unlink(output->temporary);
        output->temporary[0] = '\0';
    }
}

neocog_status ncg_write_file(const char *path, const void *bytes, size_t count, ncg_error *error)
{
    ncg_output output;
    NCG_TRY(ncg_output_open(&output, path, error));
    ncg_output_write(&output, bytes, count);
    return ncg_output_commit(&output, error);
}

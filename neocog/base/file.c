#include "neocog/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_STEP = 1 << 16 };

static neocog_status too_long(const char *path, size_t limit, ncg_error *error)
{
    return ncg_fail(error, NEOCOG_ERROR_LIMIT,
                    "%s: longer than the %zu bytes that such a file may have; check that it is the "
                    "right file",
                    path, limit);
}

static neocog_status read_all(int descriptor, const char *path, size_t limit, ncg_buffer *contents,
                              ncg_error *error)
{
    struct stat about;
    bool sized = fstat(descriptor, &about) == 0 && S_ISREG(about.st_mode) && about.st_size > 0;
    if (sized && (uint64_t)about.st_size > limit) {
        return too_long(path, limit, error);
    }
    while (!sized || contents->size < (size_t)about.st_size) {
        size_t room = sized ? (size_t)about.st_size - contents->size : READ_STEP;
        uint8_t *end = ncg_buffer_reserve(contents, room);
        if (!end) {
            return ncg_fail(error, NEOCOG_ERROR_MEMORY, "%s: out of memory; free some", path);
        }
        ssize_t count = read(descriptor, end, room);
        if (count < 0 && errno == EINTR) {
            continue;
        }
        if (count < 0) {
            return ncg_fail_system(error, path, "read it", errno);
        }
        end[count] = 0;
        contents->size += (size_t)count;
        if (contents->size > limit) {
            return too_long(path, limit, error);
        }
        if (count == 0) {
            break;
        }
    }
    return NEOCOG_OK;
}

neocog_status ncg_read_file(const char *path, size_t limit, ncg_buffer *contents, ncg_error *error)
{
    contents->size = 0;
    contents->failed = false;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return ncg_fail_system(error, path, "open it", errno);
    }
    neocog_status status = read_all(descriptor, path, limit, contents, error);
    close(descriptor);
    return status;
}

neocog_status ncg_join_path(char path[PATH_MAX], const char *folder, const char *name,
                            ncg_error *error)
{
    size_t length = strlen(folder);
    const char *slash = length == 0 || folder[length - 1] == '/' ? "" : "/";
    if (snprintf(path, PATH_MAX, "%s%s%s", folder, slash, name) >= PATH_MAX) {
        return ncg_fail_system(error, folder, "name a file in it", ENAMETOOLONG);
    }
    return NEOCOG_OK;
}

neocog_status ncg_make_folders(const char *path, ncg_error *error)
{
    char partial[PATH_MAX];
    NCG_TRY(ncg_join_path(partial, path, "", error));
    for (char *slash = partial; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        struct stat about;
        if (mkdir(partial, 0777) != 0) {
            int code = errno == EEXIST ? ENOTDIR : errno;
            if (stat(partial, &about) != 0 || !S_ISDIR(about.st_mode)) {
                return ncg_fail_system(error, partial, "make the folder", code);
            }
        }
        *slash = '/';
    }
    return NEOCOG_OK;
}

static void folder_of(const char *path, char folder[PATH_MAX])
{
    const char *slash = strrchr(path, '/');
    snprintf(folder, PATH_MAX, "%.*s", slash ? (int)(slash - path + 1) : 2, slash ? path : "./");
}

static void choose_temporary(ncg_output *output)
{
    static atomic_uint serial;
    char folder[PATH_MAX];
    folder_of(output->path, folder);
    snprintf(output->temporary, PATH_MAX, "%.*s.neocog-%ld-%u.part", PATH_MAX - 64, folder,
             (long)getpid(), atomic_fetch_add(&serial, 1));
}

static int open_temporary(ncg_output *output)
{
    char folder[PATH_MAX];
    folder_of(output->path, folder);
    /* A nameless file gets its name through /proc. */
    int descriptor = -1;
    if (access("/proc/self/fd", X_OK) == 0) {
        descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    }
    while (descriptor < 0) {
        choose_temporary(output);
        descriptor = open(output->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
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
    output->descriptor = -1;
    output->failure = 0;
    output->temporary[0] = '\0';
    output->direct = exists && !S_ISREG(before.st_mode);
    if (output->direct || !realpath(path, output->path)) {
        NCG_TRY(ncg_join_path(output->path, "", path, error));
    }
    output->descriptor = output->direct ? open(path, O_WRONLY | O_CLOEXEC) : open_temporary(output);
    if (output->descriptor < 0) {
        return ncg_fail_system(error, path, "write it", errno);
    }
    if (exists && !output->direct) {
        fchmod(output->descriptor, before.st_mode & 0777);
    }
    return NEOCOG_OK;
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

neocog_status ncg_output_sync(ncg_output *output, ncg_error *error)
{
    if (output->failure == 0 && !output->direct && fsync(output->descriptor) != 0) {
        output->failure = errno;
    }
    return report(output, error);
}

/* Returns 0 or an errno value. */
static int give_name(ncg_output *output)
{
    while (output->temporary[0] == '\0') {
        char self[64];
        snprintf(self, sizeof self, "/proc/self/fd/%d", output->descriptor);
        if (linkat(AT_FDCWD, self, AT_FDCWD, output->path, AT_SYMLINK_FOLLOW) == 0) {
            return 0;
        }
        /* Only rename replaces a file, and it needs a name to start from. */
        choose_temporary(output);
        if (linkat(AT_FDCWD, self, AT_FDCWD, output->temporary, AT_SYMLINK_FOLLOW) != 0) {
            output->temporary[0] = '\0';
            if (errno != EEXIST) {
                return errno;
            }
        }
    }
    if (rename(output->temporary, output->path) != 0) {
        return errno;
    }
    output->temporary[0] = '\0';
    return 0;
}

neocog_status ncg_output_commit(ncg_output *output, ncg_error *error)
{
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

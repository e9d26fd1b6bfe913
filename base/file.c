#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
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
            return ncg_memory_was_for(error, ncg_fail_memory(error), "%s", path);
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

int ncg_open_regular(const char *path)
{
    /* Without O_NONBLOCK, opening a named pipe waits for a writer. */
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat about;
    if (descriptor < 0 || fstat(descriptor, &about) != 0 || S_ISREG(about.st_mode)) {
        return descriptor;
    }
    close(descriptor);
    errno = S_ISDIR(about.st_mode) ? EISDIR : NCG_NOT_A_FILE;
    return -1;
}

static neocog_status read_and_close(int descriptor, const char *path, size_t limit,
                                    ncg_buffer *contents, ncg_error *error)
{
    contents->size = 0;
    contents->failed = false;
    if (descriptor < 0) {
        return ncg_fail_system(error, path, "open it", errno);
    }
    neocog_status status = read_all(descriptor, path, limit, contents, error);
    close(descriptor);
    return status;
}

neocog_status ncg_read_file(const char *path, size_t limit, ncg_buffer *contents, ncg_error *error)
{
    return read_and_close(open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC), path, limit, contents,
                          error);
}

neocog_status ncg_read_regular(const char *path, size_t limit, ncg_buffer *contents,
                               ncg_error *error)
{
    return read_and_close(ncg_open_regular(path), path, limit, contents, error);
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

void ncg_folder_of(const char *path, char folder[PATH_MAX])
{
    const char *slash = strrchr(path, '/');
    snprintf(folder, PATH_MAX, "%.*s", slash ? (int)(slash - path + 1) : 2, slash ? path : "./");
}

void ncg_sync_folder(const char *path)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
}

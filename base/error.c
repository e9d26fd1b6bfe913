#include "base/error.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

void ncg_set_error(ncg_error *error, const char *format, ...)
{
    char text[NCG_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(error->text, text, strlen(text) + 1);
}

static const char *remedy(int code)
{
    switch (code) {
    case ENOENT:
    case ENOTDIR:
    case ELOOP:
    case ENAMETOOLONG:
        return "check the path";
    case EACCES:
    case EPERM:
    case EROFS:
        return "check its permissions, or use another place";
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return "make room, or use another disk";
    case EISDIR:
        return "name a file, not a folder";
    case EEXIST:
        return "remove it, or choose another name";
    case NCG_NOT_A_FILE:
        return "save its contents as a file, and name that";
    default:
        return "check the file and its disk";
    }
}

void ncg_set_system_error(ncg_error *error, const char *path, const char *action, int code)
{
    char reason[128];
    ncg_set_error(error, "%s: cannot %s: %s; %s", path, action,
                  code == NCG_NOT_A_FILE ? "it is a pipe or a device, not a file"
                                         : strerror_r(code, reason, sizeof reason),
                  remedy(code));
}

static size_t limit_on(int resource)
{
    struct rlimit limit;
    bool limited = getrlimit(resource, &limit) == 0 && limit.rlim_cur < SIZE_MAX;
    return limited ? (size_t)limit.rlim_cur : SIZE_MAX;
}

size_t ncg_memory_limit(void)
{
    size_t addresses = limit_on(RLIMIT_AS);
    size_t data = limit_on(RLIMIT_DATA);
    return addresses < data ? addresses : data;
}

static _Thread_local size_t refused_bytes;

void ncg_note_refused(size_t bytes)
{
    refused_bytes = bytes;
}

void ncg_set_memory_error(ncg_error *error)
{
    const double megabyte = 1 << 20;
    char amount[64] = "it does not";
    if (refused_bytes > 0) {
        double size = (double)refused_bytes / megabyte;
        snprintf(amount, sizeof amount, "another %.*f MB do not", size < 10,
                 size < 0.1 ? 0.1 : size);
    }
    refused_bytes = 0;
    size_t limit = ncg_memory_limit();
    if (limit == SIZE_MAX) {
        ncg_set_error(error, "out of memory: %s fit; free some, or give fewer or smaller pictures",
                      amount);
    } else {
        ncg_set_error(error,
                      "out of memory: %s fit under the limit of %.0f MB; raise it (ulimit -%c)",
                      amount, (double)limit / megabyte, limit == limit_on(RLIMIT_AS) ? 'v' : 'd');
    }
}

neocog_status ncg_memory_was_for(ncg_error *error, neocog_status status, const char *format, ...)
{
    if (status == NEOCOG_ERROR_MEMORY) {
        char what[NCG_MESSAGE_BYTES];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(what, sizeof what, format, arguments);
        va_end(arguments);
        ncg_set_error(error, "%s: %s", what, error->text);
    }
    return status;
}

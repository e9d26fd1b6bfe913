#include "neocog/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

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
    default:
        return "check the file and its disk";
    }
}

void ncg_set_system_error(ncg_error *error, const char *path, const char *action, int code)
{
    char reason[128];
    ncg_set_error(error, "%s: cannot %s: %s; %s", path, action,
                  strerror_r(code, reason, sizeof reason), remedy(code));
}

#include "programs/cli/files.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "programs/cli/console.h"

bool cli_is_folder(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

bool cli_same_file(const char *first, const char *second)
{
    struct stat one;
    struct stat other;
    return stat(first, &one) == 0 && stat(second, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

bool cli_has_extension(const char *path, const char *extensions)
{
    const char *dot = strrchr(path, '.');
    while (dot && *extensions) {
        size_t length = strcspn(extensions, "|");
        if (strlen(dot + 1) == length && strncasecmp(dot + 1, extensions, length) == 0) {
            return true;
        }
        extensions += length + (extensions[length] == '|');
    }
    return false;
}

static bool holds_something(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISREG(about.st_mode) && about.st_size > 0;
}

static bool check_place(const cli_session *session, const char *path)
{
    for (int i = 0; i < session->operand_count; i++) {
        if (cli_same_file(path, session->operands[i])) {
            cli_error("%s: this is an input, and would be overwritten; choose another name", path);
            return false;
        }
    }
    if (cli_is_folder(path) || path[strlen(path) - 1] == '/') {
        cli_error("%s: this is a folder; name a file to write", path);
        return false;
    }
    /* A file is replaced from within its folder; a device or a pipe is written to. */
    struct stat about;
    int code = stat(path, &about) == 0 ? 0 : errno;
    if (code == 0 && S_ISREG(about.st_mode) &&
        (!(about.st_mode & 0222) || access(path, W_OK) != 0)) {
        cli_error("%s: cannot write it: it is read-only; give it write permission (chmod), or "
                  "choose another name",
                  path);
        return false;
    }
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    if (code == 0 || code == ENOENT) {
        bool special = code == 0 && !S_ISREG(about.st_mode);
        code = access(special ? path : dirname(copy), W_OK) == 0 ? 0 : errno;
    }
    if (code != 0) {
        cli_error("%s: cannot write it: %s; %s", path, strerror(code),
                  code == ENOENT ? "make its folder first" : "choose another place");
    }
    return code == 0;
}

bool cli_check_output(const cli_session *session, const char *path, const char *extensions)
{
    if (!check_place(session, path)) {
        return false;
    }
    if (holds_something(path) && !cli_has_extension(path, extensions)) {
        cli_error("%s: this exists and is not a .%.*s file; remove it, or choose another name",
                  path, (int)strcspn(extensions, "|"), extensions);
        return false;
    }
    return true;
}

bool cli_check_model_output(const cli_session *session, const char *path)
{
    neocog_model *earlier = NULL;
    if (holds_something(path) && !cli_has_extension(path, "ncg") &&
        neocog_model_load(session->context, path, &earlier) == NEOCOG_OK) {
        neocog_model_free(earlier);
        return check_place(session, path);
    }
    return cli_check_output(session, path, "ncg");
}

bool cli_means_no_room(int code)
{
    return code == ENOSPC || code == EDQUOT || code == EFBIG;
}

int cli_make_folders(const char *path, size_t length)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s", (int)length, path);
    if (cli_is_folder(folder)) {
        return 0;
    }
    const char *slash = memrchr(path, '/', length);
    int code = slash && slash > path ? cli_make_folders(path, (size_t)(slash - path)) : 0;
    if (code != 0) {
        return code;
    }
    code = mkdir(folder, 0777) == 0 ? 0 : errno;
    if (code == 0 || cli_is_folder(folder)) {
        return 0;
    }
    cli_error("%s: cannot make the folder: %s; %schoose another place", folder, strerror(code),
              cli_means_no_room(code) ? "make room, or " : "");
    return code;
}

bool cli_save_model(const cli_session *session, const neocog_model *model, const char *path)
{
    cli_hold_signals();
    neocog_status status = neocog_model_save(session->context, model, path);
    cli_release_signals();
    return cli_ok(session, status);
}

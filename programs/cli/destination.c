/* A file that is written here is stamped: the nanoseconds of its modification time are a hash of
 * its picture's real path. That tells it from a user's own file, from one that the user has since
 * edited, and from another picture's of the same name, without keeping a list. */
#include "programs/cli/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "programs/cli/console.h"
#include "programs/cli/files.h"
#include "programs/cli/text.h"

enum { MAX_ATTEMPTS = 1000, MAX_STEM_BYTES = 220 };

/* Where a file would go: the first of its names that is free, or its own already. */
typedef struct {
    char stem[PATH_MAX]; /* a path, less the ending */
    const char *ending;
    char source[PATH_MAX];
    char path[PATH_MAX];
} target;

static bool note_folder(cli_destination *destination, const char *input, const char *real_output)
{
    char real[PATH_MAX];
    if (!cli_is_folder(input) || !realpath(input, real)) {
        return true;
    }
    if (strcmp(real, real_output) == 0) {
        cli_error("%s: this is an input folder; choose another to write to", destination->path);
        return false;
    }
    struct cli_input_folder *folder = &destination->folders[destination->folder_count++];
    folder->path = input;
    folder->length = strlen(input) - (input[strlen(input) - 1] == '/');
    folder->own_name = strdup(strrchr(real, '/') + 1);
    size_t length = real[1] ? strlen(real) : 0;
    bool inside = strncmp(real_output, real, length) == 0 && real_output[length] == '/';
    if (inside && asprintf(&folder->inside, "%.*s%s/", (int)folder->length, input,
                           real_output + length) < 0) {
        folder->inside = NULL;
    }
    if (!folder->own_name || (inside && !folder->inside)) {
        cli_out_of_memory();
        return false;
    }
    return true;
}

bool cli_destination_open(cli_destination *destination, const char *path,
                          const cli_session *session, cli_scan *scan)
{
    *destination = (cli_destination){.path = path, .scan = scan};
    if (!path || cli_make_folders(path, strlen(path)) != 0) {
        return !path;
    }
    char real[PATH_MAX];
    if (access(path, W_OK) != 0 || !realpath(path, real)) {
        cli_error("%s: cannot write in it: %s; choose another folder", path, strerror(errno));
        return false;
    }
    destination->folders = calloc(scan->input_count, sizeof *destination->folders);
    if (!destination->folders) {
        cli_out_of_memory();
        return false;
    }
    for (size_t i = 0; i < scan->input_count; i++) {
        if (!note_folder(destination, scan->inputs[i], real)) {
            return false;
        }
    }
    for (size_t i = 0; i < destination->folder_count; i++) {
        /* Processes that share a walk must all see the same files. */
        if (destination->folders[i].inside && session->team) {
            cli_error("%s: this lies inside an input; choose a folder outside", path);
            return false;
        }
        if (destination->folders[i].inside) {
            cli_note("%s lies inside an input, so its pictures are passed over", path);
        }
    }
    return true;
}

void cli_destination_close(cli_destination *destination)
{
    for (size_t i = 0; i < destination->folder_count; i++) {
        free(destination->folders[i].own_name);
        free(destination->folders[i].inside);
    }
    free(destination->folders);
}

bool cli_destination_holds(const cli_destination *destination, const char *file)
{
    for (size_t i = 0; i < destination->folder_count; i++) {
        const char *inside = destination->folders[i].inside;
        if (inside && strncmp(file, inside, strlen(inside)) == 0) {
            return true;
        }
    }
    return false;
}

static const char *last_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *extension_of(const char *path)
{
    const char *dot = strrchr(last_name(path), '.');
    return dot && dot > last_name(path) && strlen(dot) <= 8 ? dot : path + strlen(path);
}

static bool refuse(const cli_destination *destination, const char *path, int code)
{
    destination->scan->broken |= cli_means_no_room(code);
    cli_error("%s: cannot write it: %s; make room, or choose another folder", path, strerror(code));
    return false;
}

/* Sets the stem to destination/folder/name less the name's extension, and makes its folders. */
static bool aim(target *goal, const cli_destination *destination, const char *folder,
                const char *name)
{
    const char *end = extension_of(name);
    if (end - last_name(name) > MAX_STEM_BYTES) {
        end = last_name(name) + MAX_STEM_BYTES;
        while ((*end & 0xc0) == 0x80 && end > last_name(name) + 1) {
            end--;
        }
    }
    const char *root = destination->path;
    if (snprintf(goal->stem, PATH_MAX, "%s%s%s%s%.*s", root,
                 root[strlen(root) - 1] == '/' ? "" : "/", folder, *folder ? "/" : "",
                 (int)(end - name), name) >= PATH_MAX - 64) {
        return refuse(destination, name, ENAMETOOLONG);
    }
    int code = cli_make_folders(goal->stem, (size_t)(last_name(goal->stem) - goal->stem));
    destination->scan->broken |= cli_means_no_room(code);
    return code == 0;
}

static bool aim_like_picture(target *goal, const cli_destination *destination,
                             const neocog_result *result)
{
    const char *file = result->file;
    if (!file) {
        snprintf(goal->source, PATH_MAX, "frame-%06zu", result->index);
        return aim(goal, destination, "", goal->source);
    }
    if (!realpath(file, goal->source)) {
        snprintf(goal->source, PATH_MAX, "%s", file);
    }
    for (size_t i = 0; i < destination->folder_count; i++) {
        const struct cli_input_folder *input = &destination->folders[i];
        /* A list may lead out of a folder that is also an input. */
        if (strncmp(file, input->path, input->length) == 0 && file[input->length] == '/' &&
            !strstr(file + input->length, "/../")) {
            return aim(goal, destination, destination->folder_count > 1 ? input->own_name : "",
                       file + input->length + 1);
        }
    }
    char person[CLI_FILE_NAME_BYTES];
    cli_file_name(result->label ? result->label : "", person);
    return aim(goal, destination, person, last_name(file));
}

/* The plain name first; then names that depend on the picture, so that a rerun finds them. */
static void choose_name(target *goal, int attempt)
{
    char mark[16] = "";
    if (attempt > 0) {
        snprintf(mark, sizeof mark, "-%08x", (uint32_t)cli_hash(goal->source) + attempt - 1);
    }
    snprintf(goal->path, PATH_MAX, "%.*s%s%.32s", PATH_MAX - 64, goal->stem, mark, goal->ending);
}

static long stamp_of(const char *source)
{
    return 1 + (long)(cli_hash(source) % 999999999);
}

static void stamp(const target *goal)
{
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {time(NULL), stamp_of(goal->source)}};
    utimensat(AT_FDCWD, goal->path, times, AT_SYMLINK_NOFOLLOW);
}

bool cli_is_stamped(const struct stat *about, const char *source)
{
    return about->st_mtim.tv_nsec == stamp_of(source);
}

/* Where we may write, and with the picture still there to be read again, only the disk is left. */
static bool is_fault_of_disk(const target *goal, const neocog_result *result, neocog_status status)
{
    char folder[PATH_MAX];
    struct stat about;
    snprintf(folder, sizeof folder, "%.*s", (int)(last_name(goal->path) - goal->path), goal->path);
    return status == NEOCOG_ERROR_IO && access(folder, W_OK) == 0 &&
           (stat(goal->path, &about) != 0 ? errno == ENOENT : (about.st_mode & S_IWUSR) != 0) &&
           (!result->file || (stat(result->file, &about) == 0 && S_ISREG(about.st_mode)));
}

/* Under the first name that is free or its own. Another process may take a free one first. */
static neocog_status write_under_a_name(neocog_context *context, target *goal, cli_write_fn writer,
                                        const void *user)
{
    for (int attempt = 0;; attempt++) {
        choose_name(goal, attempt);
        struct stat about;
        bool last = attempt == MAX_ATTEMPTS;
        bool taken = lstat(goal->path, &about) == 0;
        bool own = taken && S_ISREG(about.st_mode) && cli_is_stamped(&about, goal->source);
        if (taken && !own && !last) {
            continue;
        }
        neocog_set(context, "overwrite", own ? "yes" : "no");
        neocog_status status = writer(user, goal->path);
        neocog_set(context, "overwrite", "yes");
        if (status == NEOCOG_OK || taken || last || lstat(goal->path, &about) != 0) {
            return status;
        }
    }
}

bool cli_destination_write(const cli_destination *destination, const cli_session *session,
                           const neocog_result *result, const char *ending, cli_write_fn writer,
                           const void *user)
{
    target goal;
    goal.ending = ending;
    if (!aim_like_picture(&goal, destination, result)) {
        return false;
    }
    cli_hold_signals();
    neocog_status status = write_under_a_name(session->context, &goal, writer, user);
    if (status == NEOCOG_OK) {
        stamp(&goal);
    }
    cli_release_signals();
    destination->scan->broken |= is_fault_of_disk(&goal, result, status);
    return cli_ok(session, status);
}

bool cli_destination_link(const cli_destination *destination, const char *folder, const char *file,
                          const char *source)
{
    target goal;
    goal.ending = extension_of(file);
    snprintf(goal.source, PATH_MAX, "%s", source);
    if (!aim(&goal, destination, folder, last_name(file))) {
        return false;
    }
    int code = EEXIST;
    for (int attempt = 0; attempt < MAX_ATTEMPTS && code == EEXIST; attempt++) {
        choose_name(&goal, attempt);
        code = symlink(source, goal.path) == 0 ? 0 : errno;
        if (code == 0) {
            stamp(&goal);
        }
        code = code == EEXIST && cli_same_file(goal.path, source) ? 0 : code;
    }
    return code == 0 || refuse(destination, goal.path, code);
}

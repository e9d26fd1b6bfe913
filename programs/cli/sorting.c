/* Only links of our own making are ever removed: those with the stamp, and, since a copy or a file
 * system may have lost that, those that are named as we name them in a folder that we would use. */
#include "programs/cli/sorting.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "programs/cli/console.h"
#include "programs/cli/files.h"
#include "programs/cli/text.h"

#define UNKNOWN "unknown"

static void name_folder(const char *person, char folder[CLI_FILE_NAME_BYTES])
{
    bool clashes = person && strcmp(person, UNKNOWN) == 0;
    cli_file_name(clashes ? UNKNOWN " (person)" : person ? person : UNKNOWN, folder);
}

static bool read_link(const char *path, char source[PATH_MAX])
{
    ssize_t length = readlink(path, source, PATH_MAX - 1);
    source[length > 0 ? length : 0] = '\0';
    return source[0] == '/';
}

/* As the picture is, but for the suffix that tells pictures of one name apart. */
static bool is_named_after(const char *name, const char *source)
{
    const char *own = strrchr(source, '/') + 1;
    const char *dot = strrchr(own, '.');
    size_t stem = dot && dot > own ? (size_t)(dot - own) : strlen(own);
    char suffix[16];
    snprintf(suffix, sizeof suffix, "-%08x", (uint32_t)cli_hash(source));
    return strcmp(name, own) == 0 ||
           (strncmp(name, own, stem) == 0 && strncmp(name + stem, suffix, strlen(suffix)) == 0);
}

/* A picture that was renamed or deleted. Without its folder, its disk may just not be mounted. */
static bool is_gone(const char *source)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s", (int)(strrchr(source, '/') - source + 1), source);
    return access(source, F_OK) != 0 && errno == ENOENT && cli_is_folder(folder);
}

static bool remember(cli_sorting *sorting, const char *path, const char *source)
{
    if (sorting->count == sorting->capacity) {
        size_t capacity = 2 * sorting->capacity + 64;
        struct cli_old_link *links = reallocarray(sorting->links, capacity, sizeof *links);
        if (!links) {
            return false;
        }
        sorting->links = links;
        sorting->capacity = capacity;
    }
    char *kept = strdup(path);
    if (kept) {
        sorting->links[sorting->count++] = (struct cli_old_link){cli_hash(source), kept};
    }
    return kept != NULL;
}

/* The next visible name in a folder, with its path; NULL at the end. */
static const char *next_name(DIR *listing, const char *folder, char path[PATH_MAX])
{
    for (const struct dirent *found; listing && (found = readdir(listing));) {
        if (found->d_name[0] != '.' &&
            snprintf(path, PATH_MAX, "%s/%s", folder, found->d_name) < PATH_MAX) {
            return found->d_name;
        }
    }
    return NULL;
}

/* False only without memory. */
static bool study_folder(cli_sorting *sorting, const char *folder, bool is_a_persons)
{
    DIR *listing = opendir(folder);
    bool had_memory = true;
    char path[PATH_MAX];
    for (const char *name; had_memory && (name = next_name(listing, folder, path));) {
        char source[PATH_MAX];
        struct stat about;
        if (read_link(path, source) && lstat(path, &about) == 0 &&
            (cli_is_stamped(&about, source) || (is_a_persons && is_named_after(name, source)))) {
            had_memory = remember(sorting, path, source);
            if (is_gone(source)) {
                unlink(path);
            }
        }
    }
    if (listing) {
        closedir(listing);
    }
    return had_memory;
}

static int by_hash(const void *first, const void *second)
{
    uint64_t one = ((const struct cli_old_link *)first)->hash;
    uint64_t other = ((const struct cli_old_link *)second)->hash;
    return (one > other) - (one < other);
}

bool cli_sorting_start(cli_sorting *sorting, const cli_destination *destination,
                       const neocog_model *model)
{
    *sorting = (cli_sorting){.destination = destination, .model = model};
    if (!destination->path) {
        return true;
    }
    DIR *listing = opendir(destination->path);
    sorting->people = calloc((size_t)neocog_model_people(model) + 1, sizeof *sorting->people);
    bool had_memory = sorting->people != NULL;
    char folder[PATH_MAX];
    for (const char *name; had_memory && (name = next_name(listing, destination->path, folder));) {
        bool is_a_persons =
            strcmp(name, UNKNOWN) == 0 || neocog_model_find(model, name) != NEOCOG_NOBODY;
        had_memory = study_folder(sorting, folder, is_a_persons);
    }
    if (listing) {
        closedir(listing);
    }
    if (!had_memory) {
        cli_error(
            "%s: out of memory: it holds too many links; free some, or sort into a new folder",
            destination->path);
    } else if (sorting->count > 1) {
        qsort(sorting->links, sorting->count, sizeof *sorting->links, by_hash);
    }
    return had_memory;
}

void cli_sorting_release(cli_sorting *sorting)
{
    for (size_t i = 0; i < sorting->count; i++) {
        free(sorting->links[i].path);
    }
    free(sorting->links);
    free(sorting->people);
}

static void note_people(cli_sorting *sorting, const neocog_result *result)
{
    for (size_t i = 0; i < result->face_count; i++) {
        int32_t person = result->faces[i]->person;
        size_t at = 0;
        while (at < sorting->people_count && sorting->people[at] != person) {
            at++;
        }
        if (at == sorting->people_count && person != NEOCOG_NOBODY) {
            sorting->people[sorting->people_count++] = person;
        }
    }
}

/* Steps through a picture's folders: one for each person, or else "unknown". Start `at` at 0. */
static bool next_folder(const cli_sorting *sorting, size_t *at, char folder[CLI_FILE_NAME_BYTES])
{
    int32_t person = *at < sorting->people_count ? sorting->people[*at] : NEOCOG_NOBODY;
    name_folder(neocog_model_name(sorting->model, person), folder);
    return (*at)++ == 0 || person != NEOCOG_NOBODY;
}

/* By the folder itself, since a file system may take Ana and ana for one name. */
static bool is_still_wanted(const cli_sorting *sorting, const char *link)
{
    char held_in[PATH_MAX];
    snprintf(held_in, sizeof held_in, "%.*s", (int)(strrchr(link, '/') - link), link);
    char folder[CLI_FILE_NAME_BYTES];
    for (size_t at = 0; next_folder(sorting, &at, folder);) {
        char wanted[PATH_MAX];
        snprintf(wanted, sizeof wanted, "%s/%s", sorting->destination->path, folder);
        if (cli_same_file(held_in, wanted)) {
            return true;
        }
    }
    return false;
}

static bool remove_old_links(const cli_sorting *sorting, const char *source)
{
    const struct cli_old_link key = {.hash = cli_hash(source)};
    const struct cli_old_link *link =
        sorting->count > 0 ? bsearch(&key, sorting->links, sorting->count, sizeof key, by_hash)
                           : NULL;
    while (link && link > sorting->links && link[-1].hash == key.hash) {
        link--;
    }
    for (; link && link < sorting->links + sorting->count && link->hash == key.hash; link++) {
        char leads_to[PATH_MAX];
        if (!is_still_wanted(sorting, link->path) && read_link(link->path, leads_to) &&
            strcmp(leads_to, source) == 0 && unlink(link->path) != 0 && errno != ENOENT) {
            cli_error("%s: cannot remove this old link: %s; remove it yourself", link->path,
                      strerror(errno));
            return false;
        }
    }
    return true;
}

static bool link_picture(const cli_sorting *sorting, const neocog_result *result)
{
    char source[PATH_MAX];
    if (!realpath(result->file, source)) {
        cli_error("%s: cannot link to it: %s; check the path", result->file, strerror(errno));
        return false;
    }
    char folder[CLI_FILE_NAME_BYTES];
    for (size_t at = 0; next_folder(sorting, &at, folder);) {
        if (!cli_destination_link(sorting->destination, folder, result->file, source)) {
            return false;
        }
    }
    return remove_old_links(sorting, source);
}

bool cli_sort(cli_sorting *sorting, const neocog_result *result)
{
    if (result->index != sorting->index) {
        sorting->index = result->index;
        sorting->people_count = 0;
    }
    note_people(sorting, result);
    return result->continues || link_picture(sorting, result);
}

void cli_sorting_drop_empty_folders(cli_sorting *sorting)
{
    for (size_t i = 0; i < sorting->count; i++) {
        char *path = sorting->links[i].path;
        struct stat about;
        if (lstat(path, &about) != 0) {
            *strrchr(path, '/') = '\0';
            rmdir(path);
        }
    }
}

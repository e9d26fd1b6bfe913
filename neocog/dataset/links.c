#include "neocog/dataset/links.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "neocog/dataset/clutter.h"
#include "neocog/dataset/label.h"

/* The rest of a real path that is, or lies below, a real folder; else NULL. */
static const char *below(const char *path, const char *folder)
{
    size_t length = folder[1] == '\0' ? 0 : strlen(folder);
    if (strncmp(path, folder, length) != 0 || (path[length] != '/' && path[length] != '\0')) {
        return NULL;
    }
    return path + length + (path[length] == '/');
}

/* The same for the root, if the walk comes to that path by itself. */
static const char *within_walk(const ncg_links *links, const char *real)
{
    const char *rest = below(real, links->real_root);
    return rest && !ncg_leads_through_clutter(rest) ? rest : NULL;
}

static int compare_paths(const void *first, const void *second)
{
    return strcmp(first, second);
}

neocog_status ncg_links_reach(ncg_links *links, const char *path, bool *fresh, ncg_error *error)
{
    char real[PATH_MAX];
    char parent[PATH_MAX];
    char real_parent[PATH_MAX];
    *fresh = false;
    ncg_folder_of(path, parent);
    if (!realpath(path, real) || !realpath(parent, real_parent)) {
        return ncg_fail_system(error, path, "follow the link", errno);
    }
    if (within_walk(links, real) || below(real_parent, real) || below(links->real_root, real) ||
        tfind(real, &links->followed, compare_paths)) {
        return NEOCOG_OK;
    }
    char *kept = strdup(real);
    if (!kept || !tsearch(kept, &links->followed, compare_paths)) {
        free(kept);
        return ncg_fail_memory(error);
    }
    *fresh = true;
    return NEOCOG_OK;
}

bool ncg_links_repeat_picture(ncg_links *links, const char *path, const regex_t *pattern,
                              const char *label)
{
    char real[PATH_MAX];
    if (!realpath(path, real)) {
        return false;
    }
    const char *rest = within_walk(links, real);
    if (rest) {
        const char *other = ncg_label_of(rest, pattern, &links->label);
        return label && other ? strcmp(label, other) == 0 : label == other;
    }
    *strrchr(real, '/') = '\0';
    return tfind(real, &links->followed, compare_paths) != NULL;
}

void ncg_links_release(ncg_links *links)
{
    tdestroy(links->followed, free);
    ncg_buffer_release(&links->label);
}

/* Which symbolic links a walk through a folder follows: all but those that lead to what is read
 * anyway, which is a folder of the walk, a folder above the one being read, or another of the same
 * person's pictures. */
#ifndef NCG_DATASET_LINKS_H
#define NCG_DATASET_LINKS_H

#include <limits.h>
#include <regex.h>

#include "base/memory.h"

/* Start from all zeros but for the root. */
typedef struct {
    char real_root[PATH_MAX];
    void *followed; /* a tsearch() tree of the real paths of folders that links led to */
    ncg_buffer label;
} ncg_links;

/* For a folder to which a link led. It is `fresh` at most once. */
neocog_status ncg_links_reach(ncg_links *links, const char *path, bool *fresh, ncg_error *error);
/* Does a link lead to another picture of the same person? `pattern` and `label` may be NULL. */
bool ncg_links_repeat_picture(ncg_links *links, const char *path, const regex_t *pattern,
                              const char *label);
void ncg_links_release(ncg_links *links);

#endif

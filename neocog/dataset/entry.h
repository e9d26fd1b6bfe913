/* What the readers of folders and lists share. */
#ifndef NCG_DATASET_ENTRY_H
#define NCG_DATASET_ENTRY_H

#include "neocog/dataset/walk.h"

/* These fill an entry with the failure whose message is in `error`, and return true: there is an
 * entry. */
static inline bool ncg_picture_failed(ncg_entry *entry, const char *path, neocog_status status,
                                      const ncg_error *error)
{
    *entry = (ncg_entry){.path = path, .status = status, .error = error->text};
    return true;
}

static inline bool ncg_input_failed(ncg_entry *entry, const char *path, neocog_status status,
                                    const ncg_error *error)
{
    ncg_picture_failed(entry, path, status, error);
    entry->whole_input = true;
    return true;
}

#endif

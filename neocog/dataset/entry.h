/* What the readers of folders and lists share. */
#ifndef NCG_DATASET_ENTRY_H
#define NCG_DATASET_ENTRY_H

#include <regex.h>

#include "base/memory.h"
#include "neocog/dataset/walk.h"

/* How a walk's pictures get their people. */
typedef struct {
    const regex_t *pattern; /* these two are NULL unless the user gave them */
    const char *column;
    bool needed;        /* doubt about who is meant is a failure */
    bool unused;        /* nobody reads them, so a guess needs no note */
    bool each_face;     /* a list's rows for the faces of one picture are an entry each */
    bool videos;        /* a folder gives its videos too */
    ncg_buffer notices; /* each is its kind as a digit, its text and a NUL */
} ncg_labelling;

/* Any thread may drive a walk, so what it has to say waits for ncg_walk_notify(). */
void ncg_keep_notice(ncg_labelling *labelling, neocog_notice_kind kind, const char *format, ...)
    NCG_PRINTF(3, 4);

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

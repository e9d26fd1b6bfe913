/* A list of `path;person` lines, as editors and spreadsheets save it. */
#ifndef NCG_DATASET_LIST_H
#define NCG_DATASET_LIST_H

#include <stdio.h>

#include "neocog/dataset/entry.h"

typedef struct ncg_list ncg_list;

/* The list takes over `file`, also on failure; fmemopen() serves for bytes in memory. `path` is for
 * messages and relative paths. It and `labelling` must outlive the list. NULL only without memory.
 */
ncg_list *ncg_list_new(FILE *file, const char *path, ncg_labelling *labelling);
void ncg_list_free(ncg_list *list);

/* False at the end. A list that names no picture gives one failure. */
bool ncg_list_next(ncg_list *list, ncg_entry *entry);

/* About how many entries are still to come. */
size_t ncg_list_remaining(const ncg_list *list);

#endif

/* The pictures in a folder and in those below it. */
#ifndef NCG_DATASET_FOLDER_H
#define NCG_DATASET_FOLDER_H

#include "neocog/dataset/entry.h"

typedef struct ncg_folder ncg_folder;

/* `path` and `labelling` must outlive it. NULL only without memory. */
ncg_folder *ncg_folder_new(const char *path, ncg_labelling *labelling);
void ncg_folder_free(ncg_folder *folder);

/* False at the end. A folder without pictures gives one failure. */
bool ncg_folder_next(ncg_folder *folder, ncg_entry *entry);

/* About how many entries are still to come. */
size_t ncg_folder_remaining(const ncg_folder *folder);

#endif

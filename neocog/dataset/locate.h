/* Finding the file that a list's cell names: beside the list, or else in the working folder. */
#ifndef NCG_DATASET_LOCATE_H
#define NCG_DATASET_LOCATE_H

#include <limits.h>

#include "base/memory.h"

typedef struct {
    char path[PATH_MAX];   /* where the last cell's file is, or else where it was expected */
    char folder[PATH_MAX]; /* the list's own, with its slash; or "" */
    char absent[PATH_MAX]; /* a folder that the working folder was last seen to lack */
    ncg_buffer spelling;   /* release this afterwards */
} ncg_locator;

/* Start from all zeros. */
void ncg_locator_start(ncg_locator *locator, const char *list_path);

/* Returns whether the file is there. */
bool ncg_locate(ncg_locator *locator, const char *cell);
/* The same, but for most cells without a system call, and so without that answer. */
void ncg_locate_quickly(ncg_locator *locator, const char *cell);
/* Does the folder exist in which the file would lie? */
bool ncg_is_in_a_folder(ncg_locator *locator, const char *cell);

#endif

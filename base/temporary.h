/* Hidden names for files and folders on their way to their real ones. A name tells which process
 * made it, so that what a killed process left can be removed by a later one. */
#ifndef NCG_BASE_TEMPORARY_H
#define NCG_BASE_TEMPORARY_H

#include <limits.h>

/* A path in `folder`, which ends with a slash, that this process has not used before. */
void ncg_temporary_name(const char *folder, char path[PATH_MAX]);

/* Removes a temporary file, or a temporary folder and the files in it. */
void ncg_temporary_remove(const char *path);

/* Removes the temporaries in `folder` whose makers have died. */
void ncg_remove_abandoned(const char *folder);
/* The same, unless this process has done so before: listing a folder for each of the thousands of
 * crops written to it would take quadratic time. */
void ncg_remove_abandoned_once(const char *folder);

#endif

/* Who may use a file: what a new file must take over from the one that it replaces. */
#ifndef NCG_BASE_PERMISSIONS_H
#define NCG_BASE_PERMISSIONS_H

#include <sys/stat.h>

/* 0 if the file or folder may be changed, or else an errno value. One without any write bit may not
 * be, even by root. */
int ncg_check_writable(const char *path, const struct stat *about);

/* Gives the open file or folder the owner, group, mode, ACL and other extended attributes of the
 * one at `path`, which `about` describes. Returns NULL, or words for what this process may not
 * give: "owner", say. */
const char *ncg_copy_permissions(const char *path, const struct stat *about, int descriptor);

#endif

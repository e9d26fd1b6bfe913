#include "base/permissions.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

/* Linux keeps ACLs among the extended attributes, under names that begin so. */
#define ACL_PREFIX "system."

int ncg_check_writable(const char *path, const struct stat *about)
{
    if ((about->st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0) {
        return EACCES;
    }
    return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0 ? 0 : errno;
}

static bool begins_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* The other attributes in `security.` vouch for the earlier contents. */
static bool carries_over(const char *name)
{
    return begins_with(name, ACL_PREFIX) || begins_with(name, "user.") ||
           strcmp(name, "security.selinux") == 0;
}

/* Returns false if an ACL is lost. */
static bool copy_attributes(const char *path, int descriptor)
{
    /* What a new file inherits from its folder may admit more people than the earlier file did. */
    fremovexattr(descriptor, ACL_PREFIX "posix_acl_access");
    fremovexattr(descriptor, ACL_PREFIX "posix_acl_default");
    if (listxattr(path, NULL, 0) <= 0) {
        return true;
    }
    char *names = malloc(XATTR_LIST_MAX + XATTR_SIZE_MAX);
    if (!names) {
        return false;
    }
    char *value = names + XATTR_LIST_MAX;
    ssize_t length = listxattr(path, names, XATTR_LIST_MAX);
    bool kept = length >= 0;
    for (ssize_t at = 0; at < length; at += (ssize_t)strlen(names + at) + 1) {
        const char *name = names + at;
        ssize_t size = carries_over(name) ? getxattr(path, name, value, XATTR_SIZE_MAX) : -1;
        bool copied = size >= 0 && fsetxattr(descriptor, name, value, (size_t)size, 0) == 0;
        kept = kept && (copied || !begins_with(name, ACL_PREFIX));
    }
    free(names);
    return kept;
}

const char *ncg_copy_permissions(const char *path, const struct stat *about, int descriptor)
{
    struct stat now = *about;
    fstat(descriptor, &now);
    bool group = now.st_gid == about->st_gid || fchown(descriptor, -1, about->st_gid) == 0;
    bool acl = copy_attributes(path, descriptor);
    mode_t mode = about->st_mode & (S_ISDIR(about->st_mode) ? ALLPERMS : ACCESSPERMS);
    /* The group's bits were meant for other people, unless they are the mask of an ACL. */
    if (!acl || (!group && fgetxattr(descriptor, ACL_PREFIX "posix_acl_access", NULL, 0) < 0)) {
        mode &= ~S_IRWXG | (mode & S_IRWXO) << 3;
    }
    bool same_mode = fchmod(descriptor, mode) == 0 || now.st_mode == about->st_mode;
    /* Last, for only a file's owner may do the above. */
    bool owner = now.st_uid == about->st_uid || fchown(descriptor, about->st_uid, -1) == 0;
    if (!owner) {
        return group ? "owner" : "owner and group";
    }
    if (!group) {
        return "group";
    }
    return acl && same_mode ? NULL : "permissions";
}

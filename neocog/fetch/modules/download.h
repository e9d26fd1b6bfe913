/* The table of the `curl` module. */
#ifndef NCG_FETCH_MODULES_DOWNLOAD_H
#define NCG_FETCH_MODULES_DOWNLOAD_H

#include <stdbool.h>
#include <stddef.h>

#include "base/module.h"

enum { NCG_DOWNLOADER_VERSION = 1, NCG_CAUSE_BYTES = 320 };

typedef struct {
    const char *address;
    bool may_be_packed;  /* then an answer in bzip2 is unpacked */
    size_t packed_limit; /* on the length of such an answer */
    /* Gets each piece of the file, and an empty one about once a second while nothing comes. It
     * returns false to end the download. */
    bool (*take)(void *user, const void *bytes, size_t count);
    void *user;
} ncg_download;

typedef struct {
    ncg_module module;
    /* True if a whole answer came. Otherwise `cause` says why, unless `take` ended it. */
    bool (*get)(const ncg_download *download, char cause[NCG_CAUSE_BYTES]);
} ncg_downloader;

#endif

#include "neocog/dataset/listing.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "neocog/dataset/clutter.h"

static int compare_names(const void *first, const void *second, void *names)
{
    const char *after_type = (const char *)names + 1;
    return strverscmp(after_type + *(const uint32_t *)first,
                      after_type + *(const uint32_t *)second);
}

int ncg_listing_read(ncg_listing *listing, const char *path)
{
    DIR *folder = opendir(path);
    if (!folder) {
        return errno;
    }
    const struct dirent *found;
    while (errno = 0, (found = readdir(folder)) && listing->names.size < INT32_MAX) {
        if (!ncg_is_clutter(found->d_name)) {
            uint32_t offset = (uint32_t)listing->names.size;
            ncg_buffer_add(&listing->order, &offset, sizeof offset);
            ncg_buffer_add(&listing->names, &found->d_type, 1);
            ncg_buffer_add(&listing->names, found->d_name, strlen(found->d_name) + 1);
        }
    }
    int code = errno;
    closedir(folder);
    if (found || listing->names.failed || listing->order.failed) {
        return ENOMEM;
    }
    listing->count = listing->order.size / sizeof(uint32_t);
    if (listing->count > 1) {
        qsort_r(listing->order.data, listing->count, sizeof(uint32_t), compare_names,
                listing->names.data);
    }
    return code;
}

void ncg_listing_release(ncg_listing *listing)
{
    ncg_buffer_release(&listing->names);
    ncg_buffer_release(&listing->order);
}

const char *ncg_listing_name(const ncg_listing *listing, size_t index, unsigned char *type)
{
    const uint8_t *entry = listing->names.data + ((const uint32_t *)listing->order.data)[index];
    *type = entry[0];
    return (const char *)entry + 1;
}

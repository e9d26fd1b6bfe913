/* The Metadata Working Group's regions, and the sidecars that hold them. */
#ifndef NCG_TAGS_REGIONS_H
#define NCG_TAGS_REGIONS_H

#include <limits.h>

#include "neocog/tags/area.h"
#include "neocog/tags/xmp.h"

#define NCG_REGIONS "mwg-rs:Regions"
#define NCG_REGION_LIST NCG_REGIONS "/mwg-rs:RegionList"
#define NCG_DIMENSIONS NCG_REGIONS "/mwg-rs:AppliedToDimensions"
#define NCG_PERSON_IN_IMAGE "Iptc4xmpExt:PersonInImage"

/* The descriptions by which we know our own regions again. */
#define NCG_NAMED_HERE "Named in neocog"
#define NCG_SUGGESTED_HERE "Suggested by neocog"

typedef struct {
    ncg_name name;  /* "" if it has none, or is neither a face nor a pet */
    neocog_box box; /* all zeros if it has no area, or is neither */
    bool is_ours, is_suggested;
} ncg_tagged_region;

/* Item `index` of the list, from 1. */
void ncg_read_region(const ncg_xmp *xmp, size_t index, ncg_geometry geometry,
                     ncg_tagged_region *region);

/* photo.jpg.xmp, photo.jpg.XMP, photo.xmp and photo.XMP; the first of them is the one to make. */
enum { NCG_SIDECAR_NAMES = 4, NCG_FIRST_SHORT_NAME = 2 };

/* False if the photo can have no sidecar of that spelling. */
bool ncg_sidecar_path(const char *photo, int spelling, char path[PATH_MAX]);

/* Replaces the buffer's contents with a sidecar's or an .ini's text, as UTF-8. */
neocog_status ncg_read_sidecar(const char *path, ncg_buffer *text, ncg_error *error);

/* A sidecar named photo.xmp may say which of photo.jpg and photo.cr2 it is for. Above 0 if it is
 * for this one, below 0 if for another, and 0 if it does not say. */
int ncg_sidecar_is_for(const char *text, const char *photo);

#endif

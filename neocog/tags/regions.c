#include "neocog/tags/regions.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/text.h"
#include "neocog/tags/embedded.h"

static const char *text_of(const ncg_xmp *xmp, size_t index, const char *field, ncg_name *value)
{
    return ncg_xmp_text(xmp, ncg_xmp_item(NCG_REGION_LIST, index, field).text, value);
}

static double number_of(const ncg_xmp *xmp, size_t index, const char *field)
{
    return ncg_xmp_number(xmp, ncg_xmp_item(NCG_REGION_LIST, index, field).text);
}

/* An area gives its centre, and its sides or its diameter. */
static neocog_box box_of(const ncg_xmp *xmp, size_t index, ncg_geometry geometry)
{
    ncg_size stored = ncg_stored_size(geometry);
    double x = number_of(xmp, index, "mwg-rs:Area/stArea:x");
    double y = number_of(xmp, index, "mwg-rs:Area/stArea:y");
    double width = number_of(xmp, index, "mwg-rs:Area/stArea:w");
    double height = number_of(xmp, index, "mwg-rs:Area/stArea:h");
    if (isnan(width)) {
        double diameter =
            number_of(xmp, index, "mwg-rs:Area/stArea:d") * NCG_MIN(stored.width, stored.height);
        width = diameter / stored.width;
        height = diameter / stored.height;
    }
    double across = 1;
    double down = 1;
    ncg_name unit;
    if (strcmp(text_of(xmp, index, "mwg-rs:Area/stArea:unit", &unit), "pixel") == 0) {
        across = ncg_xmp_number(xmp, NCG_DIMENSIONS "/stDim:w");
        down = ncg_xmp_number(xmp, NCG_DIMENSIONS "/stDim:h");
        across = across > 0 ? across : stored.width;
        down = down > 0 ? down : stored.height;
    }
    ncg_area area = {(x - width / 2) / across, (y - height / 2) / down, (x + width / 2) / across,
                     (y + height / 2) / down};
    return ncg_box_of_area(area, geometry);
}

void ncg_read_region(const ncg_xmp *xmp, size_t index, ncg_geometry geometry,
                     ncg_tagged_region *region)
{
    ncg_name value;
    *region = (ncg_tagged_region){0};
    const char *type = text_of(xmp, index, "mwg-rs:Type", &value);
    if (*type && strcasecmp(type, "Face") != 0 && strcasecmp(type, "Pet") != 0) {
        return;
    }
    text_of(xmp, index, "mwg-rs:Name", &region->name);
    region->box = box_of(xmp, index, geometry);
    const char *description = text_of(xmp, index, "mwg-rs:Description", &value);
    region->is_suggested = strcmp(description, NCG_SUGGESTED_HERE) == 0;
    region->is_ours = region->is_suggested || strcmp(description, NCG_NAMED_HERE) == 0;
}

/* With its dot; "" if there is none. */
static const char *extension_of(const char *photo)
{
    const char *dot = strrchr(photo, '.');
    return dot && !strchr(dot, '/') ? dot : "";
}

bool ncg_sidecar_path(const char *photo, int spelling, char path[PATH_MAX])
{
    size_t dropped = spelling >= NCG_FIRST_SHORT_NAME ? strlen(extension_of(photo)) : 0;
    return (dropped > 0 || spelling < NCG_FIRST_SHORT_NAME) &&
           snprintf(path, PATH_MAX, "%.*s.%s", (int)(strlen(photo) - dropped), photo,
                    spelling % 2 ? "XMP" : "xmp") < PATH_MAX;
}

neocog_status ncg_read_sidecar(const char *path, ncg_buffer *text, ncg_error *error)
{
    ncg_buffer bytes = {0};
    neocog_status status = ncg_read_regular(path, NCG_MAX_XMP_BYTES, &bytes, error);
    text->size = 0;
    if (status == NEOCOG_OK) {
        ncg_add_as_utf8(text, bytes.data, bytes.size);
        /* Some programs end the text with a zero. More of them are damage, and would hide what
         * follows. */
        size_t length = text->size;
        ncg_buffer_add(text, "", 1);
        if (text->failed) {
            status = ncg_fail_memory(error);
        } else if (strlen((const char *)text->data) + 1 < length) {
            status = ncg_fail(error, NEOCOG_ERROR_FORMAT,
                              "%s: it is damaged, so its tags are neither read nor changed; "
                              "restore or remove it",
                              path);
        }
    }
    ncg_buffer_release(&bytes);
    return status;
}

int ncg_sidecar_is_for(const char *text, const char *photo)
{
    const char *stated = ncg_xmp_peek(text, "photoshop:SidecarForExtension");
    const char *own = extension_of(photo);
    if (!stated || !*own) {
        return 0;
    }
    size_t length = strcspn(stated, "\"'<");
    return length == strlen(own + 1) && strncasecmp(stated, own + 1, length) == 0 ? 1 : -1;
}

/* Bringing a sidecar into step with a photo's names.
 *
 * A region that is there already for a face keeps its area, and gets the face's name. One that we
 * made goes when its name does. Another program's goes only if its name is refused, since it may be
 * newer than what the caller knows. PersonInImage follows the regions. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "neocog/context/context.h"
#include "neocog/tags/embedded.h"
#include "neocog/tags/regions.h"
#include "neocog/video/video.h"

/* The names that we put in PersonInImage without a region, to know them again. */
#define UNPLACED "neocog:NamesWithoutRegions"

typedef struct {
    const ncg_tagged_photo *photo;
    ncg_geometry geometry;
    ncg_xmp xmp;
    ncg_arena arena;
} writing;

static bool is_wanted(const ncg_tagged_photo *photo, const char *name, bool without_region)
{
    for (const ncg_tag *tag = photo->tags; tag < photo->tags + photo->count; tag++) {
        if (ncg_same_name(tag->name, name) && (!without_region || tag->box.width == 0)) {
            return true;
        }
    }
    return false;
}

static bool is_refused(const ncg_tagged_photo *photo, const char *name, neocog_box box)
{
    for (size_t i = 0; i < photo->refused_count; i++) {
        const ncg_tag *tag = &photo->refused[i];
        if (ncg_same_name(tag->name, name) && ncg_same_place(tag->box, box)) {
            return true;
        }
    }
    return false;
}

/* From 1; 0 if the array lacks it. */
static size_t find_name(const ncg_xmp *xmp, const char *array, const char *field, const char *name)
{
    size_t index = ncg_xmp_count(xmp, array);
    ncg_name other;
    while (
        index > 0 &&
        !ncg_same_name(ncg_xmp_text(xmp, ncg_xmp_item(array, index, field).text, &other), name)) {
        index--;
    }
    return index;
}

static void add_name(ncg_xmp *xmp, const char *array, const char *name)
{
    ncg_xmp_make(xmp, array, NCG_XMP_BAG);
    ncg_xmp_set(xmp, ncg_xmp_item(array, ncg_xmp_count(xmp, array) + 1, "").text, name);
}

/* Takes a name out of PersonInImage, unless it is still wanted or a region has it. */
static void withdraw_name(writing *self, const char *name)
{
    ncg_xmp *xmp = &self->xmp;
    size_t index = find_name(xmp, NCG_PERSON_IN_IMAGE, "", name);
    if (index > 0 && !is_wanted(self->photo, name, false) &&
        !find_name(xmp, NCG_REGION_LIST, "mwg-rs:Name", name)) {
        ncg_xmp_remove(xmp, ncg_xmp_item(NCG_PERSON_IN_IMAGE, index, "").text);
    }
}

static void set_field(writing *self, size_t index, const char *field, const char *value)
{
    ncg_xmp_set(&self->xmp, ncg_xmp_item(NCG_REGION_LIST, index, field).text, value);
}

/* With a point, whatever the locale. */
static void set_share(writing *self, size_t index, const char *field, double share)
{
    char text[48];
    long millionths = lround(share * 1e6);
    snprintf(text, sizeof text, "%ld.%06ld", millionths / 1000000, millionths % 1000000);
    set_field(self, index, field, text);
}

static void mark_as_ours(writing *self, size_t index, const ncg_tag *tag)
{
    set_field(self, index, "mwg-rs:Description",
              tag->suggested ? NCG_SUGGESTED_HERE : NCG_NAMED_HERE);
}

static void set_count(ncg_xmp *xmp, const char *path, int count)
{
    char text[16];
    snprintf(text, sizeof text, "%d", count);
    ncg_xmp_set(xmp, path, text);
}

static void add_region(writing *self, const ncg_tag *tag)
{
    ncg_xmp *xmp = &self->xmp;
    if (!ncg_xmp_has(xmp, NCG_DIMENSIONS)) {
        ncg_size stored = ncg_stored_size(self->geometry);
        set_count(xmp, NCG_DIMENSIONS "/stDim:w", stored.width);
        set_count(xmp, NCG_DIMENSIONS "/stDim:h", stored.height);
        ncg_xmp_set(xmp, NCG_DIMENSIONS "/stDim:unit", "pixel");
    }
    ncg_xmp_make(xmp, NCG_REGION_LIST, NCG_XMP_BAG);
    size_t index = ncg_xmp_count(xmp, NCG_REGION_LIST) + 1;
    ncg_xmp_make(xmp, ncg_xmp_item(NCG_REGION_LIST, index, "").text, NCG_XMP_STRUCTURE);
    set_field(self, index, "mwg-rs:Name", tag->name);
    set_field(self, index, "mwg-rs:Type", "Face");
    mark_as_ours(self, index, tag);
    ncg_area area = ncg_area_of_box(tag->box, self->geometry);
    set_share(self, index, "mwg-rs:Area/stArea:x", (area.left + area.right) / 2);
    set_share(self, index, "mwg-rs:Area/stArea:y", (area.top + area.bottom) / 2);
    set_share(self, index, "mwg-rs:Area/stArea:w", area.right - area.left);
    set_share(self, index, "mwg-rs:Area/stArea:h", area.bottom - area.top);
    set_field(self, index, "mwg-rs:Area/stArea:unit", "normalized");
}

/* `tag` is that of the region's face, or NULL. A suggestion never displaces another's name. */
static void update_region(writing *self, size_t index, const ncg_tagged_region *region,
                          const ncg_tag *tag)
{
    const char *name = region->name.text;
    if (!tag) {
        if (region->is_ours || is_refused(self->photo, name, region->box)) {
            ncg_xmp_remove(&self->xmp, ncg_xmp_item(NCG_REGION_LIST, index, "").text);
            withdraw_name(self, name);
        }
        return;
    }
    bool unclaimed = !*name || is_refused(self->photo, name, region->box);
    if (region->is_ours || unclaimed) {
        mark_as_ours(self, index, tag);
    }
    if (!ncg_same_name(name, tag->name) && (region->is_ours || unclaimed || !tag->suggested)) {
        set_field(self, index, "mwg-rs:Name", tag->name);
        withdraw_name(self, name);
    }
}

static void update_regions(writing *self)
{
    const ncg_tagged_photo *photo = self->photo;
    size_t count = ncg_xmp_count(&self->xmp, NCG_REGION_LIST);
    ncg_tagged_region *regions = NCG_TAKE(&self->arena, ncg_tagged_region, count);
    neocog_box *boxes = NCG_TAKE(&self->arena, neocog_box, count);
    int *region_of = NCG_TAKE(&self->arena, int, photo->count);
    if (self->arena.failed) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        ncg_read_region(&self->xmp, i + 1, self->geometry, &regions[i]);
        boxes[i] = regions[i].box;
    }
    ncg_match_tags(photo->tags, photo->count, boxes, count, region_of);
    /* From the last, since those after a removed one move up. */
    for (size_t i = count; i-- > 0;) {
        const ncg_tag *tag = NULL;
        for (size_t j = 0; j < photo->count; j++) {
            tag = region_of[j] == (int)i ? &photo->tags[j] : tag;
        }
        update_region(self, i + 1, &regions[i], tag);
    }
    for (size_t i = 0; i < photo->count; i++) {
        if (region_of[i] < 0 && photo->tags[i].box.width > 0) {
            add_region(self, &photo->tags[i]);
        }
    }
}

static void update_names(writing *self)
{
    const ncg_tagged_photo *photo = self->photo;
    ncg_xmp *xmp = &self->xmp;
    for (size_t i = ncg_xmp_count(xmp, UNPLACED); i > 0; i--) {
        ncg_name name;
        ncg_xmp_path item = ncg_xmp_item(UNPLACED, i, "");
        if (!is_wanted(photo, ncg_xmp_text(xmp, item.text, &name), true)) {
            ncg_xmp_remove(xmp, item.text);
            withdraw_name(self, name.text);
        }
    }
    for (size_t i = 0; i < photo->refused_count; i++) {
        if (photo->refused[i].box.width == 0) {
            withdraw_name(self, photo->refused[i].name);
        }
    }
    for (const ncg_tag *tag = photo->tags; tag < photo->tags + photo->count; tag++) {
        bool placed = tag->box.width > 0;
        if (!find_name(xmp, NCG_PERSON_IN_IMAGE, "", tag->name) &&
            (!placed || find_name(xmp, NCG_REGION_LIST, "mwg-rs:Name", tag->name))) {
            add_name(xmp, NCG_PERSON_IN_IMAGE, tag->name);
            if (!placed && !find_name(xmp, UNPLACED, "", tag->name)) {
                add_name(xmp, UNPLACED, tag->name);
            }
        }
    }
}

/* The first that exists and is this photo's alone, with its text; or else a new one, with none. */
static neocog_status choose_sidecar(const ncg_tagged_photo *photo, char path[PATH_MAX],
                                    ncg_buffer *text, ncg_error *error)
{
    int spellings = ncg_named_as_video(photo->path) ? NCG_FIRST_SHORT_NAME : NCG_SIDECAR_NAMES;
    for (int i = 0; i < spellings; i++) {
        if (ncg_sidecar_path(photo->path, i, path) && access(path, F_OK) == 0) {
            NCG_TRY(ncg_read_sidecar(path, text, error));
            int is_for = ncg_sidecar_is_for((const char *)text->data, photo->path);
            if (i < NCG_FIRST_SHORT_NAME || is_for > 0 || (is_for == 0 && !photo->has_namesake)) {
                return NEOCOG_OK;
            }
        }
    }
    text->size = 0;
    return ncg_sidecar_path(photo->path, 0, path)
               ? NEOCOG_OK
               : ncg_fail_system(error, photo->path, "write its sidecar", ENAMETOOLONG);
}

static neocog_status find_geometry(writing *self, ncg_error *error)
{
    const ncg_tagged_photo *photo = self->photo;
    ncg_embedded embedded = {.orientation = 1};
    if (!ncg_named_as_video(photo->path)) {
        ncg_read_embedded(photo->path, &embedded);
    }
    neocog_status status = ncg_find_orientation(photo->path, &embedded, error);
    self->geometry = (ncg_geometry){{photo->width, photo->height}, embedded.orientation};
    ncg_buffer_release(&embedded.xmp);
    return status;
}

/* It holds other programs' work too, so it is on the disk before it replaces the last. */
static neocog_status save(neocog_context *context, const char *path, const ncg_buffer *text,
                          bool replaces, int *system_error)
{
    ncg_output output;
    neocog_status status = ncg_output_open(&output, path, &context->error);
    if (status != NEOCOG_OK) {
        *system_error = errno;
        return status;
    }
    output.only_new = !replaces;
    ncg_output_write(&output, text->data, text->size);
    if (replaces) {
        ncg_output_sync(&output, &context->error);
    }
    status = ncg_output_commit(&output, &context->error);
    *system_error = output.failure;
    if (status == NEOCOG_OK) {
        ncg_warn_of_losses(context, &output);
    }
    return status;
}

static neocog_status update(neocog_context *context, writing *self, ncg_buffer *text,
                            ncg_tags_written *outcome)
{
    const ncg_tagged_photo *photo = self->photo;
    ncg_error *error = &context->error;
    char path[PATH_MAX];
    neocog_status status = choose_sidecar(photo, path, text, error);
    bool exists = status == NEOCOG_OK && text->size > 0;
    const char *before = exists ? (const char *)text->data : "";
    if (photo->count == 0 && !strstr(before, "neocog") && (!exists || photo->refused_count == 0)) {
        return NEOCOG_OK;
    }
    NCG_TRY(status);
    NCG_TRY(ncg_xmp_open(&self->xmp, before, path, error));
    NCG_TRY(find_geometry(self, error));
    update_regions(self);
    update_names(self);
    if (self->xmp.failed) {
        return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                        "%s: its regions are not laid out as the standard says, so it is left as "
                        "it is; write them again with the program that made them",
                        path);
    }
    text->size = 0;
    ncg_xmp_write(&self->xmp, text);
    if (text->failed || self->arena.failed) {
        return ncg_fail_memory(error);
    }
    outcome->changed = self->xmp.changed;
    return outcome->changed ? save(context, path, text, exists, &outcome->system_error) : NEOCOG_OK;
}

neocog_status ncg_tags_write(neocog_context *context, const ncg_tagged_photo *photo,
                             ncg_tags_written *outcome)
{
    *outcome = (ncg_tags_written){0};
    writing self = {.photo = photo};
    ncg_buffer text = {0};
    neocog_status status = update(context, &self, &text, outcome);
    ncg_buffer_release(&text);
    ncg_xmp_close(&self.xmp);
    ncg_arena_release(&self.arena);
    return status;
}

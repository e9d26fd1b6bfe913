/* The first sidecar that speaks of people gives them all. Without one, they come from the photo's
 * own XMP and then from Picasa. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/checksum.h"
#include "base/text.h"
#include "neocog/tags/embedded.h"
#include "neocog/tags/picasa.h"
#include "neocog/tags/regions.h"
#include "neocog/video/video.h"

#define MICROSOFT_REGIONS "MP:RegionInfo/MPRI:Regions"

enum { MAX_TAGS = 1000 };

typedef struct {
    const char *photo;
    ncg_size upright;
    ncg_embedded embedded;
    ncg_tags *tags;
    ncg_buffer found;     /* ncg_tag, suggestions too */
    size_t earlier;       /* how many of those came from other lists than the one being read */
    neocog_status status; /* of the first failure */
    ncg_error *error;
    ncg_error later_error;
} reading;

static ncg_error *next_error(reading *self)
{
    return self->status == NEOCOG_OK ? self->error : &self->later_error;
}

static bool succeeds(reading *self, neocog_status status)
{
    self->status = self->status == NEOCOG_OK ? status : self->status;
    return status == NEOCOG_OK;
}

/* Of no size if the orientation is unknown, so that every box is empty. */
static ncg_geometry geometry_of(reading *self)
{
    if (!succeeds(self, ncg_find_orientation(self->photo, &self->embedded, next_error(self)))) {
        self->upright = (ncg_size){0};
        self->embedded.orientation = 1;
    }
    return (ncg_geometry){self->upright, self->embedded.orientation};
}

static void begin_list(reading *self)
{
    self->earlier = self->found.size / sizeof(ncg_tag);
}

/* Programs write one person in several ways at once, and the first way counts. */
static void add_tag(reading *self, const char *name, neocog_box box, bool suggested)
{
    const ncg_tag *others = (const ncg_tag *)self->found.data;
    size_t count = self->found.size / sizeof *others;
    if (!name[strspn(name, " \t\r\n")] || count == MAX_TAGS) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        bool same_place = ncg_same_place(others[i].box, box);
        if (ncg_same_name(others[i].name, name) ? same_place || box.width == 0
                                                : same_place && i < self->earlier) {
            return;
        }
    }
    ncg_name normal;
    ncg_tag tag = {ncg_arena_string(&self->tags->arena, ncg_normal_name(name, &normal)), box,
                   .suggested = suggested};
    if (tag.name) {
        ncg_buffer_add(&self->found, &tag, sizeof tag);
    }
}

/* "left, top, width, height" */
static neocog_box microsoft_box(reading *self, const char *text)
{
    double at[4];
    for (int i = 0; i < 4; i++) {
        text += strspn(text, ", ");
        if (!ncg_parse_number(&text, &at[i])) {
            return (neocog_box){0};
        }
    }
    return ncg_box_of_area((ncg_area){at[0], at[1], at[0] + at[2], at[1] + at[3]},
                           geometry_of(self));
}

static void take_people(reading *self, const ncg_xmp *xmp)
{
    begin_list(self);
    for (size_t i = 1, count = ncg_xmp_count(xmp, NCG_REGION_LIST); i <= count; i++) {
        ncg_tagged_region region;
        ncg_read_region(xmp, i, geometry_of(self), &region);
        add_tag(self, region.name.text, region.box, region.is_suggested);
    }
    begin_list(self);
    ncg_name name;
    for (size_t i = 1, count = ncg_xmp_count(xmp, MICROSOFT_REGIONS); i <= count; i++) {
        ncg_name place;
        ncg_xmp_text(xmp, ncg_xmp_item(MICROSOFT_REGIONS, i, "MPReg:PersonDisplayName").text,
                     &name);
        ncg_xmp_text(xmp, ncg_xmp_item(MICROSOFT_REGIONS, i, "MPReg:Rectangle").text, &place);
        add_tag(self, name.text, microsoft_box(self, place.text), false);
    }
    for (size_t i = 1, count = ncg_xmp_count(xmp, NCG_PERSON_IN_IMAGE); i <= count; i++) {
        ncg_xmp_text(xmp, ncg_xmp_item(NCG_PERSON_IN_IMAGE, i, "").text, &name);
        add_tag(self, name.text, (neocog_box){0}, false);
    }
}

static bool mentions_people(const char *text)
{
    return strstr(text, ":Regions") || strstr(text, ":PersonInImage");
}

/* Returns whether it speaks of people, if only to say that there are none. */
static bool read_xmp(reading *self, const char *text, const char *file)
{
    ncg_xmp xmp;
    bool speaks = succeeds(self, ncg_xmp_open(&xmp, text, file, next_error(self))) &&
                  (ncg_xmp_has(&xmp, NCG_REGIONS) || ncg_xmp_has(&xmp, MICROSOFT_REGIONS) ||
                   ncg_xmp_has(&xmp, NCG_PERSON_IN_IMAGE));
    if (speaks) {
        take_people(self, &xmp);
    }
    ncg_xmp_close(&xmp);
    return speaks;
}

/* xmp:CreateDate may be the day of a scan or of an export, so it comes last. */
static void take_xmp_date(const char *text, bool has_exif_date, char date[NCG_DATE_BYTES])
{
    static const char *const names[] = {"exif:DateTimeOriginal", "photoshop:DateCreated",
                                        "xmp:CreateDate"};
    size_t count = has_exif_date ? NCG_COUNT(names) - 1 : NCG_COUNT(names);
    for (size_t i = 0; i < count && !date[0]; i++) {
        const char *value = ncg_xmp_peek(text, names[i]);
        if (value) {
            ncg_take_date(value, strnlen(value, NCG_DATE_BYTES), date);
        }
    }
}

/* Returns whether one spoke of people. */
static bool read_sidecars(reading *self)
{
    ncg_buffer text = {0};
    bool spoken = false;
    for (int i = 0; i < NCG_SIDECAR_NAMES && !spoken; i++) {
        char path[PATH_MAX];
        if (!ncg_sidecar_path(self->photo, i, path) || access(path, F_OK) != 0 ||
            !succeeds(self, ncg_read_sidecar(path, &text, next_error(self)))) {
            continue;
        }
        const char *xmp = (const char *)text.data;
        if (i < NCG_FIRST_SHORT_NAME || ncg_sidecar_is_for(xmp, self->photo) >= 0) {
            const ncg_xmp_library *library;
            take_xmp_date(xmp, self->embedded.taken[0] != 0, self->tags->taken);
            /* It is parsed in any case if that can be done, to tell of damage. */
            spoken = (mentions_people(xmp) ||
                      ncg_load_xmp_library(&library, &self->later_error) == NEOCOG_OK) &&
                     read_xmp(self, xmp, path);
        }
    }
    ncg_buffer_release(&text);
    return spoken;
}

static void add_picasa_tag(void *user, const char *name, ncg_area area)
{
    add_tag(user, name, ncg_box_of_area(area, geometry_of(user)), false);
}

static void read_picasa(reading *self)
{
    ncg_buffer text = {0};
    for (int i = 0; i < NCG_PICASA_NAMES; i++) {
        char path[PATH_MAX];
        if (ncg_picasa_path(self->photo, i, path) && access(path, F_OK) == 0 &&
            succeeds(self, ncg_read_sidecar(path, &text, next_error(self)))) {
            begin_list(self);
            ncg_read_picasa((const char *)text.data, self->photo, add_picasa_tag, self);
        }
    }
    ncg_buffer_release(&text);
}

static void read_photo(reading *self)
{
    char *taken = self->tags->taken;
    bool spoken = read_sidecars(self);
    if (!taken[0]) {
        memcpy(taken, self->embedded.taken, NCG_DATE_BYTES);
    }
    const ncg_buffer *packets = &self->embedded.xmp;
    for (size_t at = 0; !packets->failed && at < packets->size;) {
        const char *packet = (const char *)packets->data + at;
        take_xmp_date(packet, false, taken);
        if (!spoken && mentions_people(packet)) {
            read_xmp(self, packet, self->photo);
        }
        at += strlen(packet) + 1;
    }
    if (!spoken) {
        read_picasa(self);
    }
}

neocog_status ncg_tags_read(const char *photo, int width, int height, ncg_tags *tags,
                            ncg_error *error)
{
    *tags = (ncg_tags){0};
    if (ncg_named_as_video(photo)) {
        char date[NCG_VIDEO_DATE_BYTES];
        ncg_video_date(photo, date);
        ncg_take_date(date, strlen(date), tags->taken);
        return NEOCOG_OK;
    }
    reading self = {photo, {width, height}, .tags = tags, .error = error};
    ncg_read_embedded(photo, &self.embedded);
    read_photo(&self);
    const ncg_tag *found = (const ncg_tag *)self.found.data;
    size_t count = self.found.size / sizeof *found;
    tags->tags = count > 0 ? NCG_TAKE(&tags->arena, ncg_tag, count) : NULL;
    for (size_t i = 0; tags->tags && i < count; i++) {
        if (!found[i].suggested) {
            tags->tags[tags->count++] = found[i];
        }
    }
    if (tags->arena.failed || self.found.failed || self.embedded.xmp.failed) {
        self.status = ncg_fail_memory(error);
    }
    ncg_buffer_release(&self.found);
    ncg_buffer_release(&self.embedded.xmp);
    return self.status;
}

void ncg_tags_release(ncg_tags *tags)
{
    ncg_arena_release(&tags->arena);
    *tags = (ncg_tags){0};
}

size_t ncg_tagged_boxes(const char *photo, int width, int height, neocog_box *boxes,
                        size_t capacity)
{
    ncg_tags tags;
    ncg_error unused; /* whoever reads the names tells of it */
    ncg_tags_read(photo, width, height, &tags, &unused);
    size_t count = 0;
    for (size_t i = 0; tags.tags && i < tags.count && count < capacity; i++) {
        if (tags.tags[i].box.width > 0) {
            boxes[count++] = tags.tags[i].box;
        }
    }
    ncg_tags_release(&tags);
    return count;
}

uint64_t ncg_tags_stamp(const char *photo)
{
    uint64_t stamp = 0;
    for (int i = 0; i < NCG_SIDECAR_NAMES + NCG_PICASA_NAMES; i++) {
        char path[PATH_MAX];
        struct stat about;
        if ((i < NCG_SIDECAR_NAMES ? ncg_sidecar_path(photo, i, path)
                                   : ncg_picasa_path(photo, i - NCG_SIDECAR_NAMES, path)) &&
            stat(path, &about) == 0) {
            const int64_t facts[] = {i,
                                     about.st_size,
                                     about.st_mtim.tv_sec,
                                     about.st_mtim.tv_nsec,
                                     about.st_ctim.tv_sec,
                                     about.st_ctim.tv_nsec};
            stamp = UINT64_C(1) << 32 | ncg_crc32((uint32_t)stamp, facts, sizeof facts);
        }
    }
    return stamp;
}

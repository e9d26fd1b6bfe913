#include "neocog/tags/metadata.h"

#include <string.h>
#include <unistd.h>

#include "neocog/picture/bytes.h"

enum { WINDOW_BYTES = 4096 };

const uint8_t *ncg_bytes_at(ncg_metadata_reader *self, uint64_t at, size_t count)
{
    ncg_buffer *window = &self->window;
    if (count > NCG_MAX_XMP_BYTES || at > INT64_MAX / 2) {
        return NULL;
    }
    if (!window->data || at < self->window_at || at + count > self->window_at + window->size) {
        size_t wanted = NCG_MAX(count, WINDOW_BYTES);
        window->size = 0;
        uint8_t *room = ncg_buffer_reserve(window, wanted);
        ssize_t size = room ? pread(self->descriptor, room, wanted, (off_t)at) : -1;
        window->size = size > 0 ? (size_t)size : 0;
        self->window_at = at;
    }
    bool whole = window->data && at + count <= self->window_at + window->size;
    return whole ? window->data + (at - self->window_at) : NULL;
}

bool ncg_has_at(ncg_metadata_reader *self, uint64_t at, const char *text, size_t length)
{
    const uint8_t *bytes = ncg_bytes_at(self, at, length);
    return bytes && memcmp(bytes, text, length) == 0;
}

uint64_t ncg_number_at(ncg_metadata_reader *self, uint64_t at, int length, bool little_endian)
{
    const uint8_t *bytes = ncg_bytes_at(self, at, (size_t)length);
    return bytes ? (little_endian ? ncg_little_endian : ncg_big_endian)(bytes, length) : 0;
}

void ncg_add_packet(ncg_buffer *xmp, const uint8_t *text, size_t size, bool continues)
{
    if (text && xmp->size + size <= NCG_MAX_XMP_BYTES) {
        xmp->size -= continues && xmp->size > 0;
        ncg_buffer_add(xmp, text, strnlen((const char *)text, size));
        ncg_buffer_add(xmp, "", 1);
    }
}

void ncg_take_packet(ncg_metadata_reader *self, uint64_t at, uint64_t size, bool continues)
{
    if (self->found->xmp.size + size <= NCG_MAX_XMP_BYTES) {
        ncg_add_packet(&self->found->xmp, ncg_bytes_at(self, at, size), size, continues);
    }
}

/* A directory is a count and entries of (tag, type, count, value or offset). Returns the offset of
 * EXIF's own directory, or 0. */
static uint64_t read_directory(ncg_metadata_reader *self, uint64_t base, uint64_t directory,
                               bool little)
{
    enum { ORIENTATION = 274, XMP = 700, EXIF = 34665, TAKEN = 36867, DIGITISED = 36868 };
    enum { ENTRY_BYTES = 12, LONG_TYPE = 4, DATE_LENGTH = NCG_DATE_BYTES - 1 };
    uint64_t entries = NCG_MIN(ncg_number_at(self, base + directory, 2, little), NCG_MAX_PARTS);
    uint64_t exif = 0;
    for (uint64_t at = base + directory + 2; entries > 0; entries--, at += ENTRY_BYTES) {
        uint64_t tag = ncg_number_at(self, at, 2, little);
        uint64_t value = ncg_number_at(self, at + 8, 4, little);
        if (tag == ORIENTATION && !self->exif_orientation) {
            bool is_long = ncg_number_at(self, at + 2, 2, little) == LONG_TYPE;
            value = is_long ? value : ncg_number_at(self, at + 8, 2, little);
            self->exif_orientation = value <= 8 ? (int)value : 0;
        } else if (tag == XMP) {
            ncg_take_packet(self, base + value, ncg_number_at(self, at + 4, 4, little), false);
        } else if ((tag == TAKEN || tag == DIGITISED) && !self->found->taken[0]) {
            const uint8_t *date = ncg_bytes_at(self, base + value, DATE_LENGTH);
            ncg_take_date((const char *)date, date ? DATE_LENGTH : 0, self->found->taken);
        }
        exif = tag == EXIF ? value : exif;
    }
    return exif;
}

void ncg_read_exif(ncg_metadata_reader *self, uint64_t base)
{
    base += NCG_HAS_AT(self, base, "Exif\0") ? 6 : 0;
    bool little = NCG_HAS_AT(self, base, "II");
    if (little || NCG_HAS_AT(self, base, "MM")) {
        uint64_t exif =
            read_directory(self, base, ncg_number_at(self, base + 4, 4, little), little);
        if (exif) {
            read_directory(self, base, exif, little);
        }
    }
}

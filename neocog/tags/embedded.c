/* Each format keeps an EXIF block and XMP packets in its own way: JPEG in segments, PNG and WebP in
 * chunks, TIFF under tags, HEIC and AVIF as items, JPEG XL in boxes. Exempi's own readers lack the
 * last three, and a photo without tags should not pay for loading it. */
#include "neocog/tags/embedded.h"

#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"
#include "neocog/picture/exif.h"
#include "neocog/picture/load.h"
#include "neocog/tags/metadata.h"

enum { HEAD_BYTES = 1 << 16 };

/* A packet that is too long for a segment goes on in a second, whose parts each have a digest, the
 * whole length and their offset. */
static void read_jpeg(ncg_metadata_reader *self)
{
    enum { APP1 = 0xe1, START_OF_SCAN = 0xda, DIGEST_BYTES = 32 };
    static const char main_packet[] = "http://ns.adobe.com/xap/1.0/";
    static const char extension[] = "http://ns.adobe.com/xmp/extension/";
    const size_t extension_head = sizeof extension + DIGEST_BYTES + 8;
    uint64_t at = 2;
    for (int i = 0; i < NCG_MAX_PARTS && NCG_HAS_AT(self, at, "\xff"); i++) {
        uint64_t marker = ncg_number_at(self, at + 1, 1, false);
        uint64_t body = at + 4;
        at += marker == 0xff ? 1 : 2 + ncg_number_at(self, at + 2, 2, false);
        if (marker == START_OF_SCAN) {
            break;
        }
        if (marker == APP1 && NCG_HAS_AT(self, body, "Exif\0")) {
            ncg_read_exif(self, body);
        } else if (marker == APP1 && at > body + sizeof main_packet &&
                   ncg_has_at(self, body, main_packet, sizeof main_packet)) {
            ncg_take_packet(self, body + sizeof main_packet, at - body - sizeof main_packet, false);
        } else if (marker == APP1 && at > body + extension_head &&
                   ncg_has_at(self, body, extension, sizeof extension)) {
            bool continues = ncg_number_at(self, body + extension_head - 4, 4, false) > 0;
            ncg_take_packet(self, body + extension_head, at - body - extension_head, continues);
        }
    }
}

/* After the keyword: whether it is compressed and how, two names, and the text. */
static void read_png_text(ncg_metadata_reader *self, uint64_t at, size_t size)
{
    const uint8_t *chunk = ncg_bytes_at(self, at, size);
    size_t text = 2;
    for (int names = 0; chunk && names < 2 && text < size; text++) {
        names += chunk[text] == '\0';
    }
    if (!chunk || text >= size) {
        return;
    }
    ncg_buffer inflated = {0};
    uLongf length = NCG_MIN(1000 * size, NCG_MAX_XMP_BYTES);
    if (!chunk[0]) {
        ncg_add_packet(&self->found->xmp, chunk + text, size - text, false);
    } else if (ncg_buffer_reserve(&inflated, length) &&
               uncompress(inflated.data, &length, chunk + text, size - text) == Z_OK) {
        ncg_add_packet(&self->found->xmp, inflated.data, length, false);
    }
    ncg_buffer_release(&inflated);
}

/* Chunks of (length, type, data, checksum). Metadata may follow any number of chunks of pixels. */
static void read_png(ncg_metadata_reader *self)
{
    static const char keyword[] = "XML:com.adobe.xmp";
    for (uint64_t at = 8, size; ncg_bytes_at(self, at, 12) && !NCG_HAS_AT(self, at + 4, "IEND");
         at += 12 + size) {
        size = ncg_number_at(self, at, 4, false);
        if (NCG_HAS_AT(self, at + 4, "eXIf") && !self->exif_orientation) {
            ncg_read_exif(self, at + 8);
        } else if (NCG_HAS_AT(self, at + 4, "iTXt") && size > sizeof keyword &&
                   ncg_has_at(self, at + 8, keyword, sizeof keyword)) {
            read_png_text(self, at + 8 + sizeof keyword, size - sizeof keyword);
        }
    }
}

/* Chunks of (type, length, data), each padded to an even length. */
static void read_webp(ncg_metadata_reader *self)
{
    uint64_t at = 12;
    for (int i = 0; i < NCG_MAX_PARTS && ncg_bytes_at(self, at, 8); i++) {
        uint64_t size = ncg_number_at(self, at + 4, 4, true);
        if (NCG_HAS_AT(self, at, "EXIF")) {
            ncg_read_exif(self, at + 8);
        } else if (NCG_HAS_AT(self, at, "XMP ")) {
            ncg_take_packet(self, at + 8, size, false);
        }
        at += 8 + size + size % 2;
    }
}

/* The other kinds of camera raw hold EXIF near their beginning, in a preview or in a box. */
static void search_head(ncg_metadata_reader *self)
{
    ncg_bytes_at(self, 0, HEAD_BYTES);
    const uint8_t *head = self->window.data;
    size_t size = self->window_at == 0 ? self->window.size : 0;
    const uint8_t *exif = size ? memmem(head, size, "Exif\0", 6) : NULL;
    const uint8_t *canon = size ? memmem(head, size, "CMT2", 4) : NULL;
    if (exif || canon) {
        ncg_read_exif(self, (uint64_t)((canon ? canon + 4 : exif) - head));
    }
}

/* Returns whether the metadata tells how the decoder turns the picture. */
static bool read_any(ncg_metadata_reader *self)
{
    if (NCG_HAS_AT(self, 0, "\xff\xd8")) {
        read_jpeg(self);
    } else if (NCG_HAS_AT(self, 0, "\x89PNG")) {
        read_png(self);
    } else if (NCG_HAS_AT(self, 0, "RIFF")) {
        read_webp(self);
    } else if ((NCG_HAS_AT(self, 0, "II") && !NCG_HAS_AT(self, 2, "+")) ||
               (NCG_HAS_AT(self, 0, "MM") && !NCG_HAS_AT(self, 3, "+"))) {
        ncg_read_exif(self, 0);
        return NCG_HAS_AT(self, 2, "*") || NCG_HAS_AT(self, 3, "*");
    } else if (NCG_HAS_AT(self, 4, "ftyp") && !NCG_HAS_AT(self, 8, "crx ")) {
        ncg_read_heif(self);
    } else if (NCG_HAS_AT(self, 4, "JXL ")) {
        ncg_read_jxl(self);
        return false;
    } else {
        search_head(self);
        return false;
    }
    return true;
}

void ncg_read_embedded(const char *photo, ncg_embedded *embedded)
{
    *embedded = (ncg_embedded){0};
    ncg_metadata_reader self = {ncg_open_regular(photo), .found = embedded};
    if (self.descriptor < 0) {
        return;
    }
    if (read_any(&self)) {
        int in_xmp = ncg_xmp_orientation(embedded->xmp.data, embedded->xmp.size);
        embedded->orientation = self.exif_orientation ? self.exif_orientation : NCG_MAX(in_xmp, 1);
    }
    ncg_buffer_release(&self.window);
    close(self.descriptor);
}

static int reduce_to_least(const void *user, int width, int height)
{
    (void)user;
    return NCG_MIN(width, height);
}

neocog_status ncg_find_orientation(const char *photo, ncg_embedded *embedded, ncg_error *error)
{
    if (embedded->orientation) {
        return NEOCOG_OK;
    }
    ncg_loader loader = {.reduction = reduce_to_least};
    neocog_status status = ncg_load(&loader, &(ncg_source){photo, .listed = true}, error);
    embedded->orientation = status == NEOCOG_OK ? NCG_MAX(loader.sink.orientation, 1) : 0;
    ncg_loader_release(&loader);
    return status == NEOCOG_OK ? status : ncg_fail(error, status, "%s: %s", photo, error->text);
}

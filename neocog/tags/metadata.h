/* What the readers of each format's metadata share: bytes from anywhere in a file, and EXIF. */
#ifndef NCG_TAGS_METADATA_H
#define NCG_TAGS_METADATA_H

#include "neocog/tags/embedded.h"

/* No more segments, boxes or entries of a file are looked at. */
enum { NCG_MAX_PARTS = 4096 };

typedef struct {
    int descriptor;
    ncg_buffer window; /* the bytes last read */
    uint64_t window_at;
    ncg_embedded *found;
    int exif_orientation;
} ncg_metadata_reader;

/* Good until the next call; NULL past the end of the file. */
const uint8_t *ncg_bytes_at(ncg_metadata_reader *self, uint64_t at, size_t count);
bool ncg_has_at(ncg_metadata_reader *self, uint64_t at, const char *text, size_t length);
#define NCG_HAS_AT(self, at, literal) ncg_has_at((self), (at), (literal), sizeof(literal) - 1)
/* Of up to four bytes; 0 past the end of the file. */
uint64_t ncg_number_at(ncg_metadata_reader *self, uint64_t at, int length, bool little_endian);

/* These add an XMP packet, or one more part of the last, from memory or from the file. */
void ncg_add_packet(ncg_buffer *xmp, const uint8_t *text, size_t size, bool continues);
void ncg_take_packet(ncg_metadata_reader *self, uint64_t at, uint64_t size, bool continues);

/* An EXIF block or a TIFF file, whose structure is the same. */
void ncg_read_exif(ncg_metadata_reader *self, uint64_t base);

/* Whole files that are made of boxes. The first reads AVIF too. */
void ncg_read_heif(ncg_metadata_reader *self);
void ncg_read_jxl(ncg_metadata_reader *self);

#endif

/* EXIF is a TIFF file without pixels: a byte order, the number 42, and the offset of a directory,
 * which is a count and entries of (tag, type, count, value). */
#include "neocog/picture/exif.h"

#include <string.h>

#include "neocog/picture/bytes.h"

enum { ORIENTATION_TAG = 0x112, LONG_TYPE = 4, ENTRY_BYTES = 12 };

int ncg_exif_orientation(const uint8_t *bytes, size_t size)
{
    if (size >= 6 && memcmp(bytes, "Exif", 5) == 0) {
        bytes += 6;
        size -= 6;
    }
    if (size < 8 || (memcmp(bytes, "II*\0", 4) != 0 && memcmp(bytes, "MM\0*", 4) != 0)) {
        return 0;
    }
    uint32_t (*number)(const uint8_t *, int) = bytes[0] == 'I' ? ncg_little_endian : ncg_big_endian;
    size_t directory = number(bytes + 4, 4);
    if (directory > size - 2) {
        return 0;
    }
    size_t entries = number(bytes + directory, 2);
    for (size_t i = 0; i < entries && i < (size - directory - 2) / ENTRY_BYTES; i++) {
        const uint8_t *entry = bytes + directory + 2 + i * ENTRY_BYTES;
        if (number(entry, 2) == ORIENTATION_TAG) {
            uint32_t value = number(entry + 8, number(entry + 2, 2) == LONG_TYPE ? 4 : 2);
            return value <= 8 ? (int)value : 0;
        }
    }
    return 0;
}

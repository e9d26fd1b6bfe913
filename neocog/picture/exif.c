/* A TIFF file begins with a byte order, the number 42, and the offset of a directory. That is a
 * count, entries of (tag, type, count, value), and the offset of the next directory. */
#include "neocog/picture/exif.h"

#include <string.h>

#include "neocog/picture/bytes.h"

enum { COMPRESSION_TAG = 259, PHOTOMETRIC_TAG = 262, ORIENTATION_TAG = 274, CHILDREN_TAG = 330 };
enum { LONG_TYPE = 4, ENTRY_BYTES = 12, MAX_DIRECTORIES = 8 };

typedef struct {
    const uint8_t *bytes;
    size_t size;
} tiff_file;

/* 0 past the end of the file. */
static size_t number_at(tiff_file file, size_t at, int length)
{
    if (at > file.size || file.size - at < (size_t)length) {
        return 0;
    }
    return (file.bytes[0] == 'I' ? ncg_little_endian : ncg_big_endian)(file.bytes + at, length);
}

/* This and the next give an offset, or 0 for none. */
static size_t first_directory(tiff_file file)
{
    bool is_tiff = file.size >= 8 &&
                   (memcmp(file.bytes, "II*\0", 4) == 0 || memcmp(file.bytes, "MM\0*", 4) == 0);
    return is_tiff ? number_at(file, 4, 4) : 0;
}

static size_t find_entry(tiff_file file, size_t directory, size_t tag)
{
    size_t count = directory ? number_at(file, directory, 2) : 0;
    for (size_t at = directory + 2; count > 0 && at + ENTRY_BYTES <= file.size; count--) {
        if (number_at(file, at, 2) == tag) {
            return at;
        }
        at += ENTRY_BYTES;
    }
    return 0;
}

/* Of a tag that holds one number; 0 if it is missing. */
static size_t value_of(tiff_file file, size_t directory, size_t tag)
{
    size_t entry = find_entry(file, directory, tag);
    return entry ? number_at(file, entry + 8, number_at(file, entry + 2, 2) == LONG_TYPE ? 4 : 2)
                 : 0;
}

int ncg_exif_orientation(const uint8_t *bytes, size_t size)
{
    size_t skipped = size >= 6 && memcmp(bytes, "Exif", 5) == 0 ? 6 : 0;
    tiff_file file = {skipped ? bytes + skipped : bytes, size - skipped};
    size_t value = value_of(file, first_directory(file), ORIENTATION_TAG);
    return value <= 8 ? (int)value : 0;
}

/* The property is written either as tiff:Orientation="6" or as <tiff:Orientation>6</...>. */
int ncg_xmp_orientation(const uint8_t *bytes, size_t size)
{
    static const char name[] = "tiff:Orientation";
    const uint8_t *found = size > 0 ? memmem(bytes, size, name, strlen(name)) : NULL;
    if (!found) {
        return 0;
    }
    size_t at = (size_t)(found - bytes) + strlen(name);
    /* An element may declare its namespace before its value. */
    const uint8_t *tag_end =
        found > bytes && found[-1] == '<' ? memchr(bytes + at, '>', size - at) : NULL;
    at = tag_end ? (size_t)(tag_end - bytes) + 1 : at;
    while (at < size && bytes[at] && strchr("=\"' \t\r\n", bytes[at])) {
        at++;
    }
    bool one_digit = at + 1 < size && (bytes[at + 1] < '0' || bytes[at + 1] > '9');
    return one_digit && bytes[at] >= '1' && bytes[at] <= '8' ? bytes[at] - '0' : 0;
}

static bool holds_sensor_data(tiff_file file, size_t directory)
{
    enum { MOSAIC = 32803, LINEAR_RAW = 34892 };
    enum { SONY = 32767, SAMSUNG = 32770, NIKON = 34713, KODAK = 65000, PENTAX = 65535 };
    size_t colours = value_of(file, directory, PHOTOMETRIC_TAG);
    size_t packing = value_of(file, directory, COMPRESSION_TAG);
    return colours == MOSAIC || colours == LINEAR_RAW || packing == SONY || packing == SAMSUNG ||
           packing == NIKON || packing == KODAK || packing == PENTAX;
}

static bool child_holds_sensor_data(tiff_file file, size_t directory)
{
    size_t entry = find_entry(file, directory, CHILDREN_TAG);
    size_t count = entry ? number_at(file, entry + 4, 4) : 0;
    size_t offsets = count > 1 ? number_at(file, entry + 8, 4) : entry + 8;
    for (size_t i = 0; i < count && i < MAX_DIRECTORIES; i++) {
        if (holds_sensor_data(file, number_at(file, offsets + 4 * i, 4))) {
            return true;
        }
    }
    return false;
}

bool ncg_tiff_is_raw(const uint8_t *bytes, size_t size)
{
    tiff_file file = {bytes, size};
    size_t directory = first_directory(file);
    for (int i = 0; directory && i < MAX_DIRECTORIES; i++) {
        if (holds_sensor_data(file, directory) || child_holds_sensor_data(file, directory)) {
            return true;
        }
        directory = number_at(file, directory + 2 + ENTRY_BYTES * number_at(file, directory, 2), 4);
    }
    return false;
}

/* The metadata of HEIC, AVIF and JPEG XL. */
#include "neocog/tags/metadata.h"

/* The contents of a box of (length, type, contents), which may be more boxes. */
typedef struct {
    uint64_t at, end;
} box;

static const box WHOLE_FILE = {0, INT64_MAX / 2};

/* Big-endian, and of up to eight bytes. It moves past the number. */
static uint64_t next_number(ncg_metadata_reader *self, uint64_t *at, int length)
{
    uint64_t value = 0;
    for (; length > 0; length--) {
        value = value << 8 | ncg_number_at(self, (*at)++, 1, false);
    }
    return value;
}

/* The first of that type in `parent`; all zeros if there is none. */
static box find_box(ncg_metadata_reader *self, box parent, const char *type)
{
    for (int i = 0; i < NCG_MAX_PARTS && parent.at + 8 <= parent.end; i++) {
        uint64_t at = parent.at + 8;
        uint64_t size = ncg_number_at(self, parent.at, 4, false);
        size = size == 1 ? next_number(self, &at, 8) : size;
        if (size < 8 || size > parent.end - parent.at) {
            break;
        }
        if (ncg_has_at(self, parent.at + 4, type, 4)) {
            return (box){at, parent.at + size};
        }
        parent.at += size;
    }
    return (box){0};
}

/* Where an item's first extent lies, by the table of locations. */
static box find_item(ncg_metadata_reader *self, box meta, uint64_t wanted)
{
    box table = find_box(self, meta, "iloc");
    uint64_t at = table.at;
    uint64_t version = next_number(self, &at, 4) >> 24;
    int sizes = (int)next_number(self, &at, 2);
    int id_bytes = version < 2 ? 2 : 4;
    uint64_t items = next_number(self, &at, id_bytes);
    for (items = NCG_MIN(items, NCG_MAX_PARTS); items > 0 && at < table.end; items--) {
        uint64_t id = next_number(self, &at, id_bytes);
        bool in_meta = version > 0 && next_number(self, &at, 2) % 16 == 1;
        at += 2;
        uint64_t base = next_number(self, &at, sizes >> 4 & 15);
        uint64_t extents = next_number(self, &at, 2);
        int index_bytes = version > 0 ? sizes & 15 : 0;
        if (id == wanted && extents > 0) {
            at += (uint64_t)index_bytes;
            base += next_number(self, &at, sizes >> 12);
            base += in_meta ? find_box(self, meta, "idat").at : 0;
            return (box){base, base + next_number(self, &at, sizes >> 8 & 15)};
        }
        at += extents * (uint64_t)(index_bytes + (sizes >> 12) + (sizes >> 8 & 15));
    }
    return (box){0};
}

/* In boxes and items, EXIF begins with the offset of its header. */
static void read_boxed_exif(ncg_metadata_reader *self, box exif)
{
    if (exif.at) {
        ncg_read_exif(self, exif.at + 4 + ncg_number_at(self, exif.at, 4, false));
    }
}

static void read_items(ncg_metadata_reader *self, box meta)
{
    enum { MAX_METADATA_ITEMS = 16 };
    box list = find_box(self, meta, "iinf");
    list.at += ncg_number_at(self, list.at, 1, false) == 0 ? 6 : 8;
    for (int i = 0, taken = 0; i < NCG_MAX_PARTS && taken < MAX_METADATA_ITEMS; i++) {
        box entry = find_box(self, list, "infe");
        if (!entry.at) {
            break;
        }
        list.at = entry.end;
        int id_bytes = next_number(self, &entry.at, 4) >> 24 < 3 ? 2 : 4;
        uint64_t id = next_number(self, &entry.at, id_bytes);
        if (NCG_HAS_AT(self, entry.at + 2, "Exif")) {
            read_boxed_exif(self, find_item(self, meta, id));
            taken++;
        } else if (NCG_HAS_AT(self, entry.at + 2, "mime")) {
            box item = find_item(self, meta, id);
            ncg_take_packet(self, item.at, item.end - item.at, false);
            taken++;
        }
    }
}

/* Properties turn the picture, anticlockwise and then in a mirror; EXIF only repeats them. */
void ncg_read_heif(ncg_metadata_reader *self)
{
    static const int orientations[3][4] = {{1, 8, 3, 6}, {4, 5, 2, 7}, {2, 7, 4, 5}};
    box meta = find_box(self, WHOLE_FILE, "meta");
    meta.at += 4;
    read_items(self, meta);
    box properties = find_box(self, find_box(self, meta, "iprp"), "ipco");
    box turn = find_box(self, properties, "irot");
    box mirror = find_box(self, properties, "imir");
    if (turn.at || mirror.at || self->exif_orientation) {
        uint64_t row = mirror.at ? 1 + ncg_number_at(self, mirror.at, 1, false) % 2 : 0;
        self->exif_orientation =
            orientations[row][turn.at ? ncg_number_at(self, turn.at, 1, false) % 4 : 0];
    }
}

void ncg_read_jxl(ncg_metadata_reader *self)
{
    box xmp = find_box(self, WHOLE_FILE, "xml ");
    ncg_take_packet(self, xmp.at, xmp.end - xmp.at, false);
    read_boxed_exif(self, find_box(self, WHOLE_FILE, "Exif"));
}

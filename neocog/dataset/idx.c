#include "neocog/dataset/idx.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"
#include "neocog/picture/picture.h"

enum { UNSIGNED_BYTES = 8, MAX_DIMENSIONS = 4, MAX_ITEMS = 1 << 20, MAX_BYTES = 1 << 30 };
enum { PIECE = 1 << 16 };

typedef struct {
    int dimensions;
    size_t sizes[MAX_DIMENSIONS], bytes;
    const uint8_t *values;
} array;

/* zlib reads a file that is not compressed as it stands. */
static gzFile open_stream(const char *path)
{
    int descriptor = ncg_open_regular(path);
    gzFile file = descriptor < 0 ? NULL : gzdopen(descriptor, "rb");
    if (!file && descriptor >= 0) {
        close(descriptor);
        errno = ENOMEM;
    }
    return file;
}

static bool is_magic(const uint8_t magic[4])
{
    return magic[0] == 0 && magic[1] == 0 && magic[2] >= UNSIGNED_BYTES && magic[2] <= 14 &&
           magic[3] >= 1 && magic[3] <= MAX_DIMENSIONS;
}

static const char *name_in(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

bool ncg_is_idx_file(const char *path)
{
    if (ends_with(path, "-ubyte") || ends_with(path, "-ubyte.gz")) {
        return true;
    }
    gzFile file = open_stream(path);
    uint8_t magic[4];
    bool found = file && gzread(file, magic, sizeof magic) == sizeof magic && is_magic(magic);
    gzclose(file);
    return found;
}

static neocog_status fail_damaged(const char *path, const char *cause, ncg_error *error)
{
    return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                    "%s: this IDX file is damaged: %s; copy or download it again", path, cause);
}

/* Why zlib gave fewer bytes than were asked for. */
static neocog_status fail_short(gzFile file, const char *path, ncg_error *error)
{
    int code;
    gzerror(file, &code);
    return code == Z_ERRNO       ? ncg_fail_system(error, path, "read it", errno)
           : code == Z_MEM_ERROR ? ncg_fail_memory(error)
           : code == Z_DATA_ERROR
               ? fail_damaged(path, "its compressed data fail their check", error)
               : fail_damaged(path, "it is cut short", error);
}

static neocog_status read_header(gzFile file, const char *path, array *read, ncg_error *error)
{
    uint8_t word[4];
    if (gzread(file, word, sizeof word) != sizeof word) {
        return fail_short(file, path, error);
    }
    if (!is_magic(word)) {
        return fail_damaged(path, "it does not begin as one does", error);
    }
    if (word[2] != UNSIGNED_BYTES) {
        return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED,
                        "%s: this IDX file holds numbers of type 0x%02X; save them as unsigned "
                        "bytes, type 0x08",
                        path, word[2]);
    }
    *read = (array){.dimensions = word[3], .bytes = 1};
    for (int i = 0; i < read->dimensions; i++) {
        if (gzread(file, word, sizeof word) != sizeof word) {
            return fail_short(file, path, error);
        }
        size_t size = read->sizes[i] =
            (size_t)word[0] << 24 | word[1] << 16 | word[2] << 8 | word[3];
        if (size == 0) {
            return fail_damaged(path, "one of its sizes is 0", error);
        }
        if (size > (i == 0 ? MAX_ITEMS : NCG_MAX_PICTURE_SIDE) || size > MAX_BYTES / read->bytes) {
            return ncg_fail(error, NEOCOG_ERROR_LIMIT,
                            "%s: its header claims more than the limits of %d pictures, %d pixels "
                            "a side and 1 GiB; if it is not damaged, split it",
                            path, MAX_ITEMS, NCG_MAX_PICTURE_SIDE);
        }
        read->bytes *= size;
    }
    return NEOCOG_OK;
}

/* The buffer grows with what the file holds, whatever its header claims. Reading past the last
 * value makes zlib test the checksum. */
static neocog_status read_values(gzFile file, const char *path, size_t bytes, ncg_buffer *values,
                                 ncg_error *error)
{
    for (int count = PIECE; count == PIECE && values->size <= bytes;) {
        uint8_t *room = ncg_buffer_reserve(values, PIECE);
        if (!room) {
            return ncg_memory_was_for(error, ncg_fail_memory(error), "reading %s", path);
        }
        count = gzread(file, room, PIECE);
        values->size += (size_t)NCG_MAX(count, 0);
    }
    int code;
    gzerror(file, &code);
    if (code != Z_OK || values->size < bytes) {
        return fail_short(file, path, error);
    }
    return values->size > bytes ? fail_damaged(path, "it holds more than its header says", error)
                                : NEOCOG_OK;
}

static neocog_status read_array(const char *path, ncg_arena *arena, array *read, ncg_error *error)
{
    gzFile file = open_stream(path);
    if (!file) {
        return ncg_fail_system(error, path, "open it", errno);
    }
    ncg_buffer values = {0};
    neocog_status status = read_header(file, path, read, error);
    if (status == NEOCOG_OK) {
        status = read_values(file, path, read->bytes, &values, error);
    }
    gzclose(file);
    if (status == NEOCOG_OK) {
        read->values = ncg_arena_copy(arena, values.data, values.size, 1);
        status = read->values ? NEOCOG_OK : ncg_fail_memory(error);
    }
    ncg_buffer_release(&values);
    return status;
}

/* Each word is as long as the one that it replaces. */
static bool replace_word(char *name, const char *word, const char *other)
{
    char *at = strstr(name, word);
    for (size_t i = 0; at && other[i]; i++) {
        at[i] = other[i];
    }
    return at != NULL;
}

/* The other file of a pair has "labels" and "idx1" in its name for "images" and "idx3", and either
 * may be gzipped. False if there is none. */
static bool find_partner(const char *path, bool of_labels, char partner[PATH_MAX])
{
    snprintf(partner, PATH_MAX - strlen(".gz"), "%s", path);
    char *name = partner + (name_in(partner) - partner);
    bool renamed =
        of_labels ? replace_word(name, "labels", "images") : replace_word(name, "images", "labels");
    renamed |= of_labels ? replace_word(name, "idx1", "idx3")
                         : replace_word(name, "idx3", "idx1") || replace_word(name, "idx4", "idx1");
    if (renamed && access(partner, F_OK) != 0) {
        size_t length = strlen(partner);
        if (ends_with(partner, ".gz")) {
            partner[length - strlen(".gz")] = '\0';
        } else {
            memcpy(partner + length, ".gz", sizeof ".gz");
        }
    }
    return renamed && access(partner, F_OK) == 0;
}

static neocog_status list_images(ncg_idx *idx, const array *pictures, ncg_arena *arena,
                                 ncg_error *error)
{
    size_t channels = pictures->dimensions == 4 ? pictures->sizes[3] : 1;
    if (pictures->dimensions < 3 || (channels != 1 && channels != 3)) {
        return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                        "%s: this IDX file does not hold pictures; save them as count × rows × "
                        "columns, and × 3 if they are in colour",
                        idx->path);
    }
    size_t count = pictures->sizes[0];
    idx->images = NCG_TAKE(arena, neocog_image, count);
    if (!idx->images) {
        return ncg_fail_memory(error);
    }
    for (size_t i = 0; i < count; i++) {
        idx->images[i] = (neocog_image){.size = sizeof(neocog_image),
                                        .pixels = pictures->values + i * (pictures->bytes / count),
                                        .width = (int)pictures->sizes[2],
                                        .height = (int)pictures->sizes[1],
                                        .format = channels == 1 ? NEOCOG_GREY : NEOCOG_RGB};
    }
    idx->count = count;
    return NEOCOG_OK;
}

neocog_status ncg_idx_open(ncg_idx *idx, const char *path, const ncg_labelling *labelling,
                           ncg_arena *arena, ncg_error *error)
{
    array given = {0};
    array other = {0};
    char partner[PATH_MAX];
    NCG_TRY(read_array(path, arena, &given, error));
    bool of_labels = given.dimensions == 1;
    bool paired = (of_labels || !labelling->unused) && find_partner(path, of_labels, partner);
    if (paired) {
        NCG_TRY(read_array(partner, arena, &other, error));
    } else if (of_labels || labelling->needed) {
        return ncg_fail(error, NEOCOG_ERROR_DATA,
                        "%s: the IDX file of its %s is missing; put the two side by side, named "
                        "like train-images-idx3-ubyte and train-labels-idx1-ubyte",
                        path, of_labels ? "pictures" : "labels");
    }
    const array *pictures = of_labels ? &other : &given;
    const array *labels = of_labels ? &given : &other;
    const char *pictures_path = of_labels ? partner : path;
    if (paired && (labels->dimensions != 1 || labels->sizes[0] != pictures->sizes[0])) {
        return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                        "%s: it does not hold one label for each of the %zu pictures of %s; check "
                        "that the two belong together",
                        of_labels ? path : partner, pictures->sizes[0], pictures_path);
    }
    *idx = (ncg_idx){.labels = labels->values, .path = ncg_arena_string(arena, pictures_path)};
    return idx->path ? list_images(idx, pictures, arena, error) : ncg_fail_memory(error);
}

bool ncg_names_idx_picture(const char *path, char file[PATH_MAX], size_t *index)
{
    const char *mark = strrchr(path, '#');
    if (!mark || !mark[1] || mark[1 + strspn(mark + 1, "0123456789")] || mark - path >= PATH_MAX) {
        return false;
    }
    snprintf(file, PATH_MAX, "%.*s", (int)(mark - path), path);
    *index = strtoul(mark + 1, NULL, 10);
    return ncg_is_idx_file(file);
}

neocog_status ncg_idx_keep_one(ncg_idx *idx, size_t index, ncg_error *error)
{
    size_t count = idx->count;
    if (index >= count) {
        idx->count = 0;
        return ncg_fail(error, NEOCOG_ERROR_DATA,
                        "%s: it has no picture #%zu; give one from #0 to #%zu", idx->path, index,
                        count - 1);
    }
    idx->given = index;
    idx->count = index + 1;
    return NEOCOG_OK;
}

bool ncg_idx_next(ncg_idx *idx, ncg_entry *entry)
{
    if (idx->given == idx->count) {
        return false;
    }
    size_t index = idx->given++;
    snprintf(idx->name, sizeof idx->name, "%s#%zu", idx->path, index);
    *entry = (ncg_entry){.path = idx->name, .image = &idx->images[index]};
    if (idx->labels) {
        snprintf(idx->label, sizeof idx->label, "%d", idx->labels[index]);
        entry->label = idx->label;
    }
    return true;
}

static int is_named_as_pictures(const struct dirent *entry)
{
    return strstr(entry->d_name, "idx3") != NULL;
}

neocog_status ncg_find_idx_in(const char *folder, char path[PATH_MAX], ncg_error *error)
{
    path[0] = '\0';
    struct dirent **names;
    int count = scandir(folder, &names, is_named_as_pictures, alphasort);
    if (count < 0) {
        return NEOCOG_OK;
    }
    neocog_status status = NEOCOG_OK;
    if (count > 1) {
        status = ncg_fail(error, NEOCOG_ERROR_DATA,
                          "%s: this folder holds several IDX files of pictures; name the one that "
                          "you mean, such as %s",
                          folder, names[count - 1]->d_name);
    } else if (count == 1) {
        status = ncg_join_path(path, folder, names[0]->d_name, error);
    }
    for (int i = 0; i < count; i++) {
        free(names[i]);
    }
    free((void *)names);
    return status;
}

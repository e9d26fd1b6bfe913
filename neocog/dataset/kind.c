#include "neocog/dataset/kind.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/file.h"
#include "neocog/picture/formats.h"

static bool is_among(const char *word, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(word, words[i]) == 0) {
            return true;
        }
    }
    return false;
}

bool ncg_named_as_picture(const char *path)
{
    /* With some that cannot be decoded: a photo should fail aloud rather than go missing. */
    static const char *const extensions[] = {
        "jpg", "png", "pgm",  "jpeg", "jpe",  "jfif", "ppm", "pnm",   "pbm",  "bmp",   "dib",
        "gif", "tif", "tiff", "webp", "heic", "heif", "hif", "heics", "avif", "avifs", "jxl",
        "jp2", "dng", "cr2",  "cr3",  "crw",  "nef",  "nrw", "arw",   "sr2",  "srf",   "orf",
        "rw2", "rwl", "raf",  "pef",  "srw",  "mrw",  "erf", "3fr",   "iiq",  "x3f"};
    const char *dot = strrchr(path, '.');
    return dot && is_among(dot + 1, extensions, NCG_COUNT(extensions));
}

/* UTF-16 has zero bytes, but no zero character. */
static bool is_text(const uint8_t *head, size_t size)
{
    for (size_t i = 0; i + 1 < size; i += 2) {
        if (head[i] == 0 && head[i + 1] == 0) {
            return false;
        }
    }
    return size > 0;
}

ncg_file_kind ncg_kind_of_file(const char *path)
{
    int descriptor = ncg_open_regular(path);
    if (descriptor < 0) {
        return NCG_FILE_UNREADABLE;
    }
    uint8_t head[128] = {0};
    ssize_t size = read(descriptor, head, sizeof head - 1);
    int code = errno;
    close(descriptor);
    if (size < 0) {
        errno = code;
        return NCG_FILE_UNREADABLE;
    }
    if (ncg_find_format(head, (size_t)size)) {
        return NCG_FILE_PICTURE;
    }
    return is_text(head, (size_t)size) ? NCG_FILE_TEXT : NCG_FILE_OTHER;
}

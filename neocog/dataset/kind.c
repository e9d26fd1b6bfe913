#include "neocog/dataset/kind.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "neocog/base/memory.h"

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
    static const char *const extensions[] = {"jpg",  "png",  "pgm",  "jpeg", "jpe",  "jfif", "ppm",
                                             "pnm",  "pbm",  "bmp",  "dib",  "gif",  "tif",  "tiff",
                                             "webp", "heic", "heif", "hif",  "avif", "jxl",  "jp2"};
    const char *dot = strrchr(path, '.');
    return dot && is_among(dot + 1, extensions, NCG_COUNT(extensions));
}

bool ncg_named_as_clutter(const char *name)
{
    static const char *const names[] = {"Thumbs.db",    "__MACOSX",   "@eaDir",
                                        "$RECYCLE.BIN", "lost+found", "System Volume Information"};
    return name[0] == '.' || is_among(name, names, NCG_COUNT(names));
}

static bool has(const uint8_t *head, size_t size, size_t at, const char *magic, size_t length)
{
    return size >= at + length && memcmp(head + at, magic, length) == 0;
}

static bool is_picture(const uint8_t *head, size_t size)
{
    static const char *const brands[] = {"heic", "heix", "hevc", "mif1", "msf1", "avif"};
    for (size_t i = 0; i < NCG_COUNT(brands); i++) {
        if (has(head, size, 4, "ftyp", 4) && has(head, size, 8, brands[i], 4)) {
            return true;
        }
    }
    /* Text may begin with "P1" or "BM" too, so these look further. */
    if (size > 3 && head[0] == 'P' && head[1] >= '1' && head[1] <= '6') {
        size_t spaces = strspn((const char *)head + 2, " \t\r\n");
        uint8_t next = head[2 + spaces];
        return next == '#' || (spaces > 0 && next >= '0' && next <= '9');
    }
    return (has(head, size, 0, "BM", 2) && has(head, size, 15, "\0\0\0", 3)) ||
           has(head, size, 0, "\xff\xd8\xff", 3) || has(head, size, 0, "\x89PNG", 4) ||
           has(head, size, 0, "GIF87a", 6) || has(head, size, 0, "GIF89a", 6) ||
           has(head, size, 0, "II*\0", 4) || has(head, size, 0, "MM\0*", 4) ||
           has(head, size, 0, "II+\0", 4) || has(head, size, 0, "MM\0+", 4) ||
           (has(head, size, 0, "RIFF", 4) && has(head, size, 8, "WEBP", 4));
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
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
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
    if (is_picture(head, (size_t)size)) {
        return NCG_FILE_PICTURE;
    }
    return is_text(head, (size_t)size) ? NCG_FILE_TEXT : NCG_FILE_OTHER;
}

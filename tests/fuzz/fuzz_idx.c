/* The input is a byte of length, so many bytes for the file of labels, and the file of pictures. */
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "neocog/dataset/idx.h"
#include "tests/fuzz/fuzz.h"

static void read_pair(const char *path)
{
    ncg_labelling labelling = {.needed = true};
    ncg_idx idx = {0};
    ncg_arena arena = {0};
    ncg_error error;
    if (ncg_idx_open(&idx, path, &labelling, &arena, &error) == NEOCOG_OK) {
        REQUIRE(idx.count > 0 && ncg_is_idx_file(path));
        for (ncg_entry entry; ncg_idx_next(&idx, &entry);) {
            const neocog_image *image = entry.image;
            size_t bytes = (size_t)image->width * image->height;
            bytes *= image->format == NEOCOG_RGB ? 3 : 1;
            REQUIRE(bytes > 0 && entry.label[0]);
            volatile uint8_t last = image->pixels[bytes - 1]; /* for the sanitizer to judge */
            (void)last;
        }
    } else {
        REQUIRE(idx.count == 0 && strstr(error.text, "neocog-idx-"));
    }
    ncg_arena_release(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size == 0) {
        return 0;
    }
    size_t length = NCG_MIN(bytes[0], size - 1);
    char folder[] = "/tmp/neocog-idx-XXXXXX";
    char labels[PATH_MAX];
    char images[PATH_MAX];
    ncg_error error;
    REQUIRE(mkdtemp(folder));
    snprintf(labels, sizeof labels, "%s/labels", folder);
    snprintf(images, sizeof images, "%s/images", folder);
    REQUIRE(ncg_write_file(labels, bytes + 1, length, &error) == NEOCOG_OK);
    REQUIRE(ncg_write_file(images, bytes + 1 + length, size - 1 - length, &error) == NEOCOG_OK);
    read_pair(images);
    read_pair(labels);
    REQUIRE(unlink(labels) == 0 && unlink(images) == 0 && rmdir(folder) == 0);
    return 0;
}

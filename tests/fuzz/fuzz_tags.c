/* The readers of embedded metadata, of dates and of Picasa's file. XMP itself is Exempi's. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "neocog/tags/embedded.h"
#include "neocog/tags/picasa.h"
#include "neocog/tags/regions.h"
#include "tests/fuzz/fuzz.h"

static void check_face(void *user, const char *name, ncg_area area)
{
    neocog_box box = ncg_box_of_area(area, (ncg_geometry){{300, 200}, *(const int *)user});
    REQUIRE(*name && box.x >= 0 && box.y >= 0);
    REQUIRE(box.x + box.width <= 300 && box.y + box.height <= 200);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    int descriptor = memfd_create("photo", 0);
    REQUIRE(descriptor >= 0 && write(descriptor, bytes, size) == (ssize_t)size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    ncg_embedded embedded;
    ncg_read_embedded(path, &embedded);
    close(descriptor);
    REQUIRE(embedded.orientation >= 0 && embedded.orientation <= 8);
    REQUIRE(!embedded.taken[0] || strlen(embedded.taken) == NCG_DATE_BYTES - 1);
    REQUIRE(embedded.xmp.size == 0 || embedded.xmp.data[embedded.xmp.size - 1] == '\0');
    ncg_buffer_release(&embedded.xmp);

    ncg_take_date((const char *)bytes, size, embedded.taken);
    char *text = strndup(size > 0 ? (const char *)bytes : "", size);
    REQUIRE(text);
    ncg_read_picasa(text, "folder/a.jpg", check_face, &embedded.orientation);
    REQUIRE(abs(ncg_sidecar_is_for(text, "a.jpg")) <= 1);
    free(text);
    return 0;
}

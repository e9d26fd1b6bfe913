#include "neocog/picture/exif.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    int orientation = ncg_exif_orientation(bytes, size);
    REQUIRE(orientation >= 0 && orientation <= 8);
    orientation = ncg_xmp_orientation(bytes, size);
    REQUIRE(orientation >= 0 && orientation <= 8);
    REQUIRE(!ncg_tiff_is_raw(bytes, size) || size >= 8);
    return 0;
}

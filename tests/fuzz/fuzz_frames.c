/* A stream's frames must not depend on the pieces in which it arrives. */
#include "base/memory.h"
#include "neocog/scan/frames.h"
#include "tests/fuzz/fuzz.h"

/* A hash of where the frames begin and end. */
static uint64_t split_in_pieces(const uint8_t *bytes, size_t size, size_t piece)
{
    ncg_splitter splitter = {0};
    uint64_t hash = 0;
    for (size_t at = 0, arrived = 0;;) {
        size_t length;
        ncg_frame_kind kind = ncg_split_frame(&splitter, bytes + at, arrived - at, &length);
        if (kind == NCG_FRAME_INCOMPLETE) {
            if (arrived == size) {
                return hash;
            }
            arrived = NCG_MIN(arrived + piece, size);
            continue;
        }
        REQUIRE(length > 0 && length <= arrived - at);
        if (kind == NCG_FRAME_WHOLE) {
            hash = (hash * 1000003 + at) * 1000003 + length;
        }
        at += length;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size > 0) {
        REQUIRE(split_in_pieces(bytes, size, size) == split_in_pieces(bytes, size, 1 + size % 7));
    }
    return 0;
}

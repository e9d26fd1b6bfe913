#include "tests/fuzz/decoding.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_decoder(ncg_decode_bmp, bytes, size);
    return 0;
}

#include <string.h>

#include "base/text.h"
#include "tests/fuzz/models.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    ncg_buffer text = {0};
    ncg_add_as_utf8(&text, bytes, size);
    REQUIRE(!text.failed && ncg_is_utf8(text.data, text.size));
    ncg_network network;
    ncg_error error;
    if (ncg_network_compile(&network, (const char *)text.data, "file", &error) == NEOCOG_OK) {
        if (network.hierarchy.planned) {
            fuzz_plan(&network.plan);
        } else {
            fuzz_hierarchy(&network.hierarchy, 1 + (int)(size % 23));
        }
        ncg_network_release(&network);
    } else {
        REQUIRE(strncmp(error.text, "file:", 5) == 0 && error.text[5] >= '1' &&
                error.text[5] <= '9');
    }
    ncg_buffer_release(&text);
    return 0;
}

#include <string.h>

#include "neocog/base/text.h"
#include "neocog/dataset/list.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    FILE *file = size > 0 ? fmemopen((void *)bytes, size, "r") : fopen("/dev/null", "r");
    REQUIRE(file);
    ncg_list *list = ncg_list_new(file, "datasets/orl/fuzz.csv");
    REQUIRE(list);
    size_t entries = 0;
    for (ncg_entry entry; ncg_list_next(list, &entry); entries++) {
        REQUIRE(entries <= size);
        REQUIRE(entry.path && (entry.status == NEOCOG_OK) == (entry.error == NULL));
        REQUIRE(!entry.label ||
                (entry.label[0] && ncg_is_utf8((const uint8_t *)entry.label, strlen(entry.label))));
    }
    REQUIRE(entries > 0);
    ncg_list_free(list);
    return 0;
}

#include <string.h>

#include "base/text.h"
#include "neocog/dataset/list.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    FILE *file = size > 0 ? fmemopen((void *)bytes, size, "r") : fopen("/dev/null", "r");
    REQUIRE(file);
    /* The length picks the options, so that any list is still a seed. */
    ncg_labelling labelling = {
        .needed = size % 2 == 0, .each_face = size % 2 == 0, .column = size % 3 ? NULL : "name+2"};
    ncg_list *list = ncg_list_new(file, "datasets/orl/fuzz.csv", &labelling);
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
    ncg_buffer_release(&labelling.notices);
    return 0;
}

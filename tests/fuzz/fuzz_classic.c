/* A saved classic network of any kind, less its checksum. One that loads is applied. */
#include <string.h>

#include "base/checksum.h"
#include "neocog/classic/network.h"
#include "tests/fuzz/fuzz.h"

enum { ROWS = 12, MOST_COLUMNS = 64 };

static void apply(neocog_context *context, const neocog_classic *network)
{
    static float values[ROWS * MOST_COLUMNS];
    for (size_t i = 0; i < NCG_COUNT(values); i++) {
        values[i] = (float)(i % 7) / 7;
    }
    int columns = NCG_MIN(NCG_MAX(ncg_classic_input_count(network), 1), MOST_COLUMNS);
    neocog_table *table;
    neocog_table *answers;
    REQUIRE(neocog_table_of_floats(context, values, ROWS, columns, &table) == NEOCOG_OK);
    if (neocog_classic_apply(context, network, table, &answers) == NEOCOG_OK) {
        REQUIRE(neocog_table_rows(answers) == ROWS);
        for (int i = 0; i < neocog_table_columns(answers); i++) {
            const char *text = neocog_table_text(answers, ROWS - 1, i);
            REQUIRE(strlen(text ? text : neocog_table_heading(answers, i)) < SIZE_MAX / 2);
        }
    }
    neocog_table_free(answers);
    neocog_table_free(table);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    neocog_context *context = neocog_context_new();
    REQUIRE(context && neocog_set(context, "threads", "1") == NEOCOG_OK);
    ncg_buffer file = {0};
    ncg_buffer_add(&file, bytes, size);
    ncg_buffer_add(&file, &(uint32_t){ncg_crc32(0, bytes, size)}, sizeof(uint32_t));
    REQUIRE(!file.failed);
    neocog_classic *network;
    if (neocog_classic_from_bytes(context, file.data, file.size, &network) == NEOCOG_OK) {
        REQUIRE(neocog_classic_to_bytes(network, file.data, file.size) == file.size);
        REQUIRE(memcmp(file.data, bytes, size) == 0);
        apply(context, network);
    } else {
        REQUIRE(!network && neocog_error(context)[0]);
    }
    neocog_classic_free(network);
    ncg_buffer_release(&file);
    neocog_context_free(context);
    return 0;
}

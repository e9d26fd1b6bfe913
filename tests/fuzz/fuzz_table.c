#include <math.h>

#include "neocog/table/table.h"
#include "tests/fuzz/fuzz.h"

static void use(neocog_context *context, const neocog_table *table, const char *list)
{
    ncg_arena arena = {0};
    ncg_selection chosen;
    ncg_float_rows rows;
    if (ncg_table_select(context, table, list, NULL, &arena, &chosen) == NEOCOG_OK &&
        ncg_table_floats(context, table, &chosen, &arena, &rows) == NEOCOG_OK) {
        for (size_t i = 0; i < rows.rows * rows.columns; i++) {
            double cell =
                neocog_table_number(table, i / rows.columns, chosen.places[i % rows.columns]);
            REQUIRE(isfinite(rows.values[i]) && rows.values[i] == (float)cell);
        }
    }
    ncg_arena_release(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    neocog_context *context = neocog_context_new();
    REQUIRE(context && neocog_set(context, "threads", "1") == NEOCOG_OK);
    ncg_buffer contents = {0};
    ncg_buffer_add(&contents, bytes, size);
    /* The length picks the options, so that any table is still a seed. */
    neocog_table_options options = {.header = size % 3, .decimal = size % 5 ? '\0' : ','};
    neocog_table *table;
    if (ncg_table_parse(context, "file", &contents, &options, &table) == NEOCOG_OK) {
        REQUIRE(table->rows > 0 && table->rows <= size && table->columns > 0);
        use(context, table, NULL);
        use(context, table, "last,a,1-2");
    } else {
        REQUIRE(!table && neocog_error(context)[0]);
    }
    neocog_table_free(table);
    neocog_context_free(context);
    return 0;
}

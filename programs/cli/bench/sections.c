#include "programs/cli/bench/sections.h"

static const char *current_table;
static size_t current_row;

void cli_begin_section(const char *key, const char *title)
{
    cli_gap();
    cli_say("%s", title);
    current_table = key;
    current_row = 0;
    if (cli_format() != CLI_CSV) {
        cli_begin_table(key);
    }
}

void cli_put_section_row(const cli_field *fields, size_t count)
{
    if (cli_format() != CLI_CSV) {
        cli_put_row(fields, count);
        return;
    }
    current_row++;
    for (size_t i = 0; i < count; i++) {
        CLI_PUT_ROW({"table", cli_string(current_table)}, {"row", cli_count(current_row)},
                    {"column", cli_string(fields[i].key)}, {"value", fields[i].value});
    }
}

void cli_end_section(void)
{
    if (cli_format() != CLI_CSV) {
        cli_end_table();
    }
}

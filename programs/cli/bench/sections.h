/* Several titled tables in one output. CSV has one header for them all, so there each value has a
 * line of its own. */
#ifndef NCG_CLI_BENCH_SECTIONS_H
#define NCG_CLI_BENCH_SECTIONS_H

#include "programs/cli/output.h"

void cli_begin_section(const char *key, const char *title);
void cli_put_section_row(const cli_field *fields, size_t count);
void cli_end_section(void);

#define PUT_ROW(...) cli_put_section_row(CLI_FIELDS(__VA_ARGS__))

#endif

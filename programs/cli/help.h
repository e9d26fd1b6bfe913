#ifndef NCG_CLI_HELP_H
#define NCG_CLI_HELP_H

#include <stdio.h>

#include "programs/cli/command.h"

/* `commands` ends with NULL. */
void cli_print_overview(FILE *file, const cli_command *const *commands);
void cli_print_help(const cli_command *command);

#endif

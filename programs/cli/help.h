#ifndef NCG_CLI_HELP_H
#define NCG_CLI_HELP_H

#include <stdio.h>

#include "programs/cli/command.h"

void cli_print_overview(FILE *file, const cli_command *const *commands, size_t count);
void cli_print_help(const cli_command *command);

#endif

/* What the program says about itself, all of it from the commands' tables. */
#ifndef NCG_CLI_HELP_H
#define NCG_CLI_HELP_H

#include <stdio.h>

#include "programs/cli/command.h"

void cli_print_overview(FILE *file);
void cli_print_help(const cli_command *command);

/* What follows a command's name in its usage line, such as " DATA -o MODEL [OPTION...]". */
void cli_compose_usage(const cli_command *command, char *text, size_t size);

void cli_print_man_page(void);
void cli_print_bash_completion(void);
void cli_print_zsh_completion(void);

#endif

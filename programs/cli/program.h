#ifndef NCG_CLI_PROGRAM_H
#define NCG_CLI_PROGRAM_H

#include "programs/cli/command.h"

/* Prepares the process. Call it first, before any thread starts or any library is loaded. */
void cli_start(void);

/* Runs a command line and returns the exit code. `team` is NULL for a process that works alone. */
int cli_run(int count, char **arguments, const struct cli_team *team);

#endif

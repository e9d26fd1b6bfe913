/* Every command, grouped by job. The parser, the help, the man page and the completions all read
 * this one table. */
#ifndef NCG_CLI_JOBS_H
#define NCG_CLI_JOBS_H

#include "programs/cli/command.h"

enum { CLI_MAX_JOB_COMMANDS = 7 };

typedef struct {
    const char *title;
    const cli_command *commands[CLI_MAX_JOB_COMMANDS + 1]; /* ends with NULL */
} cli_job;

extern const cli_job cli_jobs[]; /* ends with {0} */

/* The commands that may follow `parent`, or with NULL those that come first; NULL past the end. */
const cli_command *cli_command_at(const cli_command *parent, int index);

/* Every command that runs, nested ones too, in the table's order; NULL past the end. */
const cli_command *cli_runnable_at(int index);

#endif

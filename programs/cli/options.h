/* Reading a command's arguments. */
#ifndef NCG_CLI_OPTIONS_H
#define NCG_CLI_OPTIONS_H

#include "programs/cli/command.h"

/* The last word of its name: "scan" for "album scan". */
const char *cli_last_word(const cli_command *command);

/* A command's options one by one, those of every command last; NULL past the end. */
const cli_option *cli_option_at(const cli_command *command, int index);

/* Fills in the session's options and operands, moving the operands to the front of `arguments`.
 * It prints any mistake. With --help, operands and required options may be missing.
 * The caller frees session->given, whatever the result. */
bool cli_parse(cli_session *session, int count, char **arguments);

/* Finds the word nearest to a mistyped one. Start from zeros but for `typed`. */
typedef struct {
    const char *typed;
    const char *nearest; /* NULL if none is near */
    int distance;
} cli_suggestion;

void cli_consider(cli_suggestion *suggestion, const char *word);

#endif

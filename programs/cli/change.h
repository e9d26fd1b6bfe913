/* Changing a model file in place, for `enroll` and `remove`. */
#ifndef NCG_CLI_CHANGE_H
#define NCG_CLI_CHANGE_H

#include "programs/cli/command.h"

/* Makes `*changed` from session->model and returns an exit code. It prints its failure. */
typedef int (*cli_change_fn)(cli_session *session, neocog_model **changed);

/* The operands begin with MODEL and, unless strangers are meant, PERSON. Loads, changes and saves
 * under the model's lock, and writes what became of the person. */
int cli_change_model(cli_session *session, cli_change_fn change);

#endif

/* What cli_training_options ask for, read and ready for neocog_train(). */
#ifndef NCG_CLI_TRAINING_H
#define NCG_CLI_TRAINING_H

#include "programs/cli/command.h"

typedef struct {
    neocog_faces *faces, *strangers;
    neocog_train_options options; /* `from` is session->model */
} cli_training;

/* Reads the pictures of `data`, and --from and --strangers if they were given; prints any failure.
 * Release it whether this succeeds or not. */
bool cli_training_read(cli_session *session, const char *data, cli_training *training);
void cli_training_release(cli_training *training);

/* CLI_PARTLY_DONE if a picture gave no face, else CLI_DONE. */
int cli_training_code(const cli_training *training);

#endif

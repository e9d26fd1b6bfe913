/* The parts of a model's description that several commands write. */
#ifndef NCG_CLI_DESCRIBE_H
#define NCG_CLI_DESCRIBE_H

#include "programs/cli/command.h"

/* The table "counts": each person's pictures. False, with a message, without memory. */
bool cli_put_counts(const neocog_faces *faces);

/* For JSON and for people: the network, its planes, the people, the threshold and the cropping. */
void cli_put_model(const neocog_model *model, const char *path);

#endif

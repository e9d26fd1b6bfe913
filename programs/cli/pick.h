/* One face from each picture, cropped as the model's were. */
#ifndef NCG_CLI_PICK_H
#define NCG_CLI_PICK_H

#include "programs/cli/command.h"

extern const cli_option cli_pick_options[];

/* The face that --face names, or the largest with a warning if there are others. NULL, with a
 * message, if there is none. */
const neocog_face *cli_pick_face(const cli_session *session, const neocog_result *result);

typedef struct {
    uint8_t crop[NEOCOG_CROP_BYTES];
    float *vector;           /* if not NULL, it receives the vector of the session's face network */
    neocog_picture *aligned; /* if not NULL, it receives a copy, whose pixels the caller frees */
} cli_picked;

/* The same from one picture's file. It prints any failure. */
bool cli_pick_from(cli_session *session, const char *path, cli_picked *picked);

#endif

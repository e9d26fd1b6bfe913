/* One face from each picture, cropped as the model's were. */
#ifndef NCG_CLI_PICK_H
#define NCG_CLI_PICK_H

#include "programs/cli/command.h"

extern const cli_option cli_pick_options[];

/* The face that --face names, or the largest with a warning if there are others. NULL, with a
 * message, if there is none. */
const neocog_face *cli_pick_face(const cli_session *session, const neocog_result *result);

/* The same from one picture's file, into crop[NEOCOG_CROP_BYTES]. It prints any failure. */
bool cli_pick_crop(cli_session *session, const char *path, uint8_t *crop);

#endif

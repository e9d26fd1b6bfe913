/* What the commands that store an answer share. */
#ifndef NCG_CLI_ALBUM_ANSWER_H
#define NCG_CLI_ALBUM_ANSWER_H

#include "programs/cli/album/album.h"

/* clang-format off */
#define CLI_FACE_OPTION {"face", CLI_INTEGER, "ID...", "these faces, as 'album faces' numbers them", \
    .least = 1, .most = CLI_MOST_NUMBER, .repeats = true}
#define CLI_GROUP_OPTION {"group", CLI_INTEGER, "G", "this group, as 'album people' numbers it", \
    .least = 1, .most = CLI_MOST_NUMBER}
/* clang-format on */

/* Every value of an option that repeats, for free(). NULL, with a message, without memory. */
int64_t *cli_numbers(const cli_session *session, const char *name, size_t *count);

/* The faces that --face, --group or --person chose. Free its `faces`. */
bool cli_select(const cli_session *session, neocog_album_selection *selection);

/* Prints a failure, or for programs what the answer did, and returns whether it was stored. For
 * people, the caller says what it did. */
bool cli_answered(const cli_session *session, neocog_status status,
                  const neocog_album_change *change);

#endif

/* What the commands of `neocog album` share. */
#ifndef NCG_CLI_ALBUM_ALBUM_H
#define NCG_CLI_ALBUM_ALBUM_H

#include "neocog/neocog_album.h"
#include "programs/cli/output.h"

/* The largest number of a face or a group that an option takes. */
#define CLI_MOST_NUMBER 9e15

/* Opens the first operand, runs `work` on it and closes it. Returns the exit code. */
typedef int (*cli_album_fn)(cli_session *session, neocog_album *album);
int cli_with_album(cli_session *session, bool create, cli_album_fn work);

/* For people: what to do next, as "`purpose`: neocog album `command` ALBUM `rest`". */
void cli_say_next(const cli_session *session, const char *purpose, const char *command,
                  const char *rest);

/* A face's or a group's; 0 is null. */
cli_value cli_album_number(int64_t number);

/* The exit code for a listing, which may have been stopped because nobody reads it. */
int cli_listing_code(const cli_session *session, neocog_status status);

/* False, with a message, unless just one of these options was given. `names` ends with NULL. */
bool cli_check_one_of(const cli_session *session, const char *const *names);

extern const cli_command cli_album_scan;
extern const cli_command cli_album_serve;
extern const cli_command cli_album_people;
extern const cli_command cli_album_faces;
extern const cli_command cli_album_find;
extern const cli_command cli_album_name;
extern const cli_command cli_album_reject;
extern const cli_command cli_album_split;
extern const cli_command cli_album_merge;
extern const cli_command cli_album_rename;
extern const cli_command cli_album_forget;
extern const cli_command cli_album_undo;
extern const cli_command cli_album_export;

#endif

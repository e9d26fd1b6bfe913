/* A folder that gets a file for each picture: annotated photos, crops, or links. Nothing in it is
 * ever replaced, except what an earlier run wrote for the same picture. Each function prints its
 * failure, and a full disk breaks the scan off. */
#ifndef NCG_CLI_DESTINATION_H
#define NCG_CLI_DESTINATION_H

#include <limits.h>
#include <sys/stat.h>

#include "programs/cli/scan.h"

typedef struct {
    const char *path; /* NULL if the user asked for none */
    cli_scan *scan;
    struct cli_input_folder {
        const char *path;
        size_t length;
        char *own_name; /* the folder's own, with no path */
        char *inside;   /* the destination as this input reaches it, or NULL */
    } * folders;
    size_t folder_count;
} cli_destination;

/* Makes the folder. Close the destination whether this succeeds or not. */
bool cli_destination_open(cli_destination *destination, const char *path,
                          const cli_session *session, cli_scan *scan);
void cli_destination_close(cli_destination *destination);

/* Did the scan find this file in the destination, which lies inside an input? */
bool cli_destination_holds(const cli_destination *destination, const char *file);

/* Writes a file named as the picture is: below its input folder, or under its person if a list
 * named it. `ending` takes the place of the picture's extension. */
typedef neocog_status (*cli_write_fn)(const void *user, const char *path);
bool cli_destination_write(const cli_destination *destination, const cli_session *session,
                           const neocog_result *result, const char *ending, cli_write_fn writer,
                           const void *user);

/* Makes a link of that name in one of its folders. `source` is a real path. */
bool cli_destination_link(const cli_destination *destination, const char *folder, const char *file,
                          const char *source);

/* Does lstat() tell of a file or a link that was made here for `source`, and not changed since? */
bool cli_is_stamped(const struct stat *about, const char *source);

#endif

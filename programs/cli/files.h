/* Where a command's own files go. Each function prints its failure. */
#ifndef NCG_CLI_FILES_H
#define NCG_CLI_FILES_H

#include "programs/cli/command.h"

bool cli_is_folder(const char *path);
bool cli_same_file(const char *first, const char *second);
/* `extensions` is like "jpg|jpeg"; letter case does not count. */
bool cli_has_extension(const char *path, const char *extensions);

/* Checks, before the work, that a file can be written and that it would replace neither an operand
 * nor a file of another kind than `extensions` says. */
bool cli_check_output(const cli_session *session, const char *path, const char *extensions);
/* The same for a model, which may have any name. */
bool cli_check_model_output(const cli_session *session, const char *path);

/* Does the errno value say that a disk, a quota or a limit on files is used up? */
bool cli_means_no_room(int code);

/* As `mkdir -p` of the first `length` bytes. Returns 0 or an errno value. */
int cli_make_folders(const char *path, size_t length);

bool cli_save_model(const cli_session *session, const neocog_model *model, const char *path);

#endif

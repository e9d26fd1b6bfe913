/* Writing anyone's names and paths so that they stay text. Any bytes may be given. */
#ifndef NCG_CLI_TEXT_H
#define NCG_CLI_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* For people. What could steer a terminal, and bytes that are not UTF-8, become \xNN. Returns the
 * columns taken; with a NULL file it only measures. */
int cli_write_plain(FILE *file, const char *text);

/* In quotes. Bytes that are not UTF-8 become U+FFFD; it returns false if there were any. */
bool cli_write_json(FILE *file, const char *text);

/* The value of member `key`. If it is not UTF-8, a member KEY_hex with its bytes follows. */
void cli_write_json_path(FILE *file, const char *key, const char *path);

/* As RFC 4180 says, with an apostrophe before what a spreadsheet would take for a formula. Control
 * characters become \xNN on a terminal, and bytes that are not UTF-8 do everywhere. */
void cli_write_csv(FILE *file, const char *text, bool terminal);

enum { CLI_FILE_NAME_BYTES = 200 };

/* A text as one visible file's name: slashes, control characters and a leading dot become %NN, and
 * the end of a long one a hash. */
void cli_file_name(const char *text, char name[CLI_FILE_NAME_BYTES]);

uint64_t cli_hash(const char *text);

#endif

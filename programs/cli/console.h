/* The process's side: standard output and error, the progress bar, and signals. */
#ifndef NCG_CLI_CONSOLE_H
#define NCG_CLI_CONSOLE_H

#include <stdbool.h>
#include <stdio.h>

#include "neocog/neocog.h"

#define CLI_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

void cli_console_start(void);
/* Writes as to a file from here on: no colour and no progress bar. */
void cli_assume_no_terminal(void);
/* Writes what is waiting. False, with a message, if results were lost; a reader that has gone
 * lost nothing. */
bool cli_console_finish(void);

/* Where messages go: standard error, unless redirected. */
FILE *cli_messages(void);
void cli_redirect_messages(FILE *file);

/* Messages may hold anyone's text. The errors return CLI_FAILED. */
int cli_error(const char *format, ...) CLI_PRINTF(1);
int cli_out_of_memory(void);
void cli_warning(const char *format, ...) CLI_PRINTF(1);
void cli_note(const char *format, ...) CLI_PRINTF(1);

/* The library's callbacks. The bar shows on a terminal only, and only once a task takes a while. */
void cli_on_notice(void *user, neocog_notice_kind kind, const char *text);
int cli_on_progress(void *user, const char *task, size_t done, size_t total);

/* Standard output is written in whole records: when one ends, if a terminal shows it or enough is
 * waiting, and when it is flushed. These return false once nothing more can be written. */
bool cli_end_record(void);
bool cli_flush(void);
bool cli_output_is_terminal(void);
bool cli_output_has_colour(void);

/* Between these, Ctrl-C waits, so that a file is finished. A second one does not. */
void cli_hold_signals(void);
void cli_release_signals(void);

/* Since some fixed moment. */
double cli_seconds(void);

#endif

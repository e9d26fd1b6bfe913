/* What the commands of `neocog classic` share. Each function prints its failure. A new command is a
 * file here, its declaration below, and its line in classic.c. */
#ifndef NCG_CLI_CLASSIC_CLASSIC_H
#define NCG_CLI_CLASSIC_CLASSIC_H

#include "neocog/neocog_classic.h"
#include "programs/cli/output.h"

extern const cli_command cli_classic_mlp;
extern const cli_command cli_classic_forecast;
extern const cli_command cli_classic_som;
extern const cli_command cli_classic_art;
extern const cli_command cli_classic_hopfield;
extern const cli_command cli_classic_segment;
extern const cli_command cli_classic_spikes;
extern const cli_command cli_classic_apply;

extern const cli_option cli_classic_backend_options[];
extern const cli_option cli_classic_run_options[];   /* --seed and --plot */
extern const cli_option cli_classic_save_options[];  /* --save */
extern const cli_option cli_classic_table_options[]; /* --header and --decimal */

/* Before the work: can --save and --plot be written, without replacing something else? */
bool cli_classic_check_outputs(const cli_session *session);
/* After it: writes those two. Call it only for a network that is sound. */
bool cli_classic_write_outputs(const cli_session *session, const neocog_classic *network);

/* NULL after a failure. */
neocog_table *cli_classic_read_table(const cli_session *session, const char *path);

/* For people, to so many significant digits. */
cli_value cli_significant(double number, int digits);
/* A figure of the network's run: a whole number as it is, and any other to four digits. */
cli_value cli_figure(const neocog_classic *network, const char *name);

#endif

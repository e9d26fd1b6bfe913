/* Running the library's scan for a command, alone or shared among processes. */
#ifndef NCG_CLI_SCAN_H
#define NCG_CLI_SCAN_H

#include <stdio.h>

#include "neocog/neocog_album.h"
#include "programs/cli/command.h"

typedef struct {
    const char *const *inputs; /* "-" is the frames on standard input */
    size_t input_count;
    const neocog_model *model; /* NULL: find the faces, but name nobody */
    neocog_scan_options options;

    /* Writes a picture's files, in the process that read it. It prints its failure and returns
     * false. May be NULL. */
    bool (*act)(void *user, const neocog_result *result);
    /* Sees every picture in input order, in the first process. Returns false to stop. */
    bool (*report)(void *user, const neocog_result *result);
    /* Says which pictures are this run's own output, and no input. May be NULL. */
    bool (*passes_over)(void *user, const char *file);
    void *user;
    bool reports_crops; /* `report` looks at the crops, so a team must pass them on */

    /* The outcome. */
    size_t pictures, faces;
    size_t failures;   /* pictures that failed; `report` may add to them */
    size_t unfinished; /* pictures whose files could not be written */
    bool broken;       /* a callback sets it to end the scan as a failure, having said why */
    double seconds;
    char backend[32];
} cli_scan;

/* Processes that share a scan. */
typedef struct cli_team {
    int rank, size;
    /* Gives the context this process's part of the machine; the user's options come after. */
    void (*prepare)(cli_session *session);
    /* Runs this process's share. In the first, it calls cli_scan_report() for every picture. */
    bool (*scan)(cli_session *session, cli_scan *scan);
    /* The same processes, for an album's scan. Each calls it once. NULL if one has failed. */
    const neocog_album_team *(*album)(void);
} cli_team;

/* False, with a message, if it broke off; being stopped by `report` is no failure. */
bool cli_scan_run(cli_session *session, cli_scan *scan);

/* True in the one process that writes the results. */
bool cli_leads(const cli_session *session);
bool cli_scan_has_stream(const cli_scan *scan);
/* The exit code for a scan that ran to its end. */
int cli_scan_code(const cli_scan *scan);
/* For people: the back end and the speed, as a line of its own. */
void cli_print_speed(FILE *file, const cli_scan *scan);

/* For a team. The first runs `act` and then `deliver` on each picture of the options' share; the
 * second counts a picture, prints its failure and passes it to `report`. */
typedef bool (*cli_deliver_fn)(cli_scan *scan, const neocog_result *result, void *user);
bool cli_scan_share(cli_session *session, cli_scan *scan, cli_deliver_fn deliver, void *user);
bool cli_scan_report(cli_scan *scan, const neocog_result *result, void *user);

#endif

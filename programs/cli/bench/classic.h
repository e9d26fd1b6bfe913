/* `bench classic`: the rows of the survey's table. */
#ifndef NCG_CLI_BENCH_CLASSIC_H
#define NCG_CLI_BENCH_CLASSIC_H

#include "neocog/neocog_classic.h"
#include "programs/cli/command.h"

int cli_bench_classic(cli_session *session);

typedef struct {
    double seconds;
    double work;   /* on any scale, in proportion to the plain loops' time */
    double result; /* a number on which the back ends must agree */
} cli_classic_run;

typedef struct {
    const char *network, *work;
    const char *published; /* the GPU's speed-up */
    double checked_share;  /* of the work, which the plain loops do in a moment */
    double tolerance;      /* as a share of the result */
    /* Does a share of the work, on the context's back end. */
    neocog_status (*run)(neocog_context *context, double share, cli_classic_run *run);
} cli_classic_row;

/* In the survey's order, and ended by one without a name. */
extern const cli_classic_row cli_classic_rows[];

#endif

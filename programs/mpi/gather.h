/* A scan shared among the ranks, with the results gathered in order on the first. */
#ifndef NCG_MPI_GATHER_H
#define NCG_MPI_GATHER_H

#include <mpi.h>

#include "programs/cli/scan.h"

/* Every rank calls it. A rank that fails ends the whole job. */
void cli_gather(cli_session *session, cli_scan *scan);

/* As MPI_Wait(), but asleep: MPI's own waiting would take a processor from the ranks at work. */
void cli_wait(MPI_Request *request);
/* Likewise for MPI_Probe(), with any tag. */
MPI_Status cli_await_message(int rank);

/* Ends the whole job unless it was had. */
void cli_require_memory(bool had);

#endif

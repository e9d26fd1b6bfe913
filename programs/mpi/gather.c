/* Run k, the pictures from k·NEOCOG_SHARE_RUN on, is rank k mod size's. Each other rank sends a
 * parcel for each of its runs, and then its totals. The first rank takes in the runs before each of
 * its own, so nothing is sorted or held back there. Sends are synchronous and few are open at once,
 * so no rank runs far ahead and memory stays constant. */
#include "programs/mpi/gather.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "programs/cli/console.h"
#include "programs/mpi/parcel.h"

enum { TAG_RESULTS, TAG_TOTALS };
enum { OPEN_SENDS = 128, EAGER_TRIES = 64, NAP_NANOSECONDS = 100000 };

typedef struct {
    size_t unfinished;
    char backend[sizeof((cli_scan *)NULL)->backend];
} totals;

static _Noreturn void abandon(void)
{
    cli_flush();
    MPI_Abort(MPI_COMM_WORLD, CLI_FAILED);
    exit(CLI_FAILED);
}

void cli_require_memory(bool had)
{
    if (!had) {
        cli_out_of_memory();
        abandon();
    }
}

static void nap(unsigned tries)
{
    if (tries >= EAGER_TRIES) {
        nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    }
}

void cli_wait(MPI_Request *request)
{
    int done = 0;
    for (unsigned tries = 0; MPI_Test(request, &done, MPI_STATUS_IGNORE), !done; tries++) {
        nap(tries);
    }
}

typedef struct {
    cli_parcel parcels[OPEN_SENDS];
    MPI_Request requests[OPEN_SENDS];
    int filling;
} sender;

static void send_parcel(sender *self)
{
    cli_parcel *parcel = &self->parcels[self->filling];
    cli_require_memory(parcel->size <= INT_MAX);
    MPI_Issend(parcel->bytes, (int)parcel->size, MPI_BYTE, 0, TAG_RESULTS, MPI_COMM_WORLD,
               &self->requests[self->filling]);
    self->filling = (self->filling + 1) % OPEN_SENDS;
    cli_wait(&self->requests[self->filling]);
    self->parcels[self->filling].size = 0;
}

static bool pack(cli_scan *scan, const neocog_result *result, void *user)
{
    sender *self = user;
    cli_require_memory(cli_parcel_add(&self->parcels[self->filling], result, scan->reports_crops));
    if (!result->continues && (result->index + 1) % NEOCOG_SHARE_RUN == 0) {
        send_parcel(self);
    }
    return true;
}

static void send_share(cli_session *session, cli_scan *scan)
{
    sender self = {0};
    for (int i = 0; i < OPEN_SENDS; i++) {
        self.requests[i] = MPI_REQUEST_NULL;
    }
    if (!cli_scan_share(session, scan, pack, &self)) {
        abandon();
    }
    if (self.parcels[self.filling].size > 0) {
        send_parcel(&self);
    }
    for (int i = 0; i < OPEN_SENDS; i++) {
        cli_wait(&self.requests[i]);
        free(self.parcels[i].bytes);
    }
    totals own = {.unfinished = scan->unfinished};
    memcpy(own.backend, scan->backend, sizeof own.backend);
    MPI_Send(&own, sizeof own, MPI_BYTE, 0, TAG_TOTALS, MPI_COMM_WORLD);
}

typedef struct {
    int ranks;
    size_t next; /* the index of the picture that is due */
    bool stopped;
    cli_parcel parcel;
} receiver;

static _Noreturn void disagree(void)
{
    cli_error("the ranks found different pictures; see that every node has the same files, and "
              "that they do not change during the run");
    abandon();
}

/* After `report` has had enough, the rest is taken in and dropped, so that the job ends quietly. */
static bool report(cli_scan *scan, const neocog_result *result, void *user)
{
    receiver *self = user;
    if (result->index != self->next) {
        disagree();
    }
    self->next += !result->continues;
    self->stopped = self->stopped || !cli_scan_report(scan, result, NULL);
    if (scan->broken) {
        abandon();
    }
    return true;
}

MPI_Status cli_await_message(int rank)
{
    MPI_Status status;
    int found = 0;
    for (unsigned tries = 0; MPI_Iprobe(rank, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &status), !found;
         tries++) {
        nap(tries);
    }
    return status;
}

/* Reports the other ranks' runs, until one of the first rank's is due or the pictures end. */
static void take_runs(receiver *self, cli_scan *scan)
{
    while (self->next % NEOCOG_SHARE_RUN == 0) {
        int rank = (int)(self->next / NEOCOG_SHARE_RUN % (size_t)self->ranks);
        if (rank == 0) {
            return;
        }
        MPI_Status status = cli_await_message(rank);
        if (status.MPI_TAG != TAG_RESULTS) {
            return;
        }
        int size;
        MPI_Get_count(&status, MPI_BYTE, &size);
        cli_require_memory(cli_parcel_reserve(&self->parcel, (size_t)size));
        self->parcel.size = (size_t)size;
        MPI_Recv(self->parcel.bytes, size, MPI_BYTE, rank, TAG_RESULTS, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
        cli_require_memory(cli_parcel_open(&self->parcel, scan, report, self));
    }
}

static bool report_in_turn(cli_scan *scan, const neocog_result *result, void *user)
{
    take_runs(user, scan);
    return report(scan, result, user);
}

static void receive_all(cli_session *session, cli_scan *scan)
{
    receiver self = {.ranks = session->team->size};
    if (!cli_scan_share(session, scan, report_in_turn, &self)) {
        abandon();
    }
    take_runs(&self, scan);
    free(self.parcel.bytes);
    for (int rank = 1; rank < self.ranks; rank++) {
        if (cli_await_message(rank).MPI_TAG != TAG_TOTALS) {
            disagree();
        }
        totals theirs;
        MPI_Recv(&theirs, sizeof theirs, MPI_BYTE, rank, TAG_TOTALS, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
        scan->unfinished += theirs.unfinished;
        if (scan->backend[0] == '\0') {
            memcpy(scan->backend, theirs.backend, sizeof theirs.backend);
        }
    }
}

void cli_gather(cli_session *session, cli_scan *scan)
{
    scan->options.share = (size_t)session->team->rank;
    scan->options.shares = (size_t)session->team->size;
    (cli_leads(session) ? receive_all : send_share)(session, scan);
}

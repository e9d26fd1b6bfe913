/* A send returns at once, so a rank goes on decoding while the first is busy with a photo of its
 * own. Sends are synchronous and few are open at once, so no rank runs far ahead. */
#include "programs/mpi/album_team.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "programs/mpi/gather.h"
#include "programs/mpi/parcel.h"

enum { TAG_ALBUM = 2, OPEN_SENDS = 256 };

static struct {
    neocog_album_team team;
    cli_parcel sent[OPEN_SENDS], received;
    MPI_Request requests[OPEN_SENDS];
    int next;
} self;

static int send_bytes(void *user, int to, const void *bytes, size_t count)
{
    (void)user;
    int place = self.next;
    self.next = (place + 1) % OPEN_SENDS;
    cli_wait(&self.requests[place]);
    cli_require_memory(count <= INT_MAX && cli_parcel_reserve(&self.sent[place], count));
    memcpy(self.sent[place].bytes, bytes, count);
    return MPI_Issend(self.sent[place].bytes, (int)count, MPI_BYTE, to, TAG_ALBUM, MPI_COMM_WORLD,
                      &self.requests[place]);
}

static int receive_bytes(void *user, int wait, const void **bytes, size_t *count)
{
    (void)user;
    MPI_Status status;
    int found = wait;
    *bytes = NULL;
    if (wait) {
        status = cli_await_message(MPI_ANY_SOURCE);
    }
    /* A probe may only set a message on its way, for the next one to find. */
    for (int tries = 0; !found && tries < 2; tries++) {
        MPI_Iprobe(MPI_ANY_SOURCE, TAG_ALBUM, MPI_COMM_WORLD, &found, &status);
    }
    if (!found) {
        return 0;
    }
    int size;
    MPI_Get_count(&status, MPI_BYTE, &size);
    cli_require_memory(cli_parcel_reserve(&self.received, (size_t)size));
    *bytes = self.received.bytes;
    *count = (size_t)size;
    return MPI_Recv(self.received.bytes, size, MPI_BYTE, status.MPI_SOURCE, TAG_ALBUM,
                    MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

const neocog_album_team *cli_album_team(int rank, int ranks)
{
    self.team =
        (neocog_album_team){sizeof self.team, rank, ranks, send_bytes, .receive = receive_bytes};
    for (int i = 0; i < OPEN_SENDS; i++) {
        self.requests[i] = MPI_REQUEST_NULL;
    }
    return &self.team;
}

void cli_end_album_team(void)
{
    for (int i = 0; self.team.ranks > 0 && i < OPEN_SENDS; i++) {
        cli_wait(&self.requests[i]);
        free(self.sent[i].bytes);
    }
    free(self.received.bytes);
}

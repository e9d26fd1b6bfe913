/* neocog-mpi: the program, with each scan shared among MPI ranks. The first rank writes what one
 * process would. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "programs/cli/console.h"
#include "programs/cli/program.h"
#include "programs/mpi/album_team.h"
#include "programs/mpi/gather.h"
#include "programs/mpi/launcher.h"

static struct {
    int rank, size;
    int node_rank, node_size;
    int threads;
    bool met;

    /* Until the ranks meet, all but the first keep their messages back: they are the same. */
    FILE *kept;
    char *kept_text;
    size_t kept_size;
} job;

/* Each processor that a rank may use is shared evenly among the ranks that may use it. */
static void study_node(void)
{
    MPI_Comm node;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &job.node_rank);
    MPI_Comm_size(node, &job.node_size);
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    int users[CPU_SETSIZE];
    for (int processor = 0; processor < CPU_SETSIZE; processor++) {
        users[processor] = CPU_ISSET(processor, &allowed) != 0;
    }
    MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, node);
    MPI_Comm_free(&node);
    double share = 0;
    for (int processor = 0; processor < CPU_SETSIZE; processor++) {
        share += CPU_ISSET(processor, &allowed) ? 1.0 / users[processor] : 0;
    }
    job.threads = share < 1 ? 1 : (int)(share + 0.5);
}

typedef struct {
    int count;
    int wanted; /* among those that can be used */
    char name[16];
} device_search;

static void see_device(void *user, const neocog_part *part)
{
    device_search *search = user;
    if (part->available && search->count++ == search->wanted) {
        snprintf(search->name, sizeof search->name, "%s", part->name);
    }
}

static void choose_device(const cli_session *session)
{
    const char *backend = cli_text(session, "backend");
    bool on_host = backend && (strcmp(backend, "cpu") == 0 || strcmp(backend, "reference") == 0);
    if (job.node_rank == 0 || on_host || cli_has(session, "device")) {
        return;
    }
    device_search search = {.wanted = job.node_rank};
    neocog_list_parts("device", see_device, &search);
    if (search.count > 1 && search.wanted >= search.count) {
        search = (device_search){.wanted = job.node_rank % search.count};
        neocog_list_parts("device", see_device, &search);
    }
    if (search.name[0]) {
        neocog_set(session->context, "device", search.name);
    }
}

/* Notes are about the whole job, so the first rank's are enough. */
static void pass_on_warning(void *user, neocog_notice_kind kind, const char *text)
{
    if (kind == NEOCOG_WARNING) {
        cli_on_notice(user, kind, text);
    }
}

static void prepare(cli_session *session)
{
    if (job.rank > 0) {
        neocog_on_notice(session->context, pass_on_warning, NULL);
    }
    char threads[16];
    snprintf(threads, sizeof threads, "%d", job.threads);
    /* A count past the library's limit leaves its own choice. */
    neocog_set(session->context, "threads", threads);
    choose_device(session);
}

/* Every rank comes here once: before its scan, or when it has ended without one. Returns whether
 * none has failed. The first that did says why. */
static bool meet(bool failed)
{
    int first_failed = failed ? job.rank : job.size;
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, &first_failed, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD, &request);
    cli_wait(&request);
    job.met = true;
    cli_redirect_messages(stderr);
    if (job.kept && fclose(job.kept) == 0 && first_failed == job.rank) {
        fprintf(stderr, "neocog: rank %d failed:\n%s", job.rank, job.kept_text);
    }
    free(job.kept_text);
    return first_failed == job.size;
}

static bool scan_together(cli_session *session, cli_scan *scan)
{
    if (!meet(false)) {
        return false;
    }
    /* Only the first rank has a standard input. */
    if (cli_scan_has_stream(scan)) {
        return job.rank > 0 || cli_scan_share(session, scan, cli_scan_report, NULL);
    }
    cli_gather(session, scan);
    return true;
}

static const neocog_album_team *join_album(void)
{
    return meet(false) ? cli_album_team(job.rank, job.size) : NULL;
}

int main(int count, char **arguments)
{
    cli_start();
    /* mpirun gives each rank a terminal of its own, wherever the output goes in the end. */
    cli_assume_no_terminal();
    int provided;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &job.size);
    study_node();
    if (job.rank > 0) {
        job.kept = open_memstream(&job.kept_text, &job.kept_size);
        if (!job.kept || !freopen("/dev/null", "w", stdout)) {
            MPI_Abort(MPI_COMM_WORLD, cli_out_of_memory());
        }
        cli_redirect_messages(job.kept);
    }
    const cli_team team = {job.rank, job.size, prepare, scan_together, join_album};
    int code = cli_run(count, arguments, &team);
    if (!job.met && !meet(code == CLI_FAILED)) {
        code = CLI_FAILED;
    }
    cli_end_album_team();
    MPI_Finalize();
    if (job.rank == 0 && code != CLI_FAILED && !cli_check_launchers_output()) {
        code = CLI_FAILED;
    }
    /* The first rank has heard of every failure, and mpirun ends with the first code that is not 0.
     */
    return job.rank == 0 ? code : CLI_DONE;
}

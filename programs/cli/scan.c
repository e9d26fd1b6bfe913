#include "programs/cli/scan.h"

#include <string.h>
#include <unistd.h>

#include "programs/cli/output.h"

typedef struct {
    cli_scan *scan;
    cli_deliver_fn deliver;
    void *user;
} relay;

static int on_result(void *user, const neocog_result *result)
{
    const relay *next = user;
    cli_scan *scan = next->scan;
    if (scan->passes_over && result->file && scan->passes_over(scan->user, result->file)) {
        return 0;
    }
    if (scan->act && !result->error && !scan->act(scan->user, result)) {
        scan->unfinished++;
    }
    return scan->broken || !next->deliver(scan, result, next->user) || scan->broken;
}

static bool is_stream(const char *input)
{
    return strcmp(input, "-") == 0;
}

bool cli_scan_has_stream(const cli_scan *scan)
{
    for (size_t i = 0; i < scan->input_count; i++) {
        if (is_stream(scan->inputs[i])) {
            return true;
        }
    }
    return false;
}

bool cli_scan_share(cli_session *session, cli_scan *scan, cli_deliver_fn deliver, void *user)
{
    relay next = {scan, deliver, user};
    neocog_status status = NEOCOG_OK;
    for (size_t at = 0, end = 0; at < scan->input_count && status == NEOCOG_OK; at = end) {
        while (end < scan->input_count && !is_stream(scan->inputs[end])) {
            end++;
        }
        if (end > at) {
            status = neocog_scan_files(session->context, scan->model, scan->inputs + at, end - at,
                                       &scan->options, on_result, &next);
        } else {
            status = neocog_scan_stream(session->context, scan->model, STDIN_FILENO, &scan->options,
                                        on_result, &next);
            end++;
        }
    }
    snprintf(scan->backend, sizeof scan->backend, "%s", neocog_backend_used(session->context));
    return status == NEOCOG_CANCELLED ? !scan->broken : cli_ok(session, status);
}

bool cli_scan_report(cli_scan *scan, const neocog_result *result, void *user)
{
    (void)user;
    scan->pictures++;
    scan->faces += result->face_count;
    if (result->error) {
        scan->failures++;
        cli_error("%s", result->error);
    }
    return scan->report(scan->user, result);
}

bool cli_scan_run(cli_session *session, cli_scan *scan)
{
    if (cli_scan_has_stream(scan) && isatty(STDIN_FILENO)) {
        cli_misuse(session,
                   "- reads frames from standard input, which is a terminal; pipe them in");
        return false;
    }
    double start = cli_seconds();
    bool whole = session->team ? session->team->scan(session, scan)
                               : cli_scan_share(session, scan, cli_scan_report, NULL);
    scan->seconds = cli_seconds() - start;
    if (whole && scan->pictures == 0 && cli_leads(session)) {
        cli_error("%s: no picture came from it; check the input", scan->inputs[0]);
        return false;
    }
    return whole;
}

bool cli_leads(const cli_session *session)
{
    return !session->team || session->team->rank == 0;
}

int cli_scan_code(const cli_scan *scan)
{
    if (scan->failures + scan->unfinished == 0) {
        return CLI_DONE;
    }
    return scan->failures < scan->pictures ? CLI_PARTLY_DONE : CLI_FAILED;
}

void cli_print_speed(FILE *file, const cli_scan *scan)
{
    if (cli_format() != CLI_TABLE) {
        return;
    }
    double rate = (double)scan->pictures / scan->seconds;
    fprintf(file, "%zu picture%s in %.*f s", scan->pictures, cli_plural(scan->pictures),
            scan->seconds < 0.1 ? 3 : 2, scan->seconds);
    if (scan->backend[0]) {
        fprintf(file, " on the %s back end", scan->backend);
    }
    fprintf(file, ": %.*f a second.\n", rate < 10, rate);
}

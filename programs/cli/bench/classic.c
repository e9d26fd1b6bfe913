/* `bench classic`: this machine's speed-ups beside Table 1 of Gauntt's survey. */
#include "programs/cli/bench/classic.h"

#include <math.h>
#include <string.h>

#include "programs/cli/bench/cnns.h"
#include "programs/cli/bench/sections.h"

enum { PLAIN, ONE_THREAD, ALL_THREADS, GPU, WAYS, MOST_ROWS = 16, MOST_RUNS = 9 };

static const char *const backends[WAYS] = {"reference", "cpu", "cpu", "cuda"};

static neocog_status use_way(const cli_session *session, int way)
{
    const char *threads = cli_has(session, "threads") ? cli_text(session, "threads") : "0";
    neocog_status status = neocog_set(session->context, "backend", backends[way]);
    return status == NEOCOG_OK
               ? neocog_set(session->context, "threads", way <= ONE_THREAD ? "1" : threads)
               : status;
}

static bool agrees(const cli_classic_row *row, int way, double result, double expected)
{
    bool same = fabs(result - expected) <= row->tolerance * fabs(expected);
    if (!same) {
        cli_error("%s on back end %s: its result is %.9g and not %.9g, so it is not timed; please "
                  "report this",
                  row->network, backends[way], result, expected);
    }
    return same;
}

/* The fastest of as many runs as --seconds allows, and of three at least on a GPU. */
static bool time_runs(const cli_session *session, const cli_classic_row *row, int way,
                      cli_classic_run *fastest)
{
    double left = cli_number(session, "seconds", 0.2);
    for (int runs = 0; runs < (left > 0 ? MOST_RUNS : way == GPU ? 3 : 1); runs++) {
        cli_classic_run run;
        if (!cli_ok(session, row->run(session->context, cli_number(session, "share", 1), &run))) {
            return false;
        }
        *fastest = runs == 0 || run.seconds < fastest->seconds ? run : *fastest;
        left -= run.seconds;
    }
    return true;
}

/* Each way first does the small work that the plain loops did. */
static bool time_row(cli_cnn_timer *timer, const cli_classic_row *row, double *seconds)
{
    const cli_session *session = timer->session;
    const char *only = cli_text(session, "backend");
    only = only && strcmp(only, "auto") != 0 ? only : NULL;
    double share = fmin(row->checked_share, cli_number(session, "share", 1));
    cli_classic_run plain = {0}, first = {0};
    for (int way = 0; way < WAYS; way++) {
        seconds[way] = NAN;
        if ((way > PLAIN && only && strcmp(only, backends[way]) != 0) ||
            (way == GPU && timer->missing[0])) {
            continue;
        }
        cli_classic_run run = {0};
        neocog_status status = use_way(session, way);
        status = status == NEOCOG_OK ? row->run(session->context, share, &run) : status;
        if (status != NEOCOG_OK && way == GPU && !only) {
            snprintf(timer->missing, sizeof timer->missing, "%s", neocog_error(session->context));
            continue;
        }
        plain = way == PLAIN ? run : plain;
        if (!cli_ok(session, status) || !agrees(row, way, run.result, plain.result) ||
            (way > PLAIN && !time_runs(session, row, way, &run))) {
            return false;
        }
        if (way > PLAIN) {
            first = first.work > 0 ? first : run;
            seconds[way] = run.seconds;
            seconds[PLAIN] = plain.seconds * run.work / plain.work;
            if (!agrees(row, way, run.result, first.result)) {
                return false;
            }
        }
    }
    return true;
}

int cli_bench_classic(cli_session *session)
{
    cli_cnn_timer timer = {.session = session};
    double seconds[MOST_ROWS][WAYS];
    size_t rows = 0;
    while (cli_classic_rows[rows].network) {
        rows++;
    }
    neocog_on_progress(session->context, NULL, NULL);
    bool done = true;
    for (size_t i = 0; done && i < rows; i++) {
        cli_on_progress(NULL, "timing", i, rows);
        done = time_row(&timer, &cli_classic_rows[i], seconds[i]);
    }
    cli_on_progress(NULL, "timing", rows, rows);
    if (!done) {
        return CLI_FAILED;
    }
    cli_begin_section("table_1", "Table 1: seconds, and the GPU's speed-up over one tuned thread");
    for (size_t i = 0; i < rows; i++) {
        const double *own = seconds[i];
        PUT_ROW({"network", cli_string(cli_classic_rows[i].network)},
                {"plain_loops", cli_real(own[PLAIN], 1)},
                {"cpu_one_thread", cli_real(own[ONE_THREAD], 4)},
                {"cpu", cli_real(own[ALL_THREADS], 4)}, {"cuda", cli_real(own[GPU], 4)},
                {"speedup", cli_real(own[ONE_THREAD] / own[GPU], 1)},
                {"over_plain_loops", cli_real(own[PLAIN] / own[GPU], 0)},
                {"published", cli_string(cli_classic_rows[i].published)});
    }
    cli_end_section();
    cli_begin_section("work", cli_has(session, "share") ? "The full work, of which a share was done"
                                                        : "The work");
    for (size_t i = 0; i < rows; i++) {
        PUT_ROW({"network", cli_string(cli_classic_rows[i].network)},
                {"work", cli_string(cli_classic_rows[i].work)});
    }
    cli_end_section();
    const char *notes[] = {"The plain loops' time is estimated from a small share of the work.",
                           "The survey's CPU forms were not all tuned."};
    cli_put_cnn_notes(&timer, notes, CLI_COUNT(notes));
    return CLI_DONE;
}

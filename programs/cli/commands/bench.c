#include <string.h>
#include <sys/stat.h>

#include "programs/cli/bench/classic.h"
#include "programs/cli/bench/cnns.h"
#include "programs/cli/bench/timing.h"

static bool asks_for(const cli_session *session, const char *word)
{
    struct stat about; /* a model's file may have that name */
    return session->operand_count == 1 && strcmp(session->operands[0], word) == 0 &&
           (stat(word, &about) != 0 || !S_ISREG(about.st_mode));
}

static int run(cli_session *session)
{
    bool cnns = asks_for(session, "cnns");
    bool hmax = asks_for(session, "hmax");
    bool classic = asks_for(session, "classic");
    const char *backend = cli_text(session, "backend");
    if (cli_has(session, "only") && !cnns) {
        return cli_misuse(session, "--only goes with 'bench cnns'");
    }
    if (cli_has(session, "share") && !classic) {
        return cli_misuse(session, "--share goes with 'bench classic'");
    }
    if (classic && backend &&
        (strcmp(backend, "reference") == 0 || strcmp(backend, "cuda-chapter") == 0)) {
        return cli_misuse(session, "'bench classic' times the back ends cpu and cuda");
    }
    if (classic) {
        return cli_bench_classic(session);
    }
    if ((cnns || hmax) && backend && strcmp(backend, "cuda-chapter") == 0) {
        return cli_misuse(session, "cuda-chapter cannot run %s; use cuda",
                          hmax ? "HMAX" : "an exported network");
    }
    if (hmax && backend && strcmp(backend, "reference") == 0) {
        return cli_misuse(session, "the reference would take minutes over HMAX; use cpu or cuda");
    }
    if (cnns || hmax) {
        return cnns ? cli_bench_cnns(session) : cli_bench_hmax(session);
    }
    cli_timings timings;
    if (!cli_load_model(session, session->operand_count > 0 ? session->operands[0] : NULL) ||
        !cli_take_timings(session, &timings)) {
        return CLI_FAILED;
    }
    cli_put_timings(session, &timings);
    return CLI_DONE;
}

static const cli_option options[] = {
    {"seconds", CLI_NUMBER, "S", "how long to spend on each figure (default: 0.2)", .most = 60},
    {"cluster-seconds", CLI_NUMBER, "S", "neocog-mpi's time per face, for the cluster's rows",
     .least = 1e-12, .most = 1e6},
    {"cluster-ranks", CLI_INTEGER, "N", "on how many ranks that was measured (default: 8)",
     .least = 1, .most = 1e6},
    {"only", CLI_CHOICE, "vgg16|lenet|alexnet|dense", .help = "with cnns, just that table"},
    {"share", CLI_NUMBER, "S", "with classic, that share of the work, for a quick look",
     .least = 1e-4, .most = 1},
    {0}};

const cli_command cli_bench = {
    .name = "bench",
    .operands = "[MODEL|cnns|hmax|classic]",
    .most_operands = 1,
    .summary = "Time this machine, beside the chapter's published tables",
    .details = "Prints Tables 12 and 14 to 17 of Poli and Saito's chapter and the throughput by "
               "batch size, for every back end that can run or the one that --backend names. Each "
               "is first checked against the reference. Without MODEL it uses the built-in chapter "
               "weights. With cnns it prints Garrigus and Bulut's tables for LeNet, AlexNet and "
               "VGG-16, and their sweep over the width of dense layers. With hmax it prints "
               "Chikkerur's tables for C1 and C2. With classic it prints the GPU's speed-up for "
               "each classic network, beside Table 1 of Gauntt's survey.",
    .example = "neocog bench --format json",
    .options = {options, cli_backend_options},
    .run = run,
};

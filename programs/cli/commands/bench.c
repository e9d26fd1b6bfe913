#include "programs/cli/bench/cnns.h"
#include "programs/cli/bench/timing.h"

static int run(cli_session *session)
{
    if (cli_asks_for_cnns(session)) {
        return cli_bench_cnns(session);
    }
    if (cli_has(session, "only")) {
        return cli_misuse(session, "--only goes with 'bench cnns'");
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
    {0}};

const cli_command cli_bench = {
    .name = "bench",
    .operands = "[MODEL|cnns]",
    .most_operands = 1,
    .summary = "Time this machine, beside the chapter's published tables",
    .details = "Prints Tables 12 and 14 to 17 of Poli and Saito's chapter and the throughput by "
               "batch size, for every back end that can run or the one that --backend names. Each "
               "is first checked against the reference. Without MODEL it uses the built-in chapter "
               "weights. With cnns it prints Garrigus and Bulut's tables for LeNet, AlexNet and "
               "VGG-16, and their sweep over the width of dense layers.",
    .example = "neocog bench --format json",
    .options = {options, cli_backend_options},
    .run = run,
};

/* `classic segment` and `classic spikes`. */
#include <limits.h>
#include <string.h>

#include "programs/cli/classic/classic.h"
#include "programs/cli/files.h"

/* No two of the files that it reads and writes may be one. */
static bool are_apart(const cli_session *session)
{
    const char *paths[] = {cli_text(session, "output"), cli_text(session, "plot"),
                           cli_text(session, "weights"), cli_text(session, "parameters"),
                           session->operand_count > 0 ? session->operands[0] : NULL};
    for (size_t i = 0; i < CLI_COUNT(paths); i++) {
        for (size_t k = 0; paths[i] && k < i; k++) {
            if (paths[k] &&
                (strcmp(paths[i], paths[k]) == 0 || cli_same_file(paths[i], paths[k]))) {
                cli_misuse(session, "%s is named twice, and would be overwritten", paths[i]);
                return false;
            }
        }
    }
    return cli_classic_check_outputs(session);
}

static int segment(cli_session *session)
{
    neocog_segment_options options = NEOCOG_INIT(neocog_segment_options);
    options.tolerance = cli_number(session, "tolerance", 0);
    options.least = (int)cli_integer(session, "least", 0);
    options.seed = cli_integer(session, "seed", 0);
    const char *output = cli_text(session, "output");
    neocog_context *context = session->context;
    neocog_classic *network = NULL;
    bool done =
        are_apart(session) && (!output || cli_check_output(session, output, "png|jpg|jpeg")) &&
        cli_ok(session, neocog_segment(context, session->operands[0], NULL, &options, &network));
    if (done) {
        done = (!output || cli_ok(session, neocog_segment_write(context, network, output))) &&
               cli_classic_write_outputs(session, network);
        CLI_PUT_FIELDS(
            {"regions", cli_figure(network, "regions")}, {"noise", cli_figure(network, "noise")},
            {"steps", cli_figure(network, "steps")}, {"seconds", cli_figure(network, "seconds")},
            {"backend", cli_string(neocog_backend_used(context))});
    }
    neocog_classic_free(network);
    return done ? CLI_DONE : CLI_FAILED;
}

static bool simulate(const cli_session *session, const neocog_table *synapses,
                     const neocog_table *neurons)
{
    const char *spikes = cli_text(session, "output");
    const char *weights = cli_text(session, "weights");
    neocog_spikes_options options = NEOCOG_INIT(neocog_spikes_options);
    options.neurons = (int)cli_integer(session, "neurons", 0);
    options.synapses = (int)cli_integer(session, "synapses", 0);
    options.synapses -= cli_has(session, "synapses") && options.synapses == 0;
    options.seconds = cli_number(session, "seconds", 0);
    options.delays = (int)cli_integer(session, "delays", 0);
    options.stdp = cli_has(session, "stdp");
    options.synapse_table = synapses;
    options.neuron_table = neurons;
    options.keep_spikes = spikes || cli_has(session, "plot");
    options.keep_synapses = weights != NULL;
    options.seed = cli_integer(session, "seed", 0);
    neocog_context *context = session->context;
    neocog_classic *network;
    if ((spikes && !cli_check_output(session, spikes, "csv")) ||
        (weights && !cli_check_output(session, weights, "csv")) ||
        !cli_ok(session, neocog_spikes_run(context, &options, &network))) {
        return false;
    }
    bool done =
        (!spikes || cli_ok(session, neocog_spikes_write(context, network, "spikes", spikes))) &&
        (!weights || cli_ok(session, neocog_spikes_write(context, network, "synapses", weights))) &&
        cli_classic_write_outputs(session, network);
    CLI_PUT_FIELDS(
        {"rate_hz", cli_figure(network, "rate_hz")}, {"spikes", cli_figure(network, "spikes")},
        {"neurons", cli_figure(network, "neurons")}, {"synapses", cli_figure(network, "synapses")},
        {"simulated_seconds", cli_figure(network, "simulated_seconds")},
        {"seconds", cli_figure(network, "seconds")},
        {"backend", cli_string(neocog_backend_used(context))});
    neocog_classic_free(network);
    return done;
}

static int spikes(cli_session *session)
{
    const char *parameters = cli_text(session, "parameters");
    neocog_table *synapses = NULL;
    neocog_table *neurons = NULL;
    bool done = are_apart(session) &&
                (session->operand_count == 0 ||
                 (synapses = cli_classic_read_table(session, session->operands[0]))) &&
                (!parameters || (neurons = cli_classic_read_table(session, parameters))) &&
                simulate(session, synapses, neurons);
    neocog_table_free(neurons);
    neocog_table_free(synapses);
    return done ? CLI_DONE : CLI_FAILED;
}

static const cli_option segment_options[] = {
    {"output", CLI_TEXT, "PNG", "write each region in its mean colour", .letter = 'o'},
    {"tolerance", CLI_NUMBER, "LEVELS", "neighbours that differ by less are alike (default 4)",
     .least = 0.01, .most = 255},
    {"least", CLI_INTEGER, "PIXELS", "the smallest region (default: 1/2000 of the picture, or 30)",
     .least = 1, .most = INT_MAX},
    {0}};

static const cli_option spikes_options[] = {
    {"neurons", CLI_INTEGER, "N", "how many (default 1000)", .least = 1, .most = 1e7},
    {"synapses", CLI_INTEGER, "K",
     "from each neuron (default: all to all up to 1000, and else 100)", .most = 1e7},
    {"seconds", CLI_NUMBER, "T", "the time to simulate (default 1)", .least = 0.001, .most = 16000},
    {"delays", CLI_INTEGER, "[MS]",
     "excitatory synapses take from 1 ms to this long (20 if left out)", .least = 1, .most = 64,
     .bare = "20"},
    {"stdp", CLI_FLAG, .help = "excitatory weights learn from the timing of spikes"},
    {"parameters", CLI_TEXT, "TABLE", .help = "a row for each neuron: a, b, c, d, current, noise"},
    {"output", CLI_TEXT, "CSV", "write each spike's time and neuron", .letter = 'o'},
    {"weights", CLI_TEXT, "CSV",
     .help = "write the synapses as they end, as a TABLE for another run"},
    {0}};

const cli_command cli_classic_segment = {
    .name = "classic segment",
    .operands = "PICTURE",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Part a picture into regions, whose integrate-and-fire cells fire together",
    .details = "It suits pictures of flat or gently shaded regions, with or without noise. Edges "
               "and fine texture go to the regions around them.",
    .example = "neocog classic segment cells.png -o regions.png",
    .options = {segment_options, cli_classic_run_options, cli_classic_backend_options},
    .run = segment,
};

const cli_command cli_classic_spikes = {
    .name = "classic spikes",
    .operands = "[TABLE]",
    .most_operands = 1,
    .summary = "Simulate a network of Izhikevich's spiking neurons",
    .details =
        "Without a TABLE it is his random cortex of 2003. A TABLE has a row for each synapse: "
        "from, to, weight in mV, and perhaps delay in ms. Neurons count from 0.",
    .example = "neocog classic spikes --neurons 10000 --synapses 100 --seconds 2 --plot raster.png",
    .options = {spikes_options, cli_classic_run_options, cli_classic_table_options,
                cli_classic_backend_options},
    .run = spikes,
};

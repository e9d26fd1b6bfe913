/* `classic mlp` and `classic forecast`. */
#include <math.h>
#include <string.h>

#include "programs/cli/classic/classic.h"

static neocog_mlp_options read_options(const cli_session *session)
{
    neocog_mlp_options options = NEOCOG_INIT(neocog_mlp_options);
    const char *task = cli_has(session, "task") ? cli_text(session, "task") : "auto";
    const char *optimiser = cli_text(session, "optimiser");
    options.topology = cli_text(session, "topology");
    options.activation = cli_text(session, "activation");
    options.target = cli_text(session, cli_has(session, "target") ? "target" : "column");
    options.columns = cli_text(session, "columns");
    options.task = strcmp(task, "classify") == 0  ? NEOCOG_MLP_CLASSIFY
                   : strcmp(task, "regress") == 0 ? NEOCOG_MLP_REGRESS
                                                  : NEOCOG_MLP_AUTO;
    options.unscaled = cli_has(session, "unscaled");
    options.levels = cli_has(session, "levels");
    options.test = cli_number(session, "test", 0.2);
    options.validation = cli_number(session, "validate", 0);
    if (cli_has(session, "validate") && options.validation == 0) {
        options.validation = -1;
    }
    options.passes = (int)cli_integer(session, "passes", 0);
    options.batch = (int)cli_integer(session, "batch", 0);
    options.steps = (int)cli_integer(session, "steps", 0);
    options.sgd = optimiser && strcmp(optimiser, "sgd") == 0;
    options.rate = cli_number(session, "rate", 0);
    options.decay = cli_number(session, "decay", 0);
    options.seed = cli_integer(session, "seed", 0);
    return options;
}

static void put_result(const cli_session *session, const neocog_classic *network, bool forecasts)
{
    double accuracy = neocog_classic_figure(network, "accuracy");
    double error = neocog_classic_figure(network, "mae");
    cli_field fields[10];
    size_t count = 0;
    fields[count++] = isnan(accuracy) ? (cli_field){"mae", cli_significant(error, 4)}
                                      : (cli_field){"accuracy", cli_share(accuracy)};
    double naive_error = neocog_classic_figure(network, "naive_mae");
    if (forecasts) {
        fields[count++] = (cli_field){"naive_mae", cli_significant(naive_error, 4)};
        double next = neocog_classic_figure(network, "next");
        int decimals = cli_significant(naive_error, 3).decimals;
        fields[count++] = (cli_field){"next", cli_precise(next, decimals)};
    }
    static const char *const names[] = {"tested_rows", "learned_rows", "weights",
                                        "passes",      "loss",         "seconds"};
    for (size_t i = 0; i < CLI_COUNT(names); i++) {
        fields[count++] = (cli_field){names[i], cli_figure(network, names[i])};
    }
    fields[count++] = (cli_field){"backend", cli_string(neocog_backend_used(session->context))};
    cli_put_fields(fields, count);
    if (neocog_classic_figure(network, "passes") == 0) {
        cli_note("no pass did better on the rows that validate than the untrained network, so that "
                 "is kept");
    }
    if (neocog_classic_figure(network, "tested_rows") == 0) {
        cli_gap();
        cli_say("No rows were held out, so this is measured on those that it learned.");
    } else if (forecasts) {
        cli_gap();
        if (error < 0.97 * naive_error) {
            cli_say("The forecast's error is %.0f%% less than that of repeating the last value.",
                    floor(100 - 100 * error / naive_error));
        } else {
            cli_say("The forecast is %s than repeating the last value.",
                    error > 1.03 * naive_error ? "worse" : "no better");
        }
    }
}

static int run(cli_session *session)
{
    bool forecasts = session->command == &cli_classic_forecast;
    neocog_mlp_options options = read_options(session);
    neocog_table *table = cli_classic_check_outputs(session)
                              ? cli_classic_read_table(session, session->operands[0])
                              : NULL;
    neocog_classic *network = NULL;
    bool done = table && cli_ok(session, (forecasts ? neocog_forecast_learn : neocog_mlp_learn)(
                                             session->context, table, &options, &network));
    if (done) {
        done = cli_classic_write_outputs(session, network);
        put_result(session, network, forecasts);
    }
    neocog_classic_free(network);
    neocog_table_free(table);
    return done ? CLI_DONE : CLI_FAILED;
}

static const cli_option mlp_options[] = {
    {"target", CLI_TEXT, "COLUMN", "what to predict; several have commas between",
     .required = true},
    {"topology", CLI_TEXT, "SIZES|FILE", "layers such as 64-100-10, or a file", .required = true},
    {"columns", CLI_TEXT, "LIST", .help = "the inputs, as in a,b,5-9 (default: all other numbers)"},
    {"task", CLI_CHOICE, "auto|classify|regress",
     .help = "auto classifies text, and whole numbers that each have an output"},
    {"unscaled", CLI_FLAG, .help = "take the inputs as they are"},
    {0}};

static const cli_option forecast_options[] = {
    {"column", CLI_TEXT, "COLUMN", .help = "the series (default: the one column of numbers)"},
    {"topology", CLI_TEXT, "SIZES|FILE", "layers such as 8-3-1, or a file; the first is the window",
     .required = true},
    {"levels", CLI_FLAG, .help = "learn from the values themselves, not from their changes"},
    {0}};

static const cli_option learning_options[] = {
    {"test", CLI_NUMBER, "SHARE", "the last rows, which are held out (default 0.2)", .most = 1},
    {"validate", CLI_NUMBER, "SHARE",
     "the last of the other rows, which pick the pass to keep (default 0.2, but 0 to classify)",
     .most = 1},
    {"activation", CLI_CHOICE, "relu|tanh|sigmoid|linear",
     .help = "for hidden layers that name none"},
    {"passes", CLI_INTEGER, "N", "times through the rows (default: for 10,000 updates)", .least = 1,
     .most = 1000000},
    {"batch", CLI_INTEGER, "N", "rows in an update (default 32), or with delays sequences (8)",
     .least = 1, .most = 1 << 20},
    {"steps", CLI_INTEGER, "N", "with delays, the rows that a gradient goes back (default 16)",
     .least = 1, .most = 1024},
    {"optimiser", CLI_CHOICE, "adam|sgd", .help = "sgd has a momentum of 0.9"},
    {"rate", CLI_NUMBER, "R", "the learning rate (default 0.003, or 0.01 for sgd)", .least = 1e-12,
     .most = 1e30},
    {"decay", CLI_NUMBER, "D", "the weights' decay (default 0)", .most = 1e6},
    {0}};

const cli_command cli_classic_mlp = {
    .name = "classic mlp",
    .operands = "TABLE",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Teach a perceptron to classify rows, or to predict a number",
    .details = "A topology file has lines such as 'layer hidden 20 tanh', 'link input hidden' and "
               "'link input[1-4] hidden[2]'. The first layer is the input and the last the output. "
               "A link that ends with 'delay 1' reads the row before, and is trained through time.",
    .example = "neocog classic mlp digits.csv --target digit --topology 64-100-10",
    .options = {mlp_options, learning_options, cli_classic_save_options, cli_classic_run_options,
                cli_classic_table_options, cli_classic_backend_options},
    .run = run,
};

const cli_command cli_classic_forecast = {
    .name = "classic forecast",
    .operands = "TABLE",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Forecast a series one step ahead, beside \"the last value again\"",
    .details =
        "The rows must be in order of time, oldest first. Topologies are as for 'classic mlp', "
        "with one output. No such network beats the last value on a currency's price.",
    .example = "neocog classic forecast EURUSD.csv --column Close --topology 8-3-1",
    .options = {forecast_options, learning_options, cli_classic_save_options,
                cli_classic_run_options, cli_classic_table_options, cli_classic_backend_options},
    .run = run,
};

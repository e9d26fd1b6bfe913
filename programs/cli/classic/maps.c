/* `classic som` and `classic art`, which both give each row of a table a label. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "programs/cli/classic/classic.h"

/* "20x30", or one side of a square. */
static bool read_grid(const char *text, neocog_som_options *options)
{
    char *end;
    long width = strtol(text, &end, 10);
    size_t sign = strncmp(end, "×", strlen("×")) == 0 ? strlen("×") : tolower((uint8_t)*end) == 'x';
    long height = sign ? strtol(end + sign, &end, 10) : width;
    options->width = (int)width;
    options->height = (int)height;
    return *end == '\0' && width > 0 && height > 0 && width <= INT32_MAX && height <= INT32_MAX;
}

static cli_value label_at(const neocog_classic *network, size_t row)
{
    return cli_count((size_t)neocog_classic_array(network, "labels", NULL, NULL)[row]);
}

/* `figures` ends with NULL. */
static void put_result(const cli_session *session, const neocog_classic *network, const char *label,
                       const char *const *figures)
{
    size_t rows = (size_t)neocog_classic_figure(network, "rows");
    bool listed = cli_has(session, "labels");
    if (!listed || cli_format() == CLI_JSON) {
        cli_field fields[8];
        size_t count = 0;
        for (; figures[count]; count++) {
            fields[count] = (cli_field){figures[count], cli_figure(network, figures[count])};
        }
        fields[count++] = (cli_field){"backend", cli_string(neocog_backend_used(session->context))};
        cli_put_fields(fields, count);
    }
    if (cli_format() == CLI_JSON) {
        cli_json_open("labels", '[');
        for (size_t row = 0; row < rows; row++) {
            cli_json_put(NULL, label_at(network, row));
        }
        cli_json_close();
    } else if (listed) {
        cli_begin_table("labels");
        for (size_t row = 0; row < rows; row++) {
            CLI_PUT_ROW({"row", cli_count(row + 1)}, {label, label_at(network, row)});
        }
        cli_end_table();
    }
}

static int run(cli_session *session)
{
    static const char *const som_figures[] = {
        "quantization_error", "topographic_error", "units_used", "rows", "passes", "seconds", NULL};
    static const char *const art_figures[] = {"categories", "scaled_columns", "rows", "seconds",
                                              NULL};
    bool is_map = session->command == &cli_classic_som;
    neocog_art_options art = {sizeof art, cli_number(session, "vigilance", 0),
                              cli_text(session, "columns")};
    neocog_som_options som = {sizeof som,
                              .columns = art.columns,
                              .scale = cli_has(session, "scale"),
                              .online = cli_has(session, "online"),
                              .passes = (int)cli_integer(session, "passes", 0),
                              .first_radius = cli_number(session, "first-radius", 0),
                              .last_radius = cli_number(session, "last-radius", 0),
                              .rate = cli_number(session, "rate", 0),
                              .seed = cli_integer(session, "seed", 0)};
    if (cli_has(session, "grid") && !read_grid(cli_text(session, "grid"), &som)) {
        return cli_misuse(session, "--grid takes a width and a height, as in 20x20");
    }
    if (cli_has(session, "rate") && !som.online) {
        return cli_misuse(session, "--rate goes with --online");
    }
    neocog_table *table = cli_classic_check_outputs(session)
                              ? cli_classic_read_table(session, session->operands[0])
                              : NULL;
    neocog_classic *network = NULL;
    bool done = table &&
                cli_ok(session, is_map ? neocog_som_learn(session->context, table, &som, &network)
                                       : neocog_art_learn(session->context, table, &art, &network));
    if (done) {
        done = cli_classic_write_outputs(session, network);
        put_result(session, network, is_map ? "unit" : "category",
                   is_map ? som_figures : art_figures);
    }
    neocog_classic_free(network);
    neocog_table_free(table);
    return done ? CLI_DONE : CLI_FAILED;
}

static const cli_option som_options[] = {
    {"grid", CLI_TEXT, "WxH", .help = "the units across and down (default 20x20)"},
    {"scale", CLI_FLAG, .help = "give each column a deviation of 1, so that all count alike"},
    {"online", CLI_FLAG, .help = "learn row by row, in place of a pass at a time"},
    {"passes", CLI_INTEGER, "N", "times through the rows (default 20)", .least = 1, .most = 10000},
    {"first-radius", CLI_NUMBER, "R",
     "of the neighbourhood (default: a quarter of the longer side)", .least = 0.01, .most = 1000},
    {"last-radius", CLI_NUMBER, "R",
     "less fits the rows better, and more is smoother (default 0.85)", .least = 0.01, .most = 1000},
    {"rate", CLI_NUMBER, "R", "with --online, the first learning rate (default 0.5)", .least = 1e-6,
     .most = 1},
    {0}};

static const cli_option art_options[] = {{"vigilance", CLI_NUMBER, "R",
                                          "from 0 to 1; more makes more and smaller categories",
                                          .most = 1, .required = true},
                                         {0}};

static const cli_option row_options[] = {
    {"columns", CLI_TEXT, "LIST", .help = "the inputs, as in a,b,5-9 (default: all the numbers)"},
    {"labels", CLI_FLAG, .help = "list each row's unit or category, as JSON always does"},
    {0}};

const cli_command cli_classic_som = {
    .name = "classic som",
    .operands = "TABLE",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Lay rows out on Kohonen's map, with like ones near each other",
    .details = "The quantization error is a row's mean distance from its nearest unit. The "
               "topographic error is the share of rows whose two nearest units are not neighbours. "
               "--plot draws the U-matrix, in which dark ridges part the clusters.",
    .example = "neocog classic som digits.csv --grid 20x20 --plot map.png",
    .options = {som_options, row_options, cli_classic_save_options, cli_classic_run_options,
                cli_classic_table_options, cli_classic_backend_options},
    .run = run,
};

const cli_command cli_classic_art = {
    .name = "classic art",
    .operands = "TABLE",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Sort rows into as many categories as they need, by Fuzzy ART",
    .details = "It takes the rows once, in order, and nothing is random. A column within 0 and 1 "
               "is taken as it is, and any other is scaled to lie there.",
    .example = "neocog classic art digits.csv --vigilance 0.6 --labels --format csv",
    .options = {art_options, row_options, cli_classic_save_options, cli_classic_run_options,
                cli_classic_table_options, cli_classic_backend_options},
    .run = run,
};

#include "programs/cli/classic/classic.h"

#include <limits.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "programs/cli/files.h"

const cli_option cli_classic_backend_options[] = {
    {"backend", CLI_CHOICE, "auto|reference|cpu|cuda",
     .help = "what runs the network; auto takes what ends soonest"},
    {"threads", CLI_INTEGER, "N", "how many threads to use (default: one for each processor)",
     .most = INT_MAX},
    {"device", CLI_INTEGER, "N", "which GPU to use, from 0", .most = INT_MAX},
    {"isa", CLI_CHOICE, "auto|avx512|avx2|portable", .help = "the cpu back end's instructions"},
    {0}};

const cli_option cli_classic_run_options[] = {
    {"seed", CLI_INTEGER, "N", "decides every random choice (default 0)", .most = 0x1p64},
    {"plot", CLI_TEXT, "PNG", .help = "draw the result"},
    {0}};

const cli_option cli_classic_save_options[] = {
    {"save", CLI_TEXT, "FILE", .help = "keep what is learned, for 'neocog classic apply'"}, {0}};

const cli_option cli_classic_table_options[] = {
    {"header", CLI_CHOICE, "auto|yes|no",
     .help = "whether the table's first row names its columns"},
    {"decimal", CLI_CHOICE, "auto|point|comma", .help = "the table's decimal mark"},
    {0}};

/* A network may have any name, so the only file that it replaces is another network. */
static bool may_save_to(const cli_session *session, const char *path)
{
    struct stat about;
    if (stat(path, &about) != 0 || !S_ISREG(about.st_mode) || about.st_size == 0) {
        return cli_check_output(session, path, "");
    }
    neocog_classic *earlier;
    bool is_network = neocog_classic_load(session->context, path, &earlier) == NEOCOG_OK;
    neocog_classic_free(earlier);
    if (!is_network) {
        cli_error("%s: this is not a classic network, and would be overwritten; choose another "
                  "name, or delete it",
                  path);
    }
    return is_network;
}

bool cli_classic_check_outputs(const cli_session *session)
{
    const char *save = cli_text(session, "save");
    const char *plot = cli_text(session, "plot");
    if (save && plot && (strcmp(save, plot) == 0 || cli_same_file(save, plot))) {
        cli_misuse(session, "--save and --plot name the same file");
        return false;
    }
    return (!save || may_save_to(session, save)) &&
           (!plot || cli_check_output(session, plot, "png|jpg|jpeg"));
}

bool cli_classic_write_outputs(const cli_session *session, const neocog_classic *network)
{
    const char *save = cli_text(session, "save");
    const char *plot = cli_text(session, "plot");
    cli_hold_signals();
    bool done = (!save || cli_ok(session, neocog_classic_save(session->context, network, save))) &&
                (!plot || cli_ok(session, neocog_classic_plot(session->context, network, plot)));
    cli_release_signals();
    return done;
}

static bool is_set_to(const cli_session *session, const char *name, const char *value)
{
    return cli_has(session, name) && strcmp(cli_text(session, name), value) == 0;
}

neocog_table *cli_classic_read_table(const cli_session *session, const char *path)
{
    neocog_table_options options = NEOCOG_INIT(neocog_table_options);
    options.header = is_set_to(session, "header", "yes")  ? NEOCOG_HEADER_YES
                     : is_set_to(session, "header", "no") ? NEOCOG_HEADER_NO
                                                          : NEOCOG_HEADER_AUTO;
    options.decimal = is_set_to(session, "decimal", "point")   ? '.'
                      : is_set_to(session, "decimal", "comma") ? ','
                                                               : '\0';
    neocog_table *table;
    cli_ok(session, neocog_table_read(session->context, path, &options, &table));
    return table;
}

cli_value cli_significant(double number, int digits)
{
    double whole_digits = number != 0 ? floor(log10(fabs(number))) + 1 : digits;
    return cli_real(number, (int)fmin(fmax(digits - whole_digits, 0), 12));
}

cli_value cli_figure(const neocog_classic *network, const char *name)
{
    double figure = neocog_classic_figure(network, name);
    bool whole = figure >= 0 && figure < 0x1p53 && figure == floor(figure);
    return whole ? cli_count((size_t)figure) : cli_significant(figure, 4);
}

/* clang-format off */
static const cli_command *const commands[] = {
    &cli_classic_mlp,
    &cli_classic_forecast,
    &cli_classic_som,
    &cli_classic_art,
    &cli_classic_hopfield,
    &cli_classic_segment,
    &cli_classic_spikes,
    &cli_classic_apply,
    NULL,
};
/* clang-format on */

const cli_command cli_classic = {
    .name = "classic",
    .summary = "Run the classic networks on your own tables and pictures",
    .details =
        "A TABLE is a .npy file, or text as a spreadsheet saves it. A column is named by its "
        "heading, by its number from 1, or as 'last'. Only the columns in use must be numbers.",
    .example = "neocog classic mlp digits.csv --target digit --topology 64-100-10",
    .subcommands = commands,
};

#include <string.h>

#include "programs/cli/classic/classic.h"
#include "programs/cli/files.h"

/* No output may replace the damaged picture, or another output. */
static bool check_outputs(const cli_session *session)
{
    static const char *const files[] = {"recall", "output", "plot", "save"};
    for (size_t i = 0; i < CLI_COUNT(files); i++) {
        for (size_t j = 0; j < i; j++) {
            const char *one = cli_text(session, files[j]);
            const char *other = cli_text(session, files[i]);
            if (one && other && (strcmp(one, other) == 0 || cli_same_file(one, other))) {
                cli_misuse(session, "--%s and --%s name the same file", files[j], files[i]);
                return false;
            }
        }
    }
    const char *output = cli_text(session, "output");
    if (output && !cli_has(session, "recall")) {
        cli_misuse(session, "-o goes with --recall");
        return false;
    }
    return cli_classic_check_outputs(session) &&
           (!output || cli_check_output(session, output, "png|jpg|jpeg"));
}

static void put_result(const cli_session *session, const neocog_classic *network, bool hebb)
{
    static const char *const names[] = {"patterns", "stable", "neurons", "seconds"};
    cli_field fields[9];
    size_t count = 0;
    if (cli_has(session, "recall")) {
        int nearest = (int)neocog_classic_figure(network, "nearest");
        fields[count++] = (cli_field){"nearest", cli_path(session->operands[nearest])};
        fields[count++] =
            (cli_field){"overlap", cli_real(neocog_classic_figure(network, "overlap"), 4)};
        fields[count++] = (cli_field){"steps", cli_figure(network, "steps")};
        fields[count++] =
            (cli_field){"settled", cli_truth(neocog_classic_figure(network, "settled") > 0)};
    }
    for (size_t i = 0; i < CLI_COUNT(names); i++) {
        fields[count++] = (cli_field){names[i], cli_figure(network, names[i])};
    }
    fields[count++] = (cli_field){"backend", cli_string(neocog_backend_used(session->context))};
    cli_put_fields(fields, count);
    if (hebb && neocog_classic_figure(network, "stable") < session->operand_count) {
        cli_gap();
        cli_say(
            "The pictures are too many or too alike for Hebb's rule; try --rule pseudo-inverse.");
    }
}

static int run(cli_session *session)
{
    const char *rule = cli_text(session, "rule");
    neocog_hopfield_options options = {sizeof options, rule && strcmp(rule, "hebb") == 0,
                                       (int)cli_integer(session, "steps", 0)};
    neocog_classic *network = NULL;
    bool done =
        check_outputs(session) &&
        cli_ok(session,
               neocog_hopfield_pictures(session->context, session->operands,
                                        (size_t)session->operand_count, cli_text(session, "recall"),
                                        cli_text(session, "output"), &options, &network));
    if (done) {
        done = cli_classic_write_outputs(session, network);
        put_result(session, network, options.hebb);
    }
    neocog_classic_free(network);
    return done ? CLI_DONE : CLI_FAILED;
}

static const cli_option options[] = {
    {"recall", CLI_TEXT, "PICTURE", .help = "the damaged copy to start from"},
    {"output", CLI_TEXT, "PNG", "write what is recalled", .letter = 'o'},
    {"rule", CLI_CHOICE, "pseudo-inverse|hebb",
     .help = "hebb holds only pictures that are unlike each other"},
    {"steps", CLI_INTEGER, "N", "the most that a recall takes (default 100)", .least = 1,
     .most = 100000},
    {0}};

const cli_command cli_classic_hopfield = {
    .name = "classic hopfield",
    .operands = "PICTURE...",
    .least_operands = 1,
    .most_operands = CLI_MANY,
    .summary = "Store black and white pictures, and recall one from a damaged copy",
    .details =
        "The pictures must have one size, and a pixel counts as white from half brightness. "
        "The overlap is 1 if the nearest picture is recalled exactly, 0 if no better than by "
        "chance, and -1 for its negative.",
    .example = "neocog classic hopfield letters/*.png --recall smudged.png -o recalled.png",
    .options = {options, cli_classic_save_options, cli_classic_run_options,
                cli_classic_backend_options},
    .run = run,
};

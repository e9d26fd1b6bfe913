#include <string.h>

#include "programs/cli/files.h"
#include "programs/cli/output.h"

static const struct {
    const char *name;
    neocog_real real;
} reals[] = {{"single", NEOCOG_SINGLE},
             {"double", NEOCOG_DOUBLE},
             {"real48", NEOCOG_REAL48},
             {"extended", NEOCOG_EXTENDED}};

static int run(cli_session *session)
{
    const char *folder = cli_text(session, "output");
    if (cli_same_file(folder, session->operands[0])) {
        return cli_error("%s: this is the input, and would be overwritten; choose another folder",
                         folder);
    }
    if (!cli_load_model(session, session->operands[0])) {
        return CLI_FAILED;
    }
    const char *name = cli_text(session, "real");
    size_t chosen = 0;
    for (size_t i = 0; name && i < CLI_COUNT(reals); i++) {
        chosen = strcmp(name, reals[i].name) == 0 ? i : chosen;
    }
    cli_hold_signals();
    neocog_status status =
        neocog_model_export(session->context, session->model, folder, reals[chosen].real);
    cli_release_signals();
    if (!cli_ok(session, status)) {
        return CLI_FAILED;
    }
    CLI_PUT_FIELDS({"output", cli_string(folder)}, {"real", cli_string(reals[chosen].name)});
    return CLI_DONE;
}

static const cli_option options[] = {
    {"output", CLI_TEXT, "DIR", "the repository's folder", .letter = 'o', .required = true},
    {"real", CLI_CHOICE, "single|double|real48|extended",
     .help = "the Pascal type of its numbers (default: single)"},
    {0}};

const cli_command cli_export = {
    .name = "export",
    .operands = "MODEL",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Write a model as a Delphi repository",
    .details =
        "The repository holds the planes, weights and C-layers as Pascal typed files, and no "
        "pictures. Only a model trained with --network chapter fits in one.",
    .example = "neocog export chapter.ncg -o repository/ --real real48",
    .options = {options},
    .run = run,
};

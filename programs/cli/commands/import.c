#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "programs/cli/describe.h"
#include "programs/cli/files.h"
#include "programs/cli/output.h"

enum { MAX_STAGES = 16 };

/* An option's value, cut at its commas. */
typedef struct {
    char text[MAX_STAGES * PATH_MAX / 4];
    const char *items[MAX_STAGES];
    int count;
} series;

static bool split(const cli_session *session, const char *option, series *values)
{
    const char *text = cli_text(session, option);
    if (!text) {
        cli_misuse(session, "import needs a DIR, or all of --planes, --weights and --theta");
        return false;
    }
    bool fits = snprintf(values->text, sizeof values->text, "%s", text) < (int)sizeof values->text;
    char *rest = values->text;
    for (values->count = 0; rest && values->count < MAX_STAGES; values->count++) {
        values->items[values->count] = strsep(&rest, ",");
    }
    if (rest || !fits) {
        cli_misuse(session, "--%s is too long; give one value for each stage", option);
    }
    return !rest && fits;
}

static bool read_stage(const cli_session *session, const char *planes_text, const char *theta_text,
                       int *planes, double *theta)
{
    char *end;
    long count = strtol(planes_text, &end, 10);
    if (*end != '\0' || count < 1 || count > INT_MAX) {
        cli_misuse(session, "--planes takes whole numbers above 0, not '%s'", planes_text);
        return false;
    }
    *planes = (int)count;
    *theta = strtod(theta_text, &end);
    if (*end != '\0' || !(*theta > 0 && *theta < 1)) {
        cli_misuse(session, "--theta takes numbers between 0 and 1, not '%s'", theta_text);
        return false;
    }
    return true;
}

static bool import_weights(cli_session *session, const char *output)
{
    series planes;
    series weights;
    series thetas;
    if (!split(session, "planes", &planes) || !split(session, "weights", &weights) ||
        !split(session, "theta", &thetas)) {
        return false;
    }
    if (weights.count != planes.count || thetas.count != planes.count) {
        cli_misuse(session,
                   "--planes has %d values, --weights %d and --theta %d; give each one for every "
                   "stage",
                   planes.count, weights.count, thetas.count);
        return false;
    }
    int counts[MAX_STAGES];
    double values[MAX_STAGES];
    for (int i = 0; i < planes.count; i++) {
        if (!read_stage(session, planes.items[i], thetas.items[i], &counts[i], &values[i])) {
            return false;
        }
        if (cli_same_file(weights.items[i], output)) {
            cli_error("%s: this is an input; choose another name to write", output);
            return false;
        }
    }
    return cli_ok(session, neocog_model_import(session->context, planes.count, counts,
                                               weights.items, values, &session->model));
}

static int run(cli_session *session)
{
    const char *path = cli_text(session, "output");
    bool has_folder = session->operand_count > 0;
    if (has_folder &&
        (cli_has(session, "planes") || cli_has(session, "weights") || cli_has(session, "theta"))) {
        return cli_misuse(session, "give a DIR or --planes, --weights and --theta, but not both");
    }
    if (!cli_check_model_output(session, path) ||
        !(has_folder ? cli_load_model(session, session->operands[0])
                     : import_weights(session, path)) ||
        !cli_save_model(session, session->model, path)) {
        return CLI_FAILED;
    }
    cli_put_model(session->model, path);
    int32_t people = neocog_model_people(session->model);
    if (cli_format() == CLI_CSV) {
        CLI_PUT_FIELDS({"model", cli_string(path)}, {"people", cli_count((size_t)people)});
    }
    if (people == 0) {
        cli_note("%s knows nobody yet; enrol people with 'neocog train DATA --from %s -o MODEL'",
                 path, path);
    }
    return CLI_DONE;
}

static const cli_option options[] = {
    {"output", CLI_TEXT, "MODEL", "the model file to write", .letter = 'o', .required = true},
    {"planes", CLI_TEXT, "N1,N2,N3", .help = "the S-planes in each stage"},
    {"weights", CLI_TEXT, "F1,F2,F3", .help = "each stage's weight file"},
    {"theta", CLI_TEXT, "T1,T2,T3", .help = "each stage's threshold, between 0 and 1"},
    {0}};

const cli_command cli_import = {
    .name = "import",
    .operands = "[DIR]",
    .most_operands = 1,
    .summary = "Make a model file from a Delphi repository",
    .details = "For weight files under other names, or without C-layer files, give --planes, "
               "--weights and --theta in place of DIR. Such a model knows nobody until "
               "'train --from' enrols people in it.",
    .example = "neocog import repository/ -o chapter.ncg",
    .options = {options},
    .run = run,
};

#include "programs/cli/command.h"

#include <limits.h>
#include <string.h>

#include "programs/cli/console.h"
#include "programs/cli/options.h"

const cli_option cli_backend_options[] = {
    {"backend", CLI_CHOICE, "auto|reference|cpu|cuda|cuda-chapter",
     .help = "what runs the network; auto takes what ends soonest"},
    {"threads", CLI_INTEGER, "N", "how many threads to use (default: one for each processor)",
     .most = INT_MAX},
    {"device", CLI_INTEGER, "N", "which GPU to use, from 0", .most = INT_MAX},
    {"kernels", CLI_CHOICE, "fused|general", .help = "general turns the fused kernels off"},
    {"precision", CLI_CHOICE, "fast|fp32", .help = "fp32 turns reduced precision off"},
    {"isa", CLI_CHOICE, "auto|avx512|avx2|portable", .help = "the cpu back end's instructions"},
    {0}};

const cli_option cli_face_options[] = {
    {"faces", CLI_CHOICE, "auto|whole|detect",
     .help = "take each picture as one face, or search it for faces; auto decides from the "
             "pictures, or as the model did"},
    {"detector", CLI_TEXT, "yunet|FILE",
     .help = "what finds faces: the fetched YuNet, a cascade's XML or YuNet's ONNX"},
    {"min-face", CLI_INTEGER, "PIXELS", "the smallest face to look for", .least = 1, .most = 65535},
    {0}};

const cli_option cli_label_options[] = {
    {"label", CLI_TEXT, "REGEX", .help = "its group captures the person in a file's name"}, {0}};

const cli_option cli_column_options[] = {
    {"column", CLI_TEXT, "HEADING",
     .help = "the person's column in a list, by its heading or its number from 1; + joins several"},
    {0}};

const cli_option cli_threshold_options[] = {{"threshold", CLI_NUMBER, "T",
                                             "the score to exceed, in place of the model's",
                                             .least = -1e9, .most = 1e9},
                                            {0}};

static bool takes_option(const cli_command *command, const char *name)
{
    const cli_option *option;
    for (int i = 0; (option = cli_option_at(command, i)); i++) {
        if (strcmp(option->name, name) == 0) {
            return true;
        }
    }
    return false;
}

neocog_read_options cli_read_options(const cli_session *session)
{
    neocog_read_options options = NEOCOG_INIT(neocog_read_options);
    const char *faces = cli_text(session, "faces");
    if (faces && strcmp(faces, "auto") != 0) {
        options.faces = strcmp(faces, "whole") == 0 ? NEOCOG_FACES_WHOLE : NEOCOG_FACES_DETECT;
    }
    options.min_face = (int)cli_integer(session, "min-face", 0);
    options.detector = cli_text(session, "detector");
    options.label_pattern = cli_text(session, "label");
    options.column = cli_text(session, "column");
    if (!takes_option(session->command, "column")) {
        options.labels = NEOCOG_LABELS_UNUSED;
    }
    options.like = session->model;
    return options;
}

neocog_match_options cli_match_options(const cli_session *session)
{
    neocog_match_options options = NEOCOG_INIT(neocog_match_options);
    options.top = (int)cli_integer(session, "top", 1);
    if (session->model && options.top > neocog_model_people(session->model)) {
        options.top = neocog_model_people(session->model);
    }
    options.has_threshold = cli_has(session, "threshold");
    options.threshold = (float)cli_number(session, "threshold", 0);
    return options;
}

bool cli_ok(const cli_session *session, neocog_status status)
{
    if (status != NEOCOG_OK) {
        cli_error("%s", neocog_error(session->context));
    }
    return status == NEOCOG_OK;
}

bool cli_load_model(cli_session *session, const char *path)
{
    return cli_ok(session, neocog_model_load(session->context, path, &session->model));
}
